#include "tools/capture/capture_writer.hpp"

#include <pcap/pcap.h>

#include "codec/compile/profile/input_error.hpp"

namespace tightwire {

CaptureWriter::CaptureWriter(const std::string& path) {
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> handle(pcap_open_dead(DLT_EN10MB, 1 << 18),
                                                          pcap_close);
  pcap_dumper_t* const dumper = pcap_dump_open(handle.get(), path.c_str());
  if (dumper == nullptr) throw InputError(pcap_geterr(handle.get()));
  dumper_.reset(dumper, pcap_dump_close);
}

void CaptureWriter::add(const CapturedDatagram& datagram) {
  const std::size_t size = datagram.payload.size();
  ByteBuffer frame(42 + size);
  std::uint8_t* to = store_big(&frame[12], 0x08004500, 4);              // IPv4, with no options.
  to = store_big(store_big(to, 28 + size, 2), 0x00004000'40110000, 8);  // UDP, with no checksum.
  to = copy_bytes(copy_bytes(to, datagram.source.ip_bytes()), datagram.destination.ip_bytes());
  to = store_big(store_big(to, datagram.source.port, 2), datagram.destination.port, 2);
  copy_bytes(store_big(to, (8 + size) << 16, 4), datagram.payload);
  const auto length = static_cast<bpf_u_int32>(frame.size());
  const pcap_pkthdr header{
      {datagram.time.count() / 1'000'000, datagram.time.count() % 1'000'000}, length, length};
  pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, frame.data());
}

}  // namespace tightwire
