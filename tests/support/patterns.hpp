// Seeded matrices and vectors. Their values have so few bits that a product is exact even in float,
// in any order of summation, so results are compared for equality.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "support/reference.hpp"

namespace slant::test {

/// Avoids the standard distributions, which differ between standard libraries.
class Random {
public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  Index between(Index low, Index high);
  bool one_in(Index n) { return between(1, n) == 1; }

  /// Each part is a multiple of 1/16 in (-4, 4), and not zero.
  Complex value();
  Values values(Index count);

  /// Each part is in [-1, 1), and uses every bit of a double.
  Values inexact_values(Index count);

private:
  std::mt19937_64 engine_;
};

struct Diagonal {
  Index offset = 0;
  bool constant = false;
  std::function<bool(Index row)> has_entry{};  ///< Every row, if empty.
};

Csr from_diagonals(Index rows, Index cols, const std::vector<Diagonal>& diagonals,
                   std::uint64_t seed = 1);

/// Full diagonals of random values.
Csr banded(Index rows, Index cols, const std::vector<Index>& offsets, std::uint64_t seed = 1);

/// Blocks on these block diagonals. One entry in `hole_every` is left out, if that is not 0.
Csr block_banded(Index rows, Index cols, Index block, const std::vector<Index>& block_offsets,
                 Index hole_every = 0);

/// A periodic five-point stencil: constant diagonals with gaps, around a varying main one.
Csr stencil(Index nx, Index ny);

Csr anti_diagonal(Index size);
Csr diagonal_matrix(const Values& diagonal);

/// Five random diagonals, Hermitian, with `shift` added to the main one. The eigenvalues lie within
/// about 12 of `shift`.
Csr hermitian(Index size, double shift);

/// The same without the symmetry.
Csr nonsymmetric(Index size, double shift);

/// The same matrix, with each row shuffled and some entries split in two.
Csr scrambled(const Csr& a, std::uint64_t seed = 1);

/// Draws a shape, diagonals of every kind, and the order of the columns.
Csr random_pattern(std::uint64_t seed, Index max_size);

/// Calls `visit` with the row, the column and the value of each entry.
void for_each_entry(Csr& a, const std::function<void(Index, Index, Complex&)>& visit);

struct NamedMatrix {
  std::string name;
  Csr csr;
};

/// Empty and extreme shapes, and sizes around each tile size of the kernels.
const std::vector<NamedMatrix>& awkward_matrices();

}  // namespace slant::test
