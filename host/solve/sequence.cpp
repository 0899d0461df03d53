#include "solve/sequence.hpp"

#include "core/checks.hpp"

namespace slant::detail {
namespace {

int checked_history(int history) {
  require(history >= 0 && history <= max_history, "history is {}; it must be from 0 to {}", history,
          max_history);
  return history;
}

}  // namespace

template <class T>
Sequence<T>::Sequence(const LinearOperator<T>& a, const TGmresOptions<T>& options)
    : history_(checked_history(options.history)),
      driver_(a, options, Refreshing::when_it_pays),
      selector_(history_) {
  // With at least two, a solve never overwrites the last solution, which may be its b.
  for (int i = 0; i < std::max(history_, 2); ++i) solutions_.emplace_back(a.device(), a.size());
}

template <class T>
TGmresReport Sequence<T>::advance(VectorView<const T> b, VectorView<const T> guess) {
  Vector<T>& oldest = solutions_.back();
  for (const auto& [name, vector] : {std::pair("b", b), std::pair("the guess", guess)}) {
    require(!overlap(vector, oldest.view()),
            "{} is a solution() that is no longer the last; copy it first", name);
  }
  strategy().follow();
  const int order = selector_.order();

  // An operator or a callback may throw with the oldest solution half overwritten.
  OrderSelector selector = std::exchange(selector_, OrderSelector(history_));
  auto [report, initial] =
      driver_.solve(b.data(), order == 0 ? guess.data() : extrapolate(order), oldest.data());
  if (!report.converged() && order > 0) {
    driver_.prefer_if_better(b.data(), guess.data(), oldest.data(), report);
  }
  driver_.explain(b.data(), oldest.data(), report);
  std::rotate(solutions_.begin(), solutions_.end() - 1, solutions_.end());

  if (report.reason != StopReason::not_finite) {
    const double tolerance = driver_.tolerance();
    const double needed =
        needed_iterations(report.iterations, initial, report.relative_residual, tolerance);
    const double effort = strategy().effort(report.iterations, needed, report.polynomial_products);
    selector.record(effort, initial);
    if (!driver_.distrusts_last_x()) selector_ = selector;
    strategy().review(report, effort,
                      std::log(initial / std::max(report.relative_residual, tolerance)));
  }
  report.extrapolation_order = order;
  return std::move(report);
}

/// The next value of the polynomial through the last `order` solutions.
template <class T>
const T* Sequence<T>::extrapolate(int order) {
  if (order == 1) return solutions_.front().data();
  Pass<T> pass = space().pass(strategy().spare());
  int weight = order;  // Binomial coefficients, with alternating signs.
  for (int age = 1; age <= order; ++age) {
    pass.add(weight, solutions_[age - 1].data());
    weight = -weight * (order - age) / (age + 1);
  }
  pass.run();
  return strategy().spare();
}

template <class T>
void Sequence<T>::visit_state(const std::string& name, StateVisitor& visitor) {
  selector_.visit_state(name, visitor);
  strategy().visit_state(name, visitor);
  for (int age = 0; age < std::max(history_, 1); ++age) {
    visitor.array(fmt::format("{}.solution{}", name, age), solutions_[age].data(),
                  space().size() * sizeof(T));
  }
}

#define SLANT_INSTANTIATE(T) template class Sequence<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
