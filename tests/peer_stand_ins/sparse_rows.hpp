// A CSR matrix read to the host, for the stand-ins that make one matrix from two.
#pragma once

#include <algorithm>
#include <complex>
#include <map>
#include <vector>

#include "cusparse_objects.hpp"

namespace slant::stand_ins {

using Number = std::complex<double>;
using SparseRows = std::vector<std::map<int, Number>>;

struct CsrArrays {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t nnz;
  const void* offsets;
  const void* columns;
  const void* values = nullptr;
  cudaDataType type = CUDA_R_64F;
};

inline bool is_complex(cudaDataType type) {
  require(type == CUDA_R_64F || type == CUDA_C_64F, "the stand-in knows double precision only");
  return type == CUDA_C_64F;
}

inline Number read_scalar(const void* pointer, cudaDataType type) {
  return is_complex(type) ? host_scalar<Number>(pointer) : host_scalar<double>(pointer);
}

inline std::vector<Number> read_values(const CsrArrays& a) {
  const auto widened = [](auto values) {
    return std::vector<Number>(values.begin(), values.end());
  };
  return is_complex(a.type) ? widened(device_array<Number>(a.values, a.nnz))
                            : widened(device_array<double>(a.values, a.nnz));
}

enum class Part { pattern, everything };

inline SparseRows read_rows(const CsrArrays& a, Part part) {
  require(a.rows > 0 && a.cols > 0 && a.nnz > 0, "empty shapes must be kept away from cuSPARSE");
  const auto offsets = device_array<int>(a.offsets, a.rows + 1);
  const auto columns = device_array<int>(a.columns, a.nnz);
  require(offsets.front() == 0 && offsets.back() == a.nnz && std::ranges::is_sorted(offsets),
          "offsets must rise from 0 to nnz");
  const auto values = part == Part::pattern ? std::vector<Number>(a.nnz) : read_values(a);

  SparseRows rows(a.rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    int previous = -1;
    for (int entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      require(previous < columns[entry] && columns[entry] < a.cols,
              "columns must be sorted, and inside the matrix");
      previous = columns[entry];
      rows[row][previous] = values[entry];
    }
  }
  return rows;
}

inline std::vector<int> offsets_of(const SparseRows& rows) {
  std::vector<int> offsets{0};
  for (const auto& row : rows) offsets.push_back(offsets.back() + static_cast<int>(row.size()));
  return offsets;
}

inline void write_offsets(const SparseRows& rows, const void* to) {
  std::ranges::copy(offsets_of(rows), device_array<int>(to, std::ssize(rows) + 1).begin());
}

inline void write_columns(const SparseRows& rows, const void* to) {
  auto next = device_array<int>(to, offsets_of(rows).back()).begin();
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) *next++ = column;
  }
}

inline void write_values(const SparseRows& rows, const void* to, cudaDataType type) {
  const bool complex = is_complex(type);
  auto next =
      device_array<double>(to, std::int64_t{complex ? 2 : 1} * offsets_of(rows).back()).begin();
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      *next++ = value.real();
      if (complex) *next++ = value.imag();
    }
  }
}

/// A caller's buffer in which a step leaves something for later ones.
class StampedBuffer {
public:
  StampedBuffer(const void* pointer, std::int64_t bytes, unsigned char stamp)
      : pointer_(pointer), bytes_(bytes), stamp_(stamp) {
    std::ranges::fill(contents(), stamp_);
  }

  void require_untouched() const {
    require(std::ranges::count(contents(), stamp_) == bytes_,
            "an earlier step's buffer must still be there, untouched");
  }

private:
  std::span<unsigned char> contents() const {
    return device_array<unsigned char>(pointer_, bytes_);
  }

  const void* pointer_;
  std::int64_t bytes_;
  unsigned char stamp_;
};

}  // namespace slant::stand_ins
