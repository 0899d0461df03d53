// What the files that call cuSPARSE share.
#pragma once

#include <cusparse.h>
#include <fmt/core.h>

#include <algorithm>

#include "harness/array.hpp"

namespace slant::bench::cusparse {

inline void check(cusparseStatus_t status, const char* call) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw Error(fmt::format("{} failed: {}", call, cusparseGetErrorString(status)));
  }
}

template <Scalar T>
inline constexpr cudaDataType data_type = std::same_as<T, float>                 ? CUDA_R_32F
                                          : std::same_as<T, double>              ? CUDA_R_64F
                                          : std::same_as<T, std::complex<float>> ? CUDA_C_32F
                                                                                 : CUDA_C_64F;

using Handle = std::shared_ptr<cusparseContext>;
using MatrixDescriptor = std::unique_ptr<cusparseSpMatDescr, decltype(&cusparseDestroySpMat)>;

inline Handle open(const Device& device) {
  cusparseHandle_t raw = nullptr;
  check(cusparseCreate(&raw), "cusparseCreate");
  Handle handle(raw, cusparseDestroy);
  check(cusparseSetStream(raw, device.stream()), "cusparseSetStream");
  return handle;
}

/// Never a null pointer, which would ask for the size again.
inline Buffer workspace(const Device& device, std::size_t bytes) {
  return Buffer(device, std::max<std::size_t>(bytes, 1));
}

template <Scalar T>
MatrixDescriptor describe_csr(const Csr<T>& a) {
  cusparseSpMatDescr_t raw = nullptr;
  check(cusparseCreateCsr(&raw, a.rows(), a.cols(), a.nnz(), a.pattern->row_offsets.data(),
                          a.pattern->columns.data(), a.values.data(), CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>),
        "cusparseCreateCsr");
  return {raw, cusparseDestroySpMat};
}

}  // namespace slant::bench::cusparse
