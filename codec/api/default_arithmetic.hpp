#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace tightwire {

/// Sets IEEE 754's default modes while it lives. Games often flush tiny floats to zero or change
/// the rounding, and the format allows neither.
class DefaultArithmetic {
 public:
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

#ifdef __SSE2__
  // <cfenv> would save the x87 unit too, which takes as long as coding a small datagram.
  DefaultArithmetic() noexcept {
    if (differs()) _mm_setcsr(_MM_MASK_MASK);
  }
  ~DefaultArithmetic() {
    if (differs()) _mm_setcsr(callers_);
  }

 private:
  [[nodiscard]] bool differs() const noexcept {
    return (callers_ & ~unsigned{_MM_EXCEPT_MASK}) != _MM_MASK_MASK;
  }

  unsigned callers_ = _mm_getcsr();
#else
  DefaultArithmetic() noexcept {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
#endif
};

}  // namespace tightwire
