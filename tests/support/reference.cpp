#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace slant::test {
namespace {

/// The small problem of a GMRES cycle, kept triangular by Givens rotations.
class LeastSquares {
public:
  explicit LeastSquares(double residual) : rhs_{residual} {}

  /// Takes the next column of the Hessenberg matrix, and returns the residual that is left.
  double append(Values column) {
    const std::size_t last = columns_.size();
    for (std::size_t i = 0; i < last; ++i) rotate(i, column);
    const double length = std::hypot(std::abs(column[last]), std::abs(column[last + 1]));
    cosines_.push_back(column[last] / length);
    sines_.push_back(column[last + 1] / length);
    rotate(last, column);
    rhs_.emplace_back(0);
    rotate(last, rhs_);
    columns_.push_back(std::move(column));
    return std::abs(rhs_.back());
  }

  Values solve() const {
    Values y(rhs_.begin(), rhs_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

private:
  void rotate(std::size_t i, Values& v) const {
    const Complex upper = std::conj(cosines_[i]) * v[i] + std::conj(sines_[i]) * v[i + 1];
    v[i + 1] = cosines_[i] * v[i + 1] - sines_[i] * v[i];
    v[i] = upper;
  }

  std::vector<Values> columns_;
  Values cosines_;
  Values sines_;
  Values rhs_;
};

/// Extends an orthonormal basis by one vector, and returns the new Hessenberg column.
Values arnoldi_step(const Csr& a, std::vector<Values>& basis) {
  Values w = product(a, basis.back());
  Values column(basis.size() + 1);
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t i = 0; i < basis.size(); ++i) {
      const Complex projection = dot(basis[i], w);
      column[i] += projection;
      w = combine(1, w, -projection, basis[i]);
    }
  }
  column.back() = norm(w);
  basis.push_back(combine(1.0 / column.back(), w));
  return column;
}

}  // namespace

Values combine(Complex alpha, const Values& x, Complex beta, const Values& y) {
  Values sum(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    sum[i] = alpha * x[i];
    if (beta != 0.0) sum[i] += beta * y[i];
  }
  return sum;
}

Values product(const Csr& a, const Values& x) {
  Values y(a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      y[row] += a.values[k] * x[a.columns[k]];
    }
  }
  return y;
}

Values absolute_product(const Csr& a, const Values& x) {
  Values y(a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      const Complex term = a.values[k] * x[a.columns[k]];
      y[row] += std::abs(term.real()) + std::abs(term.imag());
    }
  }
  return y;
}

Complex dot(const Values& x, const Values& y) {
  Complex sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
  return sum;
}

static long double wide_norm(const Values& x) {
  long double sum = 0;  // Its exponent holds the square of any double.
  for (const std::complex<long double> value : x) {
    sum += value.real() * value.real() + value.imag() * value.imag();
  }
  return std::sqrt(sum);
}

double norm(const Values& x) {
  return static_cast<double>(wide_norm(x));
}

double relative_norm(const Values& x, const Values& unit) {
  return static_cast<double>(wide_norm(x) / wide_norm(unit));
}

double max_difference(const Values& x, const Values& y) {
  double largest = 0;
  for (std::size_t i = 0; i < std::max(x.size(), y.size()); ++i) {
    const double difference = std::abs(x.at(i) - y.at(i));
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

double relative_residual(const Csr& a, const Values& b, const Values& x) {
  const double scale = norm(b) < 0x1p-900 ? 0x1p200 : 1;  // Subnormal products lose digits.
  return relative_norm(combine(scale, b, -1, product(a, combine(scale, x))), combine(scale, b));
}

Csr canonical(const Csr& a) {
  Csr result{a.rows, a.cols};
  for (Index row = 0; row < a.rows; ++row) {
    std::map<std::int32_t, Complex> sums;
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      sums[a.columns[k]] += a.values[k];
    }
    for (const auto& [column, sum] : sums) {
      result.columns.push_back(column);
      result.values.push_back(sum);
    }
    result.row_offsets.push_back(std::ssize(result.values));
  }
  return result;
}

Csr plus_diagonal(Complex alpha, const Csr& a, const Values& diagonal) {
  Csr result{a.rows, a.cols};
  for (std::int32_t row = 0; row < a.rows; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      result.columns.push_back(a.columns[k]);
      result.values.push_back(alpha * a.values[k]);
    }
    result.columns.push_back(row);
    result.values.push_back(diagonal[row]);
    result.row_offsets.push_back(std::ssize(result.values));
  }
  return result;
}

PlainSolution plain_gmres(const Csr& a, const Values& b, int restart, double tolerance,
                          int max_iterations) {
  PlainSolution solution{Values(b.size()), {}};
  std::vector<double>& residuals = solution.residuals;
  const auto done = [&] {
    return std::ssize(residuals) == max_iterations ||
           (!residuals.empty() && residuals.back() <= tolerance);
  };
  while (!done()) {
    const Values residual = combine(1, b, -1, product(a, solution.x));
    std::vector<Values> basis{combine(1 / norm(residual), residual)};
    LeastSquares least_squares(norm(residual));
    for (int i = 0; i < restart && !done(); ++i) {
      residuals.push_back(least_squares.append(arnoldi_step(a, basis)) / norm(b));
    }
    const Values y = least_squares.solve();
    for (std::size_t i = 0; i < y.size(); ++i) solution.x = combine(1, solution.x, y[i], basis[i]);
  }
  return solution;
}

}  // namespace slant::test
