#include "solve/slant_contender.hpp"

#include <chrono>

#include "harness/twin_device.hpp"

namespace slant::bench {

template <Scalar T>
DefaultSolver<T>::DefaultSolver(const Device& device, const Csr<T>& a, TGmresOptions<T> options,
                                bool is_sequence)
    : device_(twin_of(device)),
      a_(a),
      options_(std::move(options)),
      is_sequence_(is_sequence),
      b_(device_, a.rows()),
      x_(device_, a.rows()) {
  using Clock = std::chrono::steady_clock;
  options_.tolerance = solve_tolerance;
  // It only watches, to tell the set-up's time from the rest.
  options_.setup_callback = [this, last = Clock::now()](const SetupProgress& progress) mutable {
    const Clock::time_point now = Clock::now();
    if (progress.share > 0) setup_seconds_ += std::chrono::duration<double>(now - last).count();
    last = now;
    return Control::proceed;
  };
}

template <Scalar T>
SolveCost DefaultSolver<T>::solve(VectorView<const T> b) {
  copy<T>(device_, b, b_.view());
  const bool first = !matrix_;
  const double assembly = wall_seconds_of(device_, [&] {
    if (first) {
      matrix_ = std::make_unique<Matrix<T>>(device_, a_.view());
    } else {
      matrix_->update_values(a_.values.view());
    }
  });
  if (first) matrix_bytes_ = matrix_->storage_bytes();

  setup_seconds_ = 0;
  const double rest = wall_seconds_of(device_, [&] {
    if (first && is_sequence_) sequence_.emplace(*matrix_, options_);
    report_ = sequence_ ? sequence_->solve(b_, x_) : slant::solve<T>(*matrix_, b_, x_, options_);
  });
  return {assembly, setup_seconds_, rest - setup_seconds_, report_.iterations};
}

template <Scalar T>
std::vector<Detail> DefaultSolver<T>::describe() const {
  const Index own_bytes = matrix_bytes_ + 2 * a_.rows() * Index{sizeof(T)};
  const Index csr_bytes =
      a_.nnz() * Index{sizeof(T) + sizeof(int)} + (a_.rows() + 1) * Index{sizeof(int)};
  const Index beside = static_cast<Index>(device_.memory_use().peak) - own_bytes;
  return {{"rows", a_.rows()},
          {"nnz", a_.nnz()},
          {"format", std::string(to_string(matrix_->format()))},
          {"method", std::string(to_string(report_.method))},
          {"preconditioner", std::string(to_string(report_.preconditioner))},
          {"memory_over_csr", static_cast<double>(beside) / static_cast<double>(csr_bytes)}};
}

template class DefaultSolver<double>;
template class DefaultSolver<Complex>;

SolveCost SlantContender::solve(std::size_t /*configuration*/, int step) {
  if (step == 0) {
    TGmresOptions<double> options{.preconditioner_kind = named_};
    if (!system_.near_null.empty()) {
      options.multigrid = {.block_size = system_.a.block_size, .near_null = system_.near_null};
    }
    solver_.reset();
    solver_ = std::make_unique<DefaultSolver<double>>(device_, system_.a, std::move(options),
                                                      system_.steps > 1);
  }
  return solver_->solve(system_.b);
}

void add_cost(const Device& device, const SolveRun& run, const std::string& prefix, Row& row) {
  row.details.push_back({prefix + "iterations", run.cost.iterations});
  row.details.push_back({prefix + "residual", run.residual});
  if (!times_are_real(device)) return;
  row.details.push_back({prefix + "assembly_seconds", run.cost.assembly});
  row.details.push_back({prefix + "setup_seconds", run.cost.setup});
  row.details.push_back({prefix + "solve_seconds", run.cost.solve});
}

}  // namespace slant::bench
