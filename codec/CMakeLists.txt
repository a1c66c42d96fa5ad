# The runtime goes into a shared library too, which shows only the C interface.
function(tightwire_hide target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# The runtime: it links only the standard library.
set(kernels bits/entropy_kernels.cpp quantize/codec_kernels.cpp transcode/column_kernels.cpp)
add_library(tightwire_runtime STATIC
  ${kernels}
  bits/entropy.cpp bits/instruction_set.cpp bits/siphash.cpp
  quantize/number_codecs.cpp quantize/quantizer.cpp quantize/rotation_codecs.cpp
  quantize/trigonometry.cpp
  plan/message_view.cpp plan/plan.cpp plan/validate.cpp
  transcode/content_coder.cpp transcode/frame.cpp transcode/frame_builder.cpp
  transcode/frame_coder.cpp transcode/layout_scanner.cpp transcode/layout_writer.cpp
  transcode/memory.cpp transcode/message_scanner.cpp transcode/message_writer.cpp
  transcode/pairing.cpp transcode/sheets.cpp transcode/transcoder.cpp
  link/baselines.cpp link/channel.cpp link/client_link.cpp link/handshake.cpp link/header.cpp
  link/packer.cpp link/piece.cpp link/plan_transfer.cpp link/reassembly.cpp link/server_link.cpp
  link/unpacker.cpp)

tightwire_hide(tightwire_runtime)

# As one unit, so that the compiler can inline along the packet path.
set_target_properties(tightwire_runtime PROPERTIES UNITY_BUILD ${TIGHTWIRE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${kernels} plan/message_view.cpp plan/plan.cpp plan/validate.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(add_kernel_variant name width)
  add_library(tightwire_${name} OBJECT ${kernels})
  tightwire_hide(tightwire_${name})
  target_compile_definitions(tightwire_${name} PRIVATE
    TIGHTWIRE_X86_VARIANTS TIGHTWIRE_VARIANT=${name} TIGHTWIRE_PACK_WIDTH=${width})
  target_compile_options(tightwire_${name} PRIVATE ${ARGN})
  target_sources(tightwire_runtime PRIVATE $<TARGET_OBJECTS:tightwire_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(tightwire_runtime PUBLIC TIGHTWIRE_X86_VARIANTS)
  add_kernel_variant(avx2 4 -march=x86-64-v3)
  add_kernel_variant(avx512 8 -march=x86-64-v4)
endif()

# What games link.
foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(tightwire_${kind} ${type} api/tightwire.cpp)
  add_library(Tightwire::${kind} ALIAS tightwire_${kind})
  tightwire_hide(tightwire_${kind})
  set_target_properties(tightwire_${kind} PROPERTIES EXPORT_NAME ${kind} OUTPUT_NAME tightwire)
  target_link_libraries(tightwire_${kind} PRIVATE tightwire_runtime)
  target_include_directories(tightwire_${kind} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set_target_properties(tightwire_shared PROPERTIES DEFINE_SYMBOL TIGHTWIRE_EXPORTS SOVERSION 0)

if(NOT TIGHTWIRE_PROGRAM)
  return()
endif()

tightwire_proto_library(tightwire_plan_proto plan/plan.proto)

set(fitting compile/train/cell_samples.cpp compile/train/contexts.cpp compile/train/grids.cpp
            compile/train/predictors.cpp compile/train/tables.cpp compile/build/default_model.cpp)
# No fuzzed input steers these loops, and tracing them would take half of a fuzzer's time.
set_source_files_properties(${fitting} PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<BOOL:${TIGHTWIRE_LIBFUZZER}>:-fno-sanitize=fuzzer-no-link>")
add_library(tightwire_compiler STATIC
  compile/profile/files.cpp compile/profile/input_error.cpp compile/profile/profile.cpp compile/profile/rule.cpp
  compile/profile/rule_scope.cpp compile/profile/schema.cpp compile/profile/setting.cpp
  compile/build/build.cpp compile/build/draft.cpp
  compile/build/framing_compiler.cpp compile/build/message_compiler.cpp
  compile/build/node_builder.cpp compile/build/number_design.cpp
  compile/build/quaternion_design.cpp compile/build/transports.cpp
  compile/build/value_compiler.cpp
  compile/compile.cpp compile/train/keys.cpp compile/train/rehearsal.cpp
  compile/train/texts.cpp compile/train/training_set.cpp ${fitting})
target_link_libraries(tightwire_compiler
  PUBLIC tightwire_runtime tightwire_plan_proto fmt::fmt
  PRIVATE tomlplusplus::tomlplusplus)
target_compile_options(tightwire_compiler PRIVATE ${off_the_packet_path})

add_library(tightwire_simulation STATIC 
  simulate/bit_tally.cpp simulate/error_log.cpp simulate/fidelity.cpp simulate/hostile_peer.cpp
  simulate/plan_judge.cpp simulate/promises.cpp simulate/random_framing.cpp
  simulate/random_game.cpp simulate/random_layout.cpp simulate/random_rules.cpp
  simulate/random_traffic.cpp simulate/reflected_numbers.cpp simulate/rule_use.cpp
  simulate/secrecy.cpp simulate/simulation.cpp simulate/stated_rules.cpp)
target_link_libraries(tightwire_simulation PUBLIC tightwire_compiler)
target_compile_options(tightwire_simulation PRIVATE ${off_the_packet_path})
# "tightwire analyze" runs these on every value.
set_source_files_properties(simulate/bit_tally.cpp simulate/error_log.cpp simulate/plan_judge.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# The oracles need no guidance, and tracing comparisons would take a third of the runtime's time.
if(TIGHTWIRE_LIBFUZZER)
  target_compile_options(tightwire_simulation PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(tightwire_plan_proto PRIVATE -fno-sanitize=fuzzer-no-link)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
  target_compile_options(tightwire_runtime PRIVATE -fno-sanitize-coverage=trace-cmp)
endif()

if(TIGHTWIRE_TESTS)
  add_subdirectory(test)
endif()
