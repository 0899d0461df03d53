// Sparse arithmetic by plain loops, and operands for it. A sum adds its terms in the documented
// order, so in double precision these give the library's bits.
#pragma once

#include "slant/arithmetic.hpp"
#include "support/scalars.hpp"
#include "support/scattered.hpp"

namespace slant::test {

Csr plain_add(Complex alpha, const Csr& a, Complex beta, const Csr& b);
Csr plain_multiply(const Csr& a, const Csr& b);
Csr plain_transpose(const Csr& a, bool conjugated = false);

/// Sorted rows of the given lengths, with columns from anywhere.
Csr random_rows(Index rows, Index cols, const std::function<Index(Index row)>& length,
                std::uint64_t seed);

/// Draws the rows' lengths too: most are short or empty, and a few long.
Csr random_uneven(Index rows, Index cols, std::uint64_t seed);

/// The same pattern with values that use every bit, so that the order of a sum shows.
Csr inexact(Csr a, std::uint64_t seed = 1);

inline constexpr std::array event_types{real32, real64, complex32, complex64};

template <Scalar T>
EventStream<T> stream_of(const Device& device, const Csr& a) {
  return {device, narrow<T>(a)};
}

template <Scalar T>
Csr csr_of(const Matrix<T>& a) {
  return widen(a.to_csr());
}

}  // namespace slant::test
