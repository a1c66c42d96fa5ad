// Scenarios that need a network, or a hosts file, of their own.

#include <fcntl.h>
#include <sched.h>

#include <fstream>

#include "proxy/test/pair.hpp"

namespace tightwire::test {
namespace {

/// Runs the current test again in new user, network and mount namespaces. True in that second run.
bool is_isolated() {
  if (std::getenv("TIGHTWIRE_ISOLATED") != nullptr) return true;  // NOLINT(concurrency-mt-unsafe)
  const std::string name = boost::unit_test::framework::current_test_case().p_name;
  const auto [status, output] =
      run({"unshare", "--map-root-user", "--net", "--mount",
           std::filesystem::read_symlink("/proc/self/exe"), "-t", "namespaces/" + name},
          {"TIGHTWIRE_ISOLATED=1"});
  BOOST_TEST(status == 0, output);
  return false;
}

boost::test_tools::assertion_result has_namespaces(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result result(
      run({"unshare", "--map-root-user", "--net", "--mount", "true"}).first == 0);
  result.message() << "this system does not let its user make namespaces";
  return result;
}

void shell(const std::string& script) {
  const auto [status, output] = run({"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin\n" + script});
  BOOST_REQUIRE_MESSAGE(status == 0, output);
}

/// The hosts file of this namespace.
class Names {
 public:
  Names(const TemporaryFolder& folder, const std::string& lines)
      : file_(folder.write("hosts", lines)) {
    shell("mount --bind " + file_ + " /etc/hosts");
  }

  /// In place, so that no lookup finds the file empty.
  void change(const std::string& lines) const {
    std::ofstream(file_, std::ios::in) << fmt::format("{:<30}", lines);
  }

 private:
  std::string file_;
};

void start_connect_by_name(Pair& pair, const Flags& flags = {}) {
  pair.connect.emplace(Flags{program, "connect", "--resolve-every", "100ms", "--upstream",
                             fmt::format("game.test:{}", pair.serve_address.port)} +
                           flags,
                       free_address(), pair.folder / "connect");
}

/// Another host, joined to this one by a veth pair.
struct Host {
  Host(const std::string& name, const std::string& our_address, const std::string& its_address)
      : holder({"unshare", "--net", "sh", "-c", "echo ready; exec sleep 120"}, {true}) {
    BOOST_REQUIRE((holder.exchange("", 100, after(5s)) == ChildProcess::Outcome::done));
    shell(
        fmt::format("ip link add {0} type veth peer name eth0 netns {1}; ip address add {2}/24 dev "
                    "{0}; ip link set {0} up\n"
                    "nsenter -t {1} -n sh -ec 'ip address add {3}/24 dev eth0; ip link set eth0 "
                    "up; ip route add default via {2}'",
                    name, holder.id(), our_address, its_address));
  }

  GameSocket open(const Address& address) const {
    std::optional<GameSocket> socket;
    std::thread([&] {
      const FileDescriptor network(
          ::open(fmt::format("/proc/{}/ns/net", holder.id()).c_str(), O_RDONLY));
      if (setns(network.get(), CLONE_NEWNET) == 0) socket.emplace(address);
    }).join();
    return std::move(socket.value());
  }

  ChildProcess holder;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(namespaces, *boost::unit_test::precondition(has_namespaces))

BOOST_AUTO_TEST_CASE(with_transparent_the_server_sees_the_players_own_address) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  const Host home("players", "198.51.100.1", "198.51.100.7");
  const Host backend("servers", "192.0.2.1", "192.0.2.20");
  shell(blocks_in("docs/operating.md", "sh").at(0));
  Pair pair;
  pair.server = backend.open(address_of("192.0.2.20", 7777));
  pair.serve_address = address_of("198.51.100.1", 7778);
  const Address plain = address_of("198.51.100.1", 7779);
  pair.start_serve({"--transparent", "--plain-listen", plain.text()});
  const GameSocket player = home.open(address_of("198.51.100.7"));
  BOOST_TEST(pair.round_trip(player, plain).text() == player.address().text());

  const Address relay = address_of("198.51.100.7", 7000);
  ChildProcess connect({"nsenter", "-t", std::to_string(home.holder.id()), "-n", "sh", "-c",
                        fmt::format("PATH=$PATH:/sbin; ip link set lo up; exec {} connect "
                                    "--no-fetch --plan {} --listen {} --upstream {}",
                                    program, pair.plan, relay.text(), pair.serve_address.text())},
                       {true});
  await_listener(connect, relay.port);
  BOOST_TEST((pair.round_trip(player, relay).ip == relay.ip));
}

BOOST_AUTO_TEST_CASE(a_wildcard_ipv6_listener_answers_from_the_address_that_was_asked) {
  if (!is_isolated()) return;
  shell("ip link set lo up; ip address add 2001:db8::2/128 dev lo nodad");
  Pair pair;
  const Address plain = free_address("::");
  pair.start_serve({"--plain-listen", plain.text()});
  pair.round_trip(new_player("::1"), address_of("2001:db8::2", plain.port));
}

BOOST_AUTO_TEST_CASE(new_sessions_follow_a_name_and_a_failure_keeps_the_last_answer) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  Pair pair;
  const Names names(pair.folder, "127.0.0.2 game.test\n");
  pair.server.emplace(address_of("127.0.0.2", 7777));
  pair.start({"--upstream", "game.test:7777", "--resolve-every", "100ms"});
  const GameSocket old_player = new_player();
  pair.round_trip(old_player);

  std::optional<GameSocket> other(address_of("127.0.0.3", 7777));
  for (const auto& [line, news] :
       {std::pair("127.0.0.3 game.test\n", "new sessions go to 127.0.0.3"),
        {"\n", "keeping the last address"}}) {
    names.change(line);
    BOOST_REQUIRE(eventually(
        [&, news = news] { return pair.serve->process.drain().find(news) != std::string::npos; },
        30s));
    pair.round_trip(old_player);
    std::swap(pair.server, other);
    pair.round_trip(new_player());
    std::swap(pair.server, other);
  }
}

BOOST_AUTO_TEST_CASE(a_player_whose_machine_changes_its_address_plays_on) {
  if (!is_isolated()) return;
  shell("ip link set lo up; for host in 1 3; do ip address add 10.9.0.$host/32 dev lo; done");
  const std::string send_from = "ip route replace table local local 10.9.0.1 dev lo src ";
  for (const bool uses_relay : {false, true}) {
    shell("ip address add 10.9.0.2/32 dev lo; " + send_from + "10.9.0.2");
    Pair pair;
    pair.serve_address = address_of("10.9.0.1", 7778);
    pair.start_serve();
    uses_relay ? pair.start_relay() : pair.start_connect({"--plan", pair.plan});
    const GameSocket player = new_player();
    const Address seen_as = pair.round_trip(player);
    shell(send_from + "10.9.0.3; ip address del 10.9.0.2/32 dev lo");
    BOOST_TEST((pair.recover(player, 30s) == seen_as));
  }
}

BOOST_AUTO_TEST_CASE(a_link_that_cannot_open_follows_its_upstreams_name) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  Pair pair;
  const Names names(pair.folder, "127.0.0.2 game.test\n");
  pair.start_serve();
  start_connect_by_name(pair);
  const GameSocket player = new_player();
  player.send(pair.connect->listen, pair.numbered(1));
  BOOST_REQUIRE(eventually([&] { return pair.connect->metric("sessions ") == 1; }));
  names.change("127.0.0.1 game.test\n");
  BOOST_TEST(pair.server->receive(30s).has_value());
}

BOOST_AUTO_TEST_CASE(
    a_match_outlasts_silence_and_an_outage_and_moves_only_when_its_server_is_gone) {
  if (!is_isolated()) return;
  shell("ip link set lo up; for host in 1 2 3 4; do ip address add 10.9.0.$host/32 dev lo; done");
  const std::string send_from = "ip route replace table local local 10.9.0.1 dev lo src ";
  shell(send_from + "10.9.0.2");
  Pair old_match;
  Pair new_match;
  old_match.serve_address = address_of("10.9.0.1", 7778);
  new_match.serve_address = address_of("10.9.0.4", 7778);
  old_match.start_serve();
  new_match.start_serve();
  const Names names(old_match.folder, "10.9.0.1 game.test\n");
  start_connect_by_name(old_match, {"--idle-timeout", "20s"});
  const GameSocket player = new_player();
  const Address seen_as = old_match.round_trip(player);
  const auto reaches_new_match = [&] {
    player.send(old_match.entrance(), old_match.numbered(1));
    return new_match.server->receive(10ms).has_value();
  };

  names.change("10.9.0.4 game.test\n");
  std::this_thread::sleep_for(13s);
  BOOST_TEST((old_match.round_trip(player) == seen_as));

  shell(send_from + "10.9.0.3; ip address del 10.9.0.2/32 dev lo");
  old_match.serve->process.signal(SIGSTOP);
  BOOST_TEST(!eventually(reaches_new_match, 5s));
  old_match.serve->process.signal(SIGCONT);
  BOOST_TEST((old_match.recover(player, 30s) == seen_as));

  old_match.serve.reset();
  BOOST_TEST(eventually(reaches_new_match, 30s));
}

BOOST_AUTO_TEST_CASE(a_player_who_seldom_sends_leaves_a_dead_server_too) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  Pair pair;
  const Names names(pair.folder, "127.0.0.2 game.test\n");
  pair.serve_address = address_of("127.0.0.2", 7778);
  pair.start_serve();
  start_connect_by_name(pair, {"--idle-timeout", "4s"});
  const GameSocket player = new_player();
  pair.round_trip(player);
  pair.serve_address = address_of("127.0.0.3", 7778);
  pair.start_serve();
  names.change("127.0.0.3 game.test\n");
  BOOST_TEST(eventually(
      [&] {
        player.send(pair.entrance(), pair.numbered(1));
        return pair.server->receive(1s).has_value();
      },
      30s));
}

BOOST_AUTO_TEST_CASE(a_player_plays_on_when_the_other_ip_family_is_all_that_is_left) {
  if (!is_isolated() || !std::filesystem::exists("/proc/net/if_inet6")) return;
  const std::array<std::string, 2> addresses{"10.9.0.1/32 dev lo", "2001:db8::1/128 dev lo"};
  shell("ip link set lo up; ip address add " + addresses[0]);
  Pair pair;
  const Names names(pair.folder, "10.9.0.1 game.test\n2001:db8::1 game.test\n");
  pair.serve_address = address_of("::", 7778);
  pair.start_serve();
  start_connect_by_name(pair);
  const GameSocket player = new_player();
  const Address seen_as = pair.round_trip(player);
  for (const std::size_t lost : {0, 1}) {
    shell("ip address add " + addresses[1 - lost] + "; ip address del " + addresses[lost]);
    BOOST_TEST((pair.recover(player, 30s) == seen_as));
    pair.round_trip(new_player());
  }
}

BOOST_AUTO_TEST_CASE(a_name_leads_to_ipv6_where_ipv4_has_no_route) {
  if (!is_isolated() || !std::filesystem::exists("/proc/net/if_inet6")) return;
  shell("ip link set lo up");
  Pair pair;
  const Names names(pair.folder, "192.0.2.1 game.test\n::1 game.test\n");
  pair.server.emplace(address_of("::1", 7777));
  pair.start({"--upstream", "game.test:7777"});
  pair.round_trip(new_player());
}

BOOST_AUTO_TEST_CASE(no_session_takes_the_port_of_a_game_server_that_is_down) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  Pair pair;
  const Address plain = free_address();
  pair.start_serve({"--plain-listen", plain.text(), "--upstream", "127.0.0.1:61005"});
  std::vector<GameSocket> players;
  while (players.size() < 10) players.emplace_back(free_address());
  shell("echo 61000 61009 > /proc/sys/net/ipv4/ip_local_port_range");
  for (const GameSocket& player : players) player.send(plain, pair.numbered(1));
  BOOST_TEST(
      eventually([&] { return pair.serve->metric("drops_total{reason=\"no_socket\"") >= 1; }));
  BOOST_CHECK_NO_THROW(GameSocket(address_of("127.0.0.1", 61005)));
}

BOOST_AUTO_TEST_CASE(when_the_ports_run_out_newcomers_are_refused_and_players_go_on) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  Pair pair;
  const Address plain = free_address();
  pair.start_serve({"--plain-listen", plain.text()});
  std::vector<GameSocket> players;
  while (players.size() < 30) players.emplace_back(free_address());
  shell("echo 61000 61009 > /proc/sys/net/ipv4/ip_local_port_range");
  for (const GameSocket& player : players) player.send(plain, pair.numbered(1));
  BOOST_TEST(
      eventually([&] { return pair.serve->metric("drops_total{reason=\"no_socket\"") == 20; }));
  while (pair.server->receive(50ms)) {
  }
  pair.round_trip(players[0], plain);
}

BOOST_AUTO_TEST_CASE(no_newcomer_gets_the_port_of_a_player_who_is_gone) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  for (const bool restarts : {false, true}) {
    Pair pair;
    pair.server.emplace(free_address());
    const Address first = free_address();
    const Address second = free_address();
    const Flags flags{
        "--idle-timeout",
        "2s",
        "--plain-listen",
        first.text(),
        "--config",
        pair.folder.write("serve.toml", "[[listener]]\nplain_listen = '" + second.text() + "'")};
    pair.start_serve(flags);
    std::vector<GameSocket> players;
    while (players.size() < 20) players.emplace_back(free_address());
    shell("echo 61000 61019 > /proc/sys/net/ipv4/ip_local_port_range");
    std::vector<Address> before;
    for (const GameSocket& player : std::span(players).first(10))
      before.push_back(pair.round_trip(player, first));
    if (restarts) {
      pair.serve->process.signal(SIGKILL);
      BOOST_REQUIRE(pair.serve->process.wait(after(5s)));
      pair.start_serve(flags);
    } else {
      std::this_thread::sleep_for(2300ms);
      BOOST_REQUIRE(pair.serve->metric("sessions ") == 0);
    }
    for (const GameSocket& player : std::span(players).last(6))
      BOOST_TEST(std::ranges::count(before, pair.round_trip(player, second)) == 0);
    BOOST_TEST(pair.round_trip(players[3], first).text() == before[3].text());
  }
}

BOOST_AUTO_TEST_CASE(while_sending_is_blocked_memory_stays_bounded_and_what_arrives_is_intact) {
  if (!is_isolated()) return;
  shell("ip link set lo up");
  const Host backend("servers", "192.0.2.1", "192.0.2.20");
  Pair pair;
  pair.server = backend.open(address_of("192.0.2.20", 7777));
  pair.start();
  const GameSocket player = new_player();
  pair.round_trip(player);
  // What waits for an address to resolve stays in its socket's buffer, which then fills.
  shell(
      "echo 100000000 > /proc/sys/net/ipv4/neigh/servers/unres_qlen_bytes; echo 100 > "
      "/proc/sys/net/ipv4/neigh/servers/mcast_solicit\n"
      "ip neigh flush dev servers; nsenter -t " +
      std::to_string(backend.holder.id()) + " -n ip link set eth0 arp off");
  const auto datagram = [](std::size_t size) { return Choices(size).bytes(size); };
  const std::array mixed{datagram(20), datagram(1400), datagram(9000), datagram(30000)};
  const std::size_t before = usage_of(pair.serve->process.id()).resident_kib;
  for (std::size_t i = 0; i < 4000; ++i) {
    player.send(pair.connect->listen, mixed[i % 4]);
    if (i % 4 == 3) std::this_thread::sleep_for(500us);
  }
  BOOST_TEST(pair.serve->metric("drops_total{reason=\"send_failed\"") > 1000);
  if (!is_sanitized) BOOST_TEST(usage_of(pair.serve->process.id()).resident_kib < before + 8000);

  shell("nsenter -t " + std::to_string(backend.holder.id()) + " -n ip link set eth0 arp on");
  std::size_t arrived = 0;
  for (; const auto arrival = pair.server->receive(arrived == 0 ? 5s : 200ms); ++arrived)
    BOOST_REQUIRE(std::ranges::count(mixed, arrival->bytes) == 1);
  BOOST_TEST(arrived > 0U);
  pair.round_trip(player);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
