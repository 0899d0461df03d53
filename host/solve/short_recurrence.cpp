#include "solve/short_recurrence.hpp"

#include <algorithm>
#include <utility>

#include "core/combination.hpp"

namespace slant::detail {
namespace {

/// One step of Lanczos's process: H v = above v_previous + diagonal v + below v_next.
struct LanczosColumn {
  double above = 0;
  double diagonal = 0;
  double below = 0;
  double stored_norm = 0;  ///< Vectors are kept unnormalised; this is the length of v's.
};

/// The first two moments of H - shift in the direction of a vector.
struct Moments {
  double shift;
  double squared_norm;
  double mean;
  double mean_square;
  bool finite;

  double variance() const { return mean_square - mean * mean; }
};

template <class T>
Moments measure(const ShiftedHermitian<T>& a, const T* v, double near, T* product,
                const Reducer& reducer) {
  const double shift = static_cast<RealOf<T>>(near);
  const auto [squared_norm, first, second] = a.moments(v, shift, product, reducer);
  return {shift, squared_norm, first / squared_norm, second / squared_norm,
          std::isfinite(squared_norm + first + second)};
}

/// The least-squares problem, reduced by rotations as its columns arrive. The search directions
/// and the correction are held as weights on the cycle's vectors until `flush` forms them.
template <class T>
class Minimiser {
public:
  using S = Wide<T>;

  Minimiser(S sigma, S alpha, double residual, double tolerated_rounding)
      : sigma_(sigma), alpha_(alpha), rhs_(residual), tolerated_rounding_(tolerated_rounding) {}

  int length() const noexcept { return length_; }
  int unflushed() const noexcept { return length_ - flushed_; }
  double estimate() const { return std::abs(rhs_); }

  /// Whether the true residual has stopped following the estimate. A direction's rounding error
  /// passes into all later ones, so the gap grows as the square of the condition number.
  bool adrift() const {
    constexpr double pessimism = 100;  // Of this bound, as measured on Laplacians.
    const double direction_length = std::sqrt(squared_lengths_ / length_);
    return epsilon<T> * (operator_norm_ * direction_length) * (operator_norm_ * path_length_) >
           pessimism * estimate();
  }

  /// False, with nothing changed, for a step so long that rounding would spoil it.
  bool add(const LanczosColumn& column) {
    S r[4] = {0, alpha_ * column.above, sigma_ + alpha_ * column.diagonal, alpha_ * column.below};
    const double operator_norm =
        std::max(operator_norm_, std::hypot(std::abs(r[1]), std::abs(r[2]), std::abs(r[3])));
    older_rotation_.apply(r[0], r[1]);
    rotation_.apply(r[1], r[2]);
    const auto rotation = Givens<S>::zeroing(r[2], r[3]);
    rotation.apply(r[2], r[3]);
    S step = rhs_;
    S rest = 0;
    rotation.apply(step, rest);

    // The new direction is v / pivot - near * direction - far * older_direction, and v is
    // orthogonal to both, so its length follows from theirs.
    const double pivot = std::real(r[2]);
    const S near = r[1] / pivot;
    const S far = r[0] / pivot;
    const double squared_length = std::abs(1 / (pivot * pivot) + std::norm(near) * squared_length_ +
                                           std::norm(far) * older_squared_length_ +
                                           2 * std::real(conjugate(far) * near * overlap_));
    const double step_length = std::abs(step) * std::sqrt(squared_length);
    if (!(epsilon<T> * operator_norm * step_length <= tolerated_rounding_ * estimate()))
      return false;
    path_length_ += step_length;
    squared_lengths_ += squared_length;
    overlap_ = -near * squared_length_ - far * conjugate(overlap_);
    older_squared_length_ = std::exchange(squared_length_, squared_length);

    Weights direction{};
    direction[length_ % lanczos_window] = 1 / (pivot * column.stored_norm);
    for (std::size_t i = 0; i < direction.size(); ++i) {
      direction[i] -= near * direction_[i] + far * older_direction_[i];
      correction_[i] += step * direction[i];
    }
    older_direction_ = std::exchange(direction_, direction);
    older_rotation_ = std::exchange(rotation_, rotation);
    operator_norm_ = operator_norm;
    rhs_ = rest;
    ++length_;
    return true;
  }

  /// Forms the iterate and both directions, which frees the window.
  void flush(const CycleTask<T>& task) {
    const kernels::Basis<T>& v = task.vectors;
    Combination<T, 3> out(task.a.device(), v.size,
                          {task.improved, v[lanczos_window], v[lanczos_window + 1]});
    for (int i = 0; i < short_recurrence_vectors; ++i) {
      out.add({static_cast<T>(correction_[i]), static_cast<T>(direction_[i]),
               static_cast<T>(older_direction_[i])},
              v[i]);
    }
    out.add({T{1}, T{}, T{}}, iterate(task)).run();
    correction_ = direction_ = older_direction_ = Weights{};
    direction_[lanczos_window] = older_direction_[lanczos_window + 1] = 1;
    flushed_ = length_;
  }

  /// Forms the iterate alone.
  void finish(const CycleTask<T>& task) const {
    if (unflushed() == 0) return;
    Combination<T> out(task.a.device(), task.vectors.size, {task.improved});
    for (int i = 0; i < short_recurrence_vectors; ++i) {
      out.add({static_cast<T>(correction_[i])}, task.vectors[i]);
    }
    out.add({T{1}}, iterate(task)).run();
  }

private:
  using Weights = std::array<S, short_recurrence_vectors>;
  static_assert(short_recurrence_vectors < kernels::max_terms);

  const T* iterate(const CycleTask<T>& task) const {
    return flushed_ == 0 ? task.start : task.improved;
  }

  S sigma_;
  S alpha_;
  S rhs_;
  double tolerated_rounding_;
  int length_ = 0;
  int flushed_ = 0;
  Givens<S> rotation_;
  Givens<S> older_rotation_;
  Weights direction_{};
  Weights older_direction_{};
  Weights correction_{};
  double operator_norm_ = 0;
  double path_length_ = 0;      // Of all steps.
  double squared_lengths_ = 0;  // Of all directions.
  double squared_length_ = 0;
  double older_squared_length_ = 0;
  S overlap_ = 0;  // <older_direction, direction>
};

}  // namespace

// An iteration first measures the newest vector. That gives its diagonal
// entry, and by Pythagoras a close guess at the next vector's length: enough to see convergence,
// and to write the next vector in one pass, fully orthogonalised. The next measurement makes the
// guess exact before the column is used.
template <class T>
CycleResult run_short_recurrence(const CycleTask<T>& task, const ShiftedHermitian<T>& a, T* product,
                                 const Reducer& reducer) {
  const auto vector = [&](int k) { return task.vectors[k % lanczos_window]; };
  Minimiser<T> minimiser(a.sigma(), a.alpha(), task.residual, task.tolerated_rounding);
  LanczosColumn previous;
  bool finite = true;
  bool usable = true;
  for (int k = 0;; ++k) {
    // Shifting by the last diagonal entry keeps cancellation out of Pythagoras.
    Moments moments = measure(a, vector(k), previous.diagonal, product, reducer);
    // The first vector has no such entry, so it is measured again if that lost many digits.
    if (k == 0 && moments.variance() < std::pow(epsilon<T>, 0.25) * moments.mean_square) {
      moments = measure(a, vector(k), moments.mean, product, reducer);
    }
    finite = moments.finite;
    if (!finite) break;
    LanczosColumn column{.stored_norm = std::sqrt(moments.squared_norm)};
    if (k > 0) {
      column.above = previous.below *= column.stored_norm;
      usable = minimiser.add(previous);
      if (!usable || minimiser.estimate() <= task.target) break;
    }

    const double noise = 8 * epsilon<T> * moments.mean_square;
    column.diagonal = moments.shift + moments.mean;
    column.below = std::sqrt(std::max(moments.variance() - column.above * column.above, noise));

    Minimiser<T> trial = minimiser;
    usable = trial.add(column);
    task.monitor.record(trial.estimate());
    if (!usable || trial.adrift() || task.ends_at(trial.length(), trial.estimate())) {
      minimiser = trial;
      break;
    }

    if (minimiser.unflushed() == lanczos_window - 1) minimiser.flush(task);
    const double scale = 1 / (column.stored_norm * column.below);
    const T* older = k > 0 ? vector(k - 1) : nullptr;
    const double weight = k > 0 ? -column.above / (previous.stored_norm * column.below) : 0;
    if (product == nullptr) {
      a.recur(vector(k), column.diagonal, scale, older, weight, vector(k + 1));
    } else {
      Combination<T>(task.a.device(), task.vectors.size, {vector(k + 1)})
          .add({static_cast<RealOf<T>>(scale)}, product)
          .add({static_cast<RealOf<T>>(-scale * moments.mean)}, vector(k))
          .add({static_cast<RealOf<T>>(weight)}, older)
          .run();
    }
    previous = column;
  }
  minimiser.finish(task);
  return {minimiser.length(), minimiser.estimate(), finite, !usable};
}

#define SLANT_INSTANTIATE(T)                                                                     \
  template CycleResult run_short_recurrence(const CycleTask<T>&, const ShiftedHermitian<T>&, T*, \
                                            const Reducer&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
