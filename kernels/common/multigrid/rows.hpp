#pragma once

// What the kernels of multigrid share. They are compiled with no contraction, so both back ends
// find the same aggregates.

#include <cmath>

#include "common/events/stream_view.hpp"
#include "common/sums.hpp"

namespace slant::kernels::multigrid {

/// With no square that could overflow.
template <class W>
SLANT_INLINE double modulus(W x) {
  if constexpr (is_complex<W>) {
    const double re = fabs(x.re), im = fabs(x.im);
    if (re == 0 || im == 0) return re + im;
    const double large = re > im ? re : im, ratio = (re > im ? im : re) / large;
    return large * sqrt(1 + ratio * ratio);
  } else {
    return fabs(x);
  }
}

template <class W>
SLANT_INLINE double real_part(W x) {
  if constexpr (is_complex<W>) {
    return x.re;
  } else {
    return x;
  }
}

/// a x, where a is of x's type or is real.
template <class M, class W>
SLANT_INLINE W scaled(M a, W x) {
  if constexpr (is_complex<W> && !is_complex<M>) {
    return {a * x.re, a * x.im};
  } else {
    return times(a, x);
  }
}

/// Also from a real number to a complex one.
template <class W, class From>
SLANT_INLINE W widened(From x) {
  if constexpr (is_complex<W> && !is_complex<From>) {
    return {x, 0};
  } else {
    return convert<W>(x);
  }
}

template <class W>
struct Rows : StreamPattern {
  const W* values;

  /// 0 if it is not stored.
  SLANT_INLINE W at(Index row, Index column) const {
    Index low = offsets[row];
    const Index end = offsets[row + 1];
    for (Index high = end; low < high;) {
      const Index middle = (low + high) / 2;
      columns[middle] < column ? low = middle + 1 : high = middle;
    }
    return low < end && columns[low] == column ? values[low] : W{};
  }
};

/// A level's matrix, once `ScaleRows` has seen it.
template <class W>
struct ScaledRows : Rows<W> {
  const W* inverses;
  const bool* isolated;

  /// How strongly an entry ties two unknowns together. One of the diagonal's own sign does not.
  SLANT_INLINE double tie(Index row, Index column, W value) const {
    const bool pulls = real_part(times(value, inverses[row])) < 0;
    return pulls && !isolated[row] && !isolated[column] ? modulus(value) : 0;
  }

  SLANT_INLINE double strongest_tie(Index row) const {
    double strongest = 0;
    for (Index k = this->offsets[row], end = this->offsets[row + 1]; k < end; ++k) {
      raise_peak(strongest, tie(row, this->columns[k], this->values[k]));
    }
    return strongest;
  }
};

/// A row's scale has the phase of its diagonal entry. Its size is the row's 1-norm, or twice that
/// entry if that is more. So the scaled matrix has no eigenvalue beyond 1, whatever the units.
template <class W>
SLANT_INLINE W inverse_scale(W diagonal, double others) {
  const double own = modulus(diagonal);
  return scaled(1 / (own + (others > own ? others : own)), scaled(1 / own, conjugate(diagonal)));
}

/// Finds each row's scale. A row is isolated if smoothing alone solves it. It is null, and its
/// scale 0, if its diagonal entry is no more than the rounding of the sums that made it.
/// Sums: the rows whose diagonal entry is positive, is negative, and is under twice the others.
/// Peak: the first row that is null or not finite, negated.
template <class W>
struct ScaleRows {
  static constexpr int sum_count = 4;
  static constexpr int peak_count = 1;

  Index size;
  Rows<W> a;
  double rounding;
  bool finest;
  double* masses;  ///< The size of those sums' terms. The finest level's are written here.
  W* scales;
  W* inverses;
  bool* isolated;
  Sums sums{};

  SLANT_INLINE void operator()(Index row, double* totals) const {
    W diagonal{};
    double others = 0;
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      if (a.columns[k] == row) {
        diagonal = a.values[k];
      } else {
        others += modulus(a.values[k]);
      }
    }
    const double own = modulus(diagonal);
    if (finest) masses[row] = own;
    const bool regular = own > rounding * masses[row] && own > 0x1p-1022 && own + others < 0x1p1023;
    isolated[row] = !regular || others <= own / 8;
    inverses[row] = regular ? inverse_scale(diagonal, others) : W{};
    scales[row] =
        regular ? scaled(own + (others > own ? others : own), scaled(1 / own, diagonal)) : W{};
    if (!regular) return raise_peak(totals[3], -static_cast<double>(row));
    totals[0] += real_part(diagonal) > 0 ? 1 : 0;
    totals[1] += real_part(diagonal) < 0 ? 1 : 0;
    totals[2] += others > own / 2 ? 1 : 0;
  }
};

template <class W>
struct RestrictMasses {
  Index size;
  Rows<W> restriction;
  const double* fine;
  double* coarse;

  SLANT_INLINE void operator()(Index row) const {
    double mass = 0;
    for (Index k = restriction.offsets[row], end = restriction.offsets[row + 1]; k < end; ++k) {
      const double weight = modulus(restriction.values[k]);
      mass += weight * weight * fine[restriction.columns[k]];
    }
    coarse[row] = mass;
  }
};

/// The values of diag(left) A diag(right) in single precision. Either factor may be null.
template <class W>
struct RoundScaled {
  Index size;
  Rows<W> a;
  const W* left;
  const W* right;
  Single<W>* rounded;

  SLANT_INLINE void operator()(Index row) const {
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      W value = a.values[k];
      if (left != nullptr) value = times(left[row], value);
      if (right != nullptr) value = times(value, right[a.columns[k]]);
      rounded[k] = convert<Single<W>>(value);
    }
  }
};

template <class M, class W>
struct WidenValues {
  Index size;
  const M* values;
  W* wide;

  SLANT_INLINE void operator()(Index k) const { wide[k] = widened<W>(values[k]); }
};

}  // namespace slant::kernels::multigrid
