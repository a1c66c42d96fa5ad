#include "codec/compile/profile/profile.hpp"

#include <algorithm>

#include "codec/compile/profile/files.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;

/// Profiles are shared between systems, so either slash parts a path.
fs::path path_in(const fs::path& folder, const Setting& setting) {
  std::string text = setting.text();
  std::ranges::replace(text, '\\', '/');
  return folder == "." ? fs::path(text) : folder / text;
}

Schema read_schema(const Setting& top, const fs::path& folder) {
  std::vector<Schema::Source> sources;
  for (const Setting& item :
       top.need("schema", R"(list the .proto files, as in schema = ["game.proto"])").items()) {
    sources.push_back({path_in(folder, item), item.where()});
  }
  std::vector<fs::path> import_paths;
  if (const std::optional<Setting> given = top.find("import_paths")) {
    for (const Setting& item : given->items()) {
      import_paths.push_back(path_in(folder, item));
      if (!is_directory(import_paths.back()))
        item.fail(quote(import_paths.back().string()) + " is not a folder");
    }
  }
  import_paths.push_back(folder);
  return {sources, import_paths};
}

/// A name written without quotes, as in `[fields.game.Player]`, arrives as nested tables.
void read_rules(Profile& profile, const Setting& table, const std::string& name) {
  const auto& messages = profile.schema.messages();
  const auto has_prefix = [&](const std::string& prefix) {
    return std::ranges::any_of(messages, [&](const MessageType* each) {
      return (each->full_name() + ".").starts_with(prefix + ".");
    });
  };
  const bool is_message = std::ranges::any_of(
      messages, [&](const MessageType* each) { return each->full_name() == name; });
  if (name.empty() || (!is_message && has_prefix(name))) {
    for (const Setting& entry : table.entries())
      read_rules(profile, entry, name.empty() ? entry.key() : name + "." + entry.key());
    return;
  }
  const MessageType& message = profile.schema.message(name, table.where());
  if (!profile.rules.emplace(&message, read_field_rules(table, message)).second) {
    table.fail(name + " has two tables of rules; join them");
  }
}

}  // namespace

Profile Profile::load(const fs::path& path) {
  if (path.extension() == ".proto")
    Location{path}.fail(R"(it is a schema and not a profile; write one with "tightwire init")");
  return parse(read_file(path, Setting::max_file_size, "a profile"), path);
}

Profile Profile::parse(std::string_view text, const fs::path& path,
                       const std::optional<std::string>& proto) {
  const Setting top = Setting::parse(text, path.string());
  top.allow_only({"schema", "import_paths", "server_port", "transport", "whole_messages",
                  "to_client", "to_server", "layouts", "fields"});
  Profile profile{top, proto ? Schema({{"game.proto", {}, proto}}, {})
                             : read_schema(top, path.has_parent_path() ? path.parent_path() : ".")};
  if (const std::optional<Setting> port = top.find("server_port")) {
    profile.server_port = static_cast<std::uint16_t>(port->integer(1, 65535));
  }
  if (const std::optional<Setting> fields = top.find("fields")) read_rules(profile, *fields, "");
  return profile;
}

}  // namespace tightwire
