#include "tools/cli/proxy_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "codec/compile/profile/files.hpp"
#include "codec/compile/profile/setting.hpp"
#include "codec/link/handshake.hpp"
#include "tools/cli/flag_values.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;
using Flags = std::map<std::string, std::vector<std::string>>;

const std::vector<std::string> route_keys{"listen", "upstream", "plain_listen", "plan"};

/// An option's text, and where it was given.
struct Value {
  std::string text;
  Location where;
  fs::path folder{};  ///< That a path is relative to.

  [[nodiscard]] fs::path path() const { return folder / text; }

  [[nodiscard]] auto parsed(auto parse) const try {
    return parse(text);
  } catch (const std::invalid_argument& error) {
    where.fail(fmt::format("{} will not do: {}", quote(text), error.what()));
  }
};

std::string config_key(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

std::optional<std::string> from_environment(const std::string& name) {
  const char* const value =
      std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<Value> values_in(const Setting& table, const std::string& name) {
  std::vector<Value> values;
  const std::optional<Setting> found = table.find(config_key(name));
  for (const Setting& item : found ? found->items() : std::vector<Setting>()) {
    std::string text = item.is_boolean()
                           ? fmt::to_string(item.boolean())
                           : (item.is_integer() ? fmt::to_string(item.real()) : item.text());
    values.push_back({std::move(text), item.where(), fs::path(item.where().file).parent_path()});
  }
  return values;
}

class Sources {
 public:
  Sources(Mode mode, const Flags& flags) : flags_(flags) {
    const std::optional<Value> file = one("config");
    if (!file) return;
    config = Setting::parse(read_file(file->text, Setting::max_file_size), file->text);
    std::vector<std::string> keys{"listener"};
    for (const ProxyOption& option : proxy_options(mode)) {
      if (option.name != "config") keys.push_back(config_key(option.name));
    }
    config->allow_only(keys);
  }

  [[nodiscard]] std::vector<Value> all(const std::string& name) const {
    const std::vector<Value> values = over_the_file(name);
    return values.empty() && config ? values_in(*config, name) : values;
  }

  /// From the flags, or else the environment.
  [[nodiscard]] std::vector<Value> over_the_file(const std::string& name) const {
    std::vector<Value> values;
    if (const auto given = flags_.find(name); given != flags_.end()) {
      for (const std::string& text : given->second) values.push_back({text, {"--" + name}});
    }
    std::string variable = "TIGHTWIRE_" + config_key(name);
    std::ranges::transform(variable, variable.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    if (const auto text = from_environment(variable); text && values.empty())
      values.push_back({*text, {variable}});
    return values;
  }

  [[nodiscard]] std::optional<Value> one(const std::string& name) const { return only(all(name)); }

  [[nodiscard]] static std::optional<Value> only(const std::vector<Value>& values) {
    if (values.size() > 1)
      values[1].where.fail(
          "give this once; several listeners go in a config file, each as a [[listener]]");
    return values.empty() ? std::nullopt : std::optional(values[0]);
  }

  void read(const std::string& name, auto& into, auto parse) const {
    if (const std::optional<Value> value = one(name)) into = value->parsed(parse);
  }

  std::optional<Setting> config;

 private:
  const Flags& flags_;
};

auto count_within(std::size_t least, std::size_t most) {
  return [=](const std::string& text) {
    std::size_t count = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), count).ptr !=
            text.data() + text.size() ||
        count < least || count > most) {
      throw std::invalid_argument(fmt::format("give a whole number from {} to {}", least, most));
    }
    return count;
  };
}

auto choice_between(const char* no, const char* yes) {
  return [=](const std::string& text) {
    if (text != no && text != yes)
      throw std::invalid_argument(fmt::format("give {} or {}", yes, no));
    return text == yes;
  };
}

Time positive_duration(const std::string& text) {
  if (parse_duration(text) < std::chrono::milliseconds(100))
    throw std::invalid_argument("give 100ms or more");
  return parse_duration(text);
}

fs::path default_state_folder() {
  if (const auto systemd = from_environment("STATE_DIRECTORY"))
    return systemd->substr(0, systemd->find(':'));
  if (const auto state = from_environment("XDG_STATE_HOME")) return fs::path(*state) / "tightwire";
  const auto home = from_environment("HOME");
  return home ? fs::path(*home) / ".local/state/tightwire" : fs::path("/var/lib/tightwire");
}

PlanList read_plans(const Settings& settings, const std::vector<Value>& files,
                    const HostPort& upstream) {
  PlanList plans;
  for (const Value& file : files) plans.push_back(load_plan(file.path()));
  if (settings.mode == Mode::serve) return plans;
  if (plans.size() >= Hello::max_plans) files.back().where.fail("connect takes six plans at most");
  try {
    if (settings.fetches_plans) plans.push_back(load_plan(cached_plan_path(settings, upstream)));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it will be fetched again.
  }
  return plans;
}

/// `values` gives what a listener has for an option. Those that it lacks come from the top.
void add_routes(Settings& settings, const Sources& top, const Location& where, auto values) {
  const auto own_or_top = [&](const char* name) {
    return values(name).empty() ? top.all(name) : values(name);
  };
  const std::optional<Value> listen = Sources::only(values("listen"));
  const std::optional<Value> plain =
      settings.mode == Mode::serve ? Sources::only(values("plain-listen")) : std::nullopt;
  const std::optional<Value> upstream = Sources::only(own_or_top("upstream"));
  if (!listen && !plain)
    where.fail("--listen is missing: give the address to take traffic on, as in --listen :7778");
  if (!upstream)
    where.fail(
        "--upstream is missing: give the address to pass traffic to, as in --upstream "
        "127.0.0.1:7777");
  const HostPort target = upstream->parsed(HostPort::parse);
  if (listen) {
    const std::vector<Value> plans = own_or_top("plan");
    if (plans.empty() && settings.mode == Mode::serve)
      where.fail("--plan is missing: make one with \"tightwire compile\"");
    settings.routes.push_back(
        {listen->parsed(HostPort::parse), target, read_plans(settings, plans, target)});
  }
  if (plain) settings.routes.push_back({plain->parsed(HostPort::parse), target, {}, true});
}

/// With no route of their own, an `--upstream` and a `--plan` are meant for the file's listeners.
void add_listeners(Settings& settings, const Sources& sources, const std::vector<Setting>& tables) {
  const bool flags_are_spare = settings.routes.empty();
  for (const char* name : {"upstream", "plan"}) {
    const std::vector<Value> given = sources.over_the_file(name);
    const auto has_own = [&](const Setting& table) { return table.has(name); };
    if (flags_are_spare && !given.empty() && tables.size() > 1 &&
        std::ranges::all_of(tables, has_own))
      given[0].where.fail("each [[listener]] has its own, so which is meant? Change it there");
  }
  for (const Setting& table : tables) {
    table.allow_only(route_keys);
    add_routes(settings, sources, table.where(), [&](const char* name) {
      const std::vector<Value> given = sources.over_the_file(name);
      return flags_are_spare && tables.size() == 1 && !given.empty() ? given
                                                                     : values_in(table, name);
    });
  }
}

}  // namespace

std::vector<ProxyOption> proxy_options(Mode mode) {
  const bool serves = mode == Mode::serve;
  std::vector<ProxyOption> options{
      {"plan", "PLAN",
       serves ? "A plan to offer; the first is preferred"
              : "A plan to offer; without one, the server's is fetched"},
      {"listen", "HOST:PORT",
       serves ? "Where the compact wire arrives" : "Where the game client sends"},
      {"upstream", "HOST:PORT", serves ? "The game server" : "Where tightwire serve listens"},
      {"plain-listen", "HOST:PORT", "Where clients without Tightwire send; relayed untouched",
       Mode::serve},
      {"admin", "HOST:PORT", "Serve /metrics, /healthz and /readyz here"},
      {"workers", "N", "Threads that carry traffic (1)"},
      {"config", "FILE", "A TOML file of these options"},
      {"state-dir", "DIR", "Where ports and fetched plans are kept (~/.local/state/tightwire)"},
      {"transparent", "", "Send to the game server from each player's own address", Mode::serve},
      {"proxy-protocol", "", "Put a PROXY protocol v2 header before each datagram", Mode::serve},
      {"no-fetch", "", "Never fetch a plan from the server", Mode::connect},
      {"idle-timeout", "TIME", "End a session after this long without traffic (60s)"},
      {"drain-timeout", "TIME", "Stop this long after SIGTERM at the latest (10s)"},
      {"resolve-every", "TIME", "Look up the upstream's name this often (10s)"},
      {"max-sessions", "N", "Sessions in all (20000)"},
      {"max-sessions-per-address", "N", "Sessions from one IPv4 address or IPv6 /64 (4096)"},
      {"handshakes-per-second", "N", "New sessions each second (5000)"},
      {"max-link-mib", "N", "Memory for all links; past it, those that hoard end (1024)",
       Mode::serve},
      {"shared-packet-size", "BYTES",
       "Limit for packets that datagrams share, and for fragments (1200)"},
      {"max-packet-size", "BYTES", "A longer result is split (1452)"},
      {"log-format", "text|json", "How log lines are written (text)"},
  };
  std::erase_if(options,
                [&](const ProxyOption& option) { return option.only.value_or(mode) != mode; });
  return options;
}

Settings load_settings(Mode mode, const Flags& flags) {
  const Sources sources(mode, flags);
  Settings settings{mode};
  const auto boolean = choice_between("false", "true");
  sources.read("admin", settings.admin, HostPort::parse);
  sources.read("workers", settings.workers, count_within(1, 256));
  if (mode == Mode::serve) sources.read("transparent", settings.transparent, boolean);
  if (mode == Mode::serve) sources.read("proxy-protocol", settings.proxy_protocol, boolean);
  sources.read("no-fetch", settings.fetches_plans,
               [&](const std::string& text) { return !boolean(text); });
  sources.read("idle-timeout", settings.idle_timeout, positive_duration);
  sources.read("drain-timeout", settings.drain_timeout, parse_duration);
  sources.read("resolve-every", settings.resolve_every, positive_duration);
  sources.read("max-sessions", settings.max_sessions, count_within(1, 1'000'000));
  sources.read("max-sessions-per-address", settings.max_sessions_per_address,
               count_within(1, 1'000'000));
  sources.read("handshakes-per-second", settings.handshakes_per_second, count_within(1, 1'000'000));
  if (mode == Mode::serve)
    sources.read("max-link-mib", settings.max_link_mib, count_within(1, 1 << 20));
  sources.read("max-packet-size", settings.sizes.whole,
               count_within(PacketSizes::least, max_datagram_size));
  settings.sizes.shared = std::min(settings.sizes.shared, settings.sizes.whole);
  sources.read("shared-packet-size", settings.sizes.shared,
               count_within(PacketSizes::least, settings.sizes.whole));
  sources.read("log-format", settings.logs_json, choice_between("text", "json"));
  const std::optional<Value> state = sources.one("state-dir");
  settings.state_folder = state ? state->path() : default_state_folder();

  const std::optional<Setting> listeners =
      sources.config ? sources.config->find("listener") : std::nullopt;
  if (!listeners || sources.one("listen") || sources.one("plain-listen")) {
    add_routes(settings, sources, {"tightwire"},
               [&](const char* name) { return sources.all(name); });
  }
  if (listeners) add_listeners(settings, sources, listeners->items());
  if (settings.routes.empty()) throw InputError("the config file has no listener");
  return settings;
}

fs::path cached_plan_path(const Settings& settings, const HostPort& upstream) {
  std::string name = upstream.text() + ".plan";
  std::ranges::replace(name, '/', '_');
  return settings.state_folder / name;
}

}  // namespace tightwire
