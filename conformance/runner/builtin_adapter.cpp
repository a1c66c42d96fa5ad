#include "codec/bits/hex.hpp"
#include "codec/link/client_link.hpp"
#include "codec/link/lone_server.hpp"
#include "conformance/runner/adapter.hpp"

namespace tightwire {
namespace {

using Words = std::vector<std::string_view>;

std::uint64_t number_in(const Words& words, std::size_t index) {
  return std::stoull(std::string(words.at(index)));
}

template <class T>
T bytes_in(const Words& words, std::size_t index) {
  const ByteBuffer bytes = from_hex(words.at(index));
  if (bytes.size() != sizeof(T)) throw std::invalid_argument("size");
  return load<T>(bytes.data());
}

/// Collects a call's results as words.
struct Transcript final : LinkOutput, Packer::Outlet {
  explicit Transcript(bool is_tagged) : is_tagged(is_tagged) {}

  void on_packet(Bytes packet) override { text += " p:" + to_hex(packet); }
  void on_datagram(Bytes datagram) override {
    text += (is_tagged ? " d:" : " ") + to_hex(datagram);
  }
  [[nodiscard]] SequenceNumber next_sequence() const noexcept override { return 1; }
  void send_body(Bytes body, Io& /*io*/) override { text += " " + to_hex(body); }

  bool is_tagged;
  std::string text;
};

class BuiltinAdapter final : public Adapter {
 public:
  explicit BuiltinAdapter(InstructionSet set) : quantizer_(set), work_(set) {}

  std::string ask(const std::string& request) override try {
    const Words words = split_words(request);
    const std::string_view verb = words.at(0);
    if (verb == "quantize" || verb == "restore") return run_codec(words);
    if (verb == "pack" || verb == "unpack") return run_body(words);
    if (verb == "send" || verb == "receive" || verb == "poll") {
      if (words.at(1) == "client") return client_ ? drive(*client_, words) : "unsupported";
      return server_ ? drive(*server_, words) : "unsupported";
    }
    if (verb == "reset") {
      plans_.clear();
      client_.reset();
      server_.reset();
    } else if (verb == "plan") {
      plans_.push_back(Plan::load(from_hex(words.at(1))));
    } else if (verb == "client") {
      client_.emplace(ClientLink::Options{plans_in(words), sizes_in(words)},
                      bytes_in<ClientLink::Seed>(words, 1));
    } else if (verb == "server") {
      server_.emplace(bytes_in<Key>(words, 1), plans_in(words), sizes_in(words));
    } else {
      return "unsupported";
    }
    return "ok";
  } catch (const PlanError&) {
    return "rejected";
  } catch (const std::logic_error&) {
    return "unsupported";
  }

 private:
  [[nodiscard]] PlanList plans_in(const Words& words) const {
    PlanList plans;
    for (std::size_t i = 4; i < words.size(); ++i) plans.push_back(plans_.at(number_in(words, i)));
    return plans;
  }

  static PacketSizes sizes_in(const Words& words) {
    const PacketSizes sizes{number_in(words, 2), number_in(words, 3)};
    if (sizes.shared < PacketSizes::least || sizes.whole < sizes.shared ||
        sizes.whole > max_datagram_size)
      throw std::out_of_range("sizes");
    return sizes;
  }

  /// Runs the value as one row of many, so that it takes the path that most traffic does.
  [[nodiscard]] std::string run_codec(const Words& words) const {
    constexpr std::size_t stride = 8;
    const FieldCodec& codec = plans_.at(number_in(words, 1))
                                  ->nodes.at(number_in(words, 2))
                                  .codecs.at(number_in(words, 3))
                                  .codec;
    const bool quantizes = words[0] == "quantize";
    const ByteBuffer given = from_hex(words.at(4));
    if (codec.kind == CodecKind::common_text ||
        given.size() != sizeof(Cell) * (quantizes ? codec.value_cells : codec.code_cells))
      return "unsupported";
    std::array<Cell, max_codec_cells * stride> input{};
    std::array<Cell, max_codec_cells * stride> output{};
    for (std::size_t i = 0; i < given.size() / sizeof(Cell); ++i)
      input[i * stride] = load<Cell>(&given[i * sizeof(Cell)]);
    std::string verdict = "ok ";
    if (quantizes) {
      std::array<Cell, stride> missed{};
      verdict = quantizer_.quantize(codec, {input.data(), output.data(), 1, stride}, missed.data())
                    ? "missed "
                    : "held ";
    } else {
      quantizer_.restore(codec, {output.data(), input.data(), 1, stride});
    }
    ByteBuffer result(sizeof(Cell) * (quantizes ? codec.code_cells : codec.value_cells));
    for (std::size_t i = 0; i < result.size() / sizeof(Cell); ++i)
      store(&result[i * sizeof(Cell)], output[i * stride]);
    return verdict + to_hex(result);
  }

  std::string run_body(const Words& words) {
    const Plan* const plan = plans_.at(number_in(words, 1)).get();
    const Direction direction =
        words.at(2) == "to_server" ? Direction::to_server : Direction::to_client;
    const ByteBuffer given = from_hex(words.at(3));
    const Bytes bytes = given;
    Transcript transcript(false);
    Io io{work_, transcript, {}};
    bool is_whole = true;
    if (words[0] == "pack") {
      Packer(plan, direction).pack({&bytes, 1}, 0, transcript, io);
    } else {
      is_whole = Unpacker(plan, direction).unpack(bytes, 1, io);
    }
    return (is_whole ? "ok" : "rejected") + transcript.text;
  }

  std::string drive(auto& end, const Words& words) {
    Transcript transcript(true);
    if (number_in(words, 2) >> 62 != 0) return "unsupported";
    Io io{work_, transcript, Time(number_in(words, 2))};
    std::vector<ByteBuffer> given;
    for (std::size_t i = 3; i < words.size(); ++i) given.push_back(from_hex(words[i]));
    if (words[0] == "send") {
      end.send(std::vector<Bytes>(given.begin(), given.end()), io);
    } else if (words[0] == "receive") {
      end.receive(given.at(0), io);
    } else {
      end.poll(io);
    }
    return (end.deadline() == never ? "never" : std::to_string(end.deadline().count())) +
           transcript.text;
  }

  Quantizer quantizer_;
  Workspace work_;
  PlanList plans_;
  std::optional<ClientLink> client_;
  std::optional<LoneServer> server_;
};

}  // namespace

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < line.size(); at += words.back().size() + 1) {
    words.push_back(line.substr(at, line.find(' ', at) - at));
  }
  return words;
}

std::unique_ptr<Adapter> make_builtin_adapter(InstructionSet set) {
  return std::make_unique<BuiltinAdapter>(set);
}

}  // namespace tightwire
