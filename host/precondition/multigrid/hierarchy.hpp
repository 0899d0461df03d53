#pragma once

#include "precondition/multigrid/coarsening.hpp"
#include "precondition/multigrid/cycle.hpp"
#include "slant/multigrid.hpp"

namespace slant::detail::multigrid {

struct HierarchyTask {
  const MultigridOptions* options;
  Mirror mirror;
  double epsilon;  ///< Of the caller's values.
  int vector_components;
  bool keeps_plans;
};

/// The levels of a matrix. They are computed in double precision and then rounded one by one, so a
/// coarse level has none of the rounding of the finer ones.
template <class W>
class Hierarchy {
public:
  Hierarchy(const Matrix<W>& a, const HierarchyTask& task, Reducer& reducer);

  const HierarchyTask& task() const noexcept { return task_; }
  const std::vector<Level<W>>& levels() const noexcept { return levels_; }

  /// Of the scales of the finest level's rows.
  const Lowered<W>* inverses() const noexcept { return inverses_.data(); }

  /// Whether the diagonals of all levels have one sign, as those of a definite matrix do.
  bool has_one_sign() const noexcept { return positive_rows_ == 0 || negative_rows_ == 0; }

  /// For the matrix's present values, by the plans. False if that will not do. After that, or an
  /// exception, the hierarchy is of no use.
  bool refresh(Reducer& reducer);

private:
  void scale(const LevelMatrix<W>& a, bool finest, Reducer& reducer);
  void descend(const LevelMatrix<W>& fine, const Coarsening<W>& way, const LevelMatrix<W>& coarse,
               Level<W>& level, Reducer& reducer);
  void finish(const LevelMatrix<W>& a, Level<W>& level, Reducer& reducer) const;
  double rounding() const noexcept { return 16 * task_.epsilon; }

  HierarchyTask task_;
  std::vector<Level<W>> levels_;
  Array<Lowered<W>> inverses_;
  double positive_rows_ = 0;
  double negative_rows_ = 0;
  double hard_rows_ =
      0;  // Of the level that was scaled last: those that smoothing leaves unsolved.

  // Only for a refresh.
  std::vector<LevelMatrix<W>> matrices_;
  std::vector<Coarsening<W>> ways_;
};

}  // namespace slant::detail::multigrid
