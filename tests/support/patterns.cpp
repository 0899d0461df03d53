#include "support/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace slant::test {
namespace {

void append(Csr& a, Index column, Complex value) {
  a.columns.push_back(static_cast<std::int32_t>(column));
  a.values.push_back(value);
}

void end_row(Csr& a) {
  a.row_offsets.push_back(std::ssize(a.values));
}

std::function<bool(Index)> rows_in(Index first, Index end) {
  return [=](Index row) { return row >= first && row < end; };
}

std::function<bool(Index)> all_but_every(Index period, Index phase = 0) {
  return [=](Index row) { return row % period != phase; };
}

/// Constant and stored diagonals, each both full and with gaps.
Csr mixed(Index rows, Index cols) {
  return from_diagonals(rows, cols,
                        {{-9, true, all_but_every(5)},
                         {-1, true},
                         {0},
                         {2, false, all_but_every(3)},
                         {cols / 2 + 3}});
}

/// `count` neighbouring diagonals that cross every row, of which every third is constant.
Csr many_diagonals(Index rows, Index count) {
  std::vector<Diagonal> diagonals;
  diagonals.reserve(count);
  for (Index offset = 0; offset < count; ++offset) diagonals.push_back({offset, offset % 3 == 0});
  diagonals.back().has_entry = all_but_every(2);
  return from_diagonals(rows, rows + count, diagonals);
}

/// A thousand diagonals on both sides of the main one, with a few entries each in several tiles.
Csr thinly_filled_diagonals() {
  std::vector<Diagonal> diagonals;
  diagonals.reserve(1000);
  for (Index offset = -300; offset < 700; ++offset) {
    diagonals.push_back(
        {offset, offset % 3 == 0, [=](Index row) { return row % 150 == std::abs(offset) % 150; }});
  }
  return from_diagonals(390, 850, diagonals);
}

Csr constant_but_for_row(Index odd_row) {
  Csr a = from_diagonals(260, 260, {{-1, true}, {0, true}, {1, true}});
  for_each_entry(a, [=](Index row, Index column, Complex& value) {
    if (row == odd_row && column == row) value += 1;
  });
  return a;
}

Csr constant_but_for_imaginary_parts() {
  Csr a = banded(140, 140, {0, 3});
  for_each_entry(a, [](Index, Index, Complex& value) { value.real(2); });
  return a;
}

Csr stored_zeros() {
  Csr a = from_diagonals(150, 150, {{-2, true, all_but_every(4)}, {0}, {1, true}, {5}});
  for_each_entry(a, [](Index row, Index column, Complex& value) {
    if (column < row || row % 7 == 0) value = 0;
  });
  return a;
}

Csr one_entry_many_times() {
  Csr a{2, 3};
  Random random(1);
  end_row(a);
  for (int i = 0; i < 70; ++i) append(a, 2, random.value());
  end_row(a);
  return a;
}

Csr dense(Index rows, Index cols) {
  std::vector<Index> offsets(rows + cols - 1);
  std::iota(offsets.begin(), offsets.end(), 1 - rows);
  return banded(rows, cols, offsets);
}

Diagonal random_diagonal(Random& random, Index rows, Index cols) {
  Diagonal diagonal{random.one_in(2) ? random.between(-8, 8) : random.between(1 - rows, cols - 1)};
  diagonal.constant = random.one_in(2);
  const Index first = random.between(0, rows - 1);
  const Index end = random.between(first + 1, rows);
  switch (random.between(0, 4)) {
    case 0:
      diagonal.has_entry = rows_in(first, end);
      break;
    case 1:
      diagonal.has_entry = std::not_fn(rows_in(first, end));
      break;
    case 2:
      diagonal.has_entry = [&random](Index) { return random.one_in(3); };
      break;
    default:
      break;
  }
  return diagonal;
}

std::vector<NamedMatrix> make_awkward_matrices() {
  std::vector<NamedMatrix> all{
      {"no rows or columns", banded(0, 0, {})},
      {"no rows", banded(0, 7, {})},
      {"no columns", banded(130, 0, {})},
      {"no entries", banded(130, 140, {})},
      {"empty rows", from_diagonals(200, 200, {{0, false, all_but_every(2)}})},
      {"empty tiles at both ends", from_diagonals(400, 400, {{1, false, rows_in(140, 250)}})},
      {"an empty tile inside",
       from_diagonals(400, 400, {{0, true, std::not_fn(rows_in(128, 256))}})},
      {"the upper corner alone", banded(300, 300, {299})},
      {"the lower corner alone", banded(300, 300, {-299})},
      {"a band and both corners", banded(257, 257, {-256, -1, 0, 1, 256})},
      {"offsets around a tile", banded(390, 390, {-129, -128, -127, 127, 128, 129})},
      {"one dense row", dense(1, 150)},
      {"one dense column", dense(150, 1)},
      {"dense", dense(19, 23)},
      {"anti-diagonal", anti_diagonal(131)},
      {"tall", mixed(400, 37)},
      {"wide", mixed(37, 400)},
      {"all constant", from_diagonals(384, 384, {{-1, true}, {0, true}, {1, true}})},
      {"constant but for the first row", constant_but_for_row(0)},
      {"constant but for a tile's first row", constant_but_for_row(128)},
      {"constant but for the last row", constant_but_for_row(259)},
      {"constant but for imaginary parts", constant_but_for_imaginary_parts()},
      {"a periodic stencil", stencil(13, 21)},
      {"stored zeros", stored_zeros()},
      {"unsorted and repeated columns", scrambled(mixed(200, 200))},
      {"a scrambled stencil", scrambled(stencil(12, 12))},
      {"one entry many times", one_entry_many_times()},
      {"a thousand diagonals", many_diagonals(9, 1000)},
      {"a thousand thinly filled diagonals", thinly_filled_diagonals()},
  };
  for (const Index count : {31, 32, 33, 64, 65}) {
    all.push_back({std::to_string(count) + " diagonals", many_diagonals(130, count)});
  }
  for (const Index tile : {2, 8, 16, 32, 64, 128, 256, 512, 1024, 2048}) {
    for (const Index size : {tile - 1, tile, tile + 1}) {
      all.push_back({std::to_string(size) + " rows", mixed(size, size)});
    }
  }
  return all;
}

}  // namespace

Index Random::between(Index low, Index high) {
  return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

Complex Random::value() {
  const auto part = [this] {
    const Index draw = between(-63, 62);
    return static_cast<double>(draw < 0 ? draw : draw + 1) / 16;
  };
  return {part(), part()};
}

Values Random::values(Index count) {
  Values result(count);
  for (Complex& element : result) element = value();
  return result;
}

Values Random::inexact_values(Index count) {
  const auto part = [this] { return std::ldexp(static_cast<double>(engine_() >> 11), -52) - 1; };
  Values result(count);
  for (Complex& element : result) element = Complex{part(), part()};
  return result;
}

Csr from_diagonals(Index rows, Index cols, const std::vector<Diagonal>& diagonals,
                   std::uint64_t seed) {
  Random random(seed);
  const Values constants = random.values(std::ssize(diagonals));
  Csr a{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    for (std::size_t d = 0; d < diagonals.size(); ++d) {
      const auto& [offset, constant, has_entry] = diagonals[d];
      const Index column = row + offset;
      if (column < 0 || column >= cols || (has_entry && !has_entry(row))) continue;
      append(a, column, constant ? constants[d] : random.value());
    }
    end_row(a);
  }
  return a;
}

Csr banded(Index rows, Index cols, const std::vector<Index>& offsets, std::uint64_t seed) {
  std::vector<Diagonal> diagonals;
  diagonals.reserve(offsets.size());
  for (const Index offset : offsets) diagonals.push_back({offset});
  return from_diagonals(rows, cols, diagonals, seed);
}

Csr block_banded(Index rows, Index cols, Index block, const std::vector<Index>& block_offsets,
                 Index hole_every) {
  Random random(block);
  Csr a{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    for (const Index offset : block_offsets) {
      const Index first = (row / block + offset) * block;
      for (Index column = std::max<Index>(first, 0); column < std::min(first + block, cols);
           ++column) {
        if (hole_every > 0 && random.one_in(hole_every)) continue;
        a.columns.push_back(static_cast<std::int32_t>(column));
        a.values.push_back(random.value());
      }
    }
    a.row_offsets.push_back(std::ssize(a.values));
  }
  return a;
}

Csr stencil(Index nx, Index ny) {
  const Index size = nx * ny;
  return from_diagonals(size, size,
                        {{ny - size, true},
                         {-ny, true},
                         {1 - ny, true, std::not_fn(all_but_every(ny, ny - 1))},
                         {-1, true, all_but_every(ny)},
                         {0},
                         {1, true, all_but_every(ny, ny - 1)},
                         {ny - 1, true, std::not_fn(all_but_every(ny))},
                         {ny, true},
                         {size - ny, true}});
}

Csr anti_diagonal(Index size) {
  Csr a = banded(size, size, {0});
  std::ranges::reverse(a.columns);
  return a;
}

Csr diagonal_matrix(const Values& diagonal) {
  Csr a = banded(std::ssize(diagonal), std::ssize(diagonal), {0});
  a.values = diagonal;
  return a;
}

Csr hermitian(Index size, double shift) {
  const Values lower = Random(2).values(8 * size);
  Csr a = banded(size, size, {-7, -1, 0, 1, 7});
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    value = lower[8 * std::min(row, column) + std::abs(row - column)];
    if (column > row) value = std::conj(value);
    if (column == row) value = value.real() + shift;
  });
  return a;
}

Csr nonsymmetric(Index size, double shift) {
  Csr a = banded(size, size, {-7, -1, 0, 1, 5});
  for_each_entry(a, [=](Index row, Index column, Complex& value) {
    if (column == row) value += shift;
  });
  return a;
}

Csr scrambled(const Csr& a, std::uint64_t seed) {
  Random random(seed);
  Csr result{a.rows, a.cols};
  for (Index row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      const Complex part = random.one_in(3) ? random.value() : 0;
      if (part != 0.0) append(result, a.columns[k], part);
      append(result, a.columns[k], a.values[k] - part);
    }
    end_row(result);
    for (Index k = result.row_offsets[row]; k < result.row_offsets[row + 1]; ++k) {
      const Index other = random.between(result.row_offsets[row], k);
      std::swap(result.columns[k], result.columns[other]);
      std::swap(result.values[k], result.values[other]);
    }
  }
  return result;
}

Csr random_pattern(std::uint64_t seed, Index max_size) {
  Random random(seed);
  const Index rows = random.between(1, max_size);
  const Index cols = random.one_in(2) ? rows : random.between(1, max_size);
  std::vector<Diagonal> diagonals(random.between(1, random.one_in(4) ? 40 : 8));
  for (Diagonal& diagonal : diagonals) diagonal = random_diagonal(random, rows, cols);
  const Csr a = from_diagonals(rows, cols, diagonals, seed);
  return random.one_in(3) ? scrambled(a, seed) : canonical(a);
}

void for_each_entry(Csr& a, const std::function<void(Index, Index, Complex&)>& visit) {
  for (Index row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      visit(row, a.columns[k], a.values[k]);
    }
  }
}

const std::vector<NamedMatrix>& awkward_matrices() {
  static const std::vector<NamedMatrix> all = make_awkward_matrices();
  return all;
}

}  // namespace slant::test
