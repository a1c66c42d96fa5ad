#pragma once

#include <memory>

#include "tools/capture/capture.hpp"

struct pcap_dumper;

namespace tightwire {

/// Writes IPv4 datagrams as a pcap file of Ethernet frames.
class CaptureWriter {
 public:
  /// Throws an `InputError` if the file cannot be made.
  explicit CaptureWriter(const std::string& path);

  void add(const CapturedDatagram& datagram);

 private:
  std::shared_ptr<pcap_dumper> dumper_;
};

}  // namespace tightwire
