pkg_check_modules(libpcap REQUIRED IMPORTED_TARGET GLOBAL libpcap)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
find_package(CLI11 REQUIRED)

add_library(tightwire_stage STATIC stage/game_socket.cpp stage/stage.cpp)
target_link_libraries(tightwire_stage PUBLIC tightwire_conformance tightwire_net PRIVATE PkgConfig::httplib)
target_compile_options(tightwire_stage PRIVATE ${off_the_packet_path})

add_library(tightwire_tools STATIC
  analyze/advice.cpp analyze/analysis.cpp analyze/content_survey.cpp
  analyze/html_report.cpp analyze/json_report.cpp
  analyze/text_report.cpp analyze/trained_zstd.cpp analyze/zstd_estimate.cpp
  capture/capture.cpp capture/capture_writer.cpp capture/ip_reader.cpp
  init/conversations.cpp init/framing_guess.cpp init/message_reader.cpp init/offers.cpp
  init/profile_text.cpp init/savings.cpp init/survey.cpp init/transport_guess.cpp cli/init_command.cpp
  inspect/field_values.cpp inspect/plan_report.cpp inspect/wire_report.cpp inspect/wire_tap.cpp
  report/field_table.cpp report/text_table.cpp
  cli/analyze_command.cpp cli/inspect_command.cpp
  cli/compile_command.cpp cli/conformance_command.cpp
  cli/flag_values.cpp cli/proxy_command.cpp cli/proxy_options.cpp cli/replay_command.cpp)
target_link_libraries(tightwire_tools PUBLIC tightwire_conformance tightwire_proxy tightwire_simulation tightwire_stage PkgConfig::libpcap)
set_source_files_properties(cli/conformance_command.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";DATA_DIR=\"${CMAKE_INSTALL_DATADIR}\"")
target_link_libraries(tightwire_tools PRIVATE nlohmann_json::nlohmann_json PkgConfig::libzstd)
target_compile_options(tightwire_tools PRIVATE ${off_the_packet_path})
set_source_files_properties(inspect/field_values.cpp inspect/wire_report.cpp inspect/wire_tap.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

add_executable(tightwire cli/main.cpp)
target_link_libraries(tightwire PRIVATE tightwire_tools CLI11::CLI11)
target_compile_definitions(tightwire PRIVATE TIGHTWIRE_VERSION="${PROJECT_VERSION}")
target_compile_options(tightwire PRIVATE $<$<CONFIG:Release>:-O0>)

add_subdirectory(demo)
if(TIGHTWIRE_TESTS)
  add_subdirectory(test)
endif()
if(TIGHTWIRE_BENCH)
  add_subdirectory(bench)
endif()
