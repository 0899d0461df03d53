#include "formats/csr_input.hpp"

#include "core/checks.hpp"
#include "core/launch.hpp"

namespace slant::detail {

using kernels::Findings;

CsrInput::CsrInput(const Device& device, Index rows, Index cols, IndexView offsets,
                   IndexView columns, Diagonals diagonals, int base)
    : device_(device),
      offsets_(device, "row_offsets", offsets),
      columns_(device, "columns", columns),
      base_(base),
      entries_(columns.size()) {
  require_shape(rows, cols, base);
  require(offsets.size() == rows + 1, "row_offsets has {} elements, but {} rows need {}",
          offsets.size(), rows, rows + 1);
  pattern_ = {rows, cols, offsets_.zero_based(base), columns_.zero_based(base)};
  const DiagonalMarks marks = new_marks(diagonals);
  launch(device, kernels::CheckOffsets{rows + 1, offsets_.array(), base, entries_ + base,
                                       marks.findings()});
  if (diagonals == Diagonals::find) {
    mark_diagonals(1, marks);
  } else {
    launch(device, kernels::CheckColumns{kernels::ceil_div(entries_, kernels::chunk_entries),
                                         pattern_, marks.findings()});
  }
  auto [findings, occupied] = marks.read();
  take_findings(findings);
  diagonals_.emplace(1, std::move(occupied));
}

Array<Index> CsrInput::sample_offsets(Index step) const {
  Array<Index> samples(device_, kernels::ceil_div(pattern_.rows, step) + 1);
  launch(device_, kernels::SampleOffsets{samples.size(), pattern_.offsets, pattern_.rows, step,
                                         samples.data()});
  return samples;
}

void CsrInput::refuse_offsets(const Findings& found) const {
  const Index first = offsets_.read(0);
  require(first == base_, "row_offsets[0] is {}; it must be {}, as base says that indices are {}",
          first, base_, describe_base(base_));
  if (found.decreasing_row != Findings::none) {
    const auto row = static_cast<Index>(found.decreasing_row);
    throw InvalidArgument(
        fmt::format("row_offsets decrease at row {}: from {} to {}; they must never decrease", row,
                    offsets_.read(row), offsets_.read(row + 1)));
  }
  throw InvalidArgument(
      fmt::format("row_offsets end at {}, but the {} elements of columns end at {}",
                  offsets_.read(pattern_.rows), entries_, entries_ + base_));
}

DiagonalMarks CsrInput::new_marks(Diagonals diagonals) const {
  const bool finds = diagonals == Diagonals::find && entries_ > 0;
  return {device_, 1 - pattern_.rows, finds ? pattern_.rows + pattern_.cols : 0};
}

void CsrInput::mark_diagonals(int block, const DiagonalMarks& marks) const {
  launch(device_, kernels::MarkDiagonals{pattern_.rows, pattern_, block, marks.occupied(),
                                         marks.findings()});
}

const OffsetList& CsrInput::diagonals(int block) const {
  if (!diagonals_.contains(block)) {
    const DiagonalMarks marks = new_marks(Diagonals::find);
    mark_diagonals(block, marks);
    diagonals_.emplace(block, marks.read().second);
  }
  return diagonals_.at(block);
}

void CsrInput::take_findings(const Findings& found) {
  if (found.has_bad_offsets()) refuse_offsets(found);
  if (found.stray_entry != Findings::none) {
    const auto entry = static_cast<Index>(found.stray_entry);
    throw InvalidArgument(
        fmt::format("columns[{}] is {}, out of range for a matrix of {} columns; indices are {}",
                    entry, columns_.read(entry), pattern_.cols, describe_base(base_)));
  }
  ordered_ = found.disordered == 0;
  if (found.row_without_diagonal != Findings::none) {
    row_without_diagonal_ = static_cast<Index>(found.row_without_diagonal);
  }
}

}  // namespace slant::detail
