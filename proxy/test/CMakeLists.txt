add_library(tightwire_test_pair STATIC pair.cpp)
target_link_libraries(tightwire_test_pair PUBLIC tightwire_stage tightwire_test_rig)
target_compile_definitions(tightwire_test_pair PRIVATE BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(tightwire_test_pair PRIVATE ${off_the_packet_path})

pkg_check_modules(enet REQUIRED IMPORTED_TARGET libenet)
tightwire_test(proxy_test
  SOURCES framing_test.cpp namespace_test.cpp operations_test.cpp player_test.cpp replay_test.cpp
          traffic_test.cpp
  LIBRARIES tightwire_test_pair tightwire_tools PkgConfig::enet)
add_dependencies(proxy_test tightwire tightwire-relay)
