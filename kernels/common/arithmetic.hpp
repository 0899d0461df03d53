#pragma once

// Arithmetic that host and device share. It includes nothing, so run-time compilation can embed it.

#ifdef __CUDACC__
#define SLANT_INLINE __host__ __device__ __forceinline__
#else
#define SLANT_INLINE inline
#endif

namespace slant::kernels {

using Index = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
using Word = unsigned int;
static_assert(sizeof(Index) == 8 && sizeof(Word) == 4);

SLANT_INLINE constexpr Index ceil_div(Index n, Index step) {
  return (n + step - 1) / step;
}
SLANT_INLINE constexpr Index round_up(Index n, Index step) {
  return ceil_div(n, step) * step;
}
SLANT_INLINE constexpr Index smaller(Index a, Index b) {
  return a < b ? a : b;
}
SLANT_INLINE constexpr Index larger(Index a, Index b) {
  return a > b ? a : b;
}

/// Laid out and aligned like std::complex, without its slow recovery from NaNs in a product.
template <class R>
struct Complex {
  R re;
  R im;

  friend SLANT_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend SLANT_INLINE Complex operator-(Complex a) { return {-a.re, -a.im}; }
};

template <class T>
struct ScalarTraits {
  using Real = T;
  using Wide = double;
  using Single = float;
  static constexpr int components = 1;
};

template <class R>
struct ScalarTraits<Complex<R>> {
  using Real = R;
  using Wide = Complex<double>;
  using Single = Complex<float>;
  static constexpr int components = 2;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;

/// The type that sums of T are kept in.
template <class T>
using Wide = typename ScalarTraits<T>::Wide;

template <class T>
using Single = typename ScalarTraits<T>::Single;

template <class T>
inline constexpr int components = ScalarTraits<T>::components;

template <class T>
inline constexpr bool is_complex = components<T> == 2;

template <class To, class From>
SLANT_INLINE To convert(From x) {
  if constexpr (is_complex<From>) {
    return {static_cast<Real<To>>(x.re), static_cast<Real<To>>(x.im)};
  } else {
    return static_cast<To>(x);
  }
}

template <class T>
SLANT_INLINE T conjugate(T x) {
  if constexpr (is_complex<T>) x.im = -x.im;
  return x;
}

template <class T>
SLANT_INLINE bool is_zero(T x) {
  if constexpr (is_complex<T>) {
    return x.re == 0 && x.im == 0;
  } else {
    return x == 0;
  }
}

/// sum + a b. A GPU always rounds it once: left to choose, two compilations of one formula may fuse
/// different pairs, and generated kernels must give the precompiled ones' bits.
template <class R>
SLANT_INLINE R fused(R a, R b, R sum) {
#ifdef __CUDA_ARCH__
  return fma(a, b, sum);
#else
  return sum + a * b;
#endif
}

/// sum + a x, where a is of x's type or is real.
template <class M, class T>
SLANT_INLINE T multiply_add(M a, T x, T sum) {
  if constexpr (is_complex<M>) {
    return {fused(-a.im, x.im, fused(a.re, x.re, sum.re)),
            fused(a.im, x.re, fused(a.re, x.im, sum.im))};
  } else if constexpr (is_complex<T>) {
    return {fused<Real<T>>(a, x.re, sum.re), fused<Real<T>>(a, x.im, sum.im)};
  } else {
    return fused<T>(a, x, sum);
  }
}

/// sum + Re(conj(a) b), in double precision so that squares of floats cannot overflow.
template <class T>
SLANT_INLINE double add_real_dot(T a, T b, double sum) {
  if constexpr (is_complex<T>) {
    return add_real_dot(a.im, b.im, add_real_dot(a.re, b.re, sum));
  } else {
    return fused<double>(a, b, sum);
  }
}

}  // namespace slant::kernels
