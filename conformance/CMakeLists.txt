add_library(tightwire_builtin_adapter STATIC runner/builtin_adapter.cpp runner/hex.cpp)
target_link_libraries(tightwire_builtin_adapter PUBLIC tightwire_runtime)

add_executable(tightwire-adapter runner/adapter_main.cpp)
target_link_libraries(tightwire-adapter PRIVATE tightwire_builtin_adapter)

if(NOT TIGHTWIRE_PROGRAM)
  return()
endif()

add_library(tightwire_conformance STATIC runner/child_process.cpp)
target_link_libraries(tightwire_conformance PUBLIC tightwire_builtin_adapter tightwire_simulation)
target_compile_options(tightwire_conformance PRIVATE ${off_the_packet_path})
