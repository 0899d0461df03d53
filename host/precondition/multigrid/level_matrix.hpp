#pragma once

#include "common/multigrid/operations.hpp"
#include "core/reducer.hpp"
#include "events/plan_state.hpp"

namespace slant::detail::multigrid {

namespace ops = kernels::multigrid;

/// A matrix whose plain CSR lasts as long as this does.
template <class W>
class Plain {
public:
  explicit Plain(const Matrix<W>& matrix) : matrix_(matrix), arrays_(matrix) {}

  const Matrix<W>& matrix() const noexcept { return matrix_; }
  const Device& device() const noexcept { return matrix_.device(); }
  const TypedStream<W>& arrays() const noexcept { return *arrays_; }
  ops::Rows<Lowered<W>> rows() const { return {arrays_->pattern, arrays_.values()}; }

private:
  Matrix<W> matrix_;
  CsrOperand<W> arrays_;
};

/// A level's square matrix in double precision, with the scales of its rows.
template <class W>
struct LevelMatrix : Plain<W> {
  explicit LevelMatrix(const Matrix<W>& a)
      : Plain<W>(a),
        masses(a.device(), a.rows()),
        scales(a.device(), a.rows()),
        inverses(a.device(), a.rows()),
        isolated(a.device(), a.rows()) {}

  Index size() const noexcept { return scales.size(); }

  /// For the present values. Returns the totals of `ScaleRows`.
  std::array<double, 4> scale(Reducer& reducer, double rounding, bool finest) const {
    return reducer.run(ops::ScaleRows<Lowered<W>>{size(), this->rows(), rounding, finest,
                                                  masses.data(), scales.data(), inverses.data(),
                                                  isolated.data()});
  }

  ops::ScaledRows<Lowered<W>> scaled_rows() const {
    return {this->rows(), inverses.data(), isolated.data()};
  }

  Array<double> masses;
  Array<Lowered<W>> scales;
  Array<Lowered<W>> inverses;
  Array<bool> isolated;
};

/// A row for each of `rows`, with the entries of `FillGrouped`.
template <class W>
Matrix<W> grouped(const Device& device, Index rows, Index groups, const ops::Grouping& grouping,
                  const double* vectors = nullptr) {
  Array<int> counts(device, rows + 1);
  launch(device, ops::CountGrouped{rows, grouping, counts.data()});
  auto made = TypedStream<W>::make(device, rows, groups * grouping.width,
                                   Offsets::from_counts(std::move(counts)), "a prolongator");
  launch(device, ops::FillGrouped<Lowered<W>>{rows, grouping, vectors, made->pattern.offsets,
                                              made->entries.columns.data(), made->own_values()});
  return as_matrix(std::move(made));
}

}  // namespace slant::detail::multigrid
