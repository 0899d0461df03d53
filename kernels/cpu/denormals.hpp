#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace slant::kernels::cpu {

/// Makes this thread treat denormal numbers as zero, for a scope. Decaying tails reach them early
/// in single precision, and an x86 processor takes many times longer over each.
class FlushDenormals {
#ifdef __x86_64__
public:
  explicit FlushDenormals(bool flushes = true) noexcept {
    if (flushes) _mm_setcsr(callers_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(callers_); }

private:
  unsigned callers_ = _mm_getcsr();
#else
public:
  explicit FlushDenormals(bool /*flushes*/ = true) noexcept {}
  ~FlushDenormals() {}  // Not trivial, so that a guard does not count as unused.
#endif
};

}  // namespace slant::kernels::cpu
