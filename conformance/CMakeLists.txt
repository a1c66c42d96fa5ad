add_library(tightwire_builtin_adapter STATIC runner/builtin_adapter.cpp)
target_link_libraries(tightwire_builtin_adapter PUBLIC tightwire_runtime)

add_executable(tightwire-adapter runner/adapter_main.cpp)
target_link_libraries(tightwire-adapter PRIVATE tightwire_builtin_adapter)

if(NOT TIGHTWIRE_PROGRAM)
  return()
endif()

find_package(pugixml REQUIRED)
add_library(tightwire_conformance STATIC
  runner/child_adapter.cpp runner/child_process.cpp runner/differential.cpp runner/runner.cpp
  runner/script.cpp runner/vector_file.cpp)
target_link_libraries(tightwire_conformance
  PUBLIC tightwire_builtin_adapter tightwire_simulation
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
target_compile_options(tightwire_conformance PRIVATE ${off_the_packet_path})

if(TIGHTWIRE_TESTS)
  add_subdirectory(test)
endif()
