#include "support/scalars.hpp"

#include <utility>

namespace slant::test {
namespace {

Values rounded(Values values, bool single, bool is_complex) {
  for (Complex& value : values) {
    if (!is_complex) value.imag(0);
    if (single) value = narrow<std::complex<float>>(value);
  }
  return values;
}

}  // namespace

std::string Types::name() const {
  const char* kind = complex_matrix ? "complex" : complex_vectors ? "mixed" : "real";
  return kind + std::string(single ? "32" : "64");
}

double Types::epsilon() const {
  return single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

Csr Types::matrix(Csr a) const {
  a.values = matrix_values(std::move(a.values));
  return a;
}

Values Types::matrix_values(Values values) const {
  return rounded(std::move(values), single, complex_matrix);
}

Values Types::vector(Values values) const {
  return rounded(std::move(values), single, complex_vectors);
}

}  // namespace slant::test
