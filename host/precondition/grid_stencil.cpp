#include "precondition/grid_stencil.hpp"

#include <map>
#include <numbers>
#include <optional>

#include "core/space.hpp"

namespace slant::detail {
namespace {

using Points = std::vector<Index>;
using FirstRow = std::map<Index, double>;  // By column.

/// The next point along any axis is a column of the first row, so the strides are among those.
std::vector<Points> possible_grids(const FirstRow& row, Index size) {
  if (row.empty()) {  // Any grid will do.
    auto side = static_cast<Index>(std::sqrt(size));
    while (size % side != 0) --side;
    return {{side, size / side}};
  }
  std::vector<Points> grids{{size}};
  for (const auto& [line, value] : row) {
    if (line > 1 && size % line == 0) grids.push_back({size / line, line});
  }
  for (std::size_t flat = grids.size(), k = 1; k < flat; ++k) {
    const Index line = grids[k][1];
    for (const auto& [plane, value] : row) {
      if (plane <= line || plane % line != 0 || size % plane != 0) continue;
      grids.push_back({size / plane, plane / line, line});
    }
  }
  return grids;
}

/// The stencil that would give a grid this first row, if one would.
std::optional<kernels::GridStencil> stencil_for(FirstRow row, const Points& points, bool periodic) {
  kernels::GridStencil stencil{{}, static_cast<int>(points.size()), periodic};
  Index stride = 1;
  for (std::size_t k = points.size(); k-- > 0; stride *= points[k]) {
    kernels::GridStencil::Axis& axis = stencil.axes[k];
    axis = {static_cast<int>(points[k]), static_cast<int>(stride), 0, {}};
    const Index longest = periodic ? (points[k] - 1) / 2 : points[k] - 1;
    for (Index distance = std::min<Index>(longest, kernels::max_stencil_reach); distance > 0;
         --distance) {
      const auto entry = row.extract(distance * stride);
      if (entry && axis.reach == 0) axis.reach = static_cast<int>(distance);
      if (entry && periodic && row.erase((points[k] - distance) * stride) == 0) return {};
      // A wall reflects the neighbour two further on onto this one.
      axis.weights[distance] =
          (entry ? entry.mapped() : 0) + (periodic ? 0 : axis.at(distance + 2));
    }
  }
  return row.empty() ? std::optional(stencil) : std::nullopt;
}

double widest_radius(const kernels::GridStencil& stencil) {
  double radius = 0;
  for (const auto& axis : stencil.axes) {
    for (const double weight : axis.weights) radius += 2 * std::abs(weight);
  }
  return radius;
}

template <class M>
std::optional<FirstRow> read_first_row(const Device& device, const kernels::MatrixView<M>& a,
                                       kernels::Wide<M> turn) {
  const Array<kernels::FirstRow> on_device(device, std::vector<kernels::FirstRow>(1));
  launch(device, kernels::ReadFirstRow<M>{1, a, turn, on_device.data()});
  const kernels::FirstRow found = on_device.to_host()[0];
  if (found.count > kernels::FirstRow::capacity) return {};
  FirstRow row;
  for (int k = 0; k < found.count; ++k) {
    if (found.values[k] != 0) row[found.columns[k]] = found.values[k];
  }
  return row;
}

template <class T>
std::optional<kernels::GridStencil> search(Analysis<T>& analysis, std::span<const Index> grid) {
  const OperatorState<T>& a = analysis.state();
  const Frame& frame = analysis.frame();
  if (!frame.real_couplings) return {};
  return a.matrix->visit([&]<class M>(MatrixState<M>& h) -> std::optional<kernels::GridStencil> {
    const auto entries = h.storage().parts().entries;
    const auto turn = lower(narrow<Number<M>>(frame.turn));
    const double radius = analysis.couplings(h).survey().radius * std::abs(frame.turn);
    const double tolerance = std::max(16 * epsilon<T>, 1e-11) * radius;
    const std::optional<FirstRow> row = read_first_row(a.device, entries, turn);
    if (!row) return {};
    for (const Points& points : grid.empty()
                                    ? possible_grids(*row, a.size)
                                    : std::vector<Points>{Points(grid.begin(), grid.end())}) {
      for (const bool periodic : {true, false}) {
        const auto stencil = stencil_for(*row, points, periodic);
        // Coefficients that vary seldom have their greatest row first, so they seldom cost a pass.
        if (!stencil || !(radius <= widest_radius(*stencil) + tolerance)) continue;
        const double error = analysis.reducer().run(
            kernels::CheckStencil<Lowered<M>>{a.size, entries, turn, *stencil})[0];
        if (error <= tolerance) return stencil;
      }
    }
    return {};
  });
}

}  // namespace

GridStencil::GridStencil(const kernels::GridStencil& found)
    : stencil(found), gap(std::numeric_limits<double>::infinity()) {
  for (const auto& axis : std::span(stencil.axes, stencil.dimensions)) {
    points.push_back(axis.points);
    std::vector<double>& own = eigenvalues.emplace_back(axis.points);
    const double step =
        std::numbers::pi / (stencil.periodic ? axis.points : 2.0 * (axis.points + 1));
    for (int distance = 1; distance <= axis.reach; ++distance) {
      row_sum += 2 * axis.weights[distance];
      double mode = stencil.periodic ? 0 : 1;
      // In sines, since cosines would cancel for the smooth modes.
      for (double& value : own)
        value -= 4 * axis.weights[distance] * std::pow(std::sin(distance * step * mode++), 2);
    }
    const auto [least, most] = std::ranges::minmax(own);
    spectrum = {spectrum.low + least, spectrum.high + most};
    for (const double value : own) gap = value != 0 ? std::min(gap, std::abs(value)) : gap;
    Range own_folds;
    for (int place = 0; place < std::min(axis.reach, axis.points); ++place) {
      const double fold = stencil.between(axis, place, place);
      own_folds = {std::min(own_folds.low, fold), std::max(own_folds.high, fold)};
    }
    folds = {folds.low + own_folds.low, folds.high + own_folds.high};
  }
}

template <class T>
std::shared_ptr<const GridStencil> find_stencil(Analysis<T>& analysis,
                                                std::span<const Index> grid) {
  const auto find = [&] {
    const std::optional<kernels::GridStencil> found = search(analysis, grid);
    return found ? std::make_shared<const GridStencil>(*found) : nullptr;
  };
  return grid.empty() ? analysis.studies().stencil.get(analysis.frame().version, find) : find();
}

#define SLANT_INSTANTIATE(T) \
  template std::shared_ptr<const GridStencil> find_stencil(Analysis<T>&, std::span<const Index>);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
