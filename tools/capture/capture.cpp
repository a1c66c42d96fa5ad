#include "tools/capture/capture.hpp"

#include <fmt/format.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "codec/bits/siphash.hpp"
#include "codec/compile/profile/input_error.hpp"
#include "tools/capture/ip_reader.hpp"

namespace tightwire {
namespace {

/// Where a link layer has the type of its payload, and where that starts.
struct LinkLayer {
  std::optional<std::size_t> type_at;
  std::size_t size;
};

LinkLayer link_layer_of(int type, const Location& file) {
  switch (type) {
    case DLT_EN10MB: return {12, 14};
    case DLT_LINUX_SLL: return {14, 16};
    case DLT_LINUX_SLL2: return {0, 20};
    case DLT_NULL:
    case DLT_LOOP: return {std::nullopt, 4};
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6: return {std::nullopt, 0};
    default:
      file.fail(fmt::format("its link type is {}; capture on Ethernet, loopback or \"any\"",
                            pcap_datalink_val_to_description_or_dlt(type)));
  }
}

/// Empty if the frame holds something else.
Bytes ip_packet_of(Bytes frame, LinkLayer layer) {
  while (frame.size() > layer.size) {
    const std::uint64_t type = layer.type_at ? load_big(&frame[*layer.type_at], 2) : 0x0800;
    frame = frame.subspan(layer.size);
    if (type == 0x0800 || type == 0x86DD) return frame;
    if (type != 0x8100 && type != 0x88A8 && type != 0x9100) break;
    layer = {2, 4};  // A VLAN tag.
  }
  return {};
}

/// Drawn on a terminal only, and only for a file that takes a while.
class ProgressBar {
 public:
  ProgressBar(const std::string& path, std::FILE* file) : file_(file) {
    std::error_code unknown;
    const std::uintmax_t size = std::filesystem::file_size(path, unknown);
    if (!unknown && size > smallest_file && isatty(STDERR_FILENO) != 0) size_ = size;
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (size_ != 0) (void)std::fputs("\r\033[K", stderr);
  }

  void tick() {
    if (size_ == 0 || ++ticks_ % 4096 != 0) return;
    const std::size_t percent =
        std::min<std::size_t>(100, 100 * static_cast<std::size_t>(std::ftell(file_)) / size_);
    fmt::print(stderr, "\r[{:<50}] {}%", std::string(percent / 2, '#'), percent);
  }

 private:
  static constexpr std::size_t smallest_file = std::size_t{16} << 20;

  std::FILE* file_;
  std::size_t size_ = 0;
  std::size_t ticks_ = 0;
};

/// Mends a capture's times. A short step back is jitter between interfaces. After a long one, as
/// between files joined out of order, time goes on from where it stood.
class ForwardClock {
 public:
  [[nodiscard]] Time mend(Time time) noexcept {
    if (time + shift_ < now_ - longest_jitter) shift_ = now_ - time;
    return now_ = std::max(now_, time + shift_);
  }

 private:
  static constexpr Time longest_jitter = std::chrono::milliseconds(100);

  Time now_{}, shift_{};
};

void warn(const std::string& path, const CaptureSummary& summary) {
  if (summary.cut_short != 0) {
    fmt::print(
        stderr,
        "{}: warning: left out {} packets that the snap length cut short; capture with -s 0\n",
        path, summary.cut_short);
  }
  if (summary.incomplete != 0) {
    fmt::print(stderr,
               "{}: warning: left out {} datagrams whose IP fragments are not all there; a port "
               "filter drops them, "
               "so filter by host\n",
               path, summary.incomplete);
  }
  if (summary.ends_early)
    fmt::print(stderr, "{}: warning: the file is cut off at its end; left out its last packet\n",
               path);
}

}  // namespace

CaptureSummary read_capture(const std::string& path,
                            const std::function<void(const CapturedDatagram&)>& take) {
  const Location file{path};
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> capture(
      pcap_open_offline(path.c_str(), error.data()), pcap_close);
  if (!capture) {
    const std::string_view cause = error.data();
    if (cause.starts_with(path + ": "))
      file.fail(fmt::format("cannot read: {}", cause.substr(path.size() + 2)));
    file.fail(fmt::format("it is not a pcap or pcapng capture: {}", cause));
  }
  const LinkLayer layer = link_layer_of(pcap_datalink(capture.get()), file);
  CaptureSummary summary;
  IpReader reader(summary);
  {
    ProgressBar progress(path, pcap_file(capture.get()));
    pcap_pkthdr* header = nullptr;
    const u_char* frame = nullptr;
    for (std::size_t number = 1;; ++number) {
      const int status = pcap_next_ex(capture.get(), &header, &frame);
      summary.ends_early = status == PCAP_ERROR && std::feof(pcap_file(capture.get())) != 0;
      if (status == PCAP_ERROR_BREAK || summary.ends_early) break;
      if (status != 1) file.fail(fmt::format("packet {}: {}", number, pcap_geterr(capture.get())));
      progress.tick();
      const Time time = std::chrono::seconds(static_cast<std::uint32_t>(header->ts.tv_sec)) +
                        Time(static_cast<std::uint32_t>(header->ts.tv_usec));
      const Bytes packet = ip_packet_of({frame, header->caplen}, layer);
      // Cut this early, it may be anything.
      summary.cut_short += header->caplen < header->len &&
                                   (header->caplen <= layer.size || IpReader::lacks_header(packet))
                               ? 1
                               : 0;
      if (const auto datagram = reader.read(packet, time)) {
        ++summary.datagrams;
        take(*datagram);
      }
    }
  }
  reader.finish();
  warn(path, summary);
  return summary;
}

std::uint16_t server_port_of(const Plan& plan) {
  if (plan.server_port == 0)
    throw InputError("the plan has no server_port; add one to its profile, and compile it again");
  return plan.server_port;
}

std::uint64_t read_game_traffic(const std::string& path, std::uint16_t server_port,
                                const std::function<void(const GameDatagram&)>& take) {
  std::map<std::pair<Address, Address>, std::uint64_t> flows;  // By client and server.
  std::map<std::uint32_t, std::size_t> other_ports;
  std::uint64_t fingerprint = 0;
  ForwardClock clock;
  read_capture(path, [&](const CapturedDatagram& datagram) {
    if (datagram.source.port != server_port && datagram.destination.port != server_port) {
      ++other_ports[std::min(datagram.source.port, datagram.destination.port)];
      return;
    }
    // When both ends use the port, the one that speaks first is the client.
    const bool from_server = datagram.destination.port != server_port ||
                             flows.contains({datagram.destination, datagram.source});
    const auto ends = from_server ? std::pair(datagram.destination, datagram.source)
                                  : std::pair(datagram.source, datagram.destination);
    fingerprint = siphash({}, fingerprint, datagram.payload);
    take({clock.mend(datagram.time), flows.try_emplace(ends, flows.size()).first->second,
          from_server ? Direction::to_client : Direction::to_server, datagram.payload});
  });
  if (!flows.empty()) return fingerprint;
  if (other_ports.empty()) Location{path}.fail("it has no whole UDP datagram");
  Location{path}.fail(fmt::format("it has no datagram on server_port {}; its busiest port is {}",
                                  server_port,
                                  std::ranges::max_element(other_ports, {}, [](const auto& entry) {
                                    return entry.second;
                                  })->first));
}

}  // namespace tightwire
