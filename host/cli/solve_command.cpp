#include "cli/solve_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/interruption.hpp"
#include "cli/progress_bar.hpp"
#include "cli/stopwatch.hpp"
#include "io/csv.hpp"
#include "slant/error.hpp"
#include "slant/multigrid.hpp"
#include "slant/preconditioners.hpp"

namespace slant::cli {
namespace {

/// Follows the digits gained, or the iterations spent if the limit will come first.
class SolveProgress {
public:
  SolveProgress(const Device& device, const SolveCommand& command)
      : command_(command), bar_(device.description(), steps, [this] {
          return fmt::format("iteration {}, residual {:.1e}", now_.iteration,
                             now_.relative_residual);
        }) {}

  void update(const Progress& progress) {
    now_ = progress;
    if (now_.iteration == 1) first_residual_ = now_.relative_residual;
    const double gained = std::log(first_residual_ / now_.relative_residual) /
                          std::log(first_residual_ / command_.tolerance);
    const double spent = static_cast<double>(now_.iteration) / command_.max_iterations;
    bar_.update(std::lround(steps * std::fmin(std::fmax(gained, spent), 1)));
  }

private:
  static constexpr Index steps = 1'000'000;

  const SolveCommand& command_;
  Progress now_{.relative_residual = 1};
  double first_residual_ = 1;
  ProgressBar bar_;
};

/// The matrix in its format, and the seconds that this took.
template <class M>
std::pair<Matrix<M>, double> store(const Device& device, const CsrMatrix<M>& entries,
                                   const MatrixOptions& options) {
  const Stopwatch storing;
  Matrix<M> a(device, entries, options);
  return {std::move(a), storing.seconds()};
}

template <class T>
TGmresOptions<T> solver_options(const SolveCommand& command, const LinearOperator<T>& a) {
  TGmresOptions<T> options{.tolerance = command.tolerance,
                           .max_iterations = command.max_iterations,
                           .history = 0,
                           .method = command.restart ? Method::gmres : command.method};
  options.restart = command.restart.value_or(options.restart);
  const Index block_size = command.matrix.options.block_size;
  if (command.preconditioner == PreconditionerKind::block_jacobi) {
    options.preconditioner =
        block_jacobi(a, block_size > 0 ? block_size : default_jacobi_block_size);
  } else if (command.preconditioner == PreconditionerKind::amg && block_size > 0) {
    options.preconditioner = amg(a, {.block_size = block_size});
  } else {
    options.preconditioner_kind = command.preconditioner;
  }
  return options;
}

std::string choice_reason(const SolverChoice& choice, const TGmresReport& result) {
  if (result.method == choice.method && result.preconditioner == choice.preconditioner) {
    return choice.reason;
  }
  return fmt::format("{}; {} with the preconditioner {} stalled", choice.reason,
                     to_string(choice.method), to_string(choice.preconditioner));
}

const char* advice_on(const TGmresReport& result) {
  const bool restarted = result.method == Method::gmres;
  if (result.reason == StopReason::not_finite) return "look for a NaN or an Inf in the input";
  if (result.reason != StopReason::stagnated) {
    return restarted ? "try another --precond, or raise --max-iter or --restart"
                     : "try another --precond, or raise --max-iter";
  }
  return restarted
             ? "the matrix may be singular; else try another --precond, or raise --restart or --tol"
             : "the matrix may be singular; else try another --method or --precond, or raise --tol";
}

[[noreturn]] void fail(const TGmresReport& result, const SolveCommand& command) {
  std::string residual = fmt::format("{:.3g}", result.relative_residual);
  if (result.row_scaled_residual > command.tolerance) {
    residual += fmt::format(
        "; as the rows differ widely in size, the row-scaled residual must meet --tol too, and it "
        "is {:.3g}",
        result.row_scaled_residual);
  }
  throw NumericalError(fmt::format(
      "no convergence ({}) after {} iterations: {}. {} holds the best x, with a residual of {}",
      to_string(result.reason), result.iterations, advice_on(result), command.output.string(),
      residual));
}

/// A full disk replaces neither file, and no file is half written while a pipe may stall.
template <class T>
void write_files(const SolveCommand& command, const std::vector<T>& x,
                 const std::vector<Progress>& history) {
  const auto write_x = [&] {
    write_output(command.output, [&] { write_matrix_market(command.output, x); });
  };
  if (!command.history) return write_x();

  const bool x_first = is_pipe_or_device(command.output);
  if (x_first) write_x();
  std::optional<io::CsvWriter> table;
  write_output(*command.history, [&] {
    table.emplace(*command.history,
                  std::initializer_list<std::string_view>{"iteration", "relative_residual"});
    for (const Progress& row : history) table->append(row.iteration, row.relative_residual);
    table->flush();
  });
  if (!x_first) write_x();
  if (table) table->commit();
}

template <class M, class T>
void solve(const SolveCommand& command, const Matrix<M>& a, double storing_seconds,
           const Vector<T>& b, Vector<T> x) {
  std::vector<Progress> history;
  std::optional<SolveProgress> progress;
  const Stopwatch choosing;
  TGmresOptions<T> options = solver_options<T>(command, a);
  options.callback = [&](const Progress& now) {
    throw_if_interrupted();
    if (command.history) history.push_back(now);
    progress->update(now);
    return Control::proceed;
  };
  TGmres<T> solver(a, std::move(options));
  const double setup_seconds = storing_seconds + choosing.seconds();

  defer_interruptions();
  progress.emplace(a.device(), command);
  const Stopwatch solving;
  const TGmresReport result = solver.solve(b, x);
  const double seconds = solving.seconds();
  progress.reset();

  const std::vector<T> solution = x.to_host();
  throw_if_interrupted();
  write_files(command, solution, history);

  Report report = describe(a);
  report.insert(report.end(), {{"method", std::string(to_string(result.method))},
                               {"precond", std::string(to_string(result.preconditioner))},
                               {"choice_reason", choice_reason(solver.choice(), result)},
                               {"converged", result.converged()},
                               {"reason", std::string(to_string(result.reason))},
                               {"iterations", Index{result.iterations}},
                               {"relative_residual", result.relative_residual}});
  if (result.row_scaled_residual != 0) {
    report.push_back({"row_scaled_residual", result.row_scaled_residual});
  }
  report.insert(report.end(), {{"setup_seconds", setup_seconds},
                               {"seconds", seconds},
                               {"output", command.output.string()}});
  print_report(report, command.matrix.json);
  if (!result.converged()) fail(result, command);
}

}  // namespace

void run(const SolveCommand& command) {
  if (command.restart && command.method != Method::automatic && command.method != Method::gmres) {
    throw InvalidArgument(fmt::format("--restart is for gmres, but --method is {}; leave one out",
                                      to_string(command.method)));
  }
  // x may take the place of its guess, and the history may not.
  claim_outputs({{"-o", command.output}, {"--history", command.history}},
                command.matrix.inputs({{"--rhs", command.rhs}}));
  claim_outputs({{"--history", command.history}}, {{"--x0", command.x0}});
  const Device device = open_device(command.matrix.device);
  MatrixMarketReader file(command.matrix.path, command.matrix.reading);
  const Index rows = file.header().rows;
  if (rows != file.header().cols) {
    throw InvalidArgument(fmt::format("{} is {} x {}; solve needs a square matrix",
                                      command.matrix.path.string(), rows, file.header().cols));
  }
  VectorInput b("--rhs", command.rhs, rows);
  VectorInput x0("--x0", command.x0, rows);

  MatrixOptions options = command.matrix.options;
  if (options.format != Format::indexbdia) options.block_size = 0;
  options.expected_products = std::min<Index>(options.expected_products, command.max_iterations);
  with_scalar_types(is_complex(file), b.is_complex() || x0.is_complex(),
                    [&]<class M, class T>(M, T) {
                      const auto [a, seconds] = store(device, file.read_matrix<M>(), options);
                      solve(command, a, seconds, b.read(device, T{1}), x0.read(device, T{0}));
                    });
}

}  // namespace slant::cli
