add_executable(tightwire-relay relay.cpp)
target_link_libraries(tightwire-relay PRIVATE Tightwire::static $<$<PLATFORM_ID:Windows>:ws2_32>)
