// The kinds of matrix that multigrid is for, assembled by plain loops.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "slant/csr.hpp"

namespace slant::test {

/// Takes rows in order, and their entries in any.
class RowWriter {
public:
  void add(Index column, double value) { row_.emplace_back(column, value); }

  void end_row() {
    std::ranges::sort(row_);
    for (std::size_t k = 0; k < row_.size(); ++k) {
      if (k > 0 && row_[k].first == row_[k - 1].first) {
        csr.values.back() += row_[k].second;
        continue;
      }
      csr.columns.push_back(static_cast<int>(row_[k].first));
      csr.values.push_back(row_[k].second);
    }
    csr.row_offsets.push_back(std::ssize(csr.values));
    csr.cols = ++csr.rows;
    row_.clear();
  }

  CsrMatrix<double> csr;

private:
  std::vector<std::pair<Index, double>> row_;
};

enum class Walls { dirichlet, neumann, periodic, identity_rows };

struct Transport {
  Index side;
  int axes = 2;
  Walls walls = Walls::dirichlet;
  double decades = 0;     ///< Of a coefficient that is random in each cell.
  double anisotropy = 1;  ///< Along the first axis.
  double peclet = 0;      ///< Of a closed eddy, upwind, for one cell.

  CsrMatrix<double> assemble() const {
    const auto rows = static_cast<Index>(std::pow(side, axes));
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests repeat
    std::normal_distribution<double> normal(0, decades / 6 + 1e-300);
    std::vector<double> k(rows);
    for (double& value : k) value = std::pow(10, normal(random));
    RowWriter writer;
    for (Index i = 0; i < rows; ++i) {
      const bool on_wall = i % side == 0 || i % side == side - 1;
      if (walls == Walls::identity_rows && on_wall) {
        writer.add(i, 1);
      } else {
        for (int axis = 0; axis < axes; ++axis) {
          for (const int step : {-1, 1}) add_face(writer, k, i, axis, step);
        }
      }
      writer.end_row();
    }
    return writer.csr;
  }

  void add_face(RowWriter& writer, const std::vector<double>& k, Index i, int axis,
                int step) const {
    const auto stride = static_cast<Index>(std::pow(side, axis));
    const Index at = i / stride % side, to = (at + step + side) % side, j = i + (to - at) * stride;
    const bool inside = to == at + step || walls == Walls::periodic;
    if (!inside && walls != Walls::dirichlet) return;
    const auto place = [&](Index n) {
      return 2 * (static_cast<double>(n % side) + 0.5) / static_cast<double>(side) - 1;
    };
    const double x = place(i), y = place(i / side);
    const std::array<double, 3> wind{2 * y * (1 - x * x), -2 * x * (1 - y * y), 0};
    const double tie = (inside ? 2 / (1 / k[i] + 1 / k[j]) : k[i]) * (axis == 0 ? anisotropy : 1) +
                       peclet * std::max(-step * wind[axis], 0.0);
    writer.add(i, tie);
    if (inside) writer.add(j, -tie);
  }
};

/// A cube of nodes, with springs along its cells' edges and diagonals, held at one face.
struct Truss {
  Index side;

  std::array<Index, 3> place(Index node) const {
    return {node % side, node / side % side, node / side / side};
  }

  CsrMatrix<double> assemble() const {
    RowWriter writer;
    for (Index row = 0; row < 3 * side * side * side; ++row) {
      const Index node = row / 3;
      const std::array<Index, 3> at = place(node);
      if (at[0] == 0) writer.add(row, 1);
      for (Index way = 0; way < 27; ++way) {
        const std::array<Index, 3> step{way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        bool inside = way != 13;
        for (int c = 0; c < 3; ++c) inside &= at[c] + step[c] >= 0 && at[c] + step[c] < side;
        if (!inside) continue;
        const Index other = node + step[0] + side * (step[1] + side * step[2]);
        const auto square =
            static_cast<double>(std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]));
        for (int c = 0; c < 3; ++c) {
          const double stiffness = static_cast<double>(step[row % 3] * step[c]) / square / square;
          if (stiffness == 0) continue;
          writer.add(3 * node + c, stiffness);
          writer.add(3 * other + c, -stiffness);
        }
      }
      writer.end_row();
    }
    return writer.csr;
  }

  std::vector<double> rigid_motions() const {
    const Index rows = 3 * side * side * side;
    std::vector<double> vectors(6 * rows);
    for (Index node = 0; node < rows / 3; ++node) {
      for (int c = 0; c < 3; ++c) {
        vectors[c * rows + 3 * node + c] = 1;
        vectors[(3 + c) * rows + 3 * node + c] = static_cast<double>(place(node)[(c + 1) % 3]);
        vectors[(3 + c) * rows + 3 * node + (c + 1) % 3] = -static_cast<double>(place(node)[c]);
      }
    }
    return vectors;
  }
};

}  // namespace slant::test
