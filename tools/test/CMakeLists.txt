tightwire_test(tools_test
  SOURCES analyze_test.cpp
  LIBRARIES tightwire_tools)
