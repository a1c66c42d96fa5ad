#include "codec/compile/profile/files.hpp"
#include "codec/test/rig.hpp"
#include "fuzz/targets/targets.hpp"

namespace tightwire::fuzz {

BOOST_AUTO_TEST_CASE(every_seed_passes) {
  for (const Target& target : all_targets()) {
    BOOST_TEST_CONTEXT(target.name) {
      for (const ByteBuffer& seed : target.seeds()) BOOST_CHECK_NO_THROW(target.run(seed));
    }
  }
}

BOOST_AUTO_TEST_CASE(every_past_finding_passes) {
  for (const std::filesystem::path& file :
       std::filesystem::recursive_directory_iterator(SOURCE_DIR "/fuzz/findings")) {
    BOOST_TEST_CONTEXT(file) {
      if (is_regular_file(file) && file.filename() != "README.md")
        BOOST_CHECK_NO_THROW(target_named(file.parent_path().filename().string())
                                 .run(as_bytes(read_file(file, 1 << 20))));
    }
  }
}

}  // namespace tightwire::fuzz
