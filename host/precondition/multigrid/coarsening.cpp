#include "precondition/multigrid/coarsening.hpp"

namespace slant::detail::multigrid {
namespace {

/// A level that keeps more of its rows than this is the last.
constexpr double most_kept_rows = 0.75;

/// For each of A's entries and each near-null vector. Meshes take under 10; a graph with hubs can
/// take as many as it has rows.
constexpr Index most_products_per_entry = 16;

/// The share of the rows whose ties may have changed before a refresh gives way to a set-up.
constexpr double most_outdated_rows = 0.1;

}  // namespace

template <class W>
auto Coarsening<W>::make(const LevelMatrix<W>& a, NearNull& near_null, double strength,
                         Mirror mirror, bool keeps_plans, Reducer& reducer)
    -> std::optional<Coarsening> {
  const Aggregates aggregates =
      aggregate(a, near_null.block_size, strength, mirror == Mirror::none, reducer);
  const auto coarse_rows = static_cast<double>(aggregates.count * near_null.count);
  if (coarse_rows == 0 || coarse_rows > most_kept_rows * static_cast<double>(a.size())) return {};

  const Matrix<W> tentative = tentative_prolongator<W>(aggregates, near_null);
  Coarsening made(tentative, strength, mirror, keeps_plans);
  // Moving entries to the diagonal keeps only a constant near the null space.
  made.filter(a, !near_null.is_constant());
  made.fill_step(a, reducer);
  const Index most_products = most_products_per_entry * near_null.count * a.matrix().nnz();
  if (!made.multiply_out(a.matrix(), tentative, most_products)) {
    made.step_ = nullptr;
    made.multiply_out(a.matrix(), tentative, std::numeric_limits<Index>::max());
  }
  return made;
}

template <class W>
void Coarsening<W>::filter(const LevelMatrix<W>& a, bool keeps_all) {
  const Device& device = a.device();
  constexpr std::string_view what = "a prolongator's smoother";
  is_filtered_ = !keeps_all;
  if (keeps_all) {
    step_ =
        TypedStream<W>::with_pattern(device, as_csr(a.arrays().pattern), a.matrix().nnz(), what);
    return;
  }
  Array<int> counts(device, a.size() + 1);
  ops::FilterRows<Lowered<W>> rows{a.size(), a.scaled_rows(), strength_, counts.data()};
  launch(device, rows);
  step_ = TypedStream<W>::make(device, a.size(), a.size(), Offsets::from_counts(std::move(counts)),
                               what);
  rows.offsets = step_->pattern.offsets;
  rows.columns = step_->entries.columns.data();
  launch(device, rows);
}

template <class W>
double Coarsening<W>::fill_step(const LevelMatrix<W>& a, Reducer& reducer) const {
  // The usual 4/3 is for a tight bound on the spectrum. With no symmetry, 1.5 already harms.
  const double damping = mirror_ == Mirror::none ? 1.25 : 1.5;
  return reducer.run(ops::FillJacobiStep<Lowered<W>>{a.size(), a.scaled_rows(), step_->pattern,
                                                     strength_, damping, step_->own_values()})[0];
}

template <class W>
Matrix<W> Coarsening<W>::take(Plan<W> plan) {
  const Matrix<W> result = plan.result();
  if (keeps_plans_) plans_.push_back(std::move(plan));
  return result;
}

template <class W>
bool Coarsening<W>::multiply_out(const Matrix<W>& a, const Matrix<W>& tentative,
                                 Index most_products) {
  plans_.clear();
  p_ = step_ ? take(plan_multiply<W>(as_matrix(step_), tentative)) : tentative;
  if (!keeps_plans_) step_ = nullptr;
  auto ap = plan_multiply_within(a, p_, {}, most_products);
  if (!ap) return false;
  const Matrix<W> product = take(std::move(*ap));
  if (mirror_ == Mirror::none) {
    // Under strong convection, the transpose of a smoothed P gives unstable coarse levels.
    r_ = transpose(tentative);
  } else {
    r_ = take(mirror_ == Mirror::hermitian ? plan_conjugate_transpose(p_) : plan_transpose(p_));
  }
  auto rap = plan_multiply_within(r_, product, {}, most_products);
  if (rap) coarse_ = take(std::move(*rap));
  return rap.has_value();
}

template <class W>
bool Coarsening<W>::refresh(const LevelMatrix<W>& a, Reducer& reducer) {
  const double outdated = step_ ? fill_step(a, reducer) : 0;
  if (is_filtered_ && outdated > most_outdated_rows * static_cast<double>(a.size())) return false;
  for (Plan<W>& plan : plans_) plan.recompute();
  return true;
}

template class Coarsening<double>;
template class Coarsening<std::complex<double>>;

}  // namespace slant::detail::multigrid
