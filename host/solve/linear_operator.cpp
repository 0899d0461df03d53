#include "slant/linear_operator.hpp"

#include "core/checks.hpp"
#include "core/combination.hpp"
#include "formats/matrix_state.hpp"
#include "solve/operator_state.hpp"

namespace slant {
namespace detail {
namespace {

template <class T>
T from_real(double value) {
  return static_cast<RealOf<T>>(value);
}

/// A caller's own operator, which runs unfused.
template <class T>
class FunctionOperator final : public OperatorState<T> {
public:
  FunctionOperator(const Device& device, Index size, typename LinearOperator<T>::Function function)
      : OperatorState<T>(device, size), function_(std::move(function)) {}

  void apply(const T* x, T* y) const override {
    function_({this->device(), x, this->size()}, {this->device(), y, this->size()});
  }

  ResidualSums residual(const T* b, const T* x, double scale, T* r, bool /*keep*/,
                        const Reducer& reducer) const override {
    apply(x, r);
    Combination<T>(this->device(), this->size(), {r})
        .add({from_real<T>(scale)}, b)
        .add({T{-1}}, r)
        .run();
    return {this->squared_norm(r, 1, reducer), this->squared_norm(b, 1, reducer)};
  }

private:
  typename LinearOperator<T>::Function function_;
};

/// sigma I + alpha H. Each of its calls is one pass of the diagonal kernel.
template <class M, class T>
class MatrixOperator final : public OperatorState<T>, private ShiftedHermitian<T> {
public:
  MatrixOperator(T sigma, T alpha, const Matrix<M>& h, Symmetry symmetry)
      : OperatorState<T>(h.device(), h.rows()),
        h_(h.state()),
        sigma_(sigma),
        alpha_(alpha),
        symmetry_(symmetry) {}

  void apply(const T* x, T* y) const override {
    launch(this->device(), product(alpha_, sigma_, x, T{}, nullptr, y));
  }

  ResidualSums residual(const T* b, const T* x, double scale, T* r, bool keep,
                        const Reducer& reducer) const override {
    const auto [r_sum, b_sum] =
        reducer.run(product(-alpha_, -sigma_, x, from_real<T>(scale), b, keep ? r : nullptr));
    return {r_sum, b_sum};
  }

  const ShiftedHermitian<T>* shifted_hermitian() const noexcept override {
    return symmetry_ == Symmetry::hermitian ? this : nullptr;
  }

private:
  T sigma() const noexcept override { return sigma_; }
  T alpha() const noexcept override { return alpha_; }

  bool is_costly() const noexcept override {
    return h_->streamed_bytes() > 2 * this->size() * Index{sizeof(T)};
  }

  std::array<double, 3> moments(const T* x, double shift, T* w,
                                const Reducer& reducer) const override {
    return reducer.run(kernels::Moments<Lowered<M>, Lowered<T>>{
        h_->view(), static_cast<RealOf<T>>(shift), lower(x), lower(w)});
  }

  void recur(const T* x, double shift, double scale, const T* z, double weight,
             T* y) const override {
    launch(this->device(), product(from_real<T>(scale), from_real<T>(-scale * shift), x,
                                   from_real<T>(weight), z, y));
  }

  kernels::Product<Lowered<M>, Lowered<T>> product(T of_hx, T of_x, const T* x, T of_z, const T* z,
                                                   T* y) const {
    return {h_->view(), lower(of_hx), lower(of_x), lower(of_z), lower(x), lower(z), lower(y)};
  }

  std::shared_ptr<const MatrixState<M>> h_;
  T sigma_;
  T alpha_;
  Symmetry symmetry_;
};

}  // namespace
}  // namespace detail

template <Scalar T>
LinearOperator<T>::LinearOperator(const Device& device, Index size, Function function) {
  detail::require(size >= 0 && size <= max_dimension,
                  "the operator's size is {}; it must be from 0 to {}", size, max_dimension);
  detail::require(function != nullptr, "the operator's function is empty; give one that sets y");
  state_ = std::make_shared<detail::FunctionOperator<T>>(device, size, std::move(function));
}

template <Scalar T>
template <ActsOn<T> M>
LinearOperator<T> LinearOperator<T>::shifted(T sigma, T alpha, const Matrix<M>& h,
                                             Symmetry symmetry) {
  detail::require(h.rows() == h.cols(), "the matrix is {} x {}; an operator must be square",
                  h.rows(), h.cols());
  return LinearOperator(std::make_shared<detail::MatrixOperator<M, T>>(sigma, alpha, h, symmetry));
}

template <Scalar T>
const Device& LinearOperator<T>::device() const noexcept {
  return state_->device();
}

template <Scalar T>
Index LinearOperator<T>::size() const noexcept {
  return state_->size();
}

template <Scalar T>
void LinearOperator<T>::apply(VectorView<const T> x, VectorView<T> y) const {
  detail::require_operands(device(), "x", x, size(), "y", y, size());
  state_->apply(x.data(), y.data());
}

#define SLANT_INSTANTIATE_SHIFTED(M, T) \
  template LinearOperator<T> LinearOperator<T>::shifted(T, T, const Matrix<M>&, Symmetry);
#define SLANT_INSTANTIATE(T)        \
  template class LinearOperator<T>; \
  SLANT_INSTANTIATE_SHIFTED(T, T)
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
SLANT_INSTANTIATE_SHIFTED(float, std::complex<float>)
SLANT_INSTANTIATE_SHIFTED(double, std::complex<double>)

}  // namespace slant
