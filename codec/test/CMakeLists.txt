pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)

add_library(tightwire_test_rig STATIC rig.cpp)
target_link_libraries(tightwire_test_rig PUBLIC tightwire_simulation)
target_compile_definitions(tightwire_test_rig PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tightwire_test_rig PRIVATE ${off_the_packet_path})

tightwire_test(codec_test
  SOURCES api_test.cpp bounds_test.cpp codecs_test.cpp compile_test.cpp link_test.cpp overlap_test.cpp
          property_test.cpp protobuf_test.cpp training_test.cpp
  LIBRARIES Tightwire::static PkgConfig::libsodium)
