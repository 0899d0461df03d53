#include "support/scattered.hpp"

namespace slant::test {

Csr scattered(Index rows, Index cols, const std::function<Index(Index row)>& length,
              const std::function<Index(Index row)>& span) {
  Random random(rows + cols);
  Csr a{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    const Index count = length(row);
    const Index range = span ? span(row) : cols;
    for (Index k = 0; k < count; ++k) {
      const Index column = random.between(k * range / count, (k + 1) * range / count - 1);
      a.columns.push_back(static_cast<std::int32_t>(column));
    }
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  a.values = random.values(std::ssize(a.columns));
  return a;
}

Csr power_law(Index rows, Index cols, Index longest) {
  return scattered(rows, cols, [=](Index row) { return longest / (1 + (row + 5) * 617 % 1000); });
}

Csr sum_of(const Csr& a, const Csr& b) {
  Csr sum{a.rows, a.cols};
  for (Index row = 0; row < a.rows; ++row) {
    for (const Csr* term : {&a, &b}) {
      for (Index k = term->row_offsets[row]; k < term->row_offsets[row + 1]; ++k) {
        sum.columns.push_back(term->columns[k]);
        sum.values.push_back(term->values[k]);
      }
    }
    sum.row_offsets.push_back(std::ssize(sum.columns));
  }
  return canonical(sum);
}

}  // namespace slant::test
