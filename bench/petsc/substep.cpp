// Runs one substep of the KGS scheme in PETSc whenever slant-bench asks: the Schrödinger one if
// built with complex scalars, else the wave's.
#include <algorithm>
#include <deque>

#include "petsc/system.hpp"

namespace slant::bench::petsc {
namespace {

/// This rank's part of a field in the exchange.
class Field {
public:
  Field(const System& layout, PetscScalar* field) : data_(field + layout.first()) {
    SLANT_PETSC(
        VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, layout.count(), PETSC_DECIDE, data_, &vector_));
  }

  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  ~Field() { VecDestroy(&vector_); }

  Vec vector() const { return vector_; }
  PetscScalar* data() const { return data_; }

private:
  PetscScalar* data_;
  Vec vector_ = nullptr;
};

/// Has each entered method solve. Returns the most accurate solution.
template <class SolveWith>
Vec race(std::deque<System>& systems, Channel& answer, const SolveWith& solve_with) {
  Vec best = nullptr;
  double least_residual = PETSC_INFINITY;
  for (std::size_t method = 0; method < systems.size(); ++method) {
    if (!answer.entered.at(method)) continue;
    const Solve solve = answer.solves.at(method) = solve_with(systems[method]);
    if (best == nullptr || solve.residual < least_residual) best = systems[method].solution();
    least_residual = std::min(least_residual, solve.residual);
  }
  return best;
}

#ifdef PETSC_USE_COMPLEX

class Substep {
public:
  static constexpr Channel KgsExchange::* channel = &KgsExchange::schroedinger;

  Substep(KgsExchange& problem, std::span<char*> methods) : problem_(problem) {
    for (const char* options : methods) {
      systems_.emplace_back(problem, 1, PetscScalar(0, -problem.a * problem.dt / 2), options);
    }
  }

  void run(Channel& answer) {
    const Field psi(systems_.front(), problem_.psi());
    Vec u = race(systems_, answer, [&](System& system) {
      const double assembly = seconds_on_all_ranks([&] {
        system.set_diagonal(problem_.phi() + system.first(), {0, -problem_.g * problem_.dt / 2});
      });
      Solve solve = system.solve(psi.vector(), psi.vector());
      solve.seconds += assembly;
      return solve;
    });
    answer.other_seconds = seconds_on_all_ranks([&] {
      const PetscScalar* mean = nullptr;
      SLANT_PETSC(VecGetArrayRead(u, &mean));
      const PetscInt count = systems_.front().count();
      for (PetscInt i = 0; i < count; ++i) psi.data()[i] = 2.0 * mean[i] - psi.data()[i];
      SLANT_PETSC(VecRestoreArrayRead(u, &mean));
    });
  }

private:
  KgsExchange& problem_;
  std::deque<System> systems_;
};

#else

class Substep {
public:
  static constexpr Channel KgsExchange::* channel = &KgsExchange::wave;

  Substep(KgsExchange& problem, std::span<char*> methods)
      : problem_(problem), b_(problem, problem.m * problem.m, -problem.c * problem.c, plain_cg) {
    add_system(half_step_, problem.dt / 2, plain_cg);
    for (const char* options : methods) add_system(whole_step_, problem.dt, options);
  }

  void run(Channel& answer) {
    if (answer.request == Request::solve) {
      advance(whole_step_, problem_.dt, problem_.phi(), problem_.v(), answer);
    } else if (answer.request == Request::open_wave) {
      advance(half_step_, problem_.dt / 2, problem_.phi(), problem_.v(), answer);
    } else {
      advance(half_step_, problem_.dt / 2, problem_.closed_phi(), problem_.closed_v(), answer);
    }
  }

private:
  static constexpr const char* plain_cg =
      "-ksp_type cg -pc_type none -from_field -dm_mat_type sell";

  void add_system(std::deque<System>& systems, double tau, const char* options) {
    const double weight = tau * tau / 4;
    systems.emplace_back(problem_, 1 + weight * problem_.m * problem_.m,
                         -weight * problem_.c * problem_.c, options);
  }

  void advance(std::deque<System>& systems, double tau, double* all_phi, double* all_v,
               Channel& answer) {
    const Field phi(b_, all_phi);
    const Field v(b_, all_v);
    Vec rhs = b_.solution();  // B is only multiplied with, so its vector is free.
    answer.other_seconds = seconds_on_all_ranks([&] { form_rhs(tau, phi, v, rhs); });
    Vec w = race(systems, answer, [&](System& system) { return system.solve(rhs, v.vector()); });
    answer.other_seconds += seconds_on_all_ranks([&] { update(tau, w, phi.data(), v.data()); });
  }

  void form_rhs(double tau, const Field& phi, const Field& v, Vec rhs) {
    SLANT_PETSC(MatMult(b_.matrix(), phi.vector(), rhs));
    const std::complex<double>* psi = problem_.psi() + b_.first();
    const double g = problem_.g;
    double* values = nullptr;
    SLANT_PETSC(VecGetArray(rhs, &values));
    for (PetscInt i = 0; i < b_.count(); ++i) {
      const double density = psi[i].real() * psi[i].real() + psi[i].imag() * psi[i].imag();
      values[i] = v.data()[i] + tau / 2 * (g * density - values[i]);
    }
    SLANT_PETSC(VecRestoreArray(rhs, &values));
  }

  void update(double tau, Vec w, double* phi, double* v) {
    const double* mean = nullptr;
    SLANT_PETSC(VecGetArrayRead(w, &mean));
    for (PetscInt i = 0; i < b_.count(); ++i) {
      phi[i] += tau * mean[i];
      v[i] = 2 * mean[i] - v[i];
    }
    SLANT_PETSC(VecRestoreArrayRead(w, &mean));
  }

  KgsExchange& problem_;
  System b_;
  std::deque<System> half_step_;
  std::deque<System> whole_step_;
};

#endif

}  // namespace
}  // namespace slant::bench::petsc

int main(int argc, char** argv) {
  using namespace slant::bench::petsc;
  return serve<Substep>(argc, argv, Substep::channel);
}
