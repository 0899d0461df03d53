/* The part of <slant/slant.h> for solvers. */
#ifndef SLANT_C_SOLVERS_H
#define SLANT_C_SOLVERS_H

#include "operators.h"

#ifdef __cplusplus
extern "C" {
#endif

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

/* Called while T-GMRES makes its own AMG, ILU or LU, or turns to another preconditioner, with the
 * share that is done, from 0 to 1. Anything but 0 cancels the solve. Outside a solve, the call
 * then gives SLANT_ERROR_NUMERICAL. */
typedef int (*slant_setup_function)(void* context, slant_preconditioner_kind kind, double share);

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
  /* The last that _AUTO may climb to: _JACOBI, _AMG, _ILU, or by default _LU. */
  slant_preconditioner_kind strongest;
  /* For when T-GMRES makes AMG, as for slant_operator_create_amg. The vectors are copied. */
  int near_null_vectors;
  const double* near_null;
  int64_t block_size;
  slant_setup_function setup_progress; /* It gets `progress_context` too. */
} slant_solver_options;

/* What each solve starts with. */
typedef struct slant_solver_choice {
  slant_method method;
  slant_preconditioner_kind preconditioner;
  const char* reason; /* For people. It lasts until the solver's next use. */
} slant_solver_choice;

/* A way that a solve tried and left, or could not start. This struct will not grow. */
typedef struct slant_attempt {
  slant_method method;
  slant_preconditioner_kind preconditioner;
  int started;   /* 0 if the preconditioner could not be made. The running way then went on. */
  int iteration; /* Of the whole solve, when it was left. */
  double relative_residual; /* The best until then. */
  char outcome[256];        /* Why, for people. */
} slant_attempt;

#define SLANT_MAX_ATTEMPTS 12

typedef struct slant_solve_report {
  slant_stop_reason reason;
  int iterations;
  double relative_residual; /* Recomputed from the x returned. */
  int extrapolation_order;  /* T-GMRES: the past solutions that it started from. */
  int short_recurrence;     /* T-GMRES: whether it used the three-term recurrence. */
  /* What the solve ended with. It is not the choice if a stronger way took over. */
  slant_method method;
  slant_preconditioner_kind preconditioner;
  /* With each row divided by its norm. It must meet the tolerance too where those norms differ
   * widely, and is 0 where it was not needed. */
  double row_scaled_residual;
  int64_t polynomial_products; /* T-GMRES: those inside Chebyshev's polynomials. */
  int refreshed;               /* T-GMRES: whether it first brought a preconditioner up to date. */
  int attempt_count;           /* 0 if the solve ended with the way that it began with. */
  /* In order; of more than fit, the last. */
  slant_attempt attempts[SLANT_MAX_ATTEMPTS];
  char cause[512]; /* T-GMRES: what kept it from converging, for people; "" if it was cancelled. */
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

/* One system in one call. It chooses as T-GMRES does, but holds no history and leaves no solver. */
SLANT_C_API slant_status slant_solve_once(const slant_operator* a,
                                          const slant_solver_options* options, slant_scalar scalar,
                                          int64_t count, const void* b, void* x,
                                          slant_solve_report* report, size_t report_size);

/* Swaps in an operator of the same size, type and device. */
SLANT_C_API slant_status slant_solver_set_operator(slant_solver* solver, const slant_operator* a);

/* Swaps in the caller's preconditioner, or a kind for the solver to make. History is kept. */
SLANT_C_API slant_status slant_solver_set_preconditioner(slant_solver* solver,
                                                         const slant_operator* preconditioner);
SLANT_C_API slant_status slant_solver_set_preconditioner_kind(slant_solver* solver,
                                                              slant_preconditioner_kind kind);

/* Forgets T-GMRES's past solutions. GMRES keeps none. */
SLANT_C_API slant_status slant_solver_reset(slant_solver* solver);

#ifdef __cplusplus
}
#endif

#endif
