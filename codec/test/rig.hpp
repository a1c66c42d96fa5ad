#pragma once

#include <boost/test/unit_test.hpp>

#include "codec/bits/hex.hpp"
#include "codec/simulate/bit_tally.hpp"
#include "codec/simulate/promises.hpp"
#include "codec/simulate/temporary_folder.hpp"

namespace tightwire::test {

using namespace std::chrono_literals;

/// Takes hex digits, and skips spaces.
ByteBuffer hex(std::string_view text);
ByteBuffer operator+(ByteBuffer front, Bytes back);

/// A message in protobuf's text format, as bytes.
ByteBuffer encode(const Game& game, const std::string& text, const std::string& type = "M");

/// A proto3 game with these declarations, that sends `M` to the client under these rules for it.
Game game_of(const std::string& declarations, const std::string& rules = "",
             const std::string& syntax = "proto3");

/// The message of the `InputError` that compiling throws, or "no error".
std::string error_of(const std::string& declarations, const std::string& profile);

/// An open link with no delay, on which each datagram is acknowledged before the next.
class Rig {
 public:
  explicit Rig(Game game);

  ByteBuffer carry(Bytes datagram);
  ByteBuffer carry(const std::string& text) { return carry(encode(game, text)); }

  /// The bits that the last datagram spent on the fields whose names start so.
  double bits(const std::string& prefix = "M.") const;

  Game game;
  Workspace work;
  BitTally tally;
  Simulation link;
  std::size_t wire_bytes = 0;  ///< Of the last datagram.
};

/// The contents of each fenced block of one language in a page of the manual.
std::vector<std::string> blocks_in(const std::string& page, const std::string& language);

}  // namespace tightwire::test

#define CHECK_SAME(a, b) BOOST_TEST(::tightwire::to_hex(a) == ::tightwire::to_hex(b))
#define CHECK_HAS(text, part)                                     \
  BOOST_TEST((std::string(text).find(part) != std::string::npos), \
             "no \"" << (part) << "\" in: " << (text))
