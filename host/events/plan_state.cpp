#include "events/plan_state.hpp"

namespace slant {

template <Scalar T>
EventStream<T> Plan<T>::result() const noexcept {
  return state_->result();
}

template <Scalar T>
void Plan<T>::recompute() {
  detail::MatrixState<T>& result = *state_->result().state();
  result.begin_change();
  state_->recompute();
  result.finish_change(state_->written());
}

template <Scalar T>
Index Plan<T>::recompute_bytes() const noexcept {
  return state_->recompute_bytes();
}

#define SLANT_INSTANTIATE(T) template class Plan<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
