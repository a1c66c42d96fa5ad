find_package(benchmark REQUIRED)
pkg_check_modules(peers REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(enet REQUIRED IMPORTED_TARGET libenet)

add_library(tightwire_workloads STATIC enet_flow.cpp workload.cpp)
target_link_libraries(tightwire_workloads PUBLIC tightwire_tools tightwire_simulation PRIVATE PkgConfig::enet)
target_compile_definitions(tightwire_workloads PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(codec_bench codec_bench.cpp peer_methods.cpp tightwire_method.cpp)
target_link_libraries(codec_bench PRIVATE tightwire_workloads Tightwire::static benchmark::benchmark PkgConfig::peers)

add_executable(proxy_bench load.cpp proxy_bench.cpp)
target_link_libraries(proxy_bench PRIVATE tightwire_workloads)
target_compile_definitions(proxy_bench PRIVATE BINARY_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(proxy_bench tightwire)
