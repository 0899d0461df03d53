#include "formats/matrix_state.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "formats/class_rule.hpp"
#include "formats/layout.hpp"

namespace slant::detail {
namespace {

using kernels::Word;

std::vector<bool> stored_from_the_start(const TilePattern& pattern, const MatrixOptions& options) {
  std::vector<bool> stored(pattern.diagonals(), !options.find_constant_diagonals);
  for (const Index offset : options.varying_diagonals) {
    if (const Index diagonal = pattern.find_diagonal(offset); diagonal >= 0)
      stored[diagonal] = true;
  }
  return stored;
}

std::vector<int> distinct(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

}  // namespace

template <class T>
MatrixState<T>::MatrixState(const Device& device, const CsrInput& csr, const MatrixOptions& options)
    : device_(device),
      pattern_(device, csr),
      structure_(classify(pattern_)),
      format_(options.format == Format::automatic ? format_of_class(structure_.matrix_class)
                                                  : options.format),
      given_entries_(csr.entries()),
      main_entries_(pattern_.entries_on(pattern_.find_diagonal(0))),
      storage_(make_storage(stored_from_the_start(pattern_, options))),
      constants_(device, pattern_.diagonals()),
      first_entries_(device),
      first_rows_(device),
      starting_rows_(device),
      proposed_(device, pattern_.diagonals()),
      varies_(device, pattern_.diagonals()) {
  const std::vector<Index> first_entries = pattern_.first_entries();
  nnz_ = first_entries.back();
  first_entries_ = Array<Index>(device, first_entries);
  const std::vector<int> first_rows = pattern_.first_rows();
  first_rows_ = Array<int>(device, first_rows);
  starting_rows_ = Array<int>(device, distinct(first_rows));
  if (!csr.ordered()) merger_ = make_merger(csr);
}

template <class T>
auto MatrixState<T>::make_storage(std::vector<bool> stored) const -> Storage {
  const Layout layout = lay_out(pattern_, format_, stored, sizeof(M), device_.kind());
  require_memory(device_, vector_bytes(layout.values, sizeof(M)),
                 fmt::format("this matrix of {} diagonals, in format {},", pattern_.diagonals(),
                             to_string(format_)));
  const Index constant_diagonals = std::count(stored.begin(), stored.end(), false);
  return {std::move(stored),
          constant_diagonals,
          layout.streamed_bytes + constant_diagonals * Index{sizeof(M)},
          {device_, layout.tiles},
          {device_, layout.segments},
          Array<M>(device_, layout.values)};
}

template <class T>
auto MatrixState<T>::make_merger(const CsrInput& csr) const -> Merger {
  const Index rows = pattern_.rows();
  Merger merger{csr.sample_offsets(1), Array<Index>(device_, given_entries_),
                Array<M>(device_, nnz_)};
  const Array<Index> sorted_offsets(device_, rows + 1);
  const Array<int> sorted_columns(device_, nnz_);
  launch(device_, kernels::ExportCsr<M>{rows, walk(), sorted_offsets.data(), sorted_columns.data(),
                                        nullptr});
  launch(device_, kernels::LocateEntries{rows, csr.pattern(), sorted_offsets.data(),
                                         sorted_columns.data(), merger.targets.data()});
  return merger;
}

template <class T>
MatrixStructure MatrixState<T>::structure() const noexcept {
  MatrixStructure structure = structure_;
  structure.constant_diagonals = storage_.constant_diagonals;
  return structure;
}

template <class T>
Index MatrixState<T>::storage_bytes() const noexcept {
  const auto total = [](const auto&... arrays) {
    return static_cast<Index>((arrays.bytes() + ...));
  };
  return total(storage_.tiles, storage_.segments, storage_.values, constants_, first_entries_,
               first_rows_, starting_rows_, proposed_, varies_) +
         (merger_ ? total(merger_->offsets, merger_->targets, merger_->merged) : 0);
}

template <class T>
auto MatrixState<T>::view() const noexcept -> kernels::DiagonalView<M> {
  return {pattern_.rows(),          pattern_.cols(),        storage_.tiles.data(),
          storage_.segments.data(), storage_.values.data(), constants_.data()};
}

template <class T>
auto MatrixState<T>::in_sorted_order(const M* values) const -> const M* {
  if (!merger_) return values;
  M* merged = merger_->merged.data();
  launch(device_, kernels::Fill<M>{nnz_, -M{}, merged});  // Only -0 changes nothing when added.
  launch(device_, kernels::MergeValues<M>{pattern_.rows(), merger_->offsets.data(),
                                          merger_->targets.data(), values, merged});
  return merged;
}

/// Takes the constants from new values. True if some now vary, and the storage was replaced.
template <class T>
bool MatrixState<T>::refresh_constants(const M* sorted_values) {
  launch(device_, kernels::Fill<Word>{varies_.size(), 0, varies_.data()});
  launch(device_,
         kernels::ProposeConstants<M>{starting_rows_.size(), walk(), starting_rows_.data(),
                                      first_rows_.data(), sorted_values, proposed_.data()});
  launch(device_, kernels::FindVarying<M>{pattern_.rows(), walk(), sorted_values, proposed_.data(),
                                          varies_.data()});
  const std::vector<Word> varies = varies_.to_host();
  std::vector<bool> stored = storage_.stored;
  for (std::size_t d = 0; d < stored.size(); ++d) stored[d] = stored[d] || varies[d] != 0;
  const bool replanned = stored != storage_.stored;
  if (replanned) storage_ = make_storage(std::move(stored));
  device_.state().copy(constants_.data(), proposed_.data(), constants_.bytes());
  return replanned;
}

template <class T>
UpdateReport MatrixState<T>::update_values(VectorView<const T> values) {
  require_size("values", values.size(), given_entries_);
  if (given_entries_ == 0) return {};
  require_on_host_or("values", values.location(), device_);
  const Staged staged(device_, values);
  const M* sorted = in_sorted_order(staged.as<M>());
  const bool replanned = storage_.constant_diagonals > 0 && refresh_constants(sorted);
  if (storage_.values.size() > 0) {
    launch(device_, kernels::StoreValues<M>{pattern_.rows(), walk(), sorted});
  }
  return {replanned};
}

template <class T>
void MatrixState<T>::store_diagonal_in_full(Index diagonal) {
  const Array<M> values(device_, nnz_);
  launch(device_, kernels::ExportCsr<M>{pattern_.rows(), walk(), nullptr, nullptr, values.data()});
  std::vector<bool> stored = storage_.stored;
  stored[diagonal] = true;
  storage_ = make_storage(std::move(stored));
  launch(device_, kernels::StoreValues<M>{pattern_.rows(), walk(), values.data()});
}

template <class T>
UpdateReport MatrixState<T>::update_diagonal(VectorView<const T> diagonal) {
  const Index size = std::min(pattern_.rows(), pattern_.cols());
  require_size("the diagonal", diagonal.size(), size);
  if (size == 0) return {};
  require_on_host_or("the diagonal", diagonal.location(), device_);
  require(main_entries_ == size,
          "only {} of the main diagonal's {} entries are in the pattern; store zeros for the rest",
          main_entries_, size);
  const Staged staged(device_, diagonal);
  const Index main = pattern_.find_diagonal(0);
  const bool was_constant = !storage_.stored[main];
  if (was_constant) {
    Word varies = 0;
    launch(device_, kernels::Fill<Word>{1, 0, varies_.data()});
    launch(device_, kernels::CheckUniform<M>{size, staged.as<M>(), varies_.data()});
    device_.state().read_results(&varies, varies_.data(), sizeof(varies));
    if (varies == 0) {
      device_.state().copy(constants_.data() + main, staged.as<M>(), sizeof(M));
      return {};
    }
    store_diagonal_in_full(main);
  }
  launch(device_, kernels::StoreMainDiagonal<M>{size, view(), staged.as<M>()});
  return {was_constant};
}

template <class T>
CsrMatrix<T> MatrixState<T>::to_csr() const {
  if (pattern_.rows() == 0) return {.cols = pattern_.cols()};
  const Array<Index> offsets(device_, pattern_.rows() + 1);
  const Array<int> columns(device_, nnz_);
  const Array<T> values(device_, nnz_);
  launch(device_, kernels::ExportCsr<M>{pattern_.rows(), walk(), offsets.data(), columns.data(),
                                        lower(values.data())});
  return {pattern_.rows(), pattern_.cols(), offsets.to_host(), columns.to_host(), values.to_host()};
}

#define SLANT_INSTANTIATE(T) template class MatrixState<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)

}  // namespace slant::detail
