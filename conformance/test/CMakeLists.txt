tightwire_test(conformance_test SOURCES runner_test.cpp LIBRARIES tightwire_conformance)
add_dependencies(conformance_test tightwire tightwire-adapter)

add_test(NAME vectors_are_whole COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_vectors.py)
