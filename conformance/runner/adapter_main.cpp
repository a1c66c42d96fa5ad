// The runtime as a child process, for builds that cannot hold the whole program: other compilers,
// other CPUs and Windows. An argument of 0, 1 or 2 caps the instruction set.

#include <iostream>

#include "conformance/runner/adapter.hpp"

int main(int argc, char** argv) {
  using namespace tightwire;
  const auto cap = static_cast<InstructionSet>(argc > 1 ? argv[1][0] - '0' : 2);
  const std::unique_ptr<Adapter> adapter =
      make_builtin_adapter(std::min(cap, best_instruction_set()));
  std::ios::sync_with_stdio(false);
  for (std::string request; std::getline(std::cin, request);)
    std::cout << adapter->ask(request) << '\n' << std::flush;
}
