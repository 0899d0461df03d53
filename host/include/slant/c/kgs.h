/* The part of <slant/slant.h> for the KGS simulation. */
#ifndef SLANT_C_KGS_H
#define SLANT_C_KGS_H

#include "matrices.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The Klein-Gordon-Schroedinger equations ----
 *   i (psi_t + nu psi) + a Lap(psi) + (g phi - V) psi = 0,
 *   epsilon^2 (phi_tt + gamma phi_t) - c^2 Lap(phi) + (m / epsilon)^2 phi = g |psi|^2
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

/* Whether a step of dt is divided into as many inner steps as the problem needs. With an accuracy,
 * such a step gives way to one that is chosen. */
typedef int32_t slant_kgs_stepping;
enum {
  SLANT_KGS_STEP_AUTO = 1600, /* It is, if dt is left at 0.02. */
  SLANT_KGS_STEP_WHOLE,
  SLANT_KGS_STEP_SUBDIVIDED
};

/* The inputs that a run keeps, as bits. */
typedef int32_t slant_kgs_terms;
enum {
  SLANT_KGS_WITH_POTENTIAL = 1,
  SLANT_KGS_WITH_IMAGINARY_POTENTIAL = 2,
  SLANT_KGS_WITH_MASK = 4,
  SLANT_KGS_WITH_DRIVE = 8
};

enum { SLANT_KGS_MAX_ORDER = 16 };

/* An order, a tolerance or an axis's points that are left at 0 are chosen, and
 * slant_kgs_get_options has the choices. */
typedef struct slant_kgs_options {
  size_t struct_size;
  slant_kgs_problem problem;   /* SLANT_KGS_COLLISION */
  slant_kgs_boundary boundary; /* SLANT_KGS_PERIODIC */
  int64_t grid[3];             /* 256, 256, 0. Points on each axis; see `dimensions`. */
  double box_low[3];           /* With these two all 0, the box is the problem's own. */
  double box_high[3];
  double a, g, c, m; /* 0.5, 1, 1, 1 */
  double dt;         /* 0.02 */
  double tolerance;  /* 0. Of a solve; with no accuracy, the choice is 1e-10. */
  int order;         /* 0. In space: even, and up to SLANT_KGS_MAX_ORDER. */
  int max_iterations;
  slant_kgs_solver solver;
  slant_kgs_preconditioner preconditioner;
  slant_format format;
  slant_generation generation;
  int64_t expected_steps;      /* 1000. Set-up spends only the time that these can repay. */
  slant_kgs_stepping stepping; /* SLANT_KGS_STEP_AUTO */
  int reserved;                /* Leave it 0. */
  double epsilon;              /* 1 */
  double psi_damping;          /* 0: nu */
  double phi_damping;          /* 0: gamma */
  double absorbing_layer;      /* 0. Its width, at both ends of every axis. */
  double accuracy; /* 0: none. A relative error of the fields; trial runs find what gives it. */
  double horizon;  /* 4. The time until which it holds. */
  int64_t step_multiple; /* 1. A chosen dt reaches the horizon in a multiple of this. */
  int time_order;        /* 0. 2, 4 or 6; with a named dt and no accuracy, the choice is 2. */
  int dimensions;        /* 0: as far as the last axis of `grid` that is not 0. Else 1 to 3. */
} slant_kgs_options;

/* Writes all of the part of the potential that changes in time, in order on the device's stream,
 * and returns 0. Anything else fails the call that it serves. The array is on the device, and times
 * come in any order. It must not use its simulation. */
typedef int (*slant_kgs_drive_function)(void* context, double time, int64_t count,
                                        double* potential);

/* Called after each step of the trial runs for an accuracy, which count from 1, with the share of
 * that run that is done. Anything but 0 makes slant_kgs_create give SLANT_ERROR_NUMERICAL. */
typedef int (*slant_kgs_trial_function)(void* context, int trial, double share);

/* The arrays are copied, and a NULL one is zero. The fields are for SLANT_KGS_CUSTOM;
 * SLANT_KGS_COLLISION takes the rest too. */
typedef struct slant_kgs_inputs {
  size_t struct_size;
  int64_t count; /* Of each array's elements: the grid's points. */
  const void* psi;
  const double* phi;
  const double* phi_t;
  const double* potential;
  slant_memory memory;               /* SLANT_ON_HOST */
  int reserved;                      /* Leave it 0. */
  const double* imaginary_potential; /* Absorbs psi where it is negative. */
  const double* mask; /* The fields are zero where this is. NULL leaves the whole box. */
  slant_kgs_drive_function drive;
  void* drive_context;
  slant_kgs_trial_function trial_callback;
  void* trial_context;
} slant_kgs_inputs;

/* Point j of axis k lies at first[k] + j * spacing[k]. Axes beyond the grid's have 0. */
typedef struct slant_kgs_grid {
  int64_t points;
  double first[3];
  double spacing[3];
  size_t required_bytes; /* As slant_kgs_get_required_bytes, for SLANT_KGS_WITH_POTENTIAL. */
} slant_kgs_grid;

typedef struct slant_kgs_info {
  int64_t steps;
  double time;
  int64_t points;
  slant_kgs_preconditioner psi_preconditioner;
  slant_kgs_preconditioner phi_preconditioner;
  slant_format format;
  int dimensions;
  char format_reason[256]; /* The classifier's, in one line for people. */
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
  double estimated_time_error;  /* Relative, for the worse of psi and phi. */
  double estimated_space_error; /* The same, from the grid and the stencil. */
  double points_per_wavelength; /* The first that fell short, or else the present one. */
  double points_needed;
  double edge_time; /* When a packet first reached an edge of a periodic box, or NaN. */
  char time_warning[256];
  char space_warning[256];
  double estimated_error; /* Of both kinds together. */
} slant_kgs_accuracy;

/* Integrals of the fields. The first four add up to the energy. */
typedef struct slant_kgs_observables {
  double kinetic_energy;    /* a |grad psi|^2 */
  double meson_energy;      /* (epsilon^2 phi_t^2 + c^2 |grad phi|^2 + (m phi / epsilon)^2) / 2 */
  double coupling_energy;   /* -g phi |psi|^2 */
  double potential_energy;  /* Re V |psi|^2 */
  double momentum[3];       /* Im(conj(psi) grad psi) - epsilon^2 phi_t grad phi */
  double centre_of_mass[3]; /* Of |psi|^2 in the box. Both have 0 beyond the grid's axes. */
} slant_kgs_observables;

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

/* The most device memory that a simulation holds, whichever orders are chosen. */
SLANT_C_API slant_status slant_kgs_get_required_bytes(const slant_kgs_options* options,
                                                      slant_kgs_terms terms, size_t* bytes);

/* `inputs` may be NULL. */
SLANT_C_API slant_status slant_kgs_create(const slant_device* device,
                                          const slant_kgs_options* options,
                                          const slant_kgs_inputs* inputs, slant_kgs** simulation);
SLANT_C_API slant_status slant_kgs_destroy(slant_kgs* simulation);

/* Advances by dt. A solve that fails is SLANT_ERROR_NUMERICAL. */
SLANT_C_API slant_status slant_kgs_step(slant_kgs* simulation, slant_kgs_step_report* report,
                                        size_t report_size);

/* Goes on from the fields and potentials that are not NULL, and keeps the others. The mask and the
 * drive cannot change. */
SLANT_C_API slant_status slant_kgs_set_fields(slant_kgs* simulation,
                                              const slant_kgs_inputs* inputs);

SLANT_C_API slant_status slant_kgs_get_options(const slant_kgs* simulation,
                                               slant_kgs_options* options, size_t options_size);
SLANT_C_API slant_status slant_kgs_get_info(const slant_kgs* simulation, slant_kgs_info* info,
                                            size_t info_size);
SLANT_C_API slant_status slant_kgs_get_invariants(slant_kgs* simulation, double* mass,
                                                  double* energy);

/* The net amounts that damping, a drive and slant_kgs_set_fields have added since the start. With
 * those taken off, mass and energy are conserved. */
SLANT_C_API slant_status slant_kgs_get_balance(slant_kgs* simulation, double* mass_added,
                                               double* energy_added);

/* Costs a pass over the fields for each axis. */
SLANT_C_API slant_status slant_kgs_get_accuracy(slant_kgs* simulation, slant_kgs_accuracy* accuracy,
                                                size_t accuracy_size);

/* These three share one solve, which brings phi level with psi. A NULL array is skipped. */
SLANT_C_API slant_status slant_kgs_get_summary(slant_kgs* simulation, slant_kgs_summary* summary,
                                               size_t summary_size);
SLANT_C_API slant_status slant_kgs_get_observables(slant_kgs* simulation,
                                                   slant_kgs_observables* observables,
                                                   size_t observables_size);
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

/* The same for a run that had a drive, which a checkpoint cannot hold. */
SLANT_C_API slant_status slant_kgs_resume_driven(const slant_device* device, const char* path,
                                                 double tolerance, int max_iterations,
                                                 slant_kgs_preconditioner preconditioner,
                                                 slant_kgs_drive_function drive, void* context,
                                                 slant_kgs** simulation);

#ifdef __cplusplus
}
#endif

#endif
