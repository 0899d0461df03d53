#pragma once

#include "precondition/multigrid/aggregation.hpp"

namespace slant::detail::multigrid {

/// What the coarse levels keep of the operator.
enum class Mirror { hermitian, symmetric, none };

/// The way from one level to the next: the prolongator P, the restriction R, and R A P.
template <class W>
class Coarsening {
public:
  /// Nothing if the level would hardly shrink. `near_null` becomes the next level's.
  static std::optional<Coarsening> make(const LevelMatrix<W>& a, NearNull& near_null,
                                        double strength, Mirror mirror, bool keeps_plans,
                                        Reducer& reducer);

  const Matrix<W>& prolongator() const noexcept { return p_; }
  const Matrix<W>& restriction() const noexcept { return r_; }
  const Matrix<W>& coarse() const noexcept { return coarse_; }

  /// By the plans, for new values of A. False if its ties have outgrown the aggregates.
  bool refresh(const LevelMatrix<W>& a, Reducer& reducer);

private:
  Coarsening(const Matrix<W>& tentative, double strength, Mirror mirror, bool keeps_plans)
      : strength_(strength),
        mirror_(mirror),
        keeps_plans_(keeps_plans),
        p_(tentative),
        r_(tentative),
        coarse_(tentative) {}

  void filter(const LevelMatrix<W>& a, bool keeps_all);
  double fill_step(const LevelMatrix<W>& a, Reducer& reducer) const;
  bool multiply_out(const Matrix<W>& a, const Matrix<W>& tentative, Index most_products);
  Matrix<W> take(Plan<W> plan);

  double strength_;
  Mirror mirror_;
  bool keeps_plans_;
  bool is_filtered_ = false;
  std::shared_ptr<const TypedStream<W>> step_;  // Of Jacobi. Null if P is not smoothed.
  std::vector<Plan<W>> plans_;
  Matrix<W> p_;
  Matrix<W> r_;
  Matrix<W> coarse_;
};

}  // namespace slant::detail::multigrid
