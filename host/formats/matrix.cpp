#include "slant/matrix.hpp"

#include "core/checks.hpp"
#include "formats/matrix_state.hpp"

namespace slant {
namespace {

using detail::lower;
using detail::Lowered;

template <class M, class T>
void multiply_by(const detail::MatrixState<M>& a, VectorView<const T> x, VectorView<T> y, T alpha,
                 T beta) {
  detail::require_operands(a.device(), "x", x, a.pattern().cols(), "y", y, a.pattern().rows());
  detail::launch(a.device(), kernels::Product<Lowered<M>, Lowered<T>>{
                                 .a = a.view(),
                                 .alpha = lower(alpha),
                                 .sigma = {},
                                 .beta = lower(beta),
                                 .x = lower(x.data()),
                                 .z = beta == T{} ? nullptr : lower(y.data()),
                                 .y = lower(y.data())});
}

}  // namespace

std::string_view to_string(Format format) {
  switch (format) {
    case Format::automatic:
      return "auto";
    case Format::dia:
      return "dia";
    case Format::brcsd1:
      return "brcsd1";
    case Format::brcsd2:
      return "brcsd2";
  }
  throw InvalidArgument(fmt::format("{} is no Format", static_cast<int>(format)));
}

template <Scalar T>
Matrix<T>::Matrix(const Device& device, const CsrView<T>& csr, const MatrixOptions& options) {
  detail::require(csr.values.size() == csr.columns.size(),
                  "values has {} elements and columns has {}; they must agree", csr.values.size(),
                  csr.columns.size());
  state_ = std::make_shared<detail::MatrixState<T>>(
      device, detail::CsrInput(device, csr.rows, csr.cols, csr.row_offsets, csr.columns), options);
  state_->update_values(csr.values);
  device.synchronize();
}

template <Scalar T>
const Device& Matrix<T>::device() const noexcept {
  return state_->device();
}

template <Scalar T>
Index Matrix<T>::rows() const noexcept {
  return state_->pattern().rows();
}

template <Scalar T>
Index Matrix<T>::cols() const noexcept {
  return state_->pattern().cols();
}

template <Scalar T>
Index Matrix<T>::nnz() const noexcept {
  return state_->nnz();
}

template <Scalar T>
Format Matrix<T>::format() const noexcept {
  return state_->format();
}

template <Scalar T>
MatrixStructure Matrix<T>::structure() const noexcept {
  return state_->structure();
}

template <Scalar T>
Index Matrix<T>::storage_bytes() const noexcept {
  return state_->storage_bytes();
}

template <Scalar T>
Index Matrix<T>::product_bytes_for(Index element_bytes) const noexcept {
  return state_->streamed_bytes() + (rows() + cols()) * element_bytes;
}

template <Scalar T>
void Matrix<T>::multiply(VectorView<const T> x, VectorView<T> y, T alpha, T beta) const {
  multiply_by(*state_, x, y, alpha, beta);
}

template <Scalar T>
void Matrix<T>::multiply(VectorView<const std::complex<RealOf<T>>> x,
                         VectorView<std::complex<RealOf<T>>> y, std::complex<RealOf<T>> alpha,
                         std::complex<RealOf<T>> beta) const
  requires std::floating_point<T>
{
  multiply_by(*state_, x, y, alpha, beta);
}

template <Scalar T>
UpdateReport Matrix<T>::update_values(VectorView<const T> values) {
  return state_->update_values(values);
}

template <Scalar T>
UpdateReport Matrix<T>::update_diagonal(VectorView<const T> diagonal) {
  return state_->update_diagonal(diagonal);
}

template <Scalar T>
CsrMatrix<T> Matrix<T>::to_csr() const {
  return state_->to_csr();
}

#define SLANT_INSTANTIATE(T) template class Matrix<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)

}  // namespace slant
