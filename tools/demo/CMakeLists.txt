tightwire_proto_library(arena_proto arena.proto)

add_executable(tightwire-demo arena.cpp demo.cpp)
target_link_libraries(tightwire-demo PRIVATE arena_proto tightwire_stage tightwire_tools)
target_compile_definitions(tightwire-demo PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(tightwire-demo PRIVATE ${off_the_packet_path})
add_dependencies(tightwire-demo tightwire)

if(TIGHTWIRE_TESTS)
  add_test(NAME demo COMMAND tightwire-demo ${PROJECT_BINARY_DIR}/demo)
  add_test(NAME demo_through_the_relay
           COMMAND tightwire-demo ${PROJECT_BINARY_DIR}/solo $<TARGET_FILE:tightwire-relay>)
  set_tests_properties(demo_through_the_relay PROPERTIES ENVIRONMENT TIGHTWIRE_DEMO_SOLO=1)
  add_test(NAME tutorial COMMAND ${PROJECT_SOURCE_DIR}/tools/test/tutorial.sh ${PROJECT_BINARY_DIR})
  add_test(NAME command_line COMMAND ${PROJECT_SOURCE_DIR}/tools/test/command_line.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(demo PROPERTIES FIXTURES_SETUP matches)
  set_tests_properties(tutorial command_line PROPERTIES FIXTURES_REQUIRED matches SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
