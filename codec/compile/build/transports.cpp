#include "codec/compile/build/transports.hpp"

namespace tightwire {
namespace {

constexpr std::string_view enet = R"(
datagram = [
  { field = "peer", type = "u16be", bits = { id = 0x3FFF, flags = 0xC000 } },
  { switch = "flags", cases = { 0 = "commands", 2 = "timed_commands" } },
]
timed_commands = [{ field = "sent_time", type = "u16be" }, { layout = "commands" }]
commands = [{ repeat = "command", key = ["number", "channel"] }]

reliable = [{ field = "length", type = "u16be" }, { layout = "payload", size = "length" }]
unreliable = [{ field = "sequence", type = "u16be" }, { layout = "reliable" }]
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
field = "command"
type = "u8"
bits = { number = 0x0F }
[[command]]
field = "channel"
type = "u8"
[[command]]
field = "reliable_sequence"
type = "u16be"
[[command]]
switch = "number"
[command.cases]
1 = "acknowledge"
2 = "connect"
3 = "verify_connect"
4 = "disconnect"
5 = "ping"
6 = "reliable"
7 = "unreliable"
8 = "fragment"
9 = "unreliable"
10 = "bandwidth_limit"
11 = "throttle"
12 = "fragment"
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
  return Setting::parse(name.one_of({"enet", "kcp"}) == 0 ? enet : kcp,
                        "the " + name.text() + " transport");
}

}  // namespace tightwire
