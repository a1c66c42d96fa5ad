#pragma once

#include "conformance/runner/runner.hpp"

namespace tightwire {

/// Generates a schema, a profile and traffic from a seed, and runs a session with them on the
/// built-in codec: clean, rough or hostile. Each packet in the script was written by that encoder,
/// and the program under test must both write it and read it.
[[nodiscard]] std::vector<Script> generate_scripts(std::uint64_t seed);

/// How many datagrams a script sends.
[[nodiscard]] std::size_t datagrams_in(const Script& script);

/// Drops steps from a vector that `adapter` fails, for as long as it still does.
[[nodiscard]] Vector shrink(Vector vector, Adapter& reference, Adapter& adapter);

}  // namespace tightwire
