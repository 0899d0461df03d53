// Operands for arithmetic that stays diagonal.
#pragma once

#include "events/plain.hpp"

namespace slant::test {

struct GridStencil {
  Index nx;
  Index ny;
  Index nz = 1;
  bool box = false;  ///< All the neighbours, and not only those along the axes.
  bool periodic = false;
};

/// -1 for each neighbour, and 6.1 for the point itself.
inline Csr laplacian_on(const GridStencil& grid) {
  const Index points = grid.nx * grid.ny * grid.nz;
  Csr a{points, points};
  for (Index row = 0; row < points; ++row) {
    for (int k = 0; k < 27; ++k) {
      const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
      const int distance = dx * dx + dy * dy + dz * dz;
      bool present = grid.box || distance <= 1;
      const auto moved = [&](Index at, int step, Index size) {
        present &= (at + step >= 0 && at + step < size) || (grid.periodic && size > 2);
        return (at + step + size) % size;
      };
      const Index x = moved(row % grid.nx, dx, grid.nx);
      const Index y = moved(row / grid.nx % grid.ny, dy, grid.ny);
      const Index z = moved(row / grid.nx / grid.ny, dz, grid.nz);
      if (!present) continue;
      a.columns.push_back(static_cast<int>(x + grid.nx * (y + grid.ny * z)));
      a.values.emplace_back(distance == 0 ? 6.1 : -1);
    }
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  return canonical(a);
}

template <Scalar T>
Matrix<T> in_diagonals(const Device& device, const Csr& a,
                       const MatrixOptions& options = {.selector = Selector::class_rule}) {
  return {device, narrow<T>(a), options};
}

/// Born so, since asking does not give it a format.
template <Scalar T>
bool is_diagonal(const Matrix<T>& a) {
  return a.has_format() && a.format() >= Format::dia && a.format() <= Format::brcsd2;
}

}  // namespace slant::test
