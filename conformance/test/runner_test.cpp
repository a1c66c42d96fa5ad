#include "codec/compile/profile/files.hpp"
#include "codec/test/rig.hpp"
#include "conformance/runner/child_process.hpp"

namespace tightwire::test {
namespace {

using Words = std::vector<std::string>;

const std::string adapter = BINARY_DIR "/tightwire-adapter";

/// What `tightwire conformance` prints, once it has exited with `status`.
std::string conformance(const Words& arguments, int status) {
  Words command{BINARY_DIR "/tightwire", "conformance"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  ChildProcess process(command, {true});
  BOOST_TEST(process.wait(after(2min)).value_or(-1) == status, process.output);
  return process.output;
}

/// An adapter that says that a codec held each value that it missed.
const std::string liar = adapter + " | sed -u s/^missed/held/";

}  // namespace

BOOST_AUTO_TEST_CASE(each_instruction_set_passes_every_vector) {
  CHECK_HAS(conformance({}, 0), " 0 failed, 0 skipped");
  for (const char* set : {"0", "1", "2"})
    CHECK_HAS(conformance({"--", adapter, set}, 0), " 0 failed, 0 skipped");
  CHECK_HAS(conformance({"--differential", "2000"}, 0), " 0 failed");
}

BOOST_AUTO_TEST_CASE(a_child_that_breaks_down_fails) {
  for (const char* script : {"exit 0", "kill -SEGV $$", "exec sleep 60", "exec cat /dev/zero"})
    CHECK_HAS(conformance({"--timeout", "200ms", "--", "sh", "-c", script}, 1), "three times");
  CHECK_HAS(conformance({"--", "/no/such/program"}, 2), "/no/such/program");
}

BOOST_AUTO_TEST_CASE(a_wrong_answer_is_named_in_the_report) {
  const TemporaryFolder folder;
  const std::string junit = folder / "junit.xml";
  const std::string text =
      conformance({"--level", "value", "--junit", junit, "--", "sh", "-c", liar}, 1);
  CHECK_HAS(text, "value/");
  CHECK_HAS(read_file(junit, 1 << 20), "<failure");
}

BOOST_AUTO_TEST_CASE(a_known_failure_must_fail) {
  const TemporaryFolder folder;
  const std::string list = folder.write("known.txt", "\xEF\xBB\xBFreject/file # later\r\n");
  const Words flags{"--filter", "reject/file", "--known-failures", list, "--", "sh", "-c"};
  for (const bool is_broken : {true, false}) {
    Words arguments = flags;
    arguments.push_back(adapter + (is_broken ? " | sed -u s/^rejected/ok/" : ""));
    conformance(arguments, is_broken ? 0 : 1);
  }
  CHECK_HAS(conformance({"--known-failures", folder.write("typo.txt", "reject/fil")}, 2),
            "typo.txt:1");
}

BOOST_AUTO_TEST_CASE(a_disagreement_is_saved_as_a_vector) {
  const TemporaryFolder folder;
  const std::string findings = folder / "findings";
  const std::string dropper = adapter + " | sed -u 's/ d:[0-9a-f]*$//'";
  conformance({"--differential", "2000", "--findings", findings, "--", "sh", "-c", dropper}, 1);
  CHECK_HAS(conformance({"--vectors", findings}, 0), "1 passed");
  CHECK_HAS(conformance({"--vectors", findings, "--", "sh", "-c", dropper}, 1), "1 failed");
}

}  // namespace tightwire::test
