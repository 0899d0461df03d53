// A C program gives its coefficients in double precision, even for data in single.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "capi/arguments.hpp"
#include "slant/arithmetic.hpp"

namespace slant::capi {

/// A number as `rest` times some equal powers of two, so that each factor is in T's range though
/// the number may not be. All are on one side of 1, so no partial product goes beyond the last.
template <Scalar T>
class Coefficient {
public:
  Coefficient(const char* name, slant_number given) {
    require(!std::floating_point<T> || given.imag == 0,
            "{} has the imaginary part {}, but the data are real", name, given.imag);
    const auto size = [&] { return std::max(std::abs(given.real), std::abs(given.imag)); };
    if (size() > 1) step_ = 0x1p100F;
    if constexpr (std::is_same_v<RealOf<T>, float>) {
      using Limits = std::numeric_limits<float>;
      for (; std::isfinite(size()) && size() > 0 &&
             (size() > Limits::max() || size() < Limits::min());
           ++steps_) {
        given = {given.real / step_, given.imag / step_};
      }
    }
    rest_ = rounded(given);
  }

  static T rounded(slant_number given) {
    if constexpr (std::floating_point<T>) {
      return static_cast<T>(given.real);
    } else {
      return T(std::complex(given.real, given.imag));
    }
  }

  T rest() const noexcept { return rest_; }
  bool fits() const noexcept { return steps_ == 0; }
  bool overflows() const noexcept { return steps_ > 0 && step_ > 1; }

  // These multiply by the powers of two.

  void scale(const Device& device, VectorView<T> vector) const {
    for (int k = 0; k < steps_; ++k) axpby<T>(device, step_, vector, 0, vector);
  }

  Matrix<T> scaled(Matrix<T> matrix) const {
    for (int k = 0; k < steps_; ++k) matrix = slant::scale<T>(step_, matrix);
    return matrix;
  }

private:
  T rest_{};
  RealOf<T> step_ = 0x1p-100F;
  int steps_ = 0;
};

/// y = alpha u + beta y, where `combine(a, b, v)` sets v = a u + b v.
template <Scalar T, class Combine>
void combine_into(const Device& device, slant_number alpha, slant_number beta, VectorView<T> y,
                  const Combine& combine) {
  const Coefficient<T> of_u("alpha", alpha);
  const Coefficient<T> of_y("beta", beta);
  if (of_u.fits() && of_y.fits()) return combine(of_u.rest(), of_y.rest(), y);
  Vector<T> term(device, y.size());
  combine(of_u.rest(), T{}, term.view());
  of_u.scale(device, term);
  of_y.scale(device, y);
  axpby<T>(device, 1, term, of_y.rest(), y);
}

/// The same for several vectors.
template <Scalar T, class Combine>
void combine_into(const Device& device, slant_number alpha, slant_number beta, DenseView<T> y,
                  const Combine& combine) {
  const Coefficient<T> of_u("alpha", alpha);
  const Coefficient<T> of_y("beta", beta);
  if (of_u.fits() && of_y.fits()) return combine(of_u.rest(), of_y.rest(), y);
  Vector<T> term(device, y.rows() * y.cols());
  combine(of_u.rest(), T{}, DenseView<T>(device, term.data(), y.rows(), y.cols(), y.order()));
  of_u.scale(device, term);
  const Index line = y.order() == DenseOrder::by_rows ? y.cols() : y.rows();
  const Index length = line == y.leading() ? term.size() : line;
  for (Index k = 0; k * length < term.size(); ++k) {
    const VectorView<T> part = y.extent().subview(k * y.leading(), length);
    of_y.scale(device, part);
    axpby<T>(device, 1, term.view().subview(k * length, length), of_y.rest(), part);
  }
}

}  // namespace slant::capi
