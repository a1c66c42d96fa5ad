#include "codec/compile/profile/schema.hpp"

#include <fmt/format.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/descriptor_database.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <map>
#include <set>

#include "codec/compile/profile/files.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;
namespace protobuf = google::protobuf;

constexpr std::size_t max_schema_size = std::size_t{64} << 20;

struct SourceTree final : protobuf::compiler::DiskSourceTree {
  protobuf::io::ZeroCopyInputStream* Open(const std::string& name) override {
    const auto found = texts.find(name);
    if (found == texts.end()) return DiskSourceTree::Open(name);
    return new protobuf::io::ArrayInputStream(found->second.data(),
                                              static_cast<int>(found->second.size()));
  }

  std::map<std::string, std::string> texts;
};

void collect(const MessageType& message, std::vector<const MessageType*>& all) {
  if (!message.options().map_entry()) all.push_back(&message);
  for (int i = 0; i < message.nested_type_count(); ++i) collect(*message.nested_type(i), all);
}

}  // namespace

struct Schema::Loader final : protobuf::compiler::MultiFileErrorCollector {
  Loader() {
    parsed.RecordErrorsTo(this);
    protobuf::SetLogHandler(nullptr);
  }

  void AddError(const std::string& file, int line, int column,
                const std::string& message) override {
    // A missing import is reported again, with the line that names it.
    if (first_error || (line < 0 && message == "File not found.")) return;
    std::string on_disk = file;
    tree.VirtualFileToDiskFile(file, &on_disk);
    const std::string shown = fs::proximate(on_disk).string();
    first_error = {
        {shown, static_cast<std::size_t>(line + 1), static_cast<std::size_t>(column + 1)}, message};
  }

  /// The names of the files that a source holds.
  std::vector<std::string> add(const Source& source) {
    if (source.text) {
      tree.texts[source.path.filename()] = *source.text;
      return {source.path.filename()};
    }
    std::string content;
    try {
      content = read_file(source.path, max_schema_size);
    } catch (const InputError& error) {
      if (source.named_at.file.empty()) throw;
      source.named_at.fail(error.what());
    }
    if (source.path.extension() == ".proto") {
      const fs::path path =
          weakly_canonical(absolute(source.path).parent_path()) / source.path.filename();
      tree.MapPath("", path.parent_path().string());
      std::string name;
      std::string shadow;
      if (tree.DiskFileToVirtualFile(path.string(), &name, &shadow) !=
          protobuf::compiler::DiskSourceTree::SUCCESS) {
        name = fmt::format("{}/{}", ++renamed, path.filename().string());
        tree.MapPath(name, path.string());
      }
      return {name};
    }
    protobuf::FileDescriptorSet set;
    if (!set.ParseFromString(content) || set.file().empty()) {
      Location{source.path.string()}.fail("it is neither a descriptor set nor named *.proto");
    }
    std::vector<std::string> names;
    for (const protobuf::FileDescriptorProto& file : set.file()) {
      sets.Add(file);
      names.push_back(file.name());
    }
    return names;
  }

  SourceTree tree;
  protobuf::SimpleDescriptorDatabase sets;
  protobuf::DescriptorPoolDatabase well_known{*protobuf::DescriptorPool::generated_pool()};
  protobuf::MergedDescriptorDatabase compiled{&sets, &well_known};
  protobuf::compiler::SourceTreeDescriptorDatabase parsed{&tree, &compiled};
  protobuf::DescriptorPool pool{&parsed, parsed.GetValidationErrorCollector()};
  std::optional<std::pair<Location, std::string>> first_error;
  unsigned renamed = 0;
};

Schema::Schema(const std::vector<Source>& sources, const std::vector<fs::path>& import_paths)
    : loader_(std::make_unique<Loader>()) {
  for (const fs::path& folder : import_paths)
    loader_->tree.MapPath("", weakly_canonical(absolute(folder)).string());
  std::vector<std::pair<std::string, const Source*>> names;
  for (const Source& source : sources) {
    files_.push_back(source.path);
    for (std::string& name : loader_->add(source)) names.emplace_back(std::move(name), &source);
  }
  std::vector<const protobuf::FileDescriptor*> files;
  for (const auto& [name, source] : names) {
    files.push_back(loader_->pool.FindFileByName(name));
    if (files.back() != nullptr) continue;
    if (const auto& error = loader_->first_error) error->first.fail(error->second);
    Location{source->path.string()}.fail("it cannot be loaded");
  }
  std::set<const protobuf::FileDescriptor*> seen;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const protobuf::FileDescriptor& file = *files[i];
    if (!seen.insert(&file).second) continue;
    if (std::string path; loader_->tree.VirtualFileToDiskFile(file.name(), &path))
      files_.push_back(std::move(path));
    for (int k = 0; k < file.message_type_count(); ++k) collect(*file.message_type(k), messages_);
    for (int k = 0; k < file.dependency_count(); ++k) files.push_back(file.dependency(k));
  }
}

Schema::Schema(Schema&&) noexcept = default;
Schema::~Schema() = default;

const MessageType& Schema::message(const std::string& name, const Location& named_at) const {
  if (const MessageType* found = loader_->pool.FindMessageTypeByName(name)) return *found;
  std::vector<std::string> names;
  names.reserve(messages_.size());
  for (const MessageType* each : messages_) names.push_back(each->full_name());
  named_at.fail(fmt::format("the schema has no message {}{}", quote(name), suggest(name, names)));
}

std::vector<const FieldType*> fields_of(const MessageType& message) {
  std::vector<const FieldType*> fields;
  if (message.extension_range_count() != 0)
    message.file()->pool()->FindAllExtensions(&message, &fields);
  for (int i = 0; i < message.field_count(); ++i) fields.push_back(message.field(i));
  std::ranges::sort(fields, {}, &FieldType::number);
  return fields;
}

const std::string& name_of(const FieldType& field) {
  return field.is_extension() ? field.full_name() : field.name();
}

const FieldType& field_named(const MessageType& message, const std::string& name,
                             const Location& named_at) {
  std::vector<std::string> names;
  for (const FieldType* field : fields_of(message)) {
    if (name_of(*field) == name) return *field;
    names.push_back(name_of(*field));
  }
  named_at.fail(
      fmt::format("{} has no field {}{}", message.full_name(), quote(name), suggest(name, names)));
}

}  // namespace tightwire
