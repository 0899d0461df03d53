#pragma once

#include <cmath>
#include <complex>
#include <numeric>
#include <vector>

#include "slant/types.hpp"

namespace slant::detail {

template <class W>
bool has_finite_parts(W value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

/// A square matrix on the host, by rows or by columns.
template <class W, class Offset>
struct Compressed {
  std::vector<Offset> offsets;
  std::vector<int> indices;
  std::vector<W> values;

  int size() const noexcept { return static_cast<int>(offsets.size()) - 1; }
};

/// Sorts entries into lines, keeping their order and leaving out zeros. `list(add)` is called
/// twice, and must call `add(line, index, value)` for each entry.
template <class W, class Offset, class List>
Compressed<W, Offset> compress(Index size, const List& list) {
  Compressed<W, Offset> a{std::vector<Offset>(size + 2), {}, {}};
  list([&](int line, int /*index*/, W value) { a.offsets[line + 2] += value != W{} ? 1 : 0; });
  std::partial_sum(a.offsets.begin(), a.offsets.end(), a.offsets.begin());
  a.indices.resize(a.offsets.back());
  a.values.resize(a.offsets.back());
  list([&](int line, int index, W value) {
    if (value == W{}) return;
    const Offset place = a.offsets[line + 1]++;
    a.indices[place] = index;
    a.values[place] = value;
  });
  a.offsets.pop_back();
  return a;
}

}  // namespace slant::detail
