#pragma once

#include "solve/driver.hpp"
#include "solve/order_selector.hpp"

namespace slant::detail {

/// T-GMRES: the past solutions, the start that they give, and what each solve says of the next.
template <class T>
class Sequence {
public:
  Sequence(const LinearOperator<T>& a, const TGmresOptions<T>& options);

  const Space<T>& space() const noexcept { return driver_.space(); }
  Strategy<T>& strategy() noexcept { return driver_.strategy(); }
  VectorView<const T> solution() const { return solutions_.front(); }
  void reset() { selector_ = OrderSelector(history_); }

  TGmresReport advance(VectorView<const T> b, VectorView<const T> guess);
  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  const T* extrapolate(int order);

  int history_;
  Driver<T> driver_;
  std::vector<Vector<T>> solutions_;  // Newest first.
  OrderSelector selector_;
};

}  // namespace slant::detail
