#include "codec/compile/build/transports.hpp"

#include <array>

namespace tightwire {
namespace {

// ENet's optional checksum leaves no flag in the header, so it takes a transport of its own.
constexpr std::string_view enet_datagram = R"(
datagram = [{ layout = "header" }, { layout = "commands" }]
)";
constexpr std::string_view enet_checksum_datagram = R"(
datagram = [
  { layout = "header" },
  { field = "checksum", type = "u32be", checksum = true },
  { layout = "commands" },
]
)";

// The bit 0x4000 marks a compressed datagram. A command's byte is matched whole, with the flags
// that ENet always gives that command.
constexpr std::string_view enet = R"(
header = [
  { field = "peer", type = "u16be", bits = { has_time = 0x8000 }, zero_bits = 0x4000 },
  { repeat = "time", count = "has_time" },
]
time = [{ field = "sent_time", type = "u16be" }]
# Most datagrams have one command, and as a part of the datagram itself it costs less time.
commands = [{ layout = "command" }, { repeat = "command", key = ["command", "channel"] }]

reliable = [{ field = "length", type = "u16be" }, { layout = "payload", size = "length" }]
unreliable = [
  { field = "head", type = "u32be", bits = { sequence = 0xFFFF0000, length = 0xFFFF } },
  { layout = "payload", size = "length" },
]
acknowledge = [{ field = "sequence", type = "u16be" }, { field = "sent_time", type = "u16be" }]
fragment = [
  { field = "start", type = "u16be" },
  { field = "length", type = "u16be" },
  { field = "count", type = "u32be" },
  { field = "number", type = "u32be" },
  { field = "total", type = "u32be" },
  { field = "offset", type = "u32be" },
  { bytes = "data", size = "length" },
]
connect = [{ bytes = "parameters", size = 44 }]
verify_connect = [{ bytes = "parameters", size = 40 }]
disconnect = [{ bytes = "data", size = 4 }]
ping = []
bandwidth_limit = [{ bytes = "limits", size = 8 }]
throttle = [{ bytes = "parameters", size = 12 }]

[[command]]
field = "head"
type = "u32be"
bits = { command = 0xFF000000, channel = 0x00FF0000, reliable_sequence = 0xFFFF }
[[command]]
switch = "command"
[command.cases]
0x01 = "acknowledge"
0x07 = "unreliable"
0x0C = "fragment"
0x44 = "disconnect"
0x49 = "unreliable"
0x82 = "connect"
0x83 = "verify_connect"
0x84 = "disconnect"
0x85 = "ping"
0x86 = "reliable"
0x88 = "fragment"
0x8A = "bandwidth_limit"
0x8B = "throttle"
)";

// The last fragment of a message counts down to 0, just as a whole message does.
constexpr std::string_view kcp = R"(
datagram = [{ repeat = "segment", key = "command" }]
segment = [
  { field = "conversation", type = "u32le" },
  { field = "command", type = "u8" },
  { field = "fragments_left", type = "u8" },
  { field = "window", type = "u16le" },
  { field = "time", type = "u32le" },
  { field = "sequence", type = "u32le" },
  { field = "unacknowledged", type = "u32le" },
  { field = "length", type = "u32le" },
  { switch = "fragments_left", cases = { 0 = "contents" }, size = "length", may_cut = true },
]
contents = [{ repeat = "payload" }]
)";

}  // namespace

Setting transport_layouts(const Setting& name) {
  const std::array texts{std::string(enet_datagram).append(enet),
                         std::string(enet_checksum_datagram).append(enet), std::string(kcp)};
  return Setting::parse(texts[name.one_of({"enet", "enet_checksum", "kcp"})],
                        "the " + name.text() + " transport");
}

}  // namespace tightwire
