#pragma once

// Classical Gram-Schmidt in two passes. Kernels decide for themselves whether the second is
// needed, so the host waits once, after both.

#include <cmath>

#include "common/sums.hpp"

namespace slant::kernels {

enum class Pass { first, second };

/// The numbers that one orthogonalisation of w against `count` vectors leaves behind.
template <class T>
struct Projections {
  double* data;
  int count;

  static constexpr Index doubles(Index count) { return 1 + 2 * (count + 1) * components<T>; }

  /// |w|² after the first pass.
  SLANT_INLINE double* remaining() const { return data; }

  /// <v_i, w> for i below count, then <w, w>, before that pass subtracts.
  SLANT_INLINE double* dots(Pass pass) const {
    return data + 1 + (pass == Pass::second ? Index{count + 1} * components<T> : 0);
  }

  SLANT_INLINE Wide<T> dot(Pass pass, int i) const {
    return reinterpret_cast<const Wide<T>*>(dots(pass))[i];
  }

  /// The test of Daniel, Gragg, Kaufman and Stewart: w lost over half of its squared norm.
  SLANT_INLINE bool runs(Pass pass) const {
    return pass == Pass::first ||
           *remaining() < 0.5 * dots(Pass::first)[Index{count} * components<T>];
  }

  /// |w| after both passes. The second removes so little that Pythagoras is accurate.
  SLANT_INLINE double final_norm() const {
    double squared = *remaining();
    if (runs(Pass::second)) {
      const double* removed = dots(Pass::second);
      for (int i = 0; i < count * components<T>; ++i) squared -= removed[i] * removed[i];
    }
    return squared < 0 ? 0 : sqrt(squared);
  }
};

/// Vectors at a fixed distance, each aligned to 16 bytes. w is the one after the first `count`.
template <class T>
struct Basis {
  T* data;
  Index size;
  Index stride;

  SLANT_INLINE T* operator[](int i) const { return data + i * stride; }
};

/// Finds the dots of a pass.
template <class T>
struct Project {
  Basis<T> basis;
  Projections<T> projections;
  Pass pass;
  double* partials;
};

/// Subtracts them. The first pass finds what remains; the second scales w to unit length.
template <class T>
struct Subtract {
  Basis<T> basis;
  Projections<T> projections;
  Pass pass;
  double* partials;

  SLANT_INLINE int terms() const { return projections.runs(pass) ? projections.count : 0; }

  SLANT_INLINE Real<T> scale() const {
    if (pass == Pass::first) return 1;
    const double norm = projections.final_norm();
    return static_cast<Real<T>>(norm > 0 ? 1 / norm : 0);
  }
};

}  // namespace slant::kernels
