#include "proxy/run/port_book.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace tightwire {
namespace {

constexpr std::size_t port_count = 65536;
constexpr std::size_t file_size = port_count * sizeof(std::uint64_t);

/// The file does not hold the token itself, which would let its reader take the player's place.
std::uint64_t hash_of(const Key& player) noexcept { return siphash(player, 0, {}) | 1; }

}  // namespace

void PortBook::Unmap::operator()(std::uint64_t* players) const noexcept {
  munmap(players, file_size);
}

PortBook::PortBook(std::filesystem::path file) : file_(std::move(file)) {
  create_directories(file_.parent_path());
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
  for (std::size_t port = 1; port < port_count; ++port) {
    if (players_[port] != 0) held_[players_[port]] = static_cast<std::uint16_t>(port);
  }
}

PortBook::~PortBook() {
  if (std::ranges::all_of(players_, [](std::uint64_t player) { return player == 0; }))
    unlink(file_.c_str());
}

std::uint16_t PortBook::claim(const Key& player) {
  const std::lock_guard lock(mutex_);
  const auto held = held_.extract(hash_of(player));
  if (!held) return 0;
  players_[held.mapped()] = 0;
  return held.mapped();
}

bool PortBook::is_held(std::uint16_t port) {
  const std::lock_guard lock(mutex_);
  return held_.contains(players_[port]);
}

void PortBook::record(std::uint16_t port, const Key& player) {
  const std::lock_guard lock(mutex_);
  players_[port] = hash_of(player);
}

void PortBook::erase(std::uint16_t port) {
  const std::lock_guard lock(mutex_);
  if (!is_frozen_) players_[port] = 0;
}

void PortBook::release_held() {
  const std::lock_guard lock(mutex_);
  for (const auto& [player, port] : std::exchange(held_, {})) {
    if (players_[port] == player) players_[port] = 0;
  }
}

void PortBook::freeze() {
  const std::lock_guard lock(mutex_);
  is_frozen_ = true;
}

}  // namespace tightwire
