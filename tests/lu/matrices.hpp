// What the tests of the factorisations share.
#pragma once

#include <algorithm>
#include <numeric>

#include "slant/factorisation.hpp"
#include "solve/systems.hpp"

namespace slant::test {

inline Csr from_rows(const std::vector<Values>& rows) {
  Csr a{std::ssize(rows), std::ssize(rows)};
  for (const Values& row : rows) {
    for (int column = 0; column < std::ssize(row); ++column) {
      if (row[column] == 0.0) continue;
      a.columns.push_back(column);
      a.values.push_back(row[column]);
    }
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  return a;
}

/// The same with its columns in a random order, so that its diagonal is nearly empty.
inline Csr with_shuffled_columns(Csr a, std::uint64_t seed) {
  std::vector<int> places(a.cols);
  std::iota(places.begin(), places.end(), 0);
  Random random(seed);
  for (Index i = a.cols - 1; i > 0; --i) std::swap(places[i], places[random.between(0, i)]);
  for (int& column : a.columns) column = places[column];
  return canonical(a);
}

/// Full blocks along the diagonal. Each factor has as many levels as a block has rows.
inline Csr separate_blocks(Index count, Index size) {
  return with_diagonal(block_banded(count * size, count * size, size, {0}),
                       [&](Index) { return 8.0 * static_cast<double>(size); });
}

inline Matrix<double> real_matrix(const Device& device, const Csr& a) {
  return {device, narrow<double>(a)};
}

template <class T>
Values applied(const LinearOperator<T>& p, const Values& r) {
  const Vector<T> given(p.device(), narrow<T>(r));
  Vector<T> z(p.device(), narrow<T>(Values(r.size(), nan)));
  p.apply(given, z);
  return widen(z.to_host());
}

/// Of the system that `p` should invert, for a seeded right-hand side.
template <class T>
double residual_left_by(const LinearOperator<T>& p, const Csr& a) {
  const Values b = widen(narrow<T>(product(a, widen(narrow<T>(Random(5).values(a.rows))))));
  return relative_residual(a, b, applied(p, b));
}

}  // namespace slant::test
