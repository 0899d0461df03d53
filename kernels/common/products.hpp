#pragma once

// The two epilogues of the diagonal kernel.

#include "common/sums.hpp"

namespace slant::kernels {

/// y = alpha A x + sigma x + beta z. Sums: |y|², |z|².
template <class M, class T>
struct Product {
  static constexpr int sum_count = 2;
  static constexpr bool takes_blocks = true;

  DiagonalView<M> a;
  T alpha;
  T sigma;  ///< 0 for a rectangular A.
  T beta;
  const T* x;
  const T* z;  ///< May be y, or null for no such term.
  T* y;        ///< Null when only the sums are wanted.
  Sums sums{};
};

/// w = A x - shift x. Sums: |x|², Re <x, w>, |w|².
template <class M, class T>
struct Moments {
  static constexpr int sum_count = 3;
  static constexpr bool takes_blocks = false;  // IndexBDIA runs unfused.

  DiagonalView<M> a;
  Real<T> shift;
  const T* x;
  T* w = nullptr;  ///< Null when only the sums are wanted.
  Sums sums{};
};

}  // namespace slant::kernels
