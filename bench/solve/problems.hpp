// The systems of `slant-bench solve`, each with about the rows that are asked for. They need
// slant's public headers, and bench/ and tests/ on the include path.
#pragma once

#include <numbers>
#include <span>

#include "matrices/random.hpp"
#include "multigrid/problems.hpp"

namespace slant::bench::problems {

inline Index side_for(Index points, int axes) {
  return std::max<Index>(2, std::lround(std::pow(points, 1.0 / axes)));
}

/// Uniform in [-1, 1), so that no scale of the error is missing.
inline std::vector<double> right_side(Index rows) {
  constexpr std::uint64_t seed = 31;
  std::vector<double> b(rows);
  for (Index row = 0; row < rows; ++row) b[row] = 2 * random_share(seed, row) - 1;
  return b;
}

inline CsrMatrix<double> poisson(Index rows, int axes) {
  return test::Transport{.side = side_for(rows, axes), .axes = axes}.assemble();
}

inline CsrMatrix<double> rough_diffusion(Index rows) {
  return test::Transport{.side = side_for(rows, 2), .decades = 6, .anisotropy = 10}.assemble();
}

inline CsrMatrix<double> eddy(Index rows) {
  return test::Transport{.side = side_for(rows, 2), .peclet = 10}.assemble();
}

/// A cube of trilinear hexahedra of side 1, with Young's modulus 1. The nodes at x = 0 are clamped,
/// and have no unknowns.
class Elasticity {
public:
  static constexpr int block_size = 3;
  static constexpr double poisson_ratio = 0.3;

  explicit Elasticity(Index rows) : cells_(cells_for(rows / block_size)) { integrate_element(); }

  Index cells_per_side() const { return cells_; }
  Index nodes() const { return cells_ * (cells_ + 1) * (cells_ + 1); }

  std::array<Index, 3> place(Index node) const {
    return {node % cells_ + 1, node / cells_ % (cells_ + 1), node / cells_ / (cells_ + 1)};
  }

  /// In full blocks, as a finite-element code stores it.
  CsrMatrix<double> assemble() const {
    CsrMatrix<double> a{.rows = block_size * nodes(), .cols = block_size * nodes()};
    a.columns.reserve(81 * a.rows);
    a.values.reserve(81 * a.rows);
    for (Index node = 0; node < nodes(); ++node) append_rows(node, a);
    return a;
  }

  /// Three translations and three rotations, one after another.
  std::vector<double> rigid_motions() const {
    const Index rows = block_size * nodes();
    std::vector<double> motions(6 * rows);
    for (Index row = 0; row < rows; ++row) {
      const std::array<Index, 3> at = place(row / 3);
      const Index axis = row % 3, next = (axis + 1) % 3, last = (axis + 2) % 3;
      motions[axis * rows + row] = 1;
      motions[(3 + next) * rows + row] = static_cast<double>(at[last]);
      motions[(3 + last) * rows + row] = -static_cast<double>(at[next]);
    }
    return motions;
  }

private:
  using Block = std::array<std::array<double, 3>, 3>;

  static Index cells_for(Index nodes) {
    return std::max<Index>(2, std::lround(std::cbrt(nodes) - 2.0 / 3));
  }

  static int bit(int corner, int axis) { return corner >> axis & 1; }

  /// Of a corner's shape function, at one of the eight Gauss points.
  static std::array<double, 3> gradient(int corner, int point) {
    std::array<double, 3> slopes{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
      const double sign = 2 * bit(corner, axis) - 1;
      const double value = 0.5 + sign * (bit(point, axis) - 0.5) * std::numbers::inv_sqrt3;
      for (int along = 0; along < 3; ++along) slopes[along] *= along == axis ? sign : value;
    }
    return slopes;
  }

  void integrate_element() {
    constexpr double mu = 1 / (2 * (1 + poisson_ratio));
    constexpr double lambda = 2 * mu * poisson_ratio / (1 - 2 * poisson_ratio);
    for (int pair = 0; pair < 64; ++pair) {
      for (int point = 0; point < 8; ++point) {
        const auto u = gradient(pair / 8, point), v = gradient(pair % 8, point);
        const double dot = u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
        for (int i = 0; i < 3; ++i) {
          for (int j = 0; j < 3; ++j) {
            // Grouped so that the matrix is symmetric to the last bit.
            const double shear = u[j] * v[i] + (i == j ? dot : 0);
            element_[pair / 8][pair % 8][i][j] += (lambda * (u[i] * v[j]) + mu * shear) / 8;
          }
        }
      }
    }
  }

  void append_rows(Index node, CsrMatrix<double>& a) const {
    const std::array<Index, 3> at = place(node);
    std::array<Block, 27> blocks{};
    std::array<bool, 27> coupled{};
    for (int own = 0; own < 8; ++own) {  // The node is this corner of one of its cells.
      for (int other = 0; other < 8; ++other) {
        bool exists = at[0] - bit(own, 0) + bit(other, 0) > 0;
        int way = 0;
        for (int axis = 2; axis >= 0; --axis) {
          const Index cell = at[axis] - bit(own, axis);
          exists &= cell >= 0 && cell < cells_;
          way = 3 * way + 1 + bit(other, axis) - bit(own, axis);
        }
        if (!exists) continue;
        coupled[way] = true;
        for (int k = 0; k < 9; ++k) blocks[way][k / 3][k % 3] += element_[own][other][k / 3][k % 3];
      }
    }
    for (int i = 0; i < 3; ++i) {
      for (int way = 0; way < 27; ++way) {
        if (!coupled[way]) continue;
        const Index other =
            node + way % 3 - 1 + cells_ * (way / 3 % 3 - 1 + (cells_ + 1) * (way / 9 - 1));
        for (int j = 0; j < 3; ++j) {
          a.columns.push_back(static_cast<int>(3 * other + j));
          a.values.push_back(blocks[way][i][j]);
        }
      }
      a.row_offsets.push_back(std::ssize(a.values));
    }
  }

  Index cells_;
  std::array<std::array<Block, 8>, 8> element_{};
};

/// Backward Euler for u_t = div(k grad u) + f on the unit square, from u = 0, with u = 0 at the
/// walls. k is a rough decade times a pattern of two decades, which moves by half its wavelength in
/// the 50 steps. f is a spot that circles the centre.
class DriftingDiffusion {
public:
  static constexpr int steps = 50;
  static constexpr double dt = 0.01;

  explicit DriftingDiffusion(Index rows) : side_(side_for(rows, 2)) {}

  /// The matrix of the first step.
  CsrMatrix<double> assemble() const {
    CsrMatrix<double> a = poisson(side_ * side_, 2);
    set_values(0, a.values);
    return a;
  }

  /// Those of I - dt div(k grad), in the order of `assemble`. Steps count from 0.
  void set_values(int step, std::span<double> values) const {
    const std::vector<double> k = coefficients(step);
    const double scale = dt * static_cast<double>(side_ * side_);
    auto next = values.begin();
    for (Index i = 0; i < side_ * side_; ++i) {
      double sum = 1;
      const auto face = [&](bool inside, Index j) {
        const double tie = scale * (inside ? 2 * (k[i] * k[j]) / (k[i] + k[j]) : k[i]);
        sum += tie;
        if (inside) *next++ = -tie;
      };
      face(i >= side_, i - side_);
      face(i % side_ > 0, i - 1);
      double& diagonal = *next++;
      face(i % side_ < side_ - 1, i + 1);
      face(i < side_ * (side_ - 1), i + side_);
      diagonal = sum;
    }
  }

  /// b = u + dt f, where u is the solution of the step before.
  void set_right_side(int step, std::span<const double> u, std::span<double> b) const {
    const double angle = std::numbers::pi * step / steps;
    const auto spot = [](double centre) {
      return [=](double x) { return std::exp(-50 * (x - centre) * (x - centre)); };
    };
    const std::vector<double> across = sample(spot(0.5 + 0.25 * std::cos(angle)));
    const std::vector<double> up = sample(spot(0.5 + 0.25 * std::sin(angle)));
    for (Index i = 0; i < side_ * side_; ++i) b[i] = u[i] + dt * across[i % side_] * up[i / side_];
  }

private:
  /// At the cells' centres along an axis.
  std::vector<double> sample(const auto& function) const {
    std::vector<double> values(side_);
    for (Index i = 0; i < side_; ++i) {
      values[i] = function((static_cast<double>(i) + 0.5) / static_cast<double>(side_));
    }
    return values;
  }

  std::vector<double> coefficients(int step) const {
    constexpr std::uint64_t seed = 32;
    const auto wave = [](double shift) {
      return [=](double x) { return std::sin(std::numbers::pi * (4 * x - shift)); };
    };
    const std::vector<double> across = sample(wave(static_cast<double>(step) / steps));
    const std::vector<double> up = sample(wave(0));
    std::vector<double> k(side_ * side_);
    for (Index i = 0; i < side_ * side_; ++i) {
      const double decades = across[i % side_] * up[i / side_] + random_share(seed, i) - 0.5;
      k[i] = std::exp(std::numbers::ln10 * decades);
    }
    return k;
  }

  Index side_;
};

}  // namespace slant::bench::problems
