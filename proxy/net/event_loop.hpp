#pragma once

// libuv's loop and handles as objects that close themselves.

#include <uv.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace tightwire {

/// Must outlive its handles.
class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  void run() { uv_run(&loop_, UV_RUN_DEFAULT); }
  void stop() noexcept { uv_stop(&loop_); }

  /// Runs `work` on another thread, and then `done` on this one.
  void in_background(std::function<void()> work, std::function<void()> done);

  [[nodiscard]] uv_loop_t* get() noexcept { return &loop_; }

 private:
  uv_loop_t loop_{};
};

/// A handle and its callback. Their memory lasts until libuv has let go of them, so a callback may
/// destroy its own handle.
template <class Native>
class Handle {
 protected:
  struct State {
    Native native{};
    std::function<void()> callback;
  };

  explicit Handle(std::function<void()> callback) : state_(new State{{}, std::move(callback)}) {
    state_->native.data = state_.get();
  }

  static void call(Native* native) { static_cast<State*>(native->data)->callback(); }
  [[nodiscard]] Native* native() const noexcept { return &state_->native; }

 private:
  struct Closer {
    void operator()(State* state) const noexcept {
      if (state->native.loop == nullptr) {
        delete state;
        return;
      }
      uv_close(reinterpret_cast<uv_handle_t*>(&state->native),
               [](uv_handle_t* closed) { delete static_cast<State*>(closed->data); });
    }
  };

  std::unique_ptr<State, Closer> state_;
};

class Timer : Handle<uv_timer_t> {
 public:
  Timer(EventLoop& loop, std::function<void()> callback);
  void start(std::chrono::milliseconds after, std::chrono::milliseconds repeat = {}) const noexcept;
};

/// Calls back while a socket has datagrams or an error. Must be destroyed before the socket closes.
class ReadWatch : Handle<uv_poll_t> {
 public:
  ReadWatch(EventLoop& loop, int socket, std::function<void()> callback);

 private:
  static void on_event(uv_poll_t* poll, int status, int events);
};

class SignalWatch : Handle<uv_signal_t> {
 public:
  SignalWatch(EventLoop& loop, int signal, std::function<void()> callback);
};

/// Calls back each time that the loop is about to sleep.
class BeforeSleep : Handle<uv_prepare_t> {
 public:
  BeforeSleep(EventLoop& loop, std::function<void()> callback);
};

/// Lets other threads run things on the loop.
class Mailbox : Handle<uv_async_t> {
 public:
  explicit Mailbox(EventLoop& loop);
  void post(std::function<void()> task);

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
};

}  // namespace tightwire
