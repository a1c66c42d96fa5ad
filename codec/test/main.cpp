#define BOOST_TEST_MODULE tightwire
#include <boost/test/unit_test.hpp>
