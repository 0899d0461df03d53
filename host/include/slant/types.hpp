#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#define SLANT_API __attribute__((visibility("default")))

namespace slant {

/// Sizes, counts and positions.
using Index = std::int64_t;

/// The most rows or columns that a matrix can have.
inline constexpr Index max_dimension = (Index{1} << 31) - 1;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
                 std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// `double` for both `double` and `std::complex<double>`.
template <Scalar T>
using RealOf = decltype(std::real(T{}));

/// A matrix of M multiplies vectors of its own type and, if it is real, complex ones.
template <class M, class T>
concept ActsOn = Scalar<M> && Scalar<T> && (std::same_as<M, T> || std::same_as<M, RealOf<T>>);

}  // namespace slant
