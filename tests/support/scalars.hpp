// Scalar types as run-time values. Tests take them as parameters, so each is compiled only once.
#pragma once

#include <array>
#include <concepts>
#include <limits>
#include <string>
#include <type_traits>

#include "support/reference.hpp"

namespace slant::test {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The scalar types of a matrix and of the vectors that it acts on.
struct Types {
  bool single = false;
  bool complex_matrix = false;
  bool complex_vectors = false;

  std::string name() const;
  double epsilon() const;

  // Each rounds to the type, dropping imaginary parts where it has none.
  Csr matrix(Csr a) const;
  Values matrix_values(Values values) const;
  Values vector(Values values) const;
  Complex scalar(Complex value) const { return vector({value})[0]; }
};

inline constexpr Types real32{true, false, false};
inline constexpr Types real64{false, false, false};
inline constexpr Types complex32{true, true, true};
inline constexpr Types complex64{false, true, true};
inline constexpr Types mixed32{true, false, true};
inline constexpr Types mixed64{false, false, true};
inline constexpr std::array all_types{real32, real64, complex32, complex64, mixed32, mixed64};

/// Calls `function(M{}, V{})` with the matrix's type and the vectors'.
template <class Function>
auto with_types(Types types, Function function) {
  const auto with_precision = [&]<class Real>(Real real) {
    if (types.complex_matrix) return function(std::complex<Real>{}, std::complex<Real>{});
    return types.complex_vectors ? function(real, std::complex<Real>{}) : function(real, real);
  };
  return types.single ? with_precision(float{}) : with_precision(double{});
}

template <Scalar T>
T narrow(Complex value) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

template <Scalar T>
std::vector<T> narrow(const Values& values) {
  std::vector<T> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result[i] = narrow<T>(values[i]);
  return result;
}

template <Scalar T>
CsrMatrix<T> narrow(const Csr& a) {
  return {a.rows, a.cols, a.row_offsets, a.columns, narrow<T>(a.values)};
}

template <Scalar T>
Values widen(const std::vector<T>& values) {
  return Values(values.begin(), values.end());
}

template <Scalar T>
Csr widen(const CsrMatrix<T>& a) {
  return {a.rows, a.cols, a.row_offsets, a.columns, widen(a.values)};
}

}  // namespace slant::test
