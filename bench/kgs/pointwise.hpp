// The few loops that a user of the vendor libraries must write, each once for both devices.
#pragma once

#include "harness/array.hpp"

#ifdef __CUDACC__
#define SLANT_BENCH_ANYWHERE __host__ __device__
#else
#define SLANT_BENCH_ANYWHERE
#endif

namespace slant::bench::pointwise {

/// A complex number that device code can use, and loads in one access.
struct alignas(16) [[gnu::may_alias]] Pair {
  double re;
  double im;
};

/// A scalar or an array in the form that the loops take.
inline double plain(double x) {
  return x;
}

inline Pair plain(Complex z) {
  return {z.real(), z.imag()};
}

inline double* plain(double* numbers) {
  return numbers;
}

inline Pair* plain(Complex* numbers) {
  return reinterpret_cast<Pair*>(numbers);
}

inline const Pair* plain(const Complex* numbers) {
  return reinterpret_cast<const Pair*>(numbers);
}

inline const double* plain(const double* numbers) {
  return numbers;
}

template <class T>
using Plain = decltype(plain(T{}));

SLANT_BENCH_ANYWHERE inline double affine(double shift, double scale, double x) {
  return shift + scale * x;
}

SLANT_BENCH_ANYWHERE inline Pair affine(Pair shift, Pair scale, double x) {
  return {shift.re + scale.re * x, shift.im + scale.im * x};
}

/// sum + a x.
SLANT_BENCH_ANYWHERE inline double add_product(double sum, double a, double x) {
  return sum + a * x;
}

SLANT_BENCH_ANYWHERE inline Pair add_product(Pair sum, Pair a, Pair x) {
  return {sum.re + a.re * x.re - a.im * x.im, sum.im + a.re * x.im + a.im * x.re};
}

SLANT_BENCH_ANYWHERE inline Pair divide(Pair z, double divisor) {
  const double factor = 1 / divisor;
  return {factor * z.re, factor * z.im};
}

SLANT_BENCH_ANYWHERE inline Pair divide(Pair z, Pair divisor) {
  return divide(add_product(Pair{}, {divisor.re, -divisor.im}, z),
                divisor.re * divisor.re + divisor.im * divisor.im);
}

/// A row of sigma I + alpha H.
template <class T>
struct ShiftRow {
  const int* row_offsets;
  const int* columns;
  const double* h;
  T sigma;
  T alpha;
  T* values;

  SLANT_BENCH_ANYWHERE void operator()(Index row) const {
    for (int entry = row_offsets[row]; entry < row_offsets[row + 1]; ++entry) {
      values[entry] = affine(columns[entry] == row ? sigma : T{}, alpha, h[entry]);
    }
  }
};

/// Where a row's diagonal entry lies in a `ValueStorage`.
struct LocateDiagonal {
  const int* row_offsets;
  const int* columns;
  const int* slice_offsets;
  int slice_height;
  int* positions;

  SLANT_BENCH_ANYWHERE void operator()(Index index) const {
    const auto row = static_cast<int>(index);
    int k = 0;
    while (columns[row_offsets[row] + k] != row) ++k;
    positions[row] = slice_offsets[row / slice_height] + k * slice_height + row % slice_height;
  }
};

/// Turns B phi into v + (tau/2)(g |psi|^2 - B phi).
struct KleinGordonRhs {
  const Pair* psi;
  const double* v;
  double half_tau;
  double g;
  double* rhs;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    const Pair z = psi[i];
    rhs[i] = v[i] + half_tau * (g * (z.re * z.re + z.im * z.im) - rhs[i]);
  }
};

struct KleinGordonUpdate {
  const double* w;
  double tau;
  double* phi;
  double* v;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    const double mean_velocity = w[i];
    phi[i] += tau * mean_velocity;
    v[i] = 2 * mean_velocity - v[i];
  }
};

/// Writes a diagonal that is linear in phi into a matrix.
template <class T>
struct WriteDiagonal {
  const double* phi;
  const int* positions;
  T without_phi;
  T per_phi;
  T* values;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    values[positions[i]] = affine(without_phi, per_phi, phi[i]);
  }
};

/// Turns y = Hx into x - i(dt/2) Hx.
struct FinishSchroedingerProduct {
  const Pair* x;
  double half_dt;
  Pair* y;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    const Pair in = x[i];
    const Pair product = y[i];
    y[i] = {in.re + half_dt * product.im, in.im - half_dt * product.re};
  }
};

struct SchroedingerUpdate {
  const Pair* u;
  Pair* psi;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    const Pair mean = u[i];
    const Pair old = psi[i];
    psi[i] = {2 * mean.re - old.re, 2 * mean.im - old.im};
  }
};

/// A step of the Chebyshev iteration. The sum may replace one of the vectors.
template <class T>
struct Combine {
  struct Term {
    T weight;
    const T* vector;

    SLANT_BENCH_ANYWHERE T added_to(T sum, Index i) const {
      return add_product(sum, weight, vector[i]);
    }
  };

  Term a, b, c, d;
  T* sum;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    sum[i] = d.added_to(c.added_to(b.added_to(a.added_to(T{}, i), i), i), i);
  }
};

/// z / (shift + scale x): the inverse of a diagonal matrix, among points or among modes.
template <class T>
struct DivideByAffine {
  const Pair* z;
  const double* x;
  T shift;
  T scale;
  Pair* quotient;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    const Pair result = divide({z[i].re, z[i].im}, affine(shift, scale, x[i]));
    quotient[i] = {result.re, result.im};
  }
};

/// A step of Jacobi, from the product Ax.
struct Relax {
  const float* b;
  const float* product;
  const float* scales;
  float damping;
  float* x;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const {
    x[i] += damping * scales[i] * (b[i] - product[i]);
  }
};

struct RelaxFromZero {
  const float* b;
  const float* scales;
  float damping;
  float* x;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const { x[i] = damping * scales[i] * b[i]; }
};

/// x + weight y. The sum may replace either.
struct AddScaled {
  const float* x;
  float weight;
  const float* y;
  float* sum;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const { sum[i] = x[i] + weight * y[i]; }
};

template <class From, class To>
struct Convert {
  const From* from;
  To* to;

  SLANT_BENCH_ANYWHERE void operator()(Index i) const { to[i] = static_cast<To>(from[i]); }
};

/// Instantiated for each of the above in pointwise.cu.
template <class Body>
void for_each_on_gpu(const Device& device, Index count, const Body& body);

#ifndef __CUDACC__
template <class Body>
void for_each(const Device& device, Index count, Body body) {
  if (!is_gpu(device)) {
#pragma omp parallel for simd num_threads(device.threads()) firstprivate(body)
    for (Index i = 0; i < count; ++i) body(i);
  } else if constexpr (built_with_cuda) {
    for_each_on_gpu(device, count, body);
  }
}
#endif

}  // namespace slant::bench::pointwise
