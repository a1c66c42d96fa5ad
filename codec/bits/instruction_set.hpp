#pragma once

#include <cstdint>

namespace tightwire {

/// The variants that each kernel file is built in. All of them write the same bits.
enum class InstructionSet : std::uint8_t { portable, avx2, avx512 };

/// The widest variant that this build has and this CPU runs. Those before it run too.
[[nodiscard]] InstructionSet best_instruction_set() noexcept;

}  // namespace tightwire

/// Declares one `Type name` for each variant, and `name_for(InstructionSet)` to pick among them.
#ifdef TIGHTWIRE_X86_VARIANTS
#define TIGHTWIRE_DECLARE_KERNELS(Type, name)                  \
  namespace portable {                                         \
  extern const Type name;                                      \
  }                                                            \
  namespace avx2 {                                             \
  extern const Type name;                                      \
  }                                                            \
  namespace avx512 {                                           \
  extern const Type name;                                      \
  }                                                            \
  inline const Type& name##_for(InstructionSet set) noexcept { \
    if (set == InstructionSet::avx512) return avx512::name;    \
    if (set == InstructionSet::avx2) return avx2::name;        \
    return portable::name;                                     \
  }
#else
#define TIGHTWIRE_DECLARE_KERNELS(Type, name) \
  namespace portable {                        \
  extern const Type name;                     \
  }                                           \
  inline const Type& name##_for(InstructionSet) noexcept { return portable::name; }
#endif
