#pragma once

#include "formats/csr_input.hpp"
#include "select/label.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// A matrix with more strays gets no remainder.
inline constexpr double max_remainder_share = 0.4;

/// Slots that are not held against a format for filling a short tile: any tiny matrix has them.
inline constexpr Index free_padding = Index{32} * kernels::tile_rows;

/// All that the classifier learns of a matrix, in a few passes over its rows and one over a sample.
struct Analysis {
  Features features;
  int matrix_class = 1;
  std::array<Candidate, 3> by_class;  ///< DIA, BRCSD-I and BRCSD-II.
  ByLabel<Candidate> by_label;
  ByLabel<Index> likely_bytes{};  ///< Held with the present values. A candidate has the most.
  ByLabel<Index> work{};   ///< A product's bytes, and as many as its constant diagonals take time.
  ByLabel<Index> slots{};  ///< Of the diagonal formats, constant diagonals included.
  std::vector<int> kept_offsets;       ///< The diagonals that stay out of a remainder.
  std::vector<Index> varying_offsets;  ///< Those on which the sample has several values.
};

/// The matrix is sorted, and has entries.
Analysis analyse(const Device& device, const CsrInput& csr, const void* values, Index value_bytes,
                 const MatrixOptions& options);

}  // namespace slant::detail
