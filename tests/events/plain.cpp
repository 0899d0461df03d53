#include "events/plain.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace slant::test {
namespace {

using Terms = std::vector<std::pair<int, Complex>>;

void append_row(Csr& c, Terms& terms) {
  std::ranges::stable_sort(terms, {}, &Terms::value_type::first);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (k > 0 && terms[k].first == terms[k - 1].first) {
      c.values.back() += terms[k].second;
    } else {
      c.columns.push_back(terms[k].first);
      c.values.push_back(terms[k].second);
    }
  }
  c.row_offsets.push_back(std::ssize(c.columns));
  terms.clear();
}

void add_scaled_row(Terms& terms, Complex factor, const Csr& a, Index row) {
  for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
    terms.emplace_back(a.columns[k], factor * a.values[k]);
}

}  // namespace

Csr plain_add(Complex alpha, const Csr& a, Complex beta, const Csr& b) {
  Csr c{a.rows, a.cols};
  Terms terms;
  for (Index row = 0; row < a.rows; ++row) {
    add_scaled_row(terms, alpha, a, row);
    add_scaled_row(terms, beta, b, row);
    append_row(c, terms);
  }
  return c;
}

Csr plain_multiply(const Csr& a, const Csr& b) {
  Csr c{a.rows, b.cols};
  // Only the columns that B uses get a sum, since it may have billions.
  std::vector<int> used = b.columns;
  std::ranges::sort(used);
  std::vector<Index> slot_of;
  slot_of.reserve(b.columns.size());
  for (const int column : b.columns)
    slot_of.push_back(std::ranges::lower_bound(used, column) - used.begin());
  std::vector<std::optional<Complex>> sums(used.size());
  std::vector<Index> touched;
  for (Index row = 0; row < a.rows; ++row) {
    for (Index i = a.row_offsets[row]; i < a.row_offsets[row + 1]; ++i) {
      for (Index k = b.row_offsets[a.columns[i]]; k < b.row_offsets[a.columns[i] + 1]; ++k) {
        std::optional<Complex>& sum = sums[slot_of[k]];
        if (!sum) touched.push_back(slot_of[k]);
        sum = sum.value_or(0) + a.values[i] * b.values[k];
      }
    }
    std::ranges::sort(touched);
    for (const Index slot : touched) {
      c.columns.push_back(used[slot]);
      c.values.push_back(std::exchange(sums[slot], {}).value_or(0));
    }
    touched.clear();
    c.row_offsets.push_back(std::ssize(c.columns));
  }
  return c;
}

Csr plain_transpose(const Csr& a, bool conjugated) {
  std::vector<Terms> columns(a.cols);
  for (int row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
      columns[a.columns[k]].emplace_back(row, conjugated ? std::conj(a.values[k]) : a.values[k]);
  }
  Csr c{a.cols, a.rows};
  for (Terms& column : columns) append_row(c, column);
  return c;
}

Csr random_rows(Index rows, Index cols, const std::function<Index(Index row)>& length,
                std::uint64_t seed) {
  Random random(seed);
  Csr a{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    std::set<int> columns;
    for (Index top = cols - std::min(length(row), cols); top < cols; ++top) {
      if (!columns.insert(static_cast<int>(random.between(0, top))).second)
        columns.insert(static_cast<int>(top));
    }
    a.columns.insert(a.columns.end(), columns.begin(), columns.end());
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  a.values = random.values(std::ssize(a.columns));
  return a;
}

Csr random_uneven(Index rows, Index cols, std::uint64_t seed) {
  Random random(~seed);
  const Index usual = random.between(0, 20);
  const auto length = [&](Index) { return random.between(0, random.one_in(40) ? 300 : usual); };
  return random_rows(rows, cols, length, seed);
}

Csr inexact(Csr a, std::uint64_t seed) {
  a.values = Random(seed).inexact_values(std::ssize(a.values));
  return a;
}

}  // namespace slant::test
