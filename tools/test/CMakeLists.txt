tightwire_test(tools_test
  SOURCES capture_test.cpp init_test.cpp analyze_test.cpp inspect_test.cpp
  LIBRARIES tightwire_tools)
