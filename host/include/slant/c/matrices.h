/* The part of <slant/slant.h> for matrices and their arithmetic. */
#ifndef SLANT_C_MATRICES_H
#define SLANT_C_MATRICES_H

#include "devices.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Matrices ---- */

typedef struct slant_matrix slant_matrix;

typedef int32_t slant_format;
enum {
  SLANT_FORMAT_NONE = 499, /* Only reported: that of a matrix that has not yet needed one. */
  SLANT_FORMAT_AUTO,
  SLANT_FORMAT_DIA,
  SLANT_FORMAT_BRCSD1,
  SLANT_FORMAT_BRCSD2,
  SLANT_FORMAT_INDEXBDIA,
  SLANT_FORMAT_CSR,
  SLANT_FORMAT_SELL
};

/* When a diagonal format on a GPU gets kernels compiled for its pattern. */
typedef int32_t slant_generation;
enum { SLANT_GENERATE_AUTO = 600, SLANT_GENERATE_NEVER, SLANT_GENERATE_ALWAYS };

typedef int32_t slant_op;
enum { SLANT_OP_NONE = 700, SLANT_OP_TRANSPOSE, SLANT_OP_CONJUGATE_TRANSPOSE };

typedef struct slant_matrix_options {
  size_t struct_size;
  slant_format format;
  slant_generation generation;
  int defer_format;            /* 0. Stays in plain CSR until a call needs the format. */
  int allow_timing;            /* 1. Set-up may time the formats where it is unsure. */
  int find_constant_diagonals; /* 1. Stores a diagonal of equal values as one value. */
  int remainder;               /* 0. DIA or BRCSD, if named, may put stray entries aside. */
  int64_t expected_products;   /* 1000. Set-up spends only the time that these can repay. */
  int64_t block_size;          /* IndexBDIA's. 0 finds the best. */
  /* Offsets (column minus row) of diagonals to store in full because updates will change them. */
  const int64_t* varying_diagonals;
  int64_t varying_diagonal_count;
} slant_matrix_options;

typedef struct slant_matrix_info {
  int64_t rows;
  int64_t cols;
  int64_t nnz; /* After repeated entries are summed. Stored zeros count. */
  slant_scalar scalar;
  slant_format format;
  int64_t storage_bytes;
  const char* reason; /* For its format, for people. It lasts until the matrix's next use. */
  int replanned; /* The last update made a constant diagonal vary, and so stored the matrix anew. */
  int reserved;
} slant_matrix_info;

SLANT_C_API slant_status slant_matrix_options_init(slant_matrix_options* options, size_t size);

/* These copy the arrays. Entries may come in any order, within a row for CSR, and repeated ones
 * are summed. `base` is 0 or 1. */
SLANT_C_API slant_status slant_matrix_create_csr(
    const slant_device* device, int64_t rows, int64_t cols, int64_t nnz, const void* row_offsets,
    const void* columns, const void* values, slant_index_type offset_type,
    slant_index_type index_type, int base, slant_scalar scalar, slant_memory memory,
    const slant_matrix_options* options, slant_matrix** matrix);
SLANT_C_API slant_status slant_matrix_create_coo(const slant_device* device, int64_t rows,
                                                 int64_t cols, int64_t nnz, const void* row_indices,
                                                 const void* columns, const void* values,
                                                 slant_index_type index_type, int base,
                                                 slant_scalar scalar, slant_memory memory,
                                                 const slant_matrix_options* options,
                                                 slant_matrix** matrix);

/* Matrix Market files, plain or gzipped. */
SLANT_C_API slant_status slant_matrix_read(const slant_device* device, const char* path,
                                           slant_scalar scalar, const slant_matrix_options* options,
                                           slant_matrix** matrix);
SLANT_C_API slant_status slant_matrix_write(const slant_matrix* matrix, const char* path);

SLANT_C_API slant_status slant_matrix_destroy(slant_matrix* matrix);
SLANT_C_API slant_status slant_matrix_get_info(const slant_matrix* matrix, slant_matrix_info* info,
                                               size_t info_size);

/* Takes new values in the order of the arrays that the matrix was made from, or, for one that was
 * read or computed, in the order of slant_matrix_export_csr. */
SLANT_C_API slant_status slant_matrix_update_values(slant_matrix* matrix, int64_t count,
                                                    const void* values, slant_scalar scalar,
                                                    slant_memory memory);

/* Takes nnz new values in the order of slant_matrix_export_csr, for any matrix. */
SLANT_C_API slant_status slant_matrix_update_sorted_values(slant_matrix* matrix, int64_t count,
                                                           const void* values, slant_scalar scalar,
                                                           slant_memory memory);

/* Takes min(rows, cols) values for the main diagonal, all of which must be in the pattern. */
SLANT_C_API slant_status slant_matrix_update_diagonal(slant_matrix* matrix, int64_t count,
                                                      const void* values, slant_scalar scalar,
                                                      slant_memory memory);

/* Writes zero-based CSR with sorted, unique columns. The arrays are sized for `rows` and `nnz`,
 * which must be the matrix's. */
SLANT_C_API slant_status slant_matrix_export_csr(const slant_matrix* matrix, int64_t rows,
                                                 int64_t nnz, void* row_offsets, void* columns,
                                                 void* values, slant_index_type offset_type,
                                                 slant_index_type index_type, slant_scalar scalar,
                                                 slant_memory memory);

/* Builds all that slant_spmv needs for `op` on vectors of `scalar`, which then neither allocates
 * nor waits. For a transpose, call it again after an update. */
SLANT_C_API slant_status slant_matrix_prepare(slant_matrix* matrix, slant_op op,
                                              slant_scalar scalar);

/* Queues y = alpha op(A) x + beta y. x and y are on the device, and must not overlap. `scalar` is
 * theirs: that of A or, for a real A, its complex type. With beta = 0, y is not read. */
SLANT_C_API slant_status slant_spmv(slant_matrix* a, slant_op op, slant_scalar scalar,
                                    slant_number alpha, const void* x, int64_t x_count,
                                    slant_number beta, void* y, int64_t y_count);

/* Which elements of a dense matrix lie side by side: a row's, as in C, or a column's. */
typedef int32_t slant_dense_order;
enum { SLANT_BY_ROWS = 1700, SLANT_BY_COLUMNS };

/* Y = alpha op(A) X + beta Y, as slant_spmv, for `count` vectors at once: the columns of X and Y.
 * A leading dimension is the distance in elements from each row to the next, or in column order
 * from each column. What lies between them is neither read nor written. */
SLANT_C_API slant_status slant_spmm(slant_matrix* a, slant_op op, slant_scalar scalar,
                                    int64_t count, slant_number alpha, const void* x,
                                    int64_t x_rows, slant_dense_order x_order, int64_t x_leading,
                                    slant_number beta, void* y, int64_t y_rows,
                                    slant_dense_order y_order, int64_t y_leading);

/* ---- Sums, products and transposes ----
 * Operands share a device and a scalar type. A result stays on that device in plain CSR, and gets
 * the format that `options` asks for when a call first needs one. */

/* alpha A + beta B. */
SLANT_C_API slant_status slant_matrix_add(slant_number alpha, const slant_matrix* a,
                                          slant_number beta, const slant_matrix* b,
                                          const slant_matrix_options* options,
                                          slant_matrix** result);
SLANT_C_API slant_status slant_matrix_multiply(const slant_matrix* a, const slant_matrix* b,
                                               const slant_matrix_options* options,
                                               slant_matrix** result);

/* op(A). SLANT_OP_NONE gives a copy. */
SLANT_C_API slant_status slant_matrix_transpose(const slant_matrix* a, slant_op op,
                                                const slant_matrix_options* options,
                                                slant_matrix** result);

#ifdef __cplusplus
}
#endif

#endif
