#include "slant/linear_operator.hpp"

#include "core/checks.hpp"
#include "core/space.hpp"
#include "formats/diagonal_storage.hpp"
#include "operators/analysis.hpp"

namespace slant {
namespace {

Symmetry checked_mark(Symmetry mark) {
  detail::require(mark >= Symmetry::general && mark <= Symmetry::symmetric, "{} is no Symmetry",
                  static_cast<int>(mark));
  return mark;
}

}  // namespace

template <class T>
void detail::OperatorState<T>::multiply(T of_hx, T of_x, const T* x, T* y) const {
  if (!matrix) {
    device.state().note_queued_work();  // The function may not ask the device for its stream.
    function({device, x, size}, {device, y, size});
    device.state().note_queued_work();
    if (of_hx != T{1} || of_x != T{}) Pass<T>(device, size, {y}).add(of_hx, y).add(of_x, x).run();
    return;
  }
  matrix->visit([&]<class M>(const MatrixState<M>& h) {
    if (const auto* fused = h.storage().fused()) {
      return fused->run(kernels::Product<Lowered<M>, Lowered<T>>{
          fused->view(), lower(of_hx), lower(of_x), {}, lower(x), nullptr, lower(y)});
    }
    const bool shifted = of_x != T{};
    if (shifted) Pass<T>(device, size, {y}).add(of_x, x).run();
    h.storage().multiply(
        Axpby<Lowered<T>>{lower(of_hx), lower(x), lower(shifted ? T{1} : T{}), lower(y)});
  });
}

template <Scalar T>
LinearOperator<T>::LinearOperator(const Device& device, Index size, Function function,
                                  Symmetry symmetry) {
  detail::require(size >= 0 && size <= max_dimension,
                  "the operator's size is {}; it must be from 0 to {}", size, max_dimension);
  detail::require(function != nullptr, "the operator's function is empty; give one that sets y");
  state_ = std::make_shared<detail::OperatorState<T>>(
      detail::OperatorState<T>{device, size, checked_mark(symmetry), {}, std::move(function)});
}

template <Scalar T>
template <ActsOn<T> M>
LinearOperator<T> LinearOperator<T>::shifted(T sigma, T alpha, const Matrix<M>& h,
                                             Symmetry symmetry) {
  detail::require(h.rows() == h.cols(), "the matrix is {} x {}; an operator must be square",
                  h.rows(), h.cols());
  h.state()->formatted();
  detail::ShiftedMatrix<T> matrix{sigma, alpha, {}, {}};
  if constexpr (std::is_same_v<M, T>) {
    matrix.h = h.state();
  } else {
    matrix.real_h = h.state();
  }
  return LinearOperator(std::make_shared<detail::OperatorState<T>>(
      detail::OperatorState<T>{h.device(), h.rows(), checked_mark(symmetry),
                               std::make_unique<detail::ShiftedMatrix<T>>(std::move(matrix))}));
}

template <Scalar T>
const Device& LinearOperator<T>::device() const noexcept {
  return state_->device;
}

template <Scalar T>
Index LinearOperator<T>::size() const noexcept {
  return state_->size;
}

template <Scalar T>
void LinearOperator<T>::apply(VectorView<const T> x, VectorView<T> y) const {
  detail::require_operands(device(), "x", x, size(), "y", y, size());
  if (state_->matrix) state_->matrix->visit([](auto& h) { h.storage_to_apply(Op::none); });
  state_->apply(x.data(), y.data());
}

template <Scalar T>
OperatorProperties LinearOperator<T>::properties() const {
  detail::Reducer reducer(device(), size());
  return detail::Analysis<T>(*this, reducer).facts();
}

#define SLANT_INSTANTIATE_SHIFTED(M, T) \
  template LinearOperator<T> LinearOperator<T>::shifted(T, T, const Matrix<M>&, Symmetry);
#define SLANT_INSTANTIATE(T)                \
  template struct detail::OperatorState<T>; \
  template class LinearOperator<T>;         \
  SLANT_INSTANTIATE_SHIFTED(T, T)
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
SLANT_INSTANTIATE_SHIFTED(float, std::complex<float>)
SLANT_INSTANTIATE_SHIFTED(double, std::complex<double>)
#undef SLANT_INSTANTIATE

}  // namespace slant
