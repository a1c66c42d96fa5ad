#include "proxy/run/port_book.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace tightwire {
namespace {

constexpr std::size_t port_count = 65536;
constexpr std::size_t file_size = port_count * sizeof(std::uint64_t);

}  // namespace

void PortBook::Unmap::operator()(std::uint64_t* players) const noexcept {
  munmap(players, file_size);
}

void PortBook::keep_in(const std::filesystem::path& folder, Time span) {
  create_directories(folder);
  file_ = folder / (name_ + ".ports");
  const FileDescriptor descriptor(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Taking the space now means that a full disk cannot fault a later write.
  const int error = descriptor.get() < 0 ? errno : posix_fallocate(descriptor.get(), 0, file_size);
  void* const memory = error != 0 ? MAP_FAILED
                                  : mmap(nullptr, file_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                         descriptor.get(), 0);
  if (memory == MAP_FAILED)
    throw std::system_error(error != 0 ? error : errno, std::generic_category());
  mapping_.reset(static_cast<std::uint64_t*>(memory));
  players_ = {mapping_.get(), port_count};
  for (std::uint16_t port = port_count - 1; port != 0; --port) {
    if (players_[port] != 0) hold(port, players_[port], span);
  }
}

PortBook::~PortBook() {
  if (mapping_ && std::ranges::all_of(players_, [](std::uint64_t player) { return player == 0; }))
    unlink(file_.c_str());
}

void PortBook::record(std::uint16_t port, const Key& player) {
  held_.release(port);
  const std::lock_guard lock(mutex_);
  absent_until_.erase(port);
  if (mapping_) players_[port] = hash_of(player);
}

void PortBook::give_back(std::uint16_t port, const Key& player, Time span) {
  hold(port, hash_of(player), span);
}

void PortBook::hold(std::uint16_t port, std::uint64_t player, Time span) {
  held_.hold(port, player, span);
  const std::lock_guard lock(mutex_);
  if (mapping_) absent_until_[port] = HeldPorts::Clock::now() + span;
}

void PortBook::forget_absent() {
  const std::lock_guard lock(mutex_);
  std::erase_if(absent_until_, [&, now = HeldPorts::Clock::now()](const auto& entry) {
    if (entry.second <= now) players_[entry.first] = 0;
    return entry.second <= now;
  });
}

}  // namespace tightwire
