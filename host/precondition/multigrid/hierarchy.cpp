#include "precondition/multigrid/hierarchy.hpp"

#include "core/checks.hpp"
#include "precondition/multigrid/pseudo_inverse.hpp"
#include "precondition/preconditioner.hpp"

namespace slant::detail::multigrid {
namespace {

constexpr Index most_dense_rows = 128;

/// A level that would keep more of its rows than this is the last.
constexpr double most_kept_rows = 0.75;

/// A smoothed prolongator is given up if the coarse level would have this many times the entries of
/// the one before, or half as many times the finest's. On meshes it has fewer, but a graph with no
/// geometry can make it dense.
constexpr double most_growth = 3;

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

NearNull near_null_of(const Device& device, Index rows, int block_size,
                      const std::vector<double>& given, ops::RowOrder order) {
  if (!given.empty()) {
    Array<double> vectors(device, given);
    // Only the CPU has an order.
    for (Index first = 0; order.rows != nullptr && first < vectors.size(); first += rows) {
      for (Index row = 0; row < rows; ++row)
        vectors.data()[first + row] = given[first + order[row]];
    }
    return {static_cast<int>(std::ssize(given) / rows), std::move(vectors)};
  }
  Array<double> constants(device, block_size > 1 ? rows * block_size : 0);
  if (block_size > 1) launch(device, ops::FillConstants{rows, block_size, constants.data()});
  return {block_size, std::move(constants)};
}

/// Of the matrix times `factor`. It leaves out the directions that only rounding keeps from being
/// null. The matrix is first scaled on both sides, which keeps its symmetry.
template <class W>
Array<W> dense_inverse(const LevelMatrix<W>& a, double factor, double rounding) {
  using Host = std::conditional_t<kernels::is_complex<W>, std::complex<double>, double>;
  const Device& device = a.device();
  const Index size = a.size();
  const Array<Host> entries = zeros<Host>(device, size * size);
  launch(device, ops::FillDense<W>{size, a.blocks, lower(entries.data())});
  std::vector<Host> dense = entries.to_host();
  const std::vector<W> inverses = a.inverses.to_host();
  const std::vector<double> masses = a.masses.to_host();
  std::vector<double> units(size);
  double noise = 0;
  for (Index i = 0; i < size; ++i) {
    units[i] = std::sqrt(ops::modulus(inverses[i]));
    noise += rounding * (masses[i] * units[i] * units[i]) / static_cast<double>(size);
  }
  for (Index k = 0; k < size * size; ++k) dense[k] = dense[k] * units[k % size] * units[k / size];
  dense = pseudo_inverse(dense, size, std::clamp(4 * noise, 1e-13, 1e-2));
  for (Index k = 0; k < size * size; ++k) dense[k] *= units[k % size] / factor * units[k / size];
  return {device, std::span<const W>(lower(dense.data()), dense.size())};
}

void require_regular(const ops::RowTotals& totals, ops::RowOrder order) {
  const auto refuse = [&](double negated_row, std::string_view fault) {
    if (negated_row == kernels::no_peak) return;
    throw InvalidArgument(
        fmt::format("multigrid cannot serve this matrix: row {} (counting from 0) has {}",
                    order[static_cast<Index>(-negated_row)], fault));
  };
  refuse(totals.first_not_finite, "an entry that is not finite, or entries whose sum overflows");
  refuse(totals.first_without_diagonal, "a zero on the diagonal");
}

}  // namespace

template <class W>
Hierarchy<W>::Hierarchy(const Finest<W>& finest, const HierarchyTask& task,
                        const Progress& progress, Reducer& reducer)
    : task_(task),
      signatures_(reducer.device(), finest.rows),
      excesses_(reducer.device()),
      order_(reducer.device()) {
  const Device& device = reducer.device();
  const MultigridOptions& options = *task.options;
  const bool is_dense = finest.rows <= most_dense_rows;
  const int block_size = is_dense                 ? 1
                         : options.block_size > 0 ? static_cast<int>(options.block_size)
                                                  : finest.find_block_size(device);
  const bool has_blocks = block_size > 1 || !options.near_null.empty();
  Level<W>& first = levels_.emplace_back(device);
  if (!has_blocks && !is_dense) first.diagonals = RoundedDiagonals<W>::of(finest, reducer);
  if (!first.diagonals) first.pattern = finest.pattern(block_size, order_, reducer);
  NearNull near_null = near_null_of(device, finest.rows, block_size, options.near_null, order());

  LevelMatrix<W> a = read(finest);
  finest_entries_ = a.entries;
  VisitBudget budget(device.state().machine, a.scalar_entries(), task.mirror);
  for (std::size_t number = 0;; ++number) {
    hard_rows_ = scale(a, number, false, reducer).hard;
    progress(0.1);
    if (a.size() > most_dense_rows) coarsen(a, near_null, reducer);
    progress(0.5);
    const Index fine_entries = a.scalar_entries();
    if (!descend(a, number)) break;
    levels_.back().visited_twice =
        a.size() > most_dense_rows && budget.grants_second_visit(fine_entries, a.scalar_entries());
    progress(0.4);
  }
  // These come last, so that they do not add to the peak of memory.
  if (auto& diagonals = levels_[0].diagonals) diagonals->round(finest, factor_);
  for (Level<W>& level : levels_) {
    const Index padded = padded_size(level.size, Index{sizeof(float)});
    level.vectors = zeros<float>(device, 3 * padded * task.vector_components);
  }
}

template <class W>
LevelMatrix<W> Hierarchy<W>::read(const Finest<W>& finest) const {
  const Level<W>& first = levels_[0];
  if (first.diagonals) return first.diagonals->in_place(finest);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has one or the other
  return finest.gathered(*first.pattern, order());
}

template <class W>
ops::RowTotals Hierarchy<W>::scale(LevelMatrix<W>& a, std::size_t number, bool refreshes,
                                   Reducer& reducer) {
  const bool is_finest = number == 0;
  const ops::RowTotals totals =
      a.scale(reducer, rounding(), is_finest ? signatures_.data() : nullptr, refreshes);
  positive_rows_ = totals.positive + (is_finest ? 0 : positive_rows_);
  negative_rows_ = totals.negative + (is_finest ? 0 : negative_rows_);
  if (is_finest) {
    require_regular(totals, order());
    choose_factor(totals, a.size());
  }
  return totals;
}

/// A power of two, so exact, that brings the middle of the tied rows' scales to 1.
template <class W>
void Hierarchy<W>::choose_factor(const ops::RowTotals& totals, Index rows) {
  const double* const all = totals.all_inverses;
  const double* const sizes = totals.tied_inverses[0] > 0 ? totals.tied_inverses : all;
  factor_ = sizes[0] > 0 ? std::ldexp(1.0, (std::ilogb(sizes[0]) + std::ilogb(sizes[1])) >> 1) : 1;
  const bool fits =
      all[0] / factor_ <= ops::most_rounded && -all[1] / factor_ >= 0.5 / ops::most_rounded;
  excesses_ = Array<double>(excesses_.device(), fits ? 0 : rows);
}

/// Adds a level, unless it would hardly be smaller.
template <class W>
void Hierarchy<W>::coarsen(const LevelMatrix<W>& a, NearNull& near_null, Reducer& reducer) {
  const bool has_mirror = task_.mirror != Mirror::none;
  Aggregates aggregates = aggregate(a, task_.options->strength, !has_mirror, reducer);
  const Index count = aggregates.count;
  const auto coarse_rows = static_cast<double>(count * near_null.count);
  if (count == 0 || coarse_rows > most_kept_rows * static_cast<double>(a.size())) return;

  const Prolongation<W> prolongation(a, std::move(aggregates), near_null, reducer);
  const auto connect = [&](BlockMatrix<Single<W>> p, double most_entries) {
    // Under strong convection, the transpose of a smoothed P gives unstable coarse levels.
    auto r = has_mirror ? transposed(p, count, task_.mirror == Mirror::hermitian, reducer)
                        : transposed(prolongation.tentative(), count, false, reducer);
    Galerkin<W> way(std::move(r), std::move(p));
    std::optional<BlockPattern> pattern = way.plan(a, most_entries, reducer);
    if (!pattern) return false;
    levels_.back().way_down = std::move(way);
    levels_.emplace_back(a.device()).pattern = std::move(pattern);
    return true;
  };
  // The usual 4/3 is for a tight bound on the spectrum. Where only P is smoothed, the coarse level
  // has A - damping A D^-1 A, which any more than 1 can make indefinite.
  const double damping = has_mirror ? 1.5 : 1;
  const auto entries = static_cast<double>(std::min(a.entries, finest_entries_ / 2));
  if (!connect(prolongation.smoothed(damping), most_growth * entries)) {
    connect(prolongation.tentative(), std::numeric_limits<double>::infinity());
  }
}

/// Rounds a level, unless it is read in place. If there is another, `a` becomes its matrix.
template <class W>
bool Hierarchy<W>::descend(LevelMatrix<W>& a, std::size_t number) {
  const Device device = a.device();
  Level<W>& level = levels_[number];
  level.size = a.size();
  level.inverses = zeros<Single<W>>(device, kernels::round_up(a.size(), kernels::tile_rows));
  const bool has_excesses = number == 0 && excesses_.size() > 0;
  launch(device, ops::RoundInverses<W>{a.size(), factor_, a.inverses.data(), level.inverses.data(),
                                       has_excesses ? excesses_.data() : nullptr});
  if (a.size() <= most_dense_rows) {
    level.inverse = dense_inverse(a, factor_, rounding());
    return false;
  }
  release(a.inverses);
  std::optional<LevelMatrix<W>> coarse;
  if (level.way_down) {
    const auto& r = level.way_down->restriction();
    Array<double> masses(device, r.pattern.rows() * r.pattern.height());
    launch(device, ops::RestrictMasses<W>{masses.size(), r.view(), a.masses.data(), masses.data()});
    release(a.masses);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every coarse level has one
    BlockPattern& pattern = *levels_[number + 1].pattern;
    coarse.emplace(level.way_down->multiply(a, pattern)).masses = std::move(masses);
    // The product writes each row's columns as it finds them, which an update can change.
    pattern.find_diagonal_slices();
  }
  if (!level.diagonals) {
    level.values = Array<Single<W>>(device, a.values.size());
    launch(device,
           ops::RoundScaled<W>{a.values.size(), factor_, a.values.data(), level.values.data()});
  }
  if (coarse) a = std::move(*coarse);
  return coarse.has_value();
}

template <class W>
bool Hierarchy<W>::refresh(const Finest<W>& finest, double most_drifted, const Progress& progress,
                           Reducer& reducer) {
  for (Level<W>& level : levels_) release(level.values);
  // An update may have laid the diagonals out anew.
  if (levels_[0].diagonals) levels_[0].diagonals = RoundedDiagonals<W>::of(finest, reducer);
  if (!levels_[0].diagonals && !levels_[0].pattern) return false;
  LevelMatrix<W> a = read(finest);
  for (std::size_t number = 0;; ++number) {
    const ops::RowTotals totals = scale(a, number, true, reducer);
    const auto rows = static_cast<double>(a.size());
    if (levels_.size() > 1 && totals.drifted > most_drifted * rows) return false;
    if (!descend(a, number)) {
      if (auto& diagonals = levels_[0].diagonals) diagonals->round(finest, factor_);
      // Rows that the smoother alone once solved may now need coarse levels.
      return a.size() <= most_dense_rows || totals.hard <= hard_rows_ + rows / 10;
    }
    progress(0.5);
  }
}

template class Hierarchy<double>;
template class Hierarchy<kernels::Complex<double>>;

}  // namespace slant::detail::multigrid
