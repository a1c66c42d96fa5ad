#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "codec/compile/profile/input_error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/proxy_options.hpp"

namespace tightwire {
namespace {

constexpr int bad_input = 2;

/// Adds a command whose options `describe` binds, and which sets `status` when it runs.
template <class Command>
void add_command(CLI::App& app, const char* name, const char* help, Command initial, int& status,
                 auto describe) {
  const auto command = std::make_shared<Command>(std::move(initial));
  CLI::App& parser = *app.add_subcommand(name, help);
  describe(parser, *command);
  parser.callback([command, &status] { status = command->run(); });
}

void describe_proxy(CLI::App& parser, ProxyCommand& command) {
  for (const ProxyOption& option : proxy_options(command.mode)) {
    std::vector<std::string>& values = command.flags[option.name];
    if (option.value.empty()) {
      parser.add_flag_callback("--" + option.name, [&values] { values = {"true"}; }, option.help);
    } else {
      parser.add_option("--" + option.name, values, option.help)
          ->option_text(option.value)
          ->allow_extra_args(false);
    }
  }
}

void describe_init(CLI::App& parser, InitCommand& command) {
  parser.add_option("SCHEMA", command.schemas, "The .proto files or descriptor sets")
      ->required()
      ->option_text("...");
  parser.add_option("--capture", command.capture, "A pcap or pcapng file, or - for standard input")
      ->option_text("FILE");
  parser.add_option("-o,--output", command.output, "Where to write the profile (standard output)")
      ->option_text("PROFILE");
  parser.add_flag("--force", command.force, "Replace that file if it exists");
  parser.add_option("-I,--import-path", command.import_paths, "A folder to resolve imports from")
      ->option_text("DIR")
      ->allow_extra_args(false);
  parser.add_option("--port", command.port, "The server's port")
      ->option_text("PORT")
      ->check(CLI::Range(1, 65535));
  parser.add_option("--to-client", command.to_client, "The message that the server sends")
      ->option_text("MESSAGE");
  parser.add_option("--to-server", command.to_server, "The message that a client sends")
      ->option_text("MESSAGE");
}

void describe_compile(CLI::App& parser, CompileCommand& command) {
  parser.add_option("PROFILE", command.profile, "The TOML profile")->required()->option_text(" ");
  parser
      .add_option("--train", command.captures,
                  "A pcap or pcapng file to learn from, or - for standard input")
      ->option_text("CAPTURE")
      ->allow_extra_args(false);
  parser.add_option("-o,--output", command.output, "Where to write the plan")
      ->required()
      ->option_text("PLAN");
}

void describe_analyze(CLI::App& parser, AnalyzeCommand& command) {
  parser.add_option("CAPTURE", command.capture, "A pcap or pcapng file, or - for standard input")
      ->required()
      ->option_text(" ");
  parser.add_option("--plan", command.plan, "The plan to measure")->required()->option_text("PLAN");
  parser.add_option("--rtt", command.round_trip, "The round trip (100ms)")->option_text("TIME");
  parser.add_option("--loss", command.loss, "Packets lost each way, as in 5% (0)")
      ->option_text("SHARE");
  parser.add_flag("--one-way", command.one_way, "A direction that the capture lacks is silent");
  parser.add_flag("--json", command.json, "Print JSON in place of text");
  parser.add_option("--html", command.html, "Also write a page with charts")->option_text("FILE");
}

void describe_inspect(CLI::App& parser, InspectCommand& command) {
  parser.add_option("PLAN,--plan", command.plan, "The plan to describe")
      ->required()
      ->option_text(" ");
  CLI::Option* const other =
      parser.add_option("OTHER_PLAN", command.other, "A plan to compare it with")->option_text(" ");
  parser.add_option("--capture", command.capture, "Decode this capture of the compact wire")
      ->option_text("FILE")
      ->excludes(other);
}

void describe_conformance(CLI::App& parser, ConformanceCommand& command) {
  parser
      .add_option("PROGRAM", command.program,
                  "After --, an adapter and its arguments; without one, the built-in codec")
      ->option_text("...");
  parser
      .add_option("--vectors", command.vectors, "A folder of vectors, in place of the golden ones")
      ->option_text("DIR");
  parser
      .add_option("--filter", command.filters,
                  "Only vectors whose name or requirements hold this text")
      ->option_text("TEXT")
      ->allow_extra_args(false);
  parser.add_option("--level", command.levels, "Only value, datagram, session or reject vectors")
      ->option_text("LEVEL")
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"value", "datagram", "session", "reject"}));
  parser
      .add_option("--known-failures", command.known_failures,
                  "Names of vectors that must fail, one on each line")
      ->option_text("FILE");
  parser.add_option("--junit", command.junit, "Write the outcome as JUnit XML")
      ->option_text("FILE");
  parser.add_option("--timeout", command.timeout, "How long an answer may take (10s)")
      ->option_text("TIME");
  parser
      .add_option("--differential", command.differential,
                  "In place of vectors, compare on this many generated datagrams")
      ->option_text("N");
  parser.add_option("--seed", command.seed, "Where those start (1)")->option_text("N");
  parser
      .add_option("--findings", command.findings,
                  "Where a disagreement is saved as a vector (findings)")
      ->option_text("DIR");
  CLI::Option* const record =
      parser
          .add_option("--record", command.record,
                      "Write vectors from a plan and a capture, and run nothing")
          ->option_text("FILE");
  record->needs(parser.add_option("--plan", command.plan, "With --record")
                    ->option_text("PLAN")
                    ->needs(record));
  record->needs(parser.add_option("--capture", command.capture, "With --record")
                    ->option_text("CAPTURE")
                    ->needs(record));
}

void describe_replay(CLI::App& parser, ReplayCommand& command) {
  parser.add_option("PLAN,--plan", command.plan, "Gives the bounds")->required()->option_text(" ");
  parser.add_option("CAPTURE", command.capture, "What to play")->required()->option_text(" ");
  parser.add_option("--connect", command.proxy, "Where tightwire connect listens")
      ->required()
      ->option_text("HOST:PORT");
  parser.add_option("--server", command.server, "The upstream of tightwire serve, to listen on")
      ->required()
      ->option_text("HOST:PORT");
  parser.add_option("--players", command.players, "How many to play as (those of the capture)")
      ->option_text("N")
      ->check(CLI::Range(1, 50000));
  parser.add_option("--speed", command.speed, "Play this many times as fast (1)")
      ->option_text("FACTOR")
      ->check(CLI::Range(0.01, 1000.0));
  parser.add_option("--max-loss", command.max_loss, "Fail if a greater share is lost (1%)")
      ->option_text("SHARE");
}

void refuse_unknown_command(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (!word.starts_with('-') && std::ranges::count(names, word) == 0)
    throw InputError("there is no command " + quote(word) + suggest(word, names));
}

int run(int argc, char** argv) {
  CLI::App app("Carries a game's protobuf over UDP in a fraction of the bytes.", "tightwire");
  app.set_version_flag("--version", fmt::format("tightwire {} (format version {})",
                                                TIGHTWIRE_VERSION, format_version));
  app.require_subcommand(1);
  app.get_formatter()->column_width(34);
  int status = 0;
  add_command(app, "init", "Write a first profile from a schema and a capture", InitCommand{},
              status, describe_init);
  add_command(app, "compile", "Make a plan from a profile and captures", CompileCommand{}, status,
              describe_compile);
  add_command(app, "analyze", "Measure what a plan saves on a capture", AnalyzeCommand{}, status,
              describe_analyze);
  add_command(app, "inspect", "Describe a plan, compare two, or decode the compact wire",
              InspectCommand{}, status, describe_inspect);
  add_command(app, "serve", "Run the proxy in front of a game server", ProxyCommand{Mode::serve},
              status, describe_proxy);
  add_command(app, "connect", "Run the proxy beside a game client", ProxyCommand{Mode::connect},
              status, describe_proxy);
  add_command(app, "replay", "Play a capture through running proxies, and check what arrives",
              ReplayCommand{}, status, describe_replay);
  add_command(app, "conformance", "Check an implementation against the format",
              ConformanceCommand{}, status, describe_conformance);
  refuse_unknown_command(app, argc > 1 ? argv[1] : "-");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input;
  }
  return status;
}

}  // namespace
}  // namespace tightwire

int main(int argc, char** argv) try {
  return tightwire::run(argc, argv);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return tightwire::bad_input;
}
