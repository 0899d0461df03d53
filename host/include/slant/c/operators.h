/* The part of <slant/slant.h> for operators and preconditioners. */
#ifndef SLANT_C_OPERATORS_H
#define SLANT_C_OPERATORS_H

#include "matrices.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operators: what solvers solve with and precondition by ----
 * An operator is square, and `scalar` is that of its vectors, as for slant_spmv. */

typedef struct slant_operator slant_operator;

/* The caller's word. slant finds a matrix's symmetry by itself, so a mark is for what it cannot
 * see, such as a function's. A wrong one costs convergence, never a wrong answer. */
typedef int32_t slant_symmetry;
enum {
  SLANT_GENERAL = 800, /* No mark. */
  SLANT_HERMITIAN,
  SLANT_POSITIVE_DEFINITE, /* And so Hermitian. */
  SLANT_SYMMETRIC          /* Equal to its transpose, with no conjugation. */
};

/* What is known of an operator, from its entries and its mark. */
typedef struct slant_operator_properties {
  int hermitian;
  int symmetric;         /* Equal to its transpose. */
  int shifted_hermitian; /* It is sigma I + alpha H for some Hermitian H. */
  int definite;          /* Hermitian, with no eigenvalues of opposite signs. 0 if not proved. */
  double norm_bound;     /* On the rows' 1-norms; 0 for a function. */
} slant_operator_properties;

/* Sets y = Ax, in order on the device's stream, and returns 0. Anything else fails the call that
 * it serves. x and y are on the device, and y holds garbage on entry. */
typedef int (*slant_apply_function)(void* context, int64_t count, const void* x, void* y);

/* These two see later updates of the matrix. The second is sigma I + alpha H, never formed. */
SLANT_C_API slant_status slant_operator_create_matrix(slant_matrix* a, slant_symmetry symmetry,
                                                      slant_scalar scalar, slant_operator** result);
SLANT_C_API slant_status slant_operator_create_shifted(slant_number sigma, slant_number alpha,
                                                       slant_matrix* h, slant_symmetry symmetry,
                                                       slant_scalar scalar,
                                                       slant_operator** result);

/* `context` must outlive the operator and its solvers. The second takes a mark. */
SLANT_C_API slant_status slant_operator_create_callback(const slant_device* device, int64_t count,
                                                        slant_scalar scalar,
                                                        slant_apply_function apply, void* context,
                                                        slant_operator** result);
SLANT_C_API slant_status slant_operator_create_marked_callback(
    const slant_device* device, int64_t count, slant_symmetry symmetry, slant_scalar scalar,
    slant_apply_function apply, void* context, slant_operator** result);
SLANT_C_API slant_status slant_operator_destroy(slant_operator* a);

/* For its present values. It may read the whole matrix, and waits for the device. */
SLANT_C_API slant_status slant_operator_get_properties(const slant_operator* a,
                                                       slant_operator_properties* properties,
                                                       size_t properties_size);

/* y = Ax, on the device. */
SLANT_C_API slant_status slant_operator_apply(const slant_operator* a, slant_scalar scalar,
                                              int64_t count, const void* x, void* y);

/* ---- Preconditioners ----
 * Each is an operator, made from a matrix or a shifted matrix, whose updates it follows. One that
 * cannot serve the matrix is refused, saying why, now or at its first use after an update. */

/* The inverse of the diagonal blocks, of 1 to 128 rows. The second takes the matrix itself. */
SLANT_C_API slant_status slant_operator_create_jacobi(const slant_operator* a, int64_t block_size,
                                                      slant_operator** result);
SLANT_C_API slant_status slant_operator_create_block_jacobi(slant_matrix* a, int64_t block_size,
                                                            slant_scalar scalar,
                                                            slant_operator** result);

/* Chebyshev's polynomial, of a degree from 2. With 0 the degree follows from the spectrum. */
SLANT_C_API slant_status slant_operator_create_chebyshev(const slant_operator* a, int degree,
                                                         slant_operator** result);

/* The inverse, by transforms, of a constant stencil near the operator. `grid` has the points on
 * each of 1 to 3 axes, the last fastest. With 0 dimensions the matrix shows them. */
SLANT_C_API slant_status slant_operator_create_fft_inverse(const slant_operator* a, int dimensions,
                                                           const int64_t* grid,
                                                           slant_operator** result);

/* A cycle of algebraic multigrid. A node has `block_size` consecutive unknowns; with 0, the matrix
 * shows them. `near_null` has `vectors` vectors of the operator's size on the host, one after
 * another, and may have none. */
SLANT_C_API slant_status slant_operator_create_amg(const slant_operator* a, int64_t block_size,
                                                   int64_t vectors, const double* near_null,
                                                   slant_operator** result);

/* The inverse of incomplete LU factors. 1e-4 and 10 suit most matrices. */
SLANT_C_API slant_status slant_operator_create_ilu(const slant_operator* a, double drop_tolerance,
                                                   double fill_limit, slant_operator** result);

/* The inverse, by complete LU factors. */
SLANT_C_API slant_status slant_operator_create_lu(const slant_operator* a, slant_operator** result);

#ifdef __cplusplus
}
#endif

#endif
