#pragma once

#include <set>

#include "codec/compile/build/message_compiler.hpp"

namespace tightwire {

/// Makes the nodes for one direction's framing, transport included (docs/framing.md).
class FramingCompiler {
 public:
  /// `section` is the direction's table.
  FramingCompiler(const Profile& profile, Setting section, MessageCompiler& messages, Draft& draft);

  /// Returns the root node.
  [[nodiscard]] std::uint32_t compile();

  /// Refuses lossy rules where they could damage a checksum or a cut message. Call it once the
  /// messages are finished.
  void check_lossy_rules(const Effects& effects);

 private:
  /// A layout by name, or a message.
  struct Target {
    std::string name;
    bool is_preset = false;
    std::optional<Setting> parts{};
    const MessageType* message = nullptr;
  };

  /// A part of a layout, after `layout` parts without a size have been spliced in.
  struct Item {
    Setting setting;
    bool is_preset;
  };

  struct Splice {
    std::vector<Item> items;
    std::set<std::string> open_layouts;
    std::size_t visited = 0;
  };

  /// A number, or some bits of one, that later parts may refer to.
  struct Number {
    int part, bits;
    enum class Use : std::uint8_t { value, length, count } use;
  };

  struct Layout {
    NodeBuilder builder;
    std::vector<Item> items;
    std::map<std::string, Number> numbers{};
    bool takes_the_rest = false;  ///< A part so far runs to the end, less the trailer.
    bool repeats_messages = false;
  };

  struct Built {
    std::uint32_t node;
    bool takes_the_rest;
    bool has_message;
  };

  [[nodiscard]] Target resolve(const Setting& name, bool from_preset) const;
  [[nodiscard]] Target payload() const;
  [[nodiscard]] Built build(const Target& target);
  void splice(const Target& target, Splice& whole) const;
  void add_part(Layout& layout, std::size_t index);
  void add_number(Layout& layout, std::size_t index, pb::Part& part);
  void add_trailer(Layout& layout, const Setting& setting, pb::Part& part);
  [[nodiscard]] bool add_content(Layout& layout, const Item& item, pb::Part& part);
  [[nodiscard]] bool add_choice(Layout& layout, const Item& item, pb::Part& part);
  void add_repeat(Layout& layout, const Item& item, pb::Part& part);
  void set_extent(Layout& layout, std::size_t index, bool content_takes_the_rest, pb::Part& part);
  static void check_varint_length(const Layout& layout, std::size_t length, std::size_t content);
  [[nodiscard]] std::uint32_t column_of(Layout& layout, const Setting& name) const;
  void note_checksum(const Setting& setting);

  const Profile& profile_;
  Setting section_;
  MessageCompiler& messages_;
  Draft& draft_;
  std::optional<Setting> preset_;
  std::map<std::pair<std::string, bool>, std::optional<Built>>
      built_;  ///< Empty while being built.
  std::optional<Setting> checksum_;
  std::optional<Setting> cut_;
  std::vector<std::uint32_t> fragment_nodes_;
};

}  // namespace tightwire
