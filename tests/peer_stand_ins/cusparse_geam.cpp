// Host loops in place of cuSPARSE's sum of two matrices.
#include "sparse_rows.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cusparseMatDescr {};

namespace {

using namespace slant::stand_ins;

Registry<cusparseMatDescr> descriptions;

/// The arguments that the three steps share, checked.
struct Geam {
  CsrArrays a;
  CsrArrays b;

  Geam(cusparseHandle_t handle, std::initializer_list<cusparseMatDescr_t> described,
       const CsrArrays& first, const CsrArrays& second)
      : a(first), b(second) {
    handles[handle];
    for (cusparseMatDescr_t description : described) descriptions[description];
  }

  std::int64_t buffer_bytes() const { return 128 + a.rows + (a.nnz + b.nnz) / 8; }

  SparseRows sum(Part part, Number alpha, Number beta) const {
    SparseRows c(a.rows);
    for (const auto& [term, factor] : {std::pair(a, alpha), std::pair(b, beta)}) {
      const SparseRows rows = read_rows(term, part);
      for (std::size_t row = 0; row < c.size(); ++row) {
        for (const auto& [column, value] : rows[row]) c[row][column] += factor * value;
      }
    }
    return c;
  }

  void finish(const void* alpha, const void* beta, void* values, const int* offsets, int* columns,
              void* buffer) const {
    device_array<unsigned char>(buffer, buffer_bytes());
    const SparseRows c =
        sum(Part::everything, read_scalar(alpha, a.type), read_scalar(beta, a.type));
    require(std::ranges::equal(offsets_of(c), device_array<int>(offsets, a.rows + 1)),
            "cusparseXcsrgeam2Nnz must have written the offsets");
    write_columns(c, columns);
    write_values(c, values, a.type);
  }
};

}  // namespace

cusparseStatus_t cusparseCreateMatDescr(cusparseMatDescr_t* description) {
  return call(__func__, [&] { descriptions.create(description, {}); });
}

cusparseStatus_t cusparseDestroyMatDescr(cusparseMatDescr_t description) {
  return call(__func__, [&] { descriptions.destroy(description); });
}

cusparseStatus_t cusparseXcsrgeam2Nnz(cusparseHandle_t handle, int rows, int cols,
                                      cusparseMatDescr_t a, int a_nnz, const int* a_offsets,
                                      const int* a_columns, cusparseMatDescr_t b, int b_nnz,
                                      const int* b_offsets, const int* b_columns,
                                      cusparseMatDescr_t c, int* c_offsets, int* c_nnz,
                                      void* buffer) {
  return call(__func__, [&] {
    const Geam geam(handle, {a, b, c}, {rows, cols, a_nnz, a_offsets, a_columns},
                    {rows, cols, b_nnz, b_offsets, b_columns});
    require(c_nnz != nullptr, "the place for the result is null");
    std::ranges::fill(device_array<unsigned char>(buffer, geam.buffer_bytes()), 0);
    const SparseRows sum = geam.sum(Part::pattern, 1, 1);
    write_offsets(sum, c_offsets);
    *c_nnz = offsets_of(sum).back();
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define SLANT_GEAM_OPERANDS(T)                                                                  \
  cusparseHandle_t handle, int rows, int cols, const T *alpha, cusparseMatDescr_t a, int a_nnz, \
      const T *a_values, const int *a_offsets, const int *a_columns, const T *beta,             \
      cusparseMatDescr_t b, int b_nnz, const T *b_values, const int *b_offsets,                 \
      const int *b_columns, cusparseMatDescr_t c

#define SLANT_GEAM(type)                                                             \
  Geam(handle, {a, b, c}, {rows, cols, a_nnz, a_offsets, a_columns, a_values, type}, \
       {rows, cols, b_nnz, b_offsets, b_columns, b_values, type})

#define SLANT_DEFINE_GEAM(name, T, type)                                                          \
  cusparseStatus_t name##_bufferSizeExt(SLANT_GEAM_OPERANDS(T), const T*, const int*, const int*, \
                                        size_t* bytes) {                                          \
    return call(__func__, [&] {                                                                   \
      require(alpha != nullptr && beta != nullptr && bytes != nullptr, "a pointer is null");      \
      *bytes = static_cast<size_t>(SLANT_GEAM(type).buffer_bytes());                              \
    });                                                                                           \
  }                                                                                               \
  cusparseStatus_t name(SLANT_GEAM_OPERANDS(T), T* values, int* offsets, int* columns,            \
                        void* buffer) {                                                           \
    return call(__func__,                                                                         \
                [&] { SLANT_GEAM(type).finish(alpha, beta, values, offsets, columns, buffer); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

SLANT_DEFINE_GEAM(cusparseDcsrgeam2, double, CUDA_R_64F)
SLANT_DEFINE_GEAM(cusparseZcsrgeam2, cuDoubleComplex, CUDA_C_64F)
#undef SLANT_DEFINE_GEAM
#undef SLANT_GEAM
#undef SLANT_GEAM_OPERANDS
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
