// Host loops in place of cuSPARSE's descriptors and its SpMV, for runs in the simulator.
#include <algorithm>
#include <complex>
#include <utility>
#include <vector>

#include "cusparse_objects.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cusparseDnVecDescr {
  std::int64_t size;
  void* values;
  cudaDataType type;
};

namespace {

using namespace slant::stand_ins;

Registry<cusparseDnVecDescr> vectors;

struct Entry {
  std::size_t row;
  std::size_t column;
  std::size_t slot;
};

std::vector<Entry> expand_blocks(const cusparseSpMatDescr& a, const std::vector<Entry>& blocks) {
  const auto size = static_cast<std::size_t>(a.block_size);
  std::vector<Entry> entries;
  for (const Entry& block : blocks) {
    for (std::size_t place = 0; place < size * size; ++place) {
      const std::size_t i = a.blocks_by_rows ? place / size : place % size;
      const std::size_t j = a.blocks_by_rows ? place % size : place / size;
      entries.push_back(
          {block.row * size + i, block.column * size + j, block.slot * size * size + place});
    }
  }
  return entries;
}

std::vector<Entry> read_pattern(const cusparseSpMatDescr& a) {
  const std::int64_t slices = (a.rows + a.slice_height - 1) / a.slice_height;
  const auto offsets = device_array<int>(a.offsets, slices + 1);
  const auto columns = device_array<int>(a.columns, a.slots);
  require(offsets.front() == 0 && offsets.back() == a.slots && std::ranges::is_sorted(offsets),
          "offsets must rise from 0 to the number of stored values");

  const auto height = static_cast<std::size_t>(a.slice_height);
  std::vector<Entry> entries;
  for (std::size_t slice = 0; slice + 1 < offsets.size(); ++slice) {
    const auto first = static_cast<std::size_t>(offsets[slice]);
    const auto last = static_cast<std::size_t>(offsets[slice + 1]);
    require((last - first) % height == 0, "a slice must hold whole columns, the last one too");
    for (std::size_t slot = first; slot < last; ++slot) {
      if (a.sliced && columns[slot] == -1) continue;
      const std::size_t row = slice * height + (slot - first) % height;
      require(std::cmp_less(row, a.rows) && columns[slot] >= 0 && columns[slot] < a.cols,
              "an entry lies outside the matrix");
      entries.push_back({row, static_cast<std::size_t>(columns[slot]), slot});
    }
  }
  require(std::ssize(entries) == a.nnz, "nnz must count the entries, without the padding");
  return expand_blocks(a, entries);
}

void create_matrix(cusparseSpMatDescr_t* result, const cusparseSpMatDescr& a,
                   cusparseIndexType_t offset_type, cusparseIndexType_t column_type,
                   cusparseIndexBase_t base) {
  require(offset_type == CUSPARSE_INDEX_32I && column_type == CUSPARSE_INDEX_32I &&
              base == CUSPARSE_INDEX_BASE_ZERO,
          "the stand-in knows zero-based 32-bit indices only");
  const bool awaits_product = a.nnz == 0 && a.columns == nullptr;
  require(a.rows > 0 && a.cols > 0 && (a.nnz > 0 || awaits_product),
          "empty shapes must be kept away from cuSPARSE");
  require(a.slice_height > 0 && a.slots >= a.nnz, "the slices cannot hold nnz entries");
  matrices.create(result, a);
}

/// The arguments that the three SpMV functions share, checked.
struct Spmv {
  cusparseSpMatDescr& a;
  const cusparseDnVecDescr& x;
  const cusparseDnVecDescr& y;
  cusparseSpMVAlg_t algorithm;

  Spmv(cusparseHandle_t handle, cusparseOperation_t op, cusparseConstSpMatDescr_t matrix,
       cusparseConstDnVecDescr_t from, cusparseDnVecDescr_t to, cudaDataType compute_type,
       cusparseSpMVAlg_t chosen)
      : a(matrices[matrix]), x(vectors[from]), y(vectors[to]), algorithm(chosen) {
    handles[handle];
    require(a.nnz > 0, "empty shapes must be kept away from cuSPARSE");
    require(op == CUSPARSE_OPERATION_NON_TRANSPOSE, "the stand-in does not transpose");
    require(x.size == a.cols * a.block_size && y.size == a.rows * a.block_size,
            "the vectors do not fit the matrix");
    require(x.type == compute_type && y.type == compute_type,
            "the vectors must have the compute type");
    require(a.type == compute_type || (a.type == CUDA_R_64F && compute_type == CUDA_C_64F) ||
                (a.type == CUDA_R_32F && compute_type == CUDA_C_32F),
            "the matrix must have the compute type, or its real type");
    const bool for_csr = chosen == CUSPARSE_SPMV_CSR_ALG1 || chosen == CUSPARSE_SPMV_CSR_ALG2;
    const bool fits = a.block_size > 1 ? chosen == CUSPARSE_SPMV_BSR_ALG1
                      : a.sliced       ? chosen == CUSPARSE_SPMV_SELL_ALG1
                                       : for_csr;
    require(chosen == CUSPARSE_SPMV_ALG_DEFAULT || fits, "the algorithm is for another format");
  }

  /// Sizes differ between formats and algorithms, so that a borrowed buffer shows.
  std::int64_t buffer_bytes() const {
    return a.sliced ? 0 : a.nnz / 8 + std::int64_t{64} * algorithm;
  }

  std::span<unsigned char> buffer(const void* pointer) const {
    require(a.sized_for == algorithm, "cusparseSpMV_bufferSize must come first");
    return device_array<unsigned char>(pointer, buffer_bytes());
  }

  /// What preprocessing leaves in the buffer.
  static constexpr unsigned char stamp = 0x5a;

  template <class M, class V>
  void multiply(const void* alpha_pointer, const void* beta_pointer) const {
    const auto values = device_array<M>(a.values, a.slots * a.block_size * a.block_size);
    const auto from = device_array<V>(x.values, x.size);
    const auto to = device_array<V>(y.values, y.size);
    require(!overlap(std::as_bytes(from), std::as_bytes(to)), "x and y overlap");
    const V alpha = host_scalar<V>(alpha_pointer);
    const V beta = host_scalar<V>(beta_pointer);
    const std::vector<Entry> entries = read_pattern(a);
    for (V& element : to) element = beta == V{} ? V{} : beta * element;
    for (const Entry& entry : entries) {
      to[entry.row] += alpha * (values[entry.slot] * from[entry.column]);
    }
  }

  template <class Real>
  void multiply_complex(const void* alpha, const void* beta) const {
    using Complex = std::complex<Real>;
    a.type == x.type ? multiply<Complex, Complex>(alpha, beta)
                     : multiply<Real, Complex>(alpha, beta);
  }

  void run(const void* alpha, const void* beta) const {
    switch (x.type) {
      case CUDA_R_32F:
        return multiply<float, float>(alpha, beta);
      case CUDA_R_64F:
        return multiply<double, double>(alpha, beta);
      case CUDA_C_32F:
        return multiply_complex<float>(alpha, beta);
      case CUDA_C_64F:
        return multiply_complex<double>(alpha, beta);
      default:
        require(false, "the stand-in knows single and double precision only");
    }
  }
};

void require_aligned_vector(const void* values) {
  require(values != nullptr && reinterpret_cast<std::uintptr_t>(values) % 16 == 0,
          "a vector must be aligned to 16 bytes");
}

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t status) {
  return status == CUSPARSE_STATUS_SUCCESS ? "success" : "the stand-in refused the call";
}

// Version 0.0.0, so that no report mistakes this for the real library.
cusparseStatus_t cusparseGetProperty(libraryPropertyType /*type*/, int* value) {
  return call(__func__, [&] {
    require(value != nullptr, "the place for the result is null");
    *value = 0;
  });
}

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return call(__func__, [&] { handles.create(handle, {}); });
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  return call(__func__, [&] { handles.destroy(handle); });
}

// A view of device memory finishes the work of every stream, so the stream need not be kept.
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t /*stream*/) {
  return call(__func__, [&] { handles[handle]; });
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* vector, int64_t size, void* values,
                                     cudaDataType type) {
  return call(__func__, [&] {
    require_aligned_vector(values);
    vectors.create(vector, {size, values, type});
  });
}

cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void* values) {
  return call(__func__, [&] {
    require_aligned_vector(values);
    vectors[vector].values = values;
  });
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) {
  return call(__func__, [&] { vectors.destroy(vector); });
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols,
                                   int64_t nnz, void* offsets, void* columns, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t column_type,
                                   cusparseIndexBase_t base, cudaDataType type) {
  return call(__func__, [&] {
    create_matrix(matrix, {rows, cols, nnz, nnz, 1, false, offsets, columns, values, type},
                  offset_type, column_type, base);
  });
}

cusparseStatus_t cusparseCreateSlicedEll(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols,
                                         int64_t nnz, int64_t slots, int64_t slice_height,
                                         void* offsets, void* columns, void* values,
                                         cusparseIndexType_t offset_type,
                                         cusparseIndexType_t column_type, cusparseIndexBase_t base,
                                         cudaDataType type) {
  return call(__func__, [&] {
    create_matrix(matrix,
                  {rows, cols, nnz, slots, slice_height, true, offsets, columns, values, type},
                  offset_type, column_type, base);
  });
}

cusparseStatus_t cusparseCreateBsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols,
                                   int64_t blocks, int64_t height, int64_t width, void* offsets,
                                   void* columns, void* values, cusparseIndexType_t offset_type,
                                   cusparseIndexType_t column_type, cusparseIndexBase_t base,
                                   cudaDataType type, cusparseOrder_t order) {
  return call(__func__, [&] {
    require(height == width && height > 1, "the stand-in knows square blocks from 2 x 2 up only");
    require(order == CUSPARSE_ORDER_ROW || order == CUSPARSE_ORDER_COL, "no such order");
    create_matrix(matrix,
                  {rows, cols, blocks, blocks, 1, false, offsets, columns, values, type, height,
                   order == CUSPARSE_ORDER_ROW},
                  offset_type, column_type, base);
  });
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  return call(__func__, [&] { matrices.destroy(matrix); });
}

cusparseStatus_t cusparseSpMV_bufferSize(cusparseHandle_t handle, cusparseOperation_t op,
                                         const void* /*alpha*/, cusparseConstSpMatDescr_t a,
                                         cusparseConstDnVecDescr_t x, const void* /*beta*/,
                                         cusparseDnVecDescr_t y, cudaDataType compute_type,
                                         cusparseSpMVAlg_t algorithm, size_t* bytes) {
  return call(__func__, [&] {
    const Spmv spmv(handle, op, a, x, y, compute_type, algorithm);
    require(bytes != nullptr, "the place for the result is null");
    *bytes = static_cast<size_t>(spmv.buffer_bytes());
    spmv.a.sized_for = algorithm;
  });
}

cusparseStatus_t cusparseSpMV_preprocess(cusparseHandle_t handle, cusparseOperation_t op,
                                         const void* /*alpha*/, cusparseConstSpMatDescr_t a,
                                         cusparseConstDnVecDescr_t x, const void* /*beta*/,
                                         cusparseDnVecDescr_t y, cudaDataType compute_type,
                                         cusparseSpMVAlg_t algorithm, void* buffer) {
  return call(__func__, [&] {
    const Spmv spmv(handle, op, a, x, y, compute_type, algorithm);
    std::ranges::fill(spmv.buffer(buffer), Spmv::stamp);
    spmv.a.preprocessed_buffer = buffer;
  });
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t op, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x,
                              const void* beta, cusparseDnVecDescr_t y, cudaDataType compute_type,
                              cusparseSpMVAlg_t algorithm, void* buffer) {
  return call(__func__, [&] {
    const Spmv spmv(handle, op, a, x, y, compute_type, algorithm);
    const auto bytes = spmv.buffer(buffer);
    if (spmv.a.preprocessed_buffer != nullptr) {
      require(buffer == spmv.a.preprocessed_buffer &&
                  std::ranges::count(bytes, Spmv::stamp) == std::ssize(bytes),
              "the buffer must be the one that was preprocessed, untouched");
    }
    spmv.run(alpha, beta);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
