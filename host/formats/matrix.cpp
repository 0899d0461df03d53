#include "slant/matrix.hpp"

#include "core/checks.hpp"
#include "formats/diagonal_storage.hpp"
#include "formats/matrix_state.hpp"
#include "formats/several.hpp"
#include "formats/stream_arrays.hpp"

namespace slant {
namespace {

using detail::lower;
using detail::Lowered;

template <class M, class T>
void multiply_by(detail::MatrixState<M>& a, Op op, VectorView<const T> x, VectorView<T> y, T alpha,
                 T beta) {
  const bool transposed = op != Op::none;
  detail::require_operands(a.device(), "x", x, transposed ? a.rows() : a.cols(), "y", y,
                           transposed ? a.cols() : a.rows());
  a.storage_to_apply(op).multiply(
      detail::Axpby<Lowered<T>>{lower(alpha), lower(x.data()), lower(beta), lower(y.data())});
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
    case Format::indexbdia:
      return "indexbdia";
    case Format::csr:
      return "csr";
    case Format::sell:
      return "sell";
  }
  throw InvalidArgument(fmt::format("{} is no Format", static_cast<int>(format)));
}

template <Scalar T>
const Device& Matrix<T>::device() const noexcept {
  return state_->device();
}

template <Scalar T>
Index Matrix<T>::rows() const noexcept {
  return state_->rows();
}

template <Scalar T>
Index Matrix<T>::cols() const noexcept {
  return state_->cols();
}

template <Scalar T>
Index Matrix<T>::nnz() const noexcept {
  return state_->nnz();
}

template <Scalar T>
bool Matrix<T>::has_format() const noexcept {
  return state_->has_format();
}

template <Scalar T>
Format Matrix<T>::format() const {
  return state_->formatted().format();
}

template <Scalar T>
Format Matrix<T>::format(Op op) const {
  return state_->storage_for(op).format();
}

template <Scalar T>
MatrixStructure Matrix<T>::structure() const {
  const auto* diagonals = state_->formatted().diagonal_part();
  return diagonals != nullptr ? diagonals->structure() : MatrixStructure{};
}

template <Scalar T>
const Selection& Matrix<T>::selection() const {
  state_->formatted();
  return state_->selection();
}

template <Scalar T>
Index Matrix<T>::storage_bytes() const noexcept {
  return state_->storage_bytes();
}

template <Scalar T>
Index Matrix<T>::product_bytes_for(Index element_bytes) const {
  return state_->formatted().streamed_bytes() + (rows() + cols()) * element_bytes;
}

template <Scalar T>
void Matrix<T>::multiply(Op op, VectorView<const T> x, VectorView<T> y, T alpha, T beta) const {
  multiply_by(*state_, op, x, y, alpha, beta);
}

template <Scalar T>
void Matrix<T>::multiply(Op op, VectorView<const std::complex<RealOf<T>>> x,
                         VectorView<std::complex<RealOf<T>>> y, std::complex<RealOf<T>> alpha,
                         std::complex<RealOf<T>> beta) const
  requires std::floating_point<T>
{
  multiply_by(*state_, op, x, y, alpha, beta);
}

template <Scalar T>
void Matrix<T>::multiply(Op op, DenseView<const T> x, DenseView<T> y, T alpha, T beta) const {
  detail::multiply_several(*state_, op, x, y, alpha, beta);
}

template <Scalar T>
void Matrix<T>::multiply(Op op, DenseView<const std::complex<RealOf<T>>> x,
                         DenseView<std::complex<RealOf<T>>> y, std::complex<RealOf<T>> alpha,
                         std::complex<RealOf<T>> beta) const
  requires std::floating_point<T>
{
  detail::multiply_several(*state_, op, x, y, alpha, beta);
}

template <Scalar T>
void Matrix<T>::prepare(Op op) const {
  state_->storage_for(op);
}

template <Scalar T>
UpdateReport Matrix<T>::update_values(VectorView<const T> values, ValueOrder order) {
  return state_->update_values(values, order);
}

template <Scalar T>
UpdateReport Matrix<T>::update_diagonal(VectorView<const T> diagonal) {
  return state_->update_diagonal(diagonal);
}

template <Scalar T>
CsrMatrix<T> Matrix<T>::to_csr() const {
  return state_->arrays()->to_host();
}

template <Scalar T>
CsrView<T> Matrix<T>::view() const {
  return state_->pinned_arrays()->view();
}

template <Scalar T>
MarkedEvents<T> Matrix<T>::to_marked() const {
  const Index size = nnz() + rows();
  const detail::Array<int> positions(device(), size);
  const detail::Array<T> values(device(), size);
  to_marked({device(), positions.data(), size}, {device(), values.data(), size});
  detail::require_host_memory(positions.bytes() + values.bytes());
  return {cols(), positions.to_host(), values.to_host()};
}

template <Scalar T>
void Matrix<T>::to_marked(VectorView<std::int32_t> positions, VectorView<T> values) const {
  const Index size = nnz() + rows();
  detail::require_vector("positions", positions, device(), size);
  detail::require_vector("values", values, device(), size);
  const auto arrays = state_->arrays();
  detail::launch(device(), kernels::InsertMarkers<Lowered<T>>{
                               kernels::ceil_div(size, kernels::chunk_entries), arrays->pattern,
                               arrays->values(), positions.data(), lower(values.data())});
}

template <Scalar T>
void Matrix<T>::take_options(const MatrixOptions& options) {
  state_->take_options(options);
}

#define SLANT_INSTANTIATE(T) template class Matrix<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
