#include "precondition/multigrid/boxes.hpp"

#include <algorithm>

namespace slant::detail::multigrid {
namespace {

/// The first row is a corner, and its columns include the strides of the axes.
std::optional<ops::Triple> guess_grid(const Device& device, const kernels::StreamPattern& a) {
  Index count = 0;
  a.offsets.visit([&]<class Offset>(const Offset* offsets) {
    Offset end = 0;
    device.state().read_results(&end, offsets + 1, sizeof(end));
    count = end;
  });
  if (count < 2 || count > 27) return {};
  std::vector<int> columns(count);
  device.state().read_results(columns.data(), a.columns, columns.size() * sizeof(int));
  const auto rows = static_cast<int>(a.rows);
  const auto stride_after = [&](int stride) {
    const auto found = std::ranges::find_if(columns, [&](int column) {
      return column > stride && column % stride == 0 && rows % column == 0;
    });
    return found != columns.end() ? *found : rows;
  };
  const int line = stride_after(1), plane = stride_after(line);
  return ops::Triple{line, plane / line, rows / plane};
}

}  // namespace

template <class W>
std::optional<Aggregates> aggregate_in_boxes(const LevelMatrix<W>& a, double strength,
                                             Reducer& reducer) {
  const std::optional<ops::Triple> grid = guess_grid(a.device(), a.arrays().pattern);
  if (!grid) return {};
  const auto found =
      reducer.run(ops::SurveyGrid<Lowered<W>>{a.size(), a.scaled_rows(), *grid, strength});
  const auto is_mixed = [&](int axis) { return found[1 + 2 * axis] * found[2 + 2 * axis] > 0; };
  if (found[0] > 0 || is_mixed(0) || is_mixed(1) || is_mixed(2)) return {};

  const auto width = [&](int axis) { return found[1 + 2 * axis] > 0 ? 3 : 1; };
  const auto along = [](Index extent, int wide) {
    return static_cast<int>((extent + wide / 2) / wide);
  };
  const ops::Triple box{width(0), width(1), width(2)};
  const ops::Triple boxes{along(grid->x, box.x), along(grid->y, box.y), along(grid->z, box.z)};
  const Index count = Index{boxes.x} * boxes.y * boxes.z;
  if (count == a.size()) return {};
  Array<int> of_nodes(a.device(), a.size());
  launch(a.device(),
         ops::NumberBoxes{a.size(), *grid, box, boxes, a.isolated.data(), of_nodes.data()});
  return Aggregates{std::move(of_nodes), count};
}

template std::optional<Aggregates> aggregate_in_boxes(const LevelMatrix<double>&, double, Reducer&);
template std::optional<Aggregates> aggregate_in_boxes(const LevelMatrix<std::complex<double>>&,
                                                      double, Reducer&);

}  // namespace slant::detail::multigrid
