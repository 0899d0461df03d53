#pragma once

#include "common/sums.hpp"

namespace slant::kernels {

inline constexpr int max_terms = 16;

/// out[j] = the sum over i of weights[i][j] in[i], in one pass. An output may be an input.
template <class T, int Outputs>
struct Combine {
  Index size;
  int terms;
  const T* in[max_terms];
  T weights[max_terms][Outputs];
  T* out[Outputs];
};

// Any other operation is a function of an index below its `size`. One that has a `sum_count`
// also takes the sums to add to.

template <class T>
struct Fill {
  Index size;
  T value;
  T* out;

  SLANT_INLINE void operator()(Index i) const { out[i] = value; }
};

/// |scale x|², over the real components of a vector.
template <class R>
struct SquaredNorm {
  static constexpr int sum_count = 1;

  Index size;
  double scale;
  const R* x;
  Sums sums{};

  SLANT_INLINE void operator()(Index i, double* sum) const {
    const double scaled = scale * x[i];
    sum[0] += scaled * scaled;
  }
};

/// What `Moments` does after the product, for the other formats: w -= shift x, and its sums.
template <class T>
struct ShiftedMoments {
  static constexpr int sum_count = 3;

  Index size;
  Real<T> shift;
  const T* x;
  T* w;
  Sums sums{};

  SLANT_INLINE void operator()(Index i, double* sum) const {
    const T element = x[i];
    const T shifted = w[i] = multiply_add(-shift, element, w[i]);
    sum[0] += add_real_dot(element, element, 0);
    sum[1] += add_real_dot(element, shifted, 0);
    sum[2] += add_real_dot(shifted, shifted, 0);
  }
};

}  // namespace slant::kernels
