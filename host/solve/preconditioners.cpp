#include "slant/preconditioners.hpp"

#include <limits>

#include "core/checks.hpp"
#include "formats/matrix_state.hpp"

namespace slant {
namespace detail {
namespace {

[[noreturn]] void refuse_block(Index first, Index last) {
  throw InvalidArgument(
      first == last
          ? fmt::format("the diagonal entry of row {} (counting from 0) is zero or not finite, so "
                        "it has no inverse; use larger blocks or no preconditioner",
                        first)
          : fmt::format("the diagonal block of rows {} to {} (counting from 0) is singular or not "
                        "finite; use another block size or no preconditioner",
                        first, last));
}

template <class T>
Array<Lowered<T>> invert_blocks(const Matrix<T>& a, Index block_size) {
  using M = Lowered<T>;
  using Record = kernels::PivotRecord<RealOf<T>>;
  const Device& device = a.device();
  const Index rows = a.rows();
  if (rows == 0) return Array<M>(device);

  require_memory(device,
                 rows * (block_size * sizeof(M) + sizeof(Record) + sizeof(Index)) +
                     a.nnz() * (sizeof(int) + sizeof(M)),
                 "the preconditioner");
  const Array<Index> offsets(device, rows + 1);
  const Array<int> columns(device, a.nnz());
  const Array<M> values(device, a.nnz());
  a.state()->storage().export_csr(offsets.data(), columns.data(), values.data());

  constexpr unsigned long long none = kernels::Findings::none;
  const Array<unsigned long long> first_singular(device, std::span(&none, 1));
  const Array<Record> records(device, rows);
  Array<M> inverses(device, rows * block_size);
  launch(device, kernels::InvertBlocks<M>{
                     kernels::ceil_div(rows, block_size), rows, static_cast<int>(block_size),
                     std::numeric_limits<RealOf<T>>::epsilon(), offsets.data(), columns.data(),
                     values.data(), records.data(), inverses.data(), first_singular.data()});
  if (const auto block = first_singular.to_host()[0]; block != none) {
    const Index first = static_cast<Index>(block) * block_size;
    refuse_block(first, std::min(first + block_size, rows) - 1);
  }
  return inverses;
}

template <class T, class M>
LinearOperator<T> make_block_jacobi(const Matrix<M>& a, Index block_size) {
  require(a.rows() == a.cols(), "the matrix is {} x {}; a preconditioner needs a square one",
          a.rows(), a.cols());
  require(block_size >= 1 && block_size <= max_jacobi_block_size,
          "the preconditioner's block size is {}; it must be from 1 to {}", block_size,
          max_jacobi_block_size);
  const auto inverses = std::make_shared<Array<Lowered<M>>>(invert_blocks(a, block_size));
  return {a.device(), a.rows(),
          [device = a.device(), block_size, inverses](VectorView<const T> x, VectorView<T> y) {
            launch(device, kernels::ApplyInverses<Lowered<M>, Lowered<T>>{
                               x.size(), static_cast<kernels::Word>(block_size), inverses->data(),
                               lower(x.data()), lower(y.data())});
          }};
}

}  // namespace
}  // namespace detail

template <Scalar T>
LinearOperator<T> block_jacobi(const Matrix<T>& a, Index block_size) {
  return detail::make_block_jacobi<T>(a, block_size);
}

template <Scalar T>
LinearOperator<T> block_jacobi(const Matrix<typename T::value_type>& a, Index block_size) {
  return detail::make_block_jacobi<T>(a, block_size);
}

#define SLANT_INSTANTIATE_PAIR(M, T) \
  template LinearOperator<T> block_jacobi<T>(const Matrix<M>&, Index);
#define SLANT_INSTANTIATE(T) SLANT_INSTANTIATE_PAIR(T, T)
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
SLANT_INSTANTIATE_PAIR(float, std::complex<float>)
SLANT_INSTANTIATE_PAIR(double, std::complex<double>)
#undef SLANT_INSTANTIATE

}  // namespace slant
