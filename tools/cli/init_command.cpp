#include <fmt/format.h>

#include "codec/compile/compile.hpp"
#include "codec/compile/profile/files.hpp"
#include "tools/cli/commands.hpp"
#include "tools/init/profile_text.hpp"
#include "tools/init/savings.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;

/// A rule that saves fewer bytes in a datagram is not worth its error.
constexpr double least_saving = 0.02;

void check_output(const InitCommand& command, const Schema& schema) {
  refuse_overwrite(command.output, "-o", schema.files());
  refuse_overwrite(command.output, "-o", {command.capture});
  if (fs::is_regular_file(command.output) && !command.force)
    Location{command.output}.fail("it exists; give -o another name, or --force to replace it");
}

/// The user's import paths, and if those are not enough, the nearest folder above the first schema
/// that its imports start from.
std::vector<std::string> find_import_paths(const InitCommand& command) {
  std::vector<Schema::Source> sources;
  for (const std::string& schema : command.schemas) sources.push_back({schema});
  std::vector<fs::path> paths(command.import_paths.begin(), command.import_paths.end());
  for (const fs::path& path : paths) {
    if (!is_directory(path)) Location{path.string()}.fail("it is not a folder");
  }
  try {
    (void)Schema(sources, paths);
    return command.import_paths;
  } catch (const InputError&) {
    paths.push_back(weakly_canonical(fs::absolute(command.schemas.front()).parent_path()));
    while (paths.back().has_relative_path()) {
      paths.back() = paths.back().parent_path();
      try {
        (void)Schema(sources, paths);
        return {paths.begin(), paths.end()};
      } catch (const InputError&) {
        continue;
      }
    }
    throw;
  }
}

}  // namespace

int InitCommand::run() const {
  const fs::path path = output.empty() ? "profile.toml" : output;
  const std::string head =
      format_schema(schemas, find_import_paths(*this),
                    output.empty() ? "" : weakly_canonical(absolute(path).parent_path()));
  const Profile bare = Profile::parse(head, path);
  check_output(*this, bare.schema);
  const auto message_named = [&](const std::string& name, const char* flag) {
    return name.empty() ? nullptr : &bare.schema.message(name, {flag});
  };
  const SurveyHints hints{
      port, {message_named(to_server, "--to-server"), message_named(to_client, "--to-client")}};

  const std::vector<Conversation> conversations =
      capture.empty() ? std::vector<Conversation>() : read_conversations(capture);
  Survey survey = survey_game(bare.schema, conversations, hints);
  const Profile lossless = Profile::parse(head + format_profile(survey, {}), path);
  (void)compile_plan(lossless);

  // A lossy rule would break the checksum.
  std::vector<Offer> offers = survey.transport == Transport::enet_checksum
                                  ? std::vector<Offer>()
                                  : offer_rules(survey, conversations);
  if (!conversations.empty() && !offers.empty()) {
    try {
      const Profile lossy = Profile::parse(head + format_profile(survey, offers, true), path);
      measure_savings(offers, lossless, lossy, conversations);
      std::erase_if(offers, [](const Offer& offer) { return *offer.saving < least_saving; });
    } catch (const InputError& error) {
      offers.clear();
      survey.doubts.push_back("No lossy rule is offered, since a trial of them failed: " +
                              quote(error.what()));
    }
  }

  const std::string text = head + format_profile(survey, offers);
  for (const std::string& doubt : survey.doubts) fmt::print(stderr, "warning: {}\n", doubt);
  if (output.empty()) {
    fmt::print("{}", text);
    return 0;
  }
  write_file(output, text);
  fmt::print("wrote {}; next: tightwire compile {}{} -o game.plan\n", output, output,
             capture.empty() ? "" : " --train " + capture);
  return 0;
}

}  // namespace tightwire
