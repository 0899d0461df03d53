// What the files that call MKL share. Include it before MKL's own headers.
#pragma once

#include <complex>

// MKL's documented way to take the C++ types.
#define MKL_Complex8 std::complex<float>    // NOLINT(readability-identifier-naming)
#define MKL_Complex16 std::complex<double>  // NOLINT(readability-identifier-naming)
#include <fmt/core.h>
#include <mkl_spblas.h>

#include "harness/array.hpp"

namespace slant::bench::mkl {

inline void check(sparse_status_t status, const char* call) {
  if (status != SPARSE_STATUS_SUCCESS) {
    throw Error(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
  }
}

/// Gives MKL the device's threads, and huge pages.
void match_slant(const Device& device);

/// The function for T among those for float, double and their complex types.
template <Scalar T>
constexpr auto pick(auto s, auto d, auto c, auto z) {
  if constexpr (std::same_as<T, float>) {
    return s;
  } else if constexpr (std::same_as<T, double>) {
    return d;
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return c;
  } else {
    return z;
  }
}

/// A handle on the arrays, for the caller to destroy.
template <Scalar T>
sparse_matrix_t describe_csr(const Pattern& pattern, T* values) {
  constexpr auto create = pick<T>(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr,
                                  mkl_sparse_c_create_csr, mkl_sparse_z_create_csr);
  int* offsets = pattern.row_offsets.data();
  sparse_matrix_t raw = nullptr;
  check(create(&raw, SPARSE_INDEX_BASE_ZERO, narrow(pattern.rows()), narrow(pattern.cols), offsets,
               offsets + 1, pattern.columns.data(), values),
        "mkl_sparse_create_csr");
  return raw;
}

}  // namespace slant::bench::mkl
