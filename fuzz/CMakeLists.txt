if(NOT TIGHTWIRE_TESTS AND NOT TIGHTWIRE_LIBFUZZER)
  return()
endif()

set(plan_proto ${PROJECT_SOURCE_DIR}/codec/plan/plan.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plan_proto})
file(READ ${plan_proto} plan_proto_text)
file(CONFIGURE OUTPUT plan_proto_text.hpp @ONLY
     CONTENT "inline constexpr const char* plan_proto_text = R\"proto(@plan_proto_text@)proto\";\n")

add_library(tightwire_fuzz_targets STATIC
  targets/codec_targets.cpp targets/compiler_targets.cpp targets/datagram_targets.cpp
  targets/file_targets.cpp targets/games.cpp targets/plan_target.cpp targets/relay_target.cpp
  targets/session_target.cpp targets/targets.cpp)
target_link_libraries(tightwire_fuzz_targets PUBLIC tightwire_tools)
target_compile_options(tightwire_fuzz_targets PRIVATE ${off_the_packet_path})

add_library(tightwire_fuzzer_main OBJECT fuzzer.cpp)
target_link_libraries(tightwire_fuzzer_main PUBLIC tightwire_fuzz_targets)

if(TIGHTWIRE_TESTS)
  tightwire_test(fuzz_test SOURCES test/replay_test.cpp LIBRARIES tightwire_fuzz_targets)
endif()

if(TIGHTWIRE_LIBFUZZER)
  add_executable(tightwire-fuzzer $<TARGET_OBJECTS:tightwire_fuzzer_main>)
  target_link_libraries(tightwire-fuzzer PRIVATE tightwire_fuzz_targets)
  target_link_options(tightwire-fuzzer PRIVATE -fsanitize=fuzzer)
  install(TARGETS tightwire-fuzzer DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tightwire COMPONENT fuzz)
  install(PROGRAMS campaign TYPE BIN RENAME tightwire-fuzz COMPONENT fuzz)
endif()
