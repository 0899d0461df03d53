#include "operators/coupling_reach.hpp"

#include <span>

#include "core/space.hpp"
#include "operators/rounded_couplings.hpp"

namespace slant::detail {
namespace {

struct TridiagonalRow {
  double diagonal;
  double before;  ///< Its coupling to the last row.
};

/// The greatest eigenvalue of `sign` times the matrix, if that lies in [-1, 1]. A number is above
/// them all if the matrix, subtracted from it, has positive pivots.
double greatest_eigenvalue(std::span<const TridiagonalRow> rows, double sign) {
  Range bracket{-1, 1};
  while (bracket.width() > 1e-6) {
    double pivot = 1;
    const bool is_above = std::ranges::all_of(rows, [&](const TridiagonalRow& row) {
      pivot = bracket.middle() - sign * row.diagonal - row.before * row.before / pivot;
      return pivot > 0;
    });
    (is_above ? bracket.high : bracket.low) = bracket.middle();
  }
  return bracket.high;
}

/// Lanczos's process for the operator that `multiply(x, y, scratch)` applies.
template <class V, class Multiply>
std::vector<TridiagonalRow> tridiagonalise(const Space<V>& space, const Multiply& multiply) {
  const Index stride = kernels::round_up(space.size(), kernels::tile_rows);
  const Array<V> memory(space.device(), 4 * stride);
  V* v = memory.data();
  V* older = v + stride;
  V* const w = older + stride;
  launch(space.device(), kernels::FillWithNoise<Lowered<V>>{space.size(), lower(v)});
  space.pass(v).add(1 / space.norm(v), v).run();

  std::vector<TridiagonalRow> rows;
  for (double before = 0; rows.size() < reach_steps; std::swap(v, older)) {
    multiply(lower(v), lower(w), lower(w + stride));
    const double diagonal = std::real(space.dot(v, w, Form::real));
    rows.push_back({diagonal, before});
    before = std::sqrt(std::real(
        space.pass(w).add(1, w).add(-diagonal, v).add(-before, older).square(w).measure()[0]));
    if (!(before > 1e-3)) break;  // The space is exhausted.
    space.pass(older).add(1 / before, w).run();
  }
  return rows;
}

}  // namespace

template <class T>
Range estimate_reach(Analysis<T>& analysis) {
  const OperatorState<T>& a = analysis.state();
  const double scale = std::abs(analysis.frame().turn);
  AnyRoundedCouplings<T> rounded(a.device);
  rounded.follow(analysis);
  const auto rows = rounded.visit([&]<class R>(const RoundedCouplings<R>& couplings) {
    const auto weigh = [&](const R* x, R* y) {
      a.matrix->visit([&](auto& h) {
        const auto& own = analysis.couplings(h);
        launch(a.device, kernels::WeighByRadii<R, RealOf<T>>{a.size, own.radii(),
                                                             own.survey().radius, scale, x, y});
      });
    };
    using V = std::conditional_t<kernels::is_complex<R>, std::complex<float>, float>;
    return tridiagonalise(Space<V>(analysis.reducer(), a.size), [&](const R* x, R* y, R* scratch) {
      weigh(x, scratch);
      couplings.multiply(scratch, y);
      weigh(y, y);
    });
  });

  // Ritz values lie inside the spectrum, by about the inverse square of the steps. So what the last
  // half of them gained is three times what is left, and half of that gain is a safe margin.
  const auto bound = [&](double sign) {
    const double found = greatest_eigenvalue(rows, sign);
    const double earlier = greatest_eigenvalue(std::span(rows).first((rows.size() + 1) / 2), sign);
    return std::min(found + (found - earlier) / 2 + 1e-4, 1.0);
  };
  return {-bound(-1), bound(1)};
}

#define SLANT_INSTANTIATE(T) template Range estimate_reach(Analysis<T>&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
