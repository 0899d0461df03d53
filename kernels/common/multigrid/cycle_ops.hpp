#pragma once

// The passes over vectors between a cycle's products.

#include "common/multigrid/rows.hpp"

namespace slant::kernels::multigrid {

/// What a cycle's vectors are in units of, given the peak of the scaled residual.
SLANT_INLINE double unit_of(double peak) {
  return peak > 0x1p-1000 ? peak : 0x1p-1000;
}

/// Peak: the greatest component of the residual, with its rows scaled.
template <class W, class T>
struct MeasureResidual {
  static constexpr int sum_count = 1;
  static constexpr int peak_count = 1;

  Index size;
  const W* inverses;
  const T* r;
  Sums sums{};

  SLANT_INLINE void operator()(Index i, double* peak) const {
    const Wide<T> value = scaled(inverses[i], convert<Wide<T>>(r[i]));
    raise_peak(*peak, fabs(real_part(value)));
    if constexpr (is_complex<T>) raise_peak(*peak, fabs(value.im));
  }
};

template <class W, class T>
struct EnterCycle {
  Index size;
  const W* inverses;
  const T* r;
  const double* peak;
  Single<T>* b;

  SLANT_INLINE void operator()(Index i) const {
    b[i] =
        convert<Single<T>>(scaled(1 / unit_of(*peak), scaled(inverses[i], convert<Wide<T>>(r[i]))));
  }
};

template <class T>
struct LeaveCycle {
  Index size;
  Wide<T> factor;
  const Single<T>* x;
  const double* peak;
  T* z;

  SLANT_INLINE void operator()(Index i) const {
    z[i] = convert<T>(times(scaled(unit_of(*peak), factor), convert<Wide<T>>(x[i])));
  }
};

/// x = of_b b - of_product product, or x plus that. It is over the real components.
struct Relax {
  Index size;
  bool adds;
  float of_b;
  const float* b;
  float of_product;
  const float* product;
  float* x;

  SLANT_INLINE void operator()(Index i) const {
    const float step = of_b * b[i] - of_product * product[i];
    x[i] = adds ? x[i] + step : step;
  }
};

/// The dense matrix is stored by columns.
template <class W, class V>
struct SolveCoarsest {
  Index size;
  const W* inverse;
  const V* b;
  V* x;

  SLANT_INLINE void operator()(Index i) const {
    Wide<V> sum{};
    for (Index j = 0; j < size; ++j) {
      sum = sum + scaled(inverse[j * size + i], convert<Wide<V>>(b[j]));
    }
    x[i] = convert<V>(sum);
  }
};

}  // namespace slant::kernels::multigrid
