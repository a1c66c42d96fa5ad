#include "conformance/runner/vector_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "codec/compile/profile/files.hpp"

namespace tightwire {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_file_size = std::size_t{256} << 20;

/// A file holds each plan once, and its steps name them.
constexpr std::string_view plan_verb = "plan ";
constexpr std::string_view named_plan = "plan @";

}  // namespace

std::vector<Vector> parse_vectors(std::string_view json, const std::string& file) try {
  const Json top =
      Json::parse(json, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > 8) Location{file}.fail("it is nested too deeply to be a vector file");
        return true;
      });
  if (top.at("format_version") != format_version)
    Location{file}.fail("its vectors are for another format version");
  std::vector<Vector> vectors;
  for (const Json& entry : top.at("vectors")) {
    Vector& vector = vectors.emplace_back(
        Vector{entry.at("name"), entry.at("level"), entry.at("covers"), entry.at("catches")});
    if (std::ranges::count(vector_levels, vector.level) == 0)
      Location{file}.fail(fmt::format("{} has no known level", quote(vector.name)));
    for (const Json& step : entry.at("steps")) {
      std::string request = step.at(0);
      if (request.starts_with(named_plan))
        request = std::string(plan_verb) +
                  top.at("plans").at(request.substr(named_plan.size())).get<std::string>();
      vector.steps.push_back({request, step.at(1)});
    }
    if (vector.steps.empty())
      Location{file}.fail(fmt::format("{} has no steps", quote(vector.name)));
  }
  return vectors;
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  Location{file}.fail(cause.substr(cause.find("] ") + 2));
}

std::vector<Vector> load_vectors(const std::filesystem::path& folder) {
  if (!is_directory(folder))
    Location{folder.string()}.fail("it is not a folder; give one with --vectors");
  std::set<std::filesystem::path> files;
  for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(folder)) {
    if (path.extension() == ".json" && path.filename() != "schema.json") files.insert(path);
  }
  std::vector<Vector> vectors;
  for (const std::filesystem::path& path : files)
    std::ranges::move(parse_vectors(read_file(path, max_file_size), path),
                      std::back_inserter(vectors));
  if (vectors.empty()) Location{folder.string()}.fail("it holds no vectors");
  return vectors;
}

std::string format_vectors(std::span<const Vector> vectors) {
  std::vector<std::string> plans;
  std::vector<std::string> entries;
  for (const Vector& vector : vectors) {
    std::vector<std::string> steps;
    for (auto [request, answer] : vector.steps) {
      if (request.starts_with(plan_verb)) {
        const std::string plan = request.substr(plan_verb.size());
        const auto index = static_cast<std::size_t>(std::ranges::find(plans, plan) - plans.begin());
        if (index == plans.size()) plans.push_back(plan);
        request = fmt::format("{}{}", named_plan, index);
      }
      steps.push_back(Json::array({request, answer}).dump());
    }
    std::string head = Json{
        {"name", vector.name},
        {"level", vector.level},
        {"covers", vector.covers},
        {"catches",
         vector.catches}}.dump();
    head.pop_back();
    entries.push_back(fmt::format("{},\"steps\":[\n  {}]}}", head, fmt::join(steps, ",\n  ")));
  }
  for (std::size_t i = 0; i < plans.size(); ++i)
    plans[i] = fmt::format(R"("{}":"{}")", i, plans[i]);
  return fmt::format("{{\"format_version\":{},\"vectors\":[\n{}\n],\"plans\":{{\n{}\n}}}}\n",
                     format_version, fmt::join(entries, ",\n"), fmt::join(plans, ",\n"));
}

Vector with_answers(Vector vector, const Script& script, Adapter& reference) {
  vector.steps.clear();
  for (const std::string& request : script) {
    std::string answer = reference.ask(request);
    if (request != "reset") vector.steps.push_back({request, std::move(answer)});
  }
  return vector;
}

}  // namespace tightwire
