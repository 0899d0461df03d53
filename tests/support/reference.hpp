// Plain loops that the library is held to. They share no code with it, and work in one wide type
// so that they are compiled once.
#pragma once

#include <complex>
#include <vector>

#include "slant/csr.hpp"

namespace slant::test {

using Complex = std::complex<double>;
using Values = std::vector<Complex>;
using Csr = CsrMatrix<Complex>;

/// alpha x + beta y. A zero beta ignores y.
Values combine(Complex alpha, const Values& x, Complex beta = 0, const Values& y = {});
Values product(const Csr& a, const Values& x);

/// |A| |x|, the scale of a product's rounding errors.
Values absolute_product(const Csr& a, const Values& x);

/// Conjugates x.
Complex dot(const Values& x, const Values& y);

/// Neither overflows nor underflows on the way.
double norm(const Values& x);

/// The ratio of two norms, also where they overflow.
double relative_norm(const Values& x, const Values& unit);

double max_difference(const Values& x, const Values& y);
double relative_residual(const Csr& a, const Values& b, const Values& x);

/// Sorts each row and sums repeated columns.
Csr canonical(const Csr& a);

/// alpha A + diag(diagonal), with the diagonal as repeated entries.
Csr plus_diagonal(Complex alpha, const Csr& a, const Values& diagonal);

struct PlainSolution {
  Values x;
  std::vector<double> residuals;  ///< Relative, after each iteration.
};

/// Textbook GMRES(restart) from a zero guess, with modified Gram-Schmidt done twice.
PlainSolution plain_gmres(const Csr& a, const Values& b, int restart, double tolerance,
                          int max_iterations);

}  // namespace slant::test
