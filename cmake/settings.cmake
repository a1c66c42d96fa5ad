set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A fused multiply-add rounds once where the format rounds twice.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers 
                    $<$<BOOL:${TIGHTWIRE_WERROR}>:-Werror>)
# These two misfire on std::optional and std::string in g++ 12.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-restrict>")
# And these two in clang, on libstdc++ 12's stable_sort and on masks that are sometimes one bool.
add_compile_options(
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations;-Wno-bitwise-instead-of-logical>")
if(TIGHTWIRE_LIBFUZZER)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# Code that no packet passes through builds faster at a lower level.
set(off_the_packet_path $<$<CONFIG:Release>:-O1>)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

# Generates C++ for a .proto file of this folder, as a library.
function(tightwire_proto_library name proto)
  cmake_path(GET proto STEM stem)
  cmake_path(GET proto PARENT_PATH folder)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${stem}.pb.cc)
  add_custom_command(
    OUTPUT ${source} ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${stem}.pb.h
    COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${proto}
    DEPENDS ${proto})
  add_library(${name} STATIC ${source})
  target_compile_options(${name} PRIVATE -w ${off_the_packet_path})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
endfunction()

# A Boost.Test program, run by CTest.
function(tightwire_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost REQUIRED COMPONENTS unit_test_framework)
  add_executable(${name} ${test_SOURCES} ${PROJECT_SOURCE_DIR}/codec/test/main.cpp)
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} tightwire_test_rig Boost::unit_test_framework)
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             BINARY_DIR="${PROJECT_BINARY_DIR}")
  target_compile_options(${name} PRIVATE ${off_the_packet_path})
  add_test(NAME ${name} COMMAND ${name} --report_level=short)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
