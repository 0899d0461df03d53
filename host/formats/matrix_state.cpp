#include "formats/matrix_state.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace slant::detail {

template <class T>
MatrixState<T>::MatrixState(const Device& device, const CsrView<T>& csr, MatrixOptions options,
                            Chooser choose)
    : device_(device),
      options_(std::move(options)),
      choose_(choose),
      rows_(csr.rows),
      cols_(csr.cols),
      given_entries_(csr.values.size()) {
  require(csr.values.size() == csr.columns.size(),
          "values has {} elements and columns has {}; they must agree", csr.values.size(),
          csr.columns.size());
  if (given_entries_ > 0) require_on_host_or("values", csr.values.location(), device);
  const CsrInput given(device, csr.rows, csr.cols, csr.row_offsets, csr.columns);
  const Staged values(device, csr.values);
  row_without_diagonal_ = given.row_without_diagonal();
  if (given.ordered()) {
    build(given, values.as<M>());
  } else {
    auto [map, pattern] = Rearrangement::sort(device, given.pattern(), given_entries_, false);
    const Sorter& sorter =
        sorter_.emplace(Sorter{std::move(map), Array<M>(device, pattern.columns.size())});
    sorter.map.gather(device, values.as<M>(), sorter.values.data());
    build(pattern.input(device), sorter.values.data());
  }
}

template <class T>
void MatrixState<T>::build(const CsrInput& sorted, const M* values) {
  nnz_ = sorted.entries();
  chosen_ = choose_(device_, sorted, values, options_);
  device_.synchronize();
}

template <class T>
Index MatrixState<T>::storage_bytes() const noexcept {
  Index bytes = storage().storage_bytes();
  if (sorter_) bytes += sorter_->map.bytes() + static_cast<Index>(sorter_->values.bytes());
  const std::scoped_lock lock(transposes_mutex_);
  for (const auto& transpose : transposes_) {
    if (transpose) bytes += transpose->map.bytes() + transpose->storage->storage_bytes();
  }
  return bytes;
}

template <class T>
auto MatrixState<T>::transposed_values(const Rearrangement& map, bool conjugated) const
    -> Array<M> {
  const Array<M> values(device_, nnz_);
  Array<M> transposed(device_, nnz_);
  storage().export_csr(nullptr, nullptr, values.data());
  map.gather(device_, values.data(), transposed.data(), conjugated);
  return transposed;
}

template <class T>
auto MatrixState<T>::make_transpose(bool conjugated) const -> Transpose {
  auto [map, pattern] = [&] {
    const Array<Index> offsets(device_, rows_ + 1);
    const Array<int> columns(device_, nnz_);
    if (rows_ > 0) storage().export_csr(offsets.data(), columns.data(), nullptr);
    return Rearrangement::sort(
        device_, {rows_, cols_, {offsets.data(), true}, {columns.data(), false}}, nnz_, true);
  }();
  MatrixOptions options = options_;
  options.allow_timing = false;  // No option can pin this choice apart from the matrix's own.
  for (Index& offset : options.varying_diagonals) offset = -offset;
  const Array<M> values = transposed_values(map, conjugated);
  Chosen<M> chosen = choose_(device_, pattern.input(device_), values.data(), options);
  return {std::move(map), std::move(chosen.storage), updates_};
}

template <class T>
auto MatrixState<T>::storage_for(Op op) -> const Storage<M>& {
  if (op == Op::none) return storage();
  require(op == Op::transpose || op == Op::conjugate_transpose, "{} is no Op",
          static_cast<int>(op));
  const bool conjugated = kernels::is_complex<M> && op == Op::conjugate_transpose;
  const std::scoped_lock lock(transposes_mutex_);
  std::optional<Transpose>& transpose = transposes_[conjugated ? 1 : 0];
  if (!transpose) transpose = make_transpose(conjugated);
  if (transpose->updates != updates_) {
    transpose->storage->store_values(transposed_values(transpose->map, conjugated).data());
    transpose->updates = updates_;
  }
  return *transpose->storage;
}

template <class T>
UpdateReport MatrixState<T>::update_values(VectorView<const T> values) {
  require_size("values", values.size(), given_entries_);
  if (given_entries_ == 0) return {};
  require_on_host_or("values", values.location(), device_);
  const Staged staged(device_, values);
  ++updates_;
  if (!sorter_) return chosen_.storage->store_values(staged.as<M>());
  sorter_->map.gather(device_, staged.as<M>(), sorter_->values.data());
  return chosen_.storage->store_values(sorter_->values.data());
}

template <class T>
UpdateReport MatrixState<T>::update_diagonal(VectorView<const T> diagonal) {
  require_size("the diagonal", diagonal.size(), std::min(rows_, cols_));
  if (diagonal.size() == 0) return {};
  require_on_host_or("the diagonal", diagonal.location(), device_);
  require(!row_without_diagonal_,
          "row {} has no entry on the main diagonal; store zeros where the pattern lacks one",
          row_without_diagonal_.value_or(0));
  const Staged staged(device_, diagonal);
  ++updates_;
  return chosen_.storage->store_main_diagonal(staged.as<M>());
}

template <class T>
CsrMatrix<T> MatrixState<T>::to_csr() const {
  if (rows_ == 0) return {.cols = cols_};
  const Array<Index> offsets(device_, rows_ + 1);
  const Array<int> columns(device_, nnz_);
  const Array<T> values(device_, nnz_);
  storage().export_csr(offsets.data(), columns.data(), lower(values.data()));
  require_host_memory(offsets.bytes() + columns.bytes() + values.bytes());
  return {rows_, cols_, offsets.to_host(), columns.to_host(), values.to_host()};
}

#define SLANT_INSTANTIATE(T) template class MatrixState<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
