find_package(spdlog REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET GLOBAL libuv)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)

add_library(tightwire_net STATIC net/address.cpp net/batches.cpp net/event_loop.cpp net/udp_socket.cpp)
target_link_libraries(tightwire_net PUBLIC PkgConfig::libuv fmt::fmt)

# The session logic, which opens no socket.
add_library(tightwire_relay STATIC
  relay/admission.cpp relay/connect_relay.cpp relay/log.cpp relay/plain_relay.cpp relay/relay.cpp
  relay/serve_relay.cpp)
target_link_libraries(tightwire_relay
  PUBLIC tightwire_runtime tightwire_net
  PRIVATE spdlog::spdlog nlohmann_json::nlohmann_json)

add_library(tightwire_proxy STATIC
  run/admin_server.cpp run/held_ports.cpp run/metrics.cpp run/port_book.cpp run/proxy.cpp run/upstream_socket.cpp
  run/worker.cpp)
target_link_libraries(tightwire_proxy
  PUBLIC tightwire_relay
  PRIVATE PkgConfig::httplib PkgConfig::prometheus Threads::Threads)
set_source_files_properties(relay/log.cpp run/admin_server.cpp run/metrics.cpp run/proxy.cpp
                            PROPERTIES COMPILE_OPTIONS "${off_the_packet_path}")

if(TIGHTWIRE_TESTS)
  add_subdirectory(test)
endif()
