/* slant's C interface, in C99. It needs no CUDA headers. docs/c-api.md is its manual.
 *
 * - A call returns SLANT_OK, or a status with a text in slant_last_error(). A failed call leaves
 *   its objects usable, and sets the handle that it was to make to NULL.
 * - Handles keep alive what they need, so they may be destroyed in any order. Destroying NULL does
 *   nothing. One thread at a time may use a handle; threads may share a device.
 * - Structs grow at their ends. Start options with their _init function, and pass the sizeof of a
 *   struct wherever a size follows it. NULL options are the defaults. A report may be NULL, and
 *   a failure that it would have told of is then in the status.
 * - Each group of constants has numbers of its own, so an argument in the wrong place is refused.
 */
#ifndef SLANT_SLANT_H
#define SLANT_SLANT_H

#include <stddef.h>
#include <stdint.h>

#define SLANT_VERSION_MAJOR 0
#define SLANT_VERSION_MINOR 2
#define SLANT_VERSION_PATCH 0

#define SLANT_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and version ---- */

typedef int32_t slant_status;
enum {
  SLANT_OK = 0,
  SLANT_ERROR_INVALID_ARGUMENT = 1,
  SLANT_ERROR_PARSE = 2,  /* A Matrix Market file's contents. */
  SLANT_ERROR_FILE = 3,   /* The system could not open, read or write it. */
  SLANT_ERROR_DEVICE = 4, /* No such device, or a CUDA call failed. */
  SLANT_ERROR_OUT_OF_MEMORY = 5,
  SLANT_ERROR_NUMERICAL = 6, /* A NaN, or a failed solve that no report tells of. */
  SLANT_ERROR_CALLBACK = 7,  /* The caller's operator or allocator failed. */
  SLANT_ERROR_INTERNAL = 8
};

/* Why this thread's last failed call failed, or "". It lasts until the thread's next failure. */
SLANT_C_API const char* slant_last_error(void);

/* "SLANT_OK", and so on. Never NULL. */
SLANT_C_API const char* slant_status_name(slant_status status);

/* That of the library that is running, such as "0.2.0". */
SLANT_C_API const char* slant_version(void);

/* ---- Types of data ---- */

/* A complex element is its real part and then its imaginary part, as in C99, C++ and CUDA. */
typedef int32_t slant_scalar;
enum { SLANT_FLOAT = 100, SLANT_DOUBLE, SLANT_COMPLEX_FLOAT, SLANT_COMPLEX_DOUBLE };

typedef int32_t slant_index_type;
enum { SLANT_INT32 = 200, SLANT_INT64 };

/* Where a pointer points. On a CPU device the two are the same. */
typedef int32_t slant_memory;
enum { SLANT_ON_HOST = 300, SLANT_ON_DEVICE };

/* A coefficient of any scalar type. With real data, `imag` must be 0. */
typedef struct slant_number {
  double real;
  double imag;
} slant_number;

static inline slant_number slant_complex(double real, double imag) {
  const slant_number number = {real, imag};
  return number;
}

static inline slant_number slant_real(double real) {
  return slant_complex(real, 0);
}

/* ---- Devices and memory ---- */

typedef struct slant_device slant_device;
typedef struct slant_buffer slant_buffer;

/* A pointer to this is a cudaStream_t. */
struct CUstream_st;

typedef int32_t slant_device_kind;
enum { SLANT_CPU = 400, SLANT_CUDA };

/* The source of a device's memory. This struct is copied and will not grow. `context` must outlive
 * all that is made on the device. */
typedef struct slant_allocator {
  /* Returns NULL if there is no memory. */
  void* (*allocate)(void* context, size_t bytes, size_t alignment, struct CUstream_st* stream);
  /* Work queued on `stream` may still be using the block. */
  void (*deallocate)(void* context, void* block, size_t bytes, struct CUstream_st* stream);
  void* context;
} slant_allocator;

typedef struct slant_device_info {
  slant_device_kind kind;
  int index;
  int64_t threads;
  struct CUstream_st* stream;
  size_t bytes_held; /* By all that was made on this device. */
  size_t peak_bytes_held;
  size_t bytes_available;
  char description[256];
} slant_device_info;

/* 0 without a driver, or in a build without CUDA. */
SLANT_C_API int slant_cuda_count(void);

/* 0 threads follows OpenMP's setting. A NULL allocator is the system's. */
SLANT_C_API slant_status slant_device_create_cpu(int threads, const slant_allocator* allocator,
                                                 slant_device** device);

/* All work is ordered on `stream`, which must outlive all that is made on the device. */
SLANT_C_API slant_status slant_device_create_cuda(int index, struct CUstream_st* stream,
                                                  const slant_allocator* allocator,
                                                  slant_device** device);

/* The first GPU if it can run slant's kernels, else the CPU. */
SLANT_C_API slant_status slant_device_create_best(slant_device** device);
SLANT_C_API slant_status slant_device_destroy(slant_device* device);
SLANT_C_API slant_status slant_device_get_info(const slant_device* device, slant_device_info* info,
                                               size_t info_size);

/* Whether the FFT preconditioner can run: it needs cuFFT on a GPU, and FFTW on a CPU. */
SLANT_C_API slant_status slant_device_has_fft(const slant_device* device, int* has_fft);

/* Waits for all work on the stream. */
SLANT_C_API slant_status slant_device_synchronize(const slant_device* device);

/* Uninitialised memory on a device. */
SLANT_C_API slant_status slant_buffer_create(const slant_device* device, size_t bytes,
                                             slant_buffer** buffer);
SLANT_C_API slant_status slant_buffer_destroy(slant_buffer* buffer);

/* NULL for an empty buffer, and for what is no buffer. */
SLANT_C_API void* slant_buffer_data(const slant_buffer* buffer);

/* Copies in the stream's order. Host memory is done with on return. */
SLANT_C_API slant_status slant_copy(const slant_device* device, void* to, slant_memory to_memory,
                                    const void* from, slant_memory from_memory, size_t bytes);

/* ---- Vectors: `count` elements of `scalar`, on the device ---- */

/* The sum of conj(x_i) y_i, and the 2-norm. Both wait for the device. */
SLANT_C_API slant_status slant_dot(const slant_device* device, slant_scalar scalar, int64_t count,
                                   const void* x, const void* y, slant_number* result);
SLANT_C_API slant_status slant_norm(const slant_device* device, slant_scalar scalar, int64_t count,
                                    const void* x, double* result);

/* Queues y = alpha x + beta y. A vector whose factor is 0 is not read. x may be y, but must not
 * otherwise overlap it. */
SLANT_C_API slant_status slant_axpby(const slant_device* device, slant_scalar scalar, int64_t count,
                                     slant_number alpha, const void* x, slant_number beta, void* y);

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
 * each of 2 or 3 axes, the last fastest. With 0 dimensions the matrix shows them. */
SLANT_C_API slant_status slant_operator_create_fft_inverse(const slant_operator* a, int dimensions,
                                                           const int64_t* grid,
                                                           slant_operator** result);

/* A cycle of algebraic multigrid. A node has `block_size` consecutive unknowns. `near_null` has
 * `vectors` vectors of the operator's size on the host, one after another, and may have none. */
SLANT_C_API slant_status slant_operator_create_amg(const slant_operator* a, int64_t block_size,
                                                   int64_t vectors, const double* near_null,
                                                   slant_operator** result);

/* The inverse of incomplete LU factors. 1e-4 and 10 suit most matrices. */
SLANT_C_API slant_status slant_operator_create_ilu(const slant_operator* a, double drop_tolerance,
                                                   double fill_limit, slant_operator** result);

/* The inverse, by complete LU factors. */
SLANT_C_API slant_status slant_operator_create_lu(const slant_operator* a, slant_operator** result);

/* ---- GMRES and T-GMRES ---- */

typedef struct slant_solver slant_solver;

typedef int32_t slant_method;
enum {
  SLANT_METHOD_AUTO = 1400,
  SLANT_METHOD_GMRES,
  SLANT_METHOD_CG,     /* For a Hermitian definite operator. */
  SLANT_METHOD_MINRES, /* For a Hermitian operator. */
  SLANT_METHOD_BICGSTAB,
  SLANT_METHOD_COCG,             /* For a complex symmetric operator. */
  SLANT_METHOD_SHORT_RECURRENCE, /* For sigma I + alpha H, with no preconditioner. */
  SLANT_METHOD_CORRECTIONS       /* x += P (b - Ax), where P is Chebyshev's or the FFT inverse. */
};

typedef int32_t slant_preconditioner_kind;
enum {
  SLANT_PRECONDITIONER_AUTO = 1500,
  SLANT_PRECONDITIONER_NONE,
  SLANT_PRECONDITIONER_CHEBYSHEV,
  SLANT_PRECONDITIONER_FFT,
  SLANT_PRECONDITIONER_JACOBI,
  SLANT_PRECONDITIONER_AMG,
  SLANT_PRECONDITIONER_ILU,
  SLANT_PRECONDITIONER_LU,
  SLANT_PRECONDITIONER_BLOCK_JACOBI, /* Only reported, like the next: to ask for one, give it. */
  SLANT_PRECONDITIONER_CUSTOM
};

/* "cg", "block-jacobi", and so on. Never NULL. */
SLANT_C_API const char* slant_method_name(slant_method method);
SLANT_C_API const char* slant_preconditioner_name(slant_preconditioner_kind kind);

typedef int32_t slant_stop_reason;
enum {
  SLANT_STOP_CONVERGED = 900,
  SLANT_STOP_ITERATION_LIMIT,
  SLANT_STOP_STAGNATED,  /* A whole cycle gained nothing. */
  SLANT_STOP_NOT_FINITE, /* A NaN or an Inf in b, the guess or an operator. */
  SLANT_STOP_CANCELLED   /* The progress function said stop. */
};

/* Called after each iteration, from 1, with the residual's estimate. Anything but 0 stops. */
typedef int (*slant_progress_function)(void* context, int iteration, double relative_residual);

typedef struct slant_solver_options {
  size_t struct_size;
  double tolerance;   /* On |b - Ax| / |b|. 0 is 1e-10, or 1e-5 in single precision. */
  int max_iterations; /* 10000 */
  int restart;        /* 30 */
  const slant_operator* preconditioner; /* An approximate inverse, applied on the right. */
  slant_progress_function progress;
  void* progress_context;
  int history;  /* 5. The past solutions that T-GMRES extrapolates from, up to 8. */
  int reserved; /* Leave it 0. */
  /* T-GMRES chooses each that is left at _AUTO. It makes a preconditioner only if none is given. */
  slant_method method;
  slant_preconditioner_kind preconditioner_kind;
} slant_solver_options;

/* What each solve starts with. */
typedef struct slant_solver_choice {
  slant_method method;
  slant_preconditioner_kind preconditioner;
  const char* reason; /* For people. It lasts until the solver's next use. */
} slant_solver_choice;

typedef struct slant_solve_report {
  slant_stop_reason reason;
  int iterations;
  double relative_residual; /* Recomputed from the x returned. */
  int extrapolation_order;  /* T-GMRES: the past solutions that it started from. */
  int short_recurrence;     /* T-GMRES: whether it used the three-term recurrence. */
  /* What the solve ended with. It is not the choice if that stalled, and a safer way took over. */
  slant_method method;
  slant_preconditioner_kind preconditioner;
  /* With each row divided by its norm. It must meet the tolerance too where those norms differ
   * widely, and is 0 where it was not needed. */
  double row_scaled_residual;
  int64_t polynomial_products; /* T-GMRES: those inside Chebyshev's polynomials. */
  int refreshed;               /* T-GMRES: whether it first brought a preconditioner up to date. */
  int reserved;
} slant_solve_report;

SLANT_C_API slant_status slant_solver_options_init(slant_solver_options* options, size_t size);

/* Restarted GMRES, with the caller's preconditioner or none. It chooses nothing. */
SLANT_C_API slant_status slant_solver_create_gmres(const slant_operator* a,
                                                   const slant_solver_options* options,
                                                   slant_solver** solver);

/* For one system, or a sequence whose solution moves smoothly, in equal steps. It chooses its
 * method and preconditioner from the operator. */
SLANT_C_API slant_status slant_solver_create_tgmres(const slant_operator* a,
                                                    const slant_solver_options* options,
                                                    slant_solver** solver);
SLANT_C_API slant_status slant_solver_destroy(slant_solver* solver);
SLANT_C_API slant_status slant_solver_get_choice(const slant_solver* solver,
                                                 slant_solver_choice* choice, size_t choice_size);

/* b and x are on the device. x holds the guess on entry and the best iterate on return. Failing to
 * converge is told by the report's reason or, if that is NULL, by SLANT_ERROR_NUMERICAL. */
SLANT_C_API slant_status slant_solve(slant_solver* solver, slant_scalar scalar, int64_t count,
                                     const void* b, void* x, slant_solve_report* report,
                                     size_t report_size);

/* Swaps in an operator of the same size, type and device. */
SLANT_C_API slant_status slant_solver_set_operator(slant_solver* solver, const slant_operator* a);

/* Swaps in the caller's preconditioner, or a kind for the solver to make. History is kept. */
SLANT_C_API slant_status slant_solver_set_preconditioner(slant_solver* solver,
                                                         const slant_operator* preconditioner);
SLANT_C_API slant_status slant_solver_set_preconditioner_kind(slant_solver* solver,
                                                              slant_preconditioner_kind kind);

/* Forgets T-GMRES's past solutions. GMRES keeps none. */
SLANT_C_API slant_status slant_solver_reset(slant_solver* solver);

/* ---- The Klein-Gordon-Schroedinger equations ----
 *   i psi_t + a Lap(psi) + (g phi - V) psi = 0,    phi_tt - c^2 Lap(phi) + m^2 phi = g |psi|^2
 * psi holds complex doubles and the other fields doubles, with the last axis fastest. */

typedef struct slant_kgs slant_kgs;

typedef int32_t slant_kgs_problem;
enum {
  SLANT_KGS_COLLISION = 1000,
  SLANT_KGS_PLANE,
  SLANT_KGS_SOLITON,
  SLANT_KGS_CNOIDAL,
  SLANT_KGS_CUSTOM /* Starts from the caller's inputs. */
};

typedef int32_t slant_kgs_boundary;
enum { SLANT_KGS_PERIODIC = 1100, SLANT_KGS_DIRICHLET };

typedef int32_t slant_kgs_solver;
enum { SLANT_KGS_TGMRES = 1200, SLANT_KGS_GMRES };

typedef int32_t slant_kgs_preconditioner;
enum {
  SLANT_KGS_PRECONDITIONER_AUTO = 1300,
  SLANT_KGS_PRECONDITIONER_NONE,
  SLANT_KGS_PRECONDITIONER_CHEBYSHEV,
  SLANT_KGS_PRECONDITIONER_FFT,
  SLANT_KGS_PRECONDITIONER_JACOBI
};

/* Whether a step of dt is divided into as many inner steps as keep its error under 1%. */
typedef int32_t slant_kgs_stepping;
enum {
  SLANT_KGS_STEP_AUTO = 1600, /* It is, if dt is left at 0.02. */
  SLANT_KGS_STEP_WHOLE,
  SLANT_KGS_STEP_SUBDIVIDED
};

typedef struct slant_kgs_options {
  size_t struct_size;
  slant_kgs_problem problem;   /* SLANT_KGS_COLLISION */
  slant_kgs_boundary boundary; /* SLANT_KGS_PERIODIC */
  int64_t grid[3];             /* 256, 256, 0. Points on each axis; a third of 0 makes it 2D. */
  double box_low[3];           /* With these two all 0, the box is the problem's own. */
  double box_high[3];
  double a, g, c, m; /* 0.5, 1, 1, 1 */
  double dt;         /* 0.02 */
  double tolerance;  /* 1e-10 */
  int order;         /* In space: 2, or 4. */
  int max_iterations;
  slant_kgs_solver solver;
  slant_kgs_preconditioner preconditioner;
  slant_format format;
  slant_generation generation;
  int64_t expected_steps;      /* 1000. Set-up spends only the time that these can repay. */
  slant_kgs_stepping stepping; /* SLANT_KGS_STEP_AUTO */
  int reserved;                /* Leave it 0. */
} slant_kgs_options;

/* The arrays are copied, and a NULL one is zero. The fields are for SLANT_KGS_CUSTOM;
 * SLANT_KGS_COLLISION takes a potential too. */
typedef struct slant_kgs_inputs {
  size_t struct_size;
  int64_t count; /* Of each array's elements: the grid's points. */
  const void* psi;
  const double* phi;
  const double* phi_t;
  const double* potential;
  slant_memory memory; /* SLANT_ON_HOST */
  int reserved;        /* Leave it 0. */
} slant_kgs_inputs;

/* Point j of axis k lies at first[k] + j * spacing[k]. A 2D grid has 0 for the third. */
typedef struct slant_kgs_grid {
  int64_t points;
  double first[3];
  double spacing[3];
  size_t required_bytes; /* The most device memory that a simulation holds. */
} slant_kgs_grid;

typedef struct slant_kgs_info {
  int64_t steps;
  double time;
  int64_t points;
  slant_kgs_preconditioner psi_preconditioner;
  slant_kgs_preconditioner phi_preconditioner;
  slant_format format;
  int dimensions;
} slant_kgs_info;

/* Over a step's inner steps: the sum of their iterations, and the worst of their residuals. */
typedef struct slant_kgs_step_report {
  int psi_iterations;
  int phi_iterations;
  double psi_residual;
  double phi_residual;
  int inner_steps;
  int resolved; /* 0 once the run has seen that it is not. slant_kgs_get_accuracy says why. */
} slant_kgs_step_report;

/* How far a run can be trusted, from its start until now. */
typedef struct slant_kgs_accuracy {
  int resolved;                 /* In time and in space: both warnings are empty. */
  int inner_steps;              /* That a step now takes. */
  double estimated_time_error;  /* Relative, in the 2-norm, for the worse of psi and phi. */
  double estimated_space_error; /* The same, from the stencil alone. */
  double points_per_wavelength; /* The first that fell short, or else the present one. */
  double points_needed;
  double edge_time; /* When a packet first reached an edge of a periodic box, or NaN. */
  char time_warning[256];
  char space_warning[256];
} slant_kgs_accuracy;

typedef struct slant_kgs_summary {
  double max_abs_psi;
  double max_phi;
  double error_psi; /* In the maximum norm; NaN where no exact solution is known. */
  double error_phi;
} slant_kgs_summary;

SLANT_C_API slant_status slant_kgs_options_init(slant_kgs_options* options, size_t size);
SLANT_C_API slant_status slant_kgs_inputs_init(slant_kgs_inputs* inputs, size_t size);
SLANT_C_API slant_status slant_kgs_get_grid(const slant_kgs_options* options, slant_kgs_grid* grid,
                                            size_t grid_size);

/* `inputs` may be NULL. */
SLANT_C_API slant_status slant_kgs_create(const slant_device* device,
                                          const slant_kgs_options* options,
                                          const slant_kgs_inputs* inputs, slant_kgs** simulation);
SLANT_C_API slant_status slant_kgs_destroy(slant_kgs* simulation);

/* Advances by dt. A solve that fails is SLANT_ERROR_NUMERICAL. */
SLANT_C_API slant_status slant_kgs_step(slant_kgs* simulation, slant_kgs_step_report* report,
                                        size_t report_size);
SLANT_C_API slant_status slant_kgs_get_options(const slant_kgs* simulation,
                                               slant_kgs_options* options, size_t options_size);
SLANT_C_API slant_status slant_kgs_get_info(const slant_kgs* simulation, slant_kgs_info* info,
                                            size_t info_size);
SLANT_C_API slant_status slant_kgs_get_invariants(slant_kgs* simulation, double* mass,
                                                  double* energy);

/* Costs a pass over the fields for each axis. */
SLANT_C_API slant_status slant_kgs_get_accuracy(slant_kgs* simulation, slant_kgs_accuracy* accuracy,
                                                size_t accuracy_size);

/* These two cost one solve, which brings phi level with psi. A NULL array is skipped. */
SLANT_C_API slant_status slant_kgs_get_summary(slant_kgs* simulation, slant_kgs_summary* summary,
                                               size_t summary_size);
SLANT_C_API slant_status slant_kgs_get_fields(slant_kgs* simulation, int64_t count, void* psi,
                                              double* phi, double* phi_t, slant_memory memory);

/* The file is replaced whole or not at all. */
SLANT_C_API slant_status slant_kgs_save_checkpoint(slant_kgs* simulation, const char* path);
SLANT_C_API slant_status slant_kgs_resume(const slant_device* device, const char* path,
                                          slant_kgs** simulation);

/* The same, solving in another way. A 0 keeps what the run had. */
SLANT_C_API slant_status slant_kgs_resume_with(const slant_device* device, const char* path,
                                               double tolerance, int max_iterations,
                                               slant_kgs_preconditioner preconditioner,
                                               slant_kgs** simulation);

#ifdef __cplusplus
}
#endif

#endif
