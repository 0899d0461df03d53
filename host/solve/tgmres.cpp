#include "slant/tgmres.hpp"

#include <algorithm>
#include <utility>

#include "core/checks.hpp"
#include "core/combination.hpp"
#include "solve/order_selector.hpp"
#include "solve/restarted_solver.hpp"

namespace slant {
namespace {

int checked_history(int history) {
  detail::require(history >= 0 && history <= max_history, "history is {}; it must be from 0 to {}",
                  history, max_history);
  return history;
}

}  // namespace

template <Scalar T>
class TGmres<T>::Impl {
public:
  Impl(const LinearOperator<T>& a, TGmresOptions<T> options)
      : history_(checked_history(options.history)),
        tolerance_(options.tolerance),
        solver_(a,
                {options.restart, options.tolerance, options.max_iterations,
                 std::move(options.preconditioner), std::move(options.callback),
                 std::move(options.workspace)},
                detail::ShortRecurrence::where_valid),
        selector_(history_) {
    // With at least two, a solve never overwrites the last solution, which may be its b.
    for (int i = 0; i < std::max(history_, 2); ++i) solutions_.emplace_back(a.device(), a.size());
  }

  detail::RestartedSolver<T>& solver() noexcept { return solver_; }
  VectorView<const T> solution() const { return solutions_.front(); }

  void reset() { selector_ = detail::OrderSelector(history_); }

  TGmresReport advance(VectorView<const T> b, VectorView<const T> guess) {
    Vector<T>& oldest = solutions_.back();
    for (const auto& [name, vector] : {std::pair("b", b), std::pair("the guess", guess)}) {
      detail::require_vector(name, vector, solver_.device(), solver_.size());
      detail::require(!detail::overlap(vector, oldest.view()),
                      "{} is a solution() that is no longer the last; copy it first", name);
    }
    const int order = selector_.order();
    const T* start = order == 0 ? guess.data() : extrapolate(order);

    // An operator or a callback may throw with the oldest solution half overwritten.
    detail::OrderSelector selector = std::exchange(selector_, detail::OrderSelector(history_));
    detail::SolveOutcome outcome = solver_.solve(b.data(), start, oldest.data());
    SolveReport& report = outcome.report;
    if (!report.converged() && order > 0)
      solver_.prefer_if_better(b.data(), guess.data(), oldest.data(), report);
    std::rotate(solutions_.begin(), solutions_.end() - 1, solutions_.end());

    if (report.reason != StopReason::not_finite) {
      selector.record(report.iterations, outcome.initial_residual, report.relative_residual,
                      tolerance_);
      selector_ = selector;
    }
    return {report, order, solver_.uses_short_recurrence()};
  }

private:
  /// The next value of the polynomial through the last `order` solutions.
  const T* extrapolate(int order) {
    if (order == 1) return solutions_.front().data();
    detail::Combination<T> guess(solver_.device(), solver_.size(), {solver_.spare()});
    int weight = order;  // Binomial coefficients, with alternating signs.
    for (int age = 1; age <= order; ++age) {
      guess.add({static_cast<RealOf<T>>(weight)}, solutions_[age - 1].data());
      weight = -weight * (order - age) / (age + 1);
    }
    guess.run();
    return solver_.spare();
  }

  int history_;
  double tolerance_;
  detail::RestartedSolver<T> solver_;
  std::vector<Vector<T>> solutions_;  // Newest first.
  detail::OrderSelector selector_;
};

template <Scalar T>
TGmres<T>::TGmres(const LinearOperator<T>& a, TGmresOptions<T> options)
    : impl_(std::make_unique<Impl>(a, std::move(options))) {}

template <Scalar T>
TGmres<T>::TGmres(TGmres&&) noexcept = default;

template <Scalar T>
TGmres<T>& TGmres<T>::operator=(TGmres&&) noexcept = default;

template <Scalar T>
TGmres<T>::~TGmres() = default;

template <Scalar T>
TGmresReport TGmres<T>::solve(VectorView<const T> b, VectorView<T> x) {
  const Device& device = impl_->solver().device();
  detail::require_vector("x", x, device, impl_->solver().size());
  const TGmresReport report = impl_->advance(b, x);
  copy<T>(device, solution(), x);
  return report;
}

template <Scalar T>
TGmresReport TGmres<T>::advance(VectorView<const T> b, VectorView<const T> guess) {
  return impl_->advance(b, guess);
}

template <Scalar T>
VectorView<const T> TGmres<T>::solution() const {
  return impl_->solution();
}

template <Scalar T>
void TGmres<T>::set_operator(const LinearOperator<T>& a) {
  impl_->solver().set_operator(a);
}

template <Scalar T>
void TGmres<T>::reset() {
  impl_->reset();
}

#define SLANT_INSTANTIATE(T) template class TGmres<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
