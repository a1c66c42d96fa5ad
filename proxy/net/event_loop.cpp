#include "proxy/net/event_loop.hpp"

#include <system_error>
#include <utility>

namespace tightwire {
namespace {

void check(int result) {
  if (result < 0) throw std::system_error(-result, std::generic_category());
}

}  // namespace

EventLoop::EventLoop() { check(uv_loop_init(&loop_)); }

EventLoop::~EventLoop() {
  while (uv_loop_close(&loop_) == UV_EBUSY) uv_run(&loop_, UV_RUN_ONCE);
}

void EventLoop::in_background(std::function<void()> work, std::function<void()> done) {
  struct Job {
    std::function<void()> work, done;
    uv_work_t request{.data = this};
  };
  auto* const job = new Job{std::move(work), std::move(done)};
  uv_queue_work(
      &loop_, &job->request, [](uv_work_t* request) { static_cast<Job*>(request->data)->work(); },
      [](uv_work_t* request, int /*status*/) {
        std::unique_ptr<Job>(static_cast<Job*>(request->data))->done();
      });
}

Timer::Timer(EventLoop& loop, std::function<void()> callback) : Handle(std::move(callback)) {
  check(uv_timer_init(loop.get(), native()));
}

void Timer::start(std::chrono::milliseconds after,
                  std::chrono::milliseconds repeat) const noexcept {
  uv_timer_start(native(), call, static_cast<std::uint64_t>(after.count()),
                 static_cast<std::uint64_t>(repeat.count()));
}

ReadWatch::ReadWatch(EventLoop& loop, int socket, std::function<void()> callback)
    : Handle(std::move(callback)) {
  check(uv_poll_init(loop.get(), native(), socket));
  check(uv_poll_start(native(), UV_READABLE, on_event));
}

void ReadWatch::on_event(uv_poll_t* poll, int status, int /*events*/) {
  // One ICMP error stops the watch. The callback's read reports that error, and so clears it.
  if (status < 0) uv_poll_start(poll, UV_READABLE, on_event);
  call(poll);
}

SignalWatch::SignalWatch(EventLoop& loop, int signal, std::function<void()> callback)
    : Handle(std::move(callback)) {
  check(uv_signal_init(loop.get(), native()));
  check(
      uv_signal_start(native(), [](uv_signal_t* native, int /*signal*/) { call(native); }, signal));
}

BeforeSleep::BeforeSleep(EventLoop& loop, std::function<void()> callback)
    : Handle(std::move(callback)) {
  check(uv_prepare_init(loop.get(), native()));
  check(uv_prepare_start(native(), call));
}

Mailbox::Mailbox(EventLoop& loop)
    : Handle([this] {
        std::unique_lock lock(mutex_);
        const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
        lock.unlock();
        for (const auto& task : tasks) task();
      }) {
  check(uv_async_init(loop.get(), native(), call));
}

void Mailbox::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  uv_async_send(native());
}

}  // namespace tightwire
