#include "precondition/multigrid/block_matrix.hpp"

#include "core/checks.hpp"
#include "formats/offsets.hpp"

namespace slant::detail::multigrid {

RowLists::RowLists(Array<int> bounds, Index total)
    : starts(running_sums(bounds)),
      places{starts.data(), 0, 0},
      items(bounds.device(), total),
      lengths(std::move(bounds)) {}

BlockPattern::BlockPattern(RowLists& lists, int height, int width, Reducer& reducer, Index listed)
    : height_(height),
      width_(width),
      shift_(height * width == 1 ? ops::slice_shift : 0),
      starts_(reducer.device()),
      bases_(device(), kernels::ceil_div(lists.lengths.size(), Index{1} << shift_)),
      columns_(device()),
      lengths_(device()) {
  const Array<int> widths = zeros<int>(device(), bases_.size() + 1);
  const auto [all_widths, entries, spans, span] =
      reducer.run(ops::MeasureLists{bases_.size(), lists.lengths.size(), shift_, lists.view(),
                                    listed, widths.data(), bases_.data()});
  starts_ = running_sums(widths);
  lengths_ = std::move(lists.lengths);
  entries_ = static_cast<Index>(entries);
  slots_ = static_cast<Index>(all_widths) << shift_;
  mean_span_ = spans / static_cast<double>(bases_.size());
  const bool is_close = span <= std::numeric_limits<kernels::Short>::max();
  if (!is_close) release(bases_);
  const Index words = is_close ? kernels::ceil_div(slots_, 2) : slots_;
  require_memory(device(), vector_bytes(words, sizeof(kernels::Word)), "a level of multigrid");
  columns_ = zeros<kernels::Word>(device(), words);
}

void BlockPattern::find_diagonal_slices() {
  if (shift_ == 0 || device().kind() != DeviceKind::cpu) return;
  diagonal_slices_ = Array<bool>(device(), kernels::ceil_div(rows(), Index{1} << shift_));
  launch(device(),
         ops::FindDiagonalSlices{diagonal_slices_.size(), view(), diagonal_slices_.data()});
}

template <class M>
Array<M> new_values(const BlockPattern& pattern) {
  require_memory(pattern.device(), vector_bytes(pattern.value_count(), sizeof(M)),
                 "a level of multigrid");
  return zeros<M>(pattern.device(), pattern.value_count());
}

RowLists list_columns(const BlockPattern& a, Index cols) {
  const Device& device = a.device();
  Array<int> counts = zeros<int>(device, cols);
  launch(device, ops::DealRows{a.rows(), a.view(), {{}, nullptr, counts.data()}});
  RowLists lists(std::move(counts), a.entries());
  lists.lengths = zeros<int>(device, cols);
  launch(device, ops::DealRows{a.rows(), a.view(), lists.view()});
  launch(device, ops::SortLists{cols, lists.view()});
  return lists;
}

template <class M>
BlockMatrix<M> transposed(const BlockMatrix<M>& a, Index cols, bool conjugates, Reducer& reducer) {
  RowLists lists = list_columns(a.pattern, cols);
  BlockMatrix<M> made({lists, a.pattern.width(), a.pattern.height(), reducer});
  launch(reducer.device(),
         ops::FillTranspose<M>{cols, a.view(), conjugates, lists.view(), made.view()});
  return made;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLANT_INSTANTIATE(W)                                 \
  template Array<W> new_values(const BlockPattern&);         \
  template Array<Single<W>> new_values(const BlockPattern&); \
  template BlockMatrix<Single<W>> transposed(const BlockMatrix<Single<W>>&, Index, bool, Reducer&);
// NOLINTEND(bugprone-macro-parentheses)
SLANT_INSTANTIATE(double)
SLANT_INSTANTIATE(kernels::Complex<double>)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail::multigrid
