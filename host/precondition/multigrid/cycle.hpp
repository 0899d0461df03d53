#pragma once

#include <optional>
#include <vector>

#include "core/array.hpp"
#include "core/launch.hpp"
#include "slant/matrix.hpp"

namespace slant::detail::multigrid {

/// What a cycle reads of one level. Its equations have their rows scaled, so all values are near
/// to 1 and fit single precision, and a step of Jacobi needs no diagonal.
template <class W>
struct Level {
  using Rounded = std::conditional_t<std::is_floating_point_v<W>, float, std::complex<float>>;

  Level(const Device& device, Index rows, int vector_components)
      : size(rows),
        components(vector_components),
        b(device, rows * components),
        x(device, rows * components),
        product(device, rows * components),
        inverse(device) {}

  Index size;
  int components;  ///< Of a vector's elements.
  Array<float> b;
  Array<float> x;
  Array<float> product;

  std::optional<Matrix<Rounded>> a{};
  Array<Lowered<W>> inverse;  ///< Dense, in place of `a`, for a last level that is small.

  // From and to the level before.
  std::optional<Matrix<Rounded>> restriction{};
  std::optional<Matrix<Rounded>> prolongator{};
  bool visited_twice = false;
};

/// Queues one cycle from the first level's b to its x. Chebyshev's smoother needs real eigenvalues.
template <class W>
void run_cycle(const std::vector<Level<W>>& levels, bool real_spectrum);

}  // namespace slant::detail::multigrid
