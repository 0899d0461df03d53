#include "precondition/multigrid/hierarchy.hpp"

#include "core/checks.hpp"
#include "precondition/multigrid/pseudo_inverse.hpp"
#include "precondition/multigrid/rounding.hpp"

namespace slant::detail::multigrid {
namespace {

constexpr Index most_dense_rows = 128;

/// Second visits keep the iterations from growing with the levels, but double the launches below.
class VisitBudget {
public:
  VisitBudget(const Machine& machine, Index finest_entries, Mirror mirror) {
    // A visit takes about 12 launches, and moves about 64 bytes for each entry. Without symmetry,
    // second visits halve the iterations, and always pay.
    if (mirror == Mirror::none) return;
    most_ = machine.pass_seconds(64 * static_cast<double>(finest_entries), 0) /
            machine.pass_seconds(0, 12);
  }

  /// For each level in turn.
  bool grants_second_visit(Index fine_entries, Index coarse_entries) {
    const bool grants = 5 * coarse_entries <= 2 * fine_entries && 2 * visits_ <= most_;
    if (grants) visits_ *= 2;
    return grants;
  }

private:
  double most_ = std::numeric_limits<double>::infinity();
  double visits_ = 1;
};

NearNull near_null_of(const Device& device, Index rows, const MultigridOptions& options) {
  const auto block_size = static_cast<int>(options.block_size);
  if (options.near_null.empty()) {
    Array<double> constants(device, block_size > 1 ? rows * block_size : 0);
    if (block_size > 1) launch(device, ops::FillConstants{rows, block_size, constants.data()});
    return {block_size, block_size, std::move(constants)};
  }
  return {block_size, static_cast<int>(std::ssize(options.near_null) / rows),
          Array<double>(device, options.near_null)};
}

template <class W>
std::vector<W> on_host(const Array<Lowered<W>>& array) {
  std::vector<W> host(array.size());
  array.device().state().read_results(host.data(), array.data(), array.bytes());
  return host;
}

/// What takes the scaled b to x. It leaves out the directions that only rounding keeps from being
/// null. The matrix is first scaled on both sides, which keeps its symmetry.
template <class W>
Array<Lowered<W>> dense_inverse(const LevelMatrix<W>& a, double rounding) {
  const Index size = a.size();
  const CsrMatrix<W> csr = a.arrays().to_host();
  const std::vector<W> scales = on_host<W>(a.scales);
  const std::vector<double> masses = a.masses.to_host();
  std::vector<double> units(size);
  double noise = 0;
  for (Index i = 0; i < size; ++i) {
    if (scales[i] != W{}) units[i] = 1 / std::sqrt(std::abs(scales[i]));
    noise += rounding * (masses[i] * units[i] * units[i]) / static_cast<double>(size);
  }
  std::vector<W> dense(size * size);
  for (Index i = 0; i < size; ++i) {
    for (Index k = csr.row_offsets[i]; k < csr.row_offsets[i + 1]; ++k) {
      const Index j = csr.columns[k];
      dense[j * size + i] = csr.values[k] * units[i] * units[j];
    }
  }
  dense = pseudo_inverse(dense, size, std::clamp(4 * noise, 1e-13, 1e-2));
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) dense[j * size + i] *= units[i] * (units[j] * scales[j]);
  }
  return {a.device(), std::span<const Lowered<W>>(lower(dense.data()), dense.size())};
}

}  // namespace

template <class W>
Hierarchy<W>::Hierarchy(const Matrix<W>& a, const HierarchyTask& task, Reducer& reducer)
    : task_(task), inverses_(a.device(), a.rows()) {
  const Device& device = a.device();
  NearNull near_null = near_null_of(device, a.rows(), *task.options);
  LevelMatrix<W> fine(a);
  scale(fine, true, reducer);
  levels_.emplace_back(device, a.rows(), task.vector_components);
  VisitBudget budget(device.state().machine, a.nnz(), task.mirror);
  while (fine.size() > most_dense_rows) {
    std::optional<Coarsening<W>> way = Coarsening<W>::make(fine, near_null, task.options->strength,
                                                           task.mirror, task.keeps_plans, reducer);
    finish(fine, levels_.back(), reducer);
    if (!way) break;
    LevelMatrix<W> coarse(way->coarse());
    Level<W>& level = levels_.emplace_back(device, coarse.size(), task.vector_components);
    level.visited_twice = coarse.size() > most_dense_rows &&
                          budget.grants_second_visit(fine.matrix().nnz(), coarse.matrix().nnz());
    descend(fine, *way, coarse, level, reducer);
    if (task.keeps_plans) {
      matrices_.push_back(std::move(fine));
      ways_.push_back(std::move(*way));
    }
    fine = std::move(coarse);
  }
  if (fine.size() <= most_dense_rows) finish(fine, levels_.back(), reducer);
  if (task.keeps_plans) matrices_.push_back(std::move(fine));
}

template <class W>
void Hierarchy<W>::scale(const LevelMatrix<W>& a, bool finest, Reducer& reducer) {
  const auto [positive, negative, hard, negated_row] = a.scale(reducer, rounding(), finest);
  positive_rows_ = positive + (finest ? 0 : positive_rows_);
  negative_rows_ = negative + (finest ? 0 : negative_rows_);
  hard_rows_ = hard;
  if (!finest) return;
  require(negated_row == kernels::no_peak,
          "multigrid cannot serve this matrix: row {:.0f} (counting from 0) has a zero on the "
          "diagonal, or an entry that is not finite; use another preconditioner",
          std::abs(negated_row));
  a.device().state().copy(inverses_.data(), a.inverses.data(), inverses_.bytes());
}

/// Scales the coarse level, and rounds the transfers between the two.
template <class W>
void Hierarchy<W>::descend(const LevelMatrix<W>& fine, const Coarsening<W>& way,
                           const LevelMatrix<W>& coarse, Level<W>& level, Reducer& reducer) {
  const Plain<W> restriction(way.restriction());
  launch(fine.device(), ops::RestrictMasses<Lowered<W>>{coarse.size(), restriction.rows(),
                                                        fine.masses.data(), coarse.masses.data()});
  scale(coarse, false, reducer);
  store_rounded(restriction, coarse.inverses.data(), fine.scales.data(), level.restriction,
                reducer);
  store_rounded(Plain<W>(way.prolongator()), nullptr, nullptr, level.prolongator, reducer);
}

template <class W>
void Hierarchy<W>::finish(const LevelMatrix<W>& a, Level<W>& level, Reducer& reducer) const {
  if (a.size() > most_dense_rows)
    return store_rounded(a, a.inverses.data(), nullptr, level.a, reducer);
  level.inverse = dense_inverse(a, rounding());
}

template <class W>
bool Hierarchy<W>::refresh(Reducer& reducer) {
  if (!task_.keeps_plans) return false;
  const double hard_before = hard_rows_;
  scale(matrices_[0], true, reducer);
  for (std::size_t k = 0; k < ways_.size(); ++k) {
    if (!ways_[k].refresh(matrices_[k], reducer)) return false;
    finish(matrices_[k], levels_[k], reducer);
    descend(matrices_[k], ways_[k], matrices_[k + 1], levels_[k + 1], reducer);
  }
  finish(matrices_.back(), levels_.back(), reducer);
  // Rows that the smoother alone once solved may now need coarse levels.
  const Index last = matrices_.back().size();
  return last <= most_dense_rows || hard_rows_ <= hard_before + static_cast<double>(last) / 10;
}

template class Hierarchy<double>;
template class Hierarchy<std::complex<double>>;

}  // namespace slant::detail::multigrid
