// Solves a system in PETSc from its CSR arrays, and then the steps that follow it, whenever
// slant-bench asks.
#include <malloc.h>

#include <memory>

#include "petsc/split_matrix.hpp"

namespace slant::bench::petsc {
namespace {

/// One configuration. Beside PETSc's options, `-extrapolate N` starts a step from the polynomial
/// through the last N solutions, and `-refresh_every N` keeps the preconditioner for N steps.
class Sequence {
public:
  Sequence(CsrExchange& problem, const char* options) : problem_(problem), matrix_(problem) {
    set_options(options);
    SLANT_PETSC(PetscOptionsGetInt(nullptr, nullptr, "-extrapolate", &most_past_, nullptr));
    SLANT_PETSC(PetscOptionsGetInt(nullptr, nullptr, "-refresh_every", &refresh_every_, nullptr));
  }

  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;

  ~Sequence() {
    KSPDestroy(&solver_);
    for (Vec& vector : past_) VecDestroy(&vector);
    for (Vec* vector : {&residual_, &b_, &x_}) VecDestroy(vector);
  }

  Solve step() {
    const bool first = steps_ == 0;
    const double assembly = seconds_on_all_ranks([&] {
      if (first) {
        matrix_.assemble();
      } else {
        matrix_.update_values();
      }
    });
    if (first) make_vectors();
    load(problem_.b(), b_);
    const double setup = seconds_on_all_ranks([&] {
      if (first) make_solver();
      if (steps_ % refresh_every_ == 0) set_up_preconditioner();
    });
    const double iterating = seconds_on_all_ranks([&] {
      if (!first && most_past_ > 0) extrapolate();
      SLANT_PETSC(KSPSolve(solver_, b_, x_));
    });
    ++steps_;
    store(x_, problem_.x());
    Solve solve = check_solve(solver_, assembly + setup + iterating, b_, x_, residual_);
    solve.assembly_seconds = assembly;
    solve.setup_seconds = setup;
    return solve;
  }

private:
  void make_vectors() {
    SLANT_PETSC(MatCreateVecs(matrix_.get(), &x_, &b_));
    SLANT_PETSC(VecDuplicate(b_, &residual_));
    if (problem_.near_null_count == 0) return;
    std::vector<Vec> basis(problem_.near_null_count);
    std::vector<double> overlaps(basis.size());
    for (int k = 0; k < problem_.near_null_count; ++k) {  // PETSc wants them orthonormal.
      SLANT_PETSC(VecDuplicate(b_, &basis[k]));
      load(problem_.near_null() + std::ptrdiff_t{k} * problem_.rows, basis[k]);
      SLANT_PETSC(VecMDot(basis[k], k, basis.data(), overlaps.data()));
      for (double& overlap : overlaps) overlap = -overlap;
      SLANT_PETSC(VecMAXPY(basis[k], k, overlaps.data(), basis.data()));
      SLANT_PETSC(VecNormalize(basis[k], nullptr));
    }
    MatNullSpace space = nullptr;
    SLANT_PETSC(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, problem_.near_null_count,
                                   basis.data(), &space));
    SLANT_PETSC(MatSetNearNullSpace(matrix_.get(), space));
    SLANT_PETSC(MatNullSpaceDestroy(&space));
    for (Vec& vector : basis) SLANT_PETSC(VecDestroy(&vector));
  }

  void make_solver() {
    SLANT_PETSC(KSPCreate(PETSC_COMM_WORLD, &solver_));
    SLANT_PETSC(KSPSetOperators(solver_, matrix_.get(), matrix_.get()));
    SLANT_PETSC(KSPSetNormType(solver_, KSP_NORM_UNPRECONDITIONED));
    SLANT_PETSC(
        KSPSetTolerances(solver_, problem_.tolerance, 0, PETSC_DEFAULT, problem_.iterations));
    SLANT_PETSC(KSPSetFromOptions(solver_));
  }

  void set_up_preconditioner() {
    if (steps_ > 0) {  // PETSc learns only by an assembly that the values have changed.
      SLANT_PETSC(MatAssemblyBegin(matrix_.get(), MAT_FINAL_ASSEMBLY));
      SLANT_PETSC(MatAssemblyEnd(matrix_.get(), MAT_FINAL_ASSEMBLY));
    }
    SLANT_PETSC(KSPSetOperators(solver_, matrix_.get(), matrix_.get()));
    SLANT_PETSC(KSPSetReusePreconditioner(solver_, PETSC_FALSE));
    SLANT_PETSC(KSPSetUp(solver_));
    SLANT_PETSC(KSPSetUpOnBlocks(solver_));
    SLANT_PETSC(KSPSetReusePreconditioner(solver_, PETSC_TRUE));
  }

  void extrapolate() {
    if (std::ssize(past_) < most_past_) SLANT_PETSC(VecDuplicate(x_, &past_.emplace_back()));
    std::rotate(past_.begin(), past_.end() - 1, past_.end());
    SLANT_PETSC(VecCopy(x_, past_.front()));
    const auto count = static_cast<PetscInt>(past_.size());
    std::vector<double> weights{static_cast<double>(count)};  // Binomials, with alternate signs.
    for (PetscInt k = 1; k < count; ++k) weights.push_back(weights.back() * (k - count) / (k + 1));
    weights.front() -= 1;  // x holds the last solution already.
    SLANT_PETSC(VecMAXPY(x_, count, weights.data(), past_.data()));
    SLANT_PETSC(KSPSetInitialGuessNonzero(solver_, PETSC_TRUE));
  }

  CsrExchange& problem_;
  PetscInt most_past_ = 0;
  PetscInt refresh_every_ = 1;
  int steps_ = 0;
  SplitMatrix matrix_;
  KSP solver_ = nullptr;
  Vec b_ = nullptr;
  Vec x_ = nullptr;
  Vec residual_ = nullptr;
  std::vector<Vec> past_;  // The newest first.
};

class Solves {
public:
  Solves(CsrExchange& problem, std::span<char*> methods) : problem_(problem), methods_(methods) {}

  /// One method is entered.
  void run(Channel& answer) {
    const auto method = std::ranges::find(answer.entered, true) - answer.entered.begin();
    if (answer.request == Request::solve) {
      sequence_ = std::make_unique<Sequence>(problem_, methods_[method]);
    }
    answer.solves.at(method) = sequence_->step();
  }

private:
  CsrExchange& problem_;
  std::span<char*> methods_;
  std::unique_ptr<Sequence> sequence_;
};

}  // namespace
}  // namespace slant::bench::petsc

int main(int argc, char** argv) {
  using namespace slant::bench::petsc;
  // Freed memory is kept, as slant's allocator keeps it, so a later set-up pays for no fresh pages.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  return serve<Solves>(argc, argv, &CsrExchange::channel);
}
