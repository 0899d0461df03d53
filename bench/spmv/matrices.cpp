#include "spmv/matrices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kgs/laplacian.hpp"
#include "slant/error.hpp"

namespace slant::bench {
namespace {

constexpr std::uint64_t value_seed = 1;
constexpr std::uint64_t gap_seed = 2;

/// SplitMix64 at any position, so that the numbers do not depend on the thread count.
std::uint64_t random_bits(std::uint64_t seed, Index position) {
  std::uint64_t z = (seed << 48U) + static_cast<std::uint64_t>(position + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
  return z ^ (z >> 31U);
}

/// The side of a grid of at least `points`: a round number, or if small an awkward one.
Index grid_side(int dimensions, Index points) {
  const double root = std::pow(static_cast<double>(points), 1.0 / dimensions);
  const auto side = static_cast<Index>(std::ceil(root - 1e-6));
  return side < 64 ? side : (side + 15) / 16 * 16;
}

/// `visit_row(row, emit)` calls `emit(column)` for each entry of a row, in order.
template <class VisitRow>
Pattern build_pattern(Index rows, const VisitRow& visit_row) {
  const Device host = Device::cpu();
  Array<int> row_offsets(host, rows + 1);
  int* offsets = row_offsets.data();
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    int length = 0;
    visit_row(row, [&](Index) { ++length; });
    offsets[row + 1] = length;
  }

  Index entries = offsets[0] = 0;
  for (Index row = 1; row <= rows; ++row) {
    entries += offsets[row];
    offsets[row] = static_cast<int>(entries);
  }
  if (entries > std::numeric_limits<int>::max()) throw Error("too many entries for 32-bit offsets");

  Array<int> columns(host, entries);
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    int* next = columns.data() + offsets[row];
    visit_row(row, [&](Index column) { *next++ = static_cast<int>(column); });
  }
  return {std::move(row_offsets), std::move(columns)};
}

/// The neighbours of a point that lie inside a grid with equal sides, the point among them.
class Stencil {
public:
  Stencil(int dimensions, Index points, bool with_corners)
      : side_(grid_side(dimensions, points)), planes_(dimensions == 3 ? side_ : 1) {
    for (int code = 0; code < 27; ++code) {
      const Step step{code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1};
      if (dimensions == 2 && step[0] != 0) continue;
      if (with_corners || std::ranges::count(step, 0) >= 2) steps_.push_back(step);
    }
  }

  Index side() const { return side_; }
  Index points() const { return planes_ * side_ * side_; }

  void operator()(Index point, const auto& emit) const {
    const Step at{point / (side_ * side_), point / side_ % side_, point % side_};
    for (const Step& step : steps_) {
      const Index i = at[0] + step[0];
      const Index j = at[1] + step[1];
      const Index k = at[2] + step[2];
      if (i >= 0 && i < planes_ && j >= 0 && j < side_ && k >= 0 && k < side_) {
        emit((i * side_ + j) * side_ + k);
      }
    }
  }

private:
  using Step = std::array<Index, 3>;

  Index side_;
  Index planes_;
  std::vector<Step> steps_;
};

Pattern stencil_pattern(const Stencil& stencil) {
  return build_pattern(stencil.points(), stencil);
}

Pattern far_offsets_pattern(Index rows) {
  const Stencil stencil(2, (rows + 1) / 2, false);
  const Index points = stencil.points();
  return build_pattern(2 * points, [&](Index row, const auto& emit) {
    stencil(row % points, emit);
    stencil(row % points, [&](Index column) { emit(points + column); });
  });
}

Pattern long_gaps_pattern(Index at_least) {
  const Stencil stencil(2, at_least, false);
  const Index rows = stencil.points();
  const Index run_length = std::min<Index>(10'000, rows / 7 + 1);  // No multiple of a tile.
  const auto emit_gappy = [&](Index row, Index direction, const auto& emit) {
    const std::uint64_t present = random_bits(gap_seed, 2 * (row / run_length) + (direction > 0));
    for (Index k = 0; k < 4; ++k) {
      const Index column = row + (direction > 0 ? k + 2 : k - 5) * stencil.side();
      if ((present >> k & 1U) != 0 && column >= 0 && column < rows) emit(column);
    }
  };
  return build_pattern(rows, [&](Index row, const auto& emit) {
    emit_gappy(row, -1, emit);
    stencil(row, emit);
    emit_gappy(row, 1, emit);
  });
}

Pattern make_pattern(Shape shape, Index rows) {
  switch (shape) {
    case Shape::stencil5:
      return stencil_pattern(Stencil(2, rows, false));
    case Shape::stencil7:
      return stencil_pattern(Stencil(3, rows, false));
    case Shape::stencil27:
      return stencil_pattern(Stencil(3, rows, true));
    case Shape::far_offsets:
      return far_offsets_pattern(rows);
    case Shape::long_gaps:
      return long_gaps_pattern(rows);
  }
  throw InvalidArgument("unknown shape");
}

}  // namespace

int row_length(Shape shape) {
  constexpr std::array lengths{5, 7, 27, 10, 9};
  return lengths.at(static_cast<std::size_t>(shape));
}

template <Scalar T>
Array<T> random_array(Index size, std::uint64_t seed) {
  using Real = RealOf<T>;
  Array<T> array(Device::cpu(), size);
  auto* parts = reinterpret_cast<Real*>(array.data());
  const auto count = static_cast<Index>(array.bytes() / sizeof(Real));
#pragma omp parallel for
  for (Index i = 0; i < count; ++i) {
    parts[i] = static_cast<Real>(static_cast<double>(random_bits(seed, i) >> 11U) * 0x1p-52 - 1);
  }
  return array;
}

template <Scalar T>
Csr<T> random_matrix(Shape shape, Index rows) {
  const auto pattern = std::make_shared<Pattern>(make_pattern(shape, rows));
  return {pattern, random_array<T>(pattern->columns.size(), value_seed)};
}

Csr<double> kgs_operator(int dimensions, Index rows) {
  const kgs::Options options{.grid = std::vector<Index>(static_cast<std::size_t>(dimensions),
                                                        grid_side(dimensions, rows))};
  const kgs::Coefficients& coefficients = options.coefficients;
  const std::vector<double> phi = kgs::initial_fields(options).phi;
  Csr<double> h = narrow_laplacian(Device::cpu(), options);
  const Index points = h.rows();
#pragma omp parallel for
  for (Index row = 0; row < points; ++row) {
    for (int entry = h.row_offsets()[row]; entry < h.row_offsets()[row + 1]; ++entry) {
      double& value = h.values.data()[entry];
      value *= coefficients.a;
      if (h.columns()[entry] == row) value += coefficients.g * phi[static_cast<std::size_t>(row)];
    }
  }
  return h;
}

#define SLANT_INSTANTIATE(T)                            \
  template Array<T> random_array(Index, std::uint64_t); \
  template Csr<T> random_matrix(Shape, Index)
SLANT_INSTANTIATE(float);
SLANT_INSTANTIATE(double);
SLANT_INSTANTIATE(std::complex<float>);
SLANT_INSTANTIATE(Complex);

}  // namespace slant::bench
