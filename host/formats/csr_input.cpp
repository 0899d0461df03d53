#include "formats/csr_input.hpp"

#include <bit>

#include "core/checks.hpp"
#include "core/launch.hpp"

namespace slant::detail {
namespace {

using kernels::Findings;
using kernels::Word;

Staged stage(const Device& device, std::string_view name, IndexView indices) {
  if (indices.size() > 0) require_on_host_or(name, indices.location(), device);
  const std::size_t width = indices.wide() ? sizeof(std::int64_t) : sizeof(std::int32_t);
  return {device, indices.location(), indices.data(), indices.size() * width};
}

Array<Findings> no_findings(const Device& device) {
  const Findings nothing;
  return {device, std::span(&nothing, 1)};
}

}  // namespace

CsrInput::CsrInput(const Device& device, Index rows, Index cols, IndexView offsets,
                   IndexView columns, Diagonals diagonals)
    : device_(device),
      offsets_(stage(device, "row_offsets", offsets)),
      columns_(stage(device, "columns", columns)),
      pattern_{
          rows, cols, {offsets_.as<void>(), offsets.wide()}, {columns_.as<void>(), columns.wide()}},
      entries_(columns.size()) {
  require(rows >= 0 && rows <= max_dimension && cols >= 0 && cols <= max_dimension,
          "the matrix is {} x {}; rows and cols must be from 0 to {}", rows, cols, max_dimension);
  require(offsets.size() == rows + 1, "row_offsets has {} elements, but {} rows need {}",
          offsets.size(), rows, rows + 1);
  const Array<Findings> findings = no_findings(device);
  check_offsets(findings);
  if (diagonals == Diagonals::find) {
    diagonals_ = mark_diagonals(1, findings);
  } else {
    launch(device, kernels::CheckColumns{kernels::ceil_div(entries_, kernels::chunk_entries),
                                         pattern_, findings.data()});
  }
  take_findings(findings.to_host()[0]);
}

Array<Index> CsrInput::sample_offsets(Index step) const {
  Array<Index> samples(device_, kernels::ceil_div(pattern_.rows, step) + 1);
  launch(device_, kernels::SampleOffsets{samples.size(), pattern_.offsets, pattern_.rows, step,
                                         samples.data()});
  return samples;
}

Index CsrInput::read(kernels::IndexArray array, Index i) const {
  const auto element = [&]<class I>(I value) -> Index {
    device_.state().transfer(&value, static_cast<const I*>(array.data) + i, sizeof(I));
    return value;
  };
  return array.wide ? element(std::int64_t{}) : element(std::int32_t{});
}

void CsrInput::check_offsets(const Array<Findings>& findings) const {
  const kernels::IndexArray offsets = pattern_.offsets;
  const Index first = read(offsets, 0);
  require(first == 0, "row_offsets[0] is {}; it must be 0, as indices are zero-based", first);

  launch(device_, kernels::CheckOffsets{pattern_.rows, offsets, findings.data()});
  if (const auto found = findings.to_host()[0].decreasing_row; found != Findings::none) {
    const auto row = static_cast<Index>(found);
    throw InvalidArgument(
        fmt::format("row_offsets decrease at row {}: from {} to {}; they must never decrease", row,
                    read(offsets, row), read(offsets, row + 1)));
  }

  const Index last = read(offsets, pattern_.rows);
  require(last == entries_, "row_offsets end at {}, but columns has {} elements; they must agree",
          last, entries_);
}

std::vector<int> CsrInput::mark_diagonals(int block, const Array<Findings>& findings) const {
  const Index bits_needed = entries_ > 0 ? pattern_.rows + pattern_.cols : 0;
  const Array<Word> occupied(device_, kernels::ceil_div(bits_needed, 32));
  launch(device_, kernels::Fill<Word>{occupied.size(), 0, occupied.data()});
  launch(device_,
         kernels::MarkDiagonals{pattern_.rows, pattern_, block, occupied.data(), findings.data()});

  std::vector<int> offsets;
  Index first_offset = 1 - pattern_.rows;
  for (Word bits : occupied.to_host()) {
    for (; bits != 0; bits &= bits - 1) {
      offsets.push_back(static_cast<int>(first_offset + std::countr_zero(bits)));
    }
    first_offset += 32;
  }
  return offsets;
}

std::vector<int> CsrInput::diagonals_of_blocks(int block) const {
  return block == 1 ? diagonals_ : mark_diagonals(block, no_findings(device_));
}

void CsrInput::take_findings(const Findings& found) {
  if (found.stray_entry != Findings::none) {
    const auto entry = static_cast<Index>(found.stray_entry);
    throw InvalidArgument(fmt::format(
        "columns[{}] is {}, out of range for a matrix of {} columns; indices are zero-based", entry,
        read(pattern_.columns, entry), pattern_.cols));
  }
  ordered_ = found.disordered == 0;
  if (found.row_without_diagonal != Findings::none) {
    row_without_diagonal_ = static_cast<Index>(found.row_without_diagonal);
  }
}

}  // namespace slant::detail
