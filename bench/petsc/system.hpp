// One of the scheme's matrices on a periodic DMDA, with a method that solves with it.
#pragma once

#include <petscdmda.h>

#include <array>
#include <vector>

#include "petsc/exchange.hpp"
#include "petsc/server.hpp"

namespace slant::bench::petsc {

/// sigma I + alpha L. The ranks divide the slowest axis, so PETSc's order of points is slant's.
class System {
public:
  /// `options` are PETSc's, and `-from_field`, which starts a solve from the field that it will
  /// advance, not from the previous solution.
  System(const KgsExchange& problem, PetscScalar sigma, PetscScalar alpha, const char* options)
      : problem_(problem), sigma_(sigma), alpha_(alpha) {
    set_options(options);
    SLANT_PETSC(PetscOptionsHasName(nullptr, nullptr, "-from_field", &from_field_));
    create_grid();
    create_solver();
    SLANT_PETSC(MatCreateVecs(matrix_, &solution_, &residual_));
    SLANT_PETSC(VecGetOwnershipRange(solution_, &first_, &end_));
    if (PetscDefined(USE_COMPLEX)) locate_diagonal();
  }

  System(const System&) = delete;
  System& operator=(const System&) = delete;

  ~System() {
    VecDestroy(&residual_);
    VecDestroy(&solution_);
    KSPDestroy(&solver_);
    DMDestroy(&grid_);
  }

  Mat matrix() const { return matrix_; }
  Vec solution() const { return solution_; }
  PetscInt first() const { return first_; }
  PetscInt count() const { return end_ - first_; }

  /// Writes straight into the matrix's values. The preconditioner is kept.
  void set_diagonal(const double* phi, PetscScalar per_phi) {
    PetscScalar* values = nullptr;
    SLANT_PETSC(MatSeqAIJGetArray(own_block_, &values));
    for (PetscInt i = 0; i < count(); ++i) values[diagonal_[i]] = without_phi_ + per_phi * phi[i];
    SLANT_PETSC(MatSeqAIJRestoreArray(own_block_, &values));
  }

  /// PETSc stops on its recurrence's residual, and the check of the true one is not timed.
  Solve solve(Vec rhs, Vec field) {
    const double seconds = seconds_on_all_ranks([&] {
      if (from_field_) SLANT_PETSC(VecCopy(field, solution_));
      SLANT_PETSC(KSPSolve(solver_, rhs, solution_));
    });
    return check_solve(solver_, seconds, rhs, solution_, residual_);
  }

private:
  void create_grid() {
    constexpr DMBoundaryType periodic = DM_BOUNDARY_PERIODIC;
    const auto [nx, ny, nz] = problem_.sides;
    if (problem_.dimensions == 2) {
      SLANT_PETSC(DMDACreate2d(PETSC_COMM_WORLD, periodic, periodic, DMDA_STENCIL_STAR, nx, ny, 1,
                               PETSC_DECIDE, 1, 1, nullptr, nullptr, &grid_));
    } else {
      SLANT_PETSC(DMDACreate3d(PETSC_COMM_WORLD, periodic, periodic, periodic, DMDA_STENCIL_STAR,
                               nx, ny, nz, 1, 1, PETSC_DECIDE, 1, 1, nullptr, nullptr, nullptr,
                               &grid_));
    }
    SLANT_PETSC(DMSetFromOptions(grid_));
    SLANT_PETSC(DMSetUp(grid_));
  }

  void create_solver() {
    // Leaves room for rounding between the recurrence's residual and the true one.
    const double tolerance = 0.99 * problem_.tolerance;
    constexpr PetscInt max_iterations = 2000;
    SLANT_PETSC(KSPCreate(PETSC_COMM_WORLD, &solver_));
    SLANT_PETSC(KSPSetDM(solver_, grid_));
    SLANT_PETSC(KSPSetComputeOperators(solver_, assemble_level, this));
    SLANT_PETSC(KSPSetNormType(solver_, KSP_NORM_UNPRECONDITIONED));
    SLANT_PETSC(KSPSetTolerances(solver_, tolerance, 0, PETSC_DEFAULT, max_iterations));
    SLANT_PETSC(KSPSetInitialGuessNonzero(solver_, PETSC_TRUE));
    SLANT_PETSC(KSPSetFromOptions(solver_));
    SLANT_PETSC(KSPSetUp(solver_));
    SLANT_PETSC(KSPSetUpOnBlocks(solver_));
    SLANT_PETSC(KSPSetReusePreconditioner(solver_, PETSC_TRUE));
    SLANT_PETSC(KSPGetOperators(solver_, &matrix_, nullptr));
  }

  static PetscErrorCode assemble_level(KSP solver, Mat, Mat matrix, void* system) {
    DM grid = nullptr;
    PetscCall(KSPGetDM(solver, &grid));
    static_cast<System*>(system)->assemble(grid, matrix);
    return 0;
  }

  /// Multigrid restricts by the interpolation's transpose, so a level is scaled by its cell volume.
  void assemble(DM grid, Mat matrix) {
    DMDALocalInfo level;
    SLANT_PETSC(DMDAGetLocalInfo(grid, &level));
    const double coarsening = static_cast<double>(problem_.sides[0]) / level.mx;
    const double volume = std::pow(coarsening, level.dim);
    std::array<PetscScalar, 7> row{volume * sigma_};
    for (int axis = 0; axis < level.dim; ++axis) {
      const double h = coarsening * problem_.spacings.at(axis);
      row.at(2 * axis + 1) = row.at(2 * axis + 2) = volume * alpha_ / (h * h);
      row[0] -= 2 * volume * alpha_ / (h * h);
    }
    if (grid == grid_) without_phi_ = row[0];

    for (PetscInt k = level.zs; k < level.zs + level.zm; ++k) {
      for (PetscInt j = level.ys; j < level.ys + level.ym; ++j) {
        for (PetscInt i = 0; i < level.mx; ++i) {
          const MatStencil points[] = {{k, j, i, 0},     {k, j, i - 1, 0}, {k, j, i + 1, 0},
                                       {k, j - 1, i, 0}, {k, j + 1, i, 0}, {k - 1, j, i, 0},
                                       {k + 1, j, i, 0}};
          SLANT_PETSC(MatSetValuesStencil(matrix, 1, points, 2 * level.dim + 1, points, row.data(),
                                          INSERT_VALUES));
        }
      }
    }
    SLANT_PETSC(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    SLANT_PETSC(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    SLANT_PETSC(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE));
  }

  void locate_diagonal() {
    SLANT_PETSC(MatGetDiagonalBlock(matrix_, &own_block_));
    PetscInt rows = 0;
    const PetscInt* offsets = nullptr;
    const PetscInt* columns = nullptr;
    PetscBool done = PETSC_FALSE;
    SLANT_PETSC(
        MatGetRowIJ(own_block_, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
    diagonal_.assign(offsets, offsets + rows);
    for (PetscInt row = 0; row < rows; ++row) {
      while (columns[diagonal_[row]] != row) ++diagonal_[row];
    }
    SLANT_PETSC(
        MatRestoreRowIJ(own_block_, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  }

  const KgsExchange& problem_;
  PetscScalar sigma_;
  PetscScalar alpha_;
  PetscScalar without_phi_ = 0;
  PetscBool from_field_ = PETSC_FALSE;
  DM grid_ = nullptr;
  KSP solver_ = nullptr;
  Mat matrix_ = nullptr;
  Mat own_block_ = nullptr;
  Vec solution_ = nullptr;
  Vec residual_ = nullptr;
  PetscInt first_ = 0;
  PetscInt end_ = 0;
  std::vector<PetscInt> diagonal_;
};

}  // namespace slant::bench::petsc
