#include "cli/solve_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/interruption.hpp"
#include "cli/names.hpp"
#include "cli/progress_bar.hpp"
#include "cli/stopwatch.hpp"
#include "io/csv.hpp"
#include "slant/error.hpp"
#include "slant/preconditioners.hpp"

namespace slant::cli {
namespace {

/// Follows the digits gained, or the iterations spent if the limit will come first.
class SolveProgress {
public:
  SolveProgress(const Device& device, const GmresOptions<double>& limits)
      : limits_(limits), bar_(device.description(), steps, [this] {
          return fmt::format("iteration {}, residual {:.1e}", now_.iteration,
                             now_.relative_residual);
        }) {}

  void update(const Progress& progress) {
    now_ = progress;
    if (now_.iteration == 1) first_residual_ = now_.relative_residual;
    const double gained = std::log(first_residual_ / now_.relative_residual) /
                          std::log(first_residual_ / limits_.tolerance);
    const double spent = static_cast<double>(now_.iteration) / limits_.max_iterations;
    bar_.update(std::lround(steps * std::fmin(std::fmax(gained, spent), 1)));
  }

private:
  static constexpr Index steps = 1'000'000;

  const GmresOptions<double>& limits_;
  Progress now_{.relative_residual = 1};
  double first_residual_ = 1;
  ProgressBar bar_;
};

Index jacobi_block_size(const SolveCommand& command) {
  if (command.preconditioner == Preconditioner::jacobi) return 1;
  const Index named = command.matrix.options.block_size;
  return named > 0 ? named : default_jacobi_block_size;
}

[[noreturn]] void fail(const SolveReport& report, const SolveCommand& command) {
  const char* advice =
      report.reason == StopReason::not_finite ? "look for a NaN or an Inf in the input"
      : report.reason == StopReason::stagnated
          ? "the matrix may be singular; else try --precond, or raise --restart or --tol"
          : "try --precond, or raise --max-iter or --restart";
  throw NumericalError(fmt::format(
      "no convergence ({}) after {} iterations: {}. {} holds the best x, with a residual of {:.3g}",
      to_string(report.reason), report.iterations, advice, command.output.string(),
      report.relative_residual));
}

template <class M, class T>
void solve(const SolveCommand& command, const Matrix<M>& a, const Vector<T>& b, Vector<T> x) {
  std::optional<io::CsvWriter> history;
  std::optional<SolveProgress> progress;
  GmresOptions<T> options{.restart = command.limits.restart,
                          .tolerance = command.limits.tolerance,
                          .max_iterations = command.limits.max_iterations};
  if (command.preconditioner != Preconditioner::none) {
    options.preconditioner = block_jacobi<T>(a, jacobi_block_size(command));
  }
  options.callback = [&](const Progress& now) {
    throw_if_interrupted();
    if (history) history->append(now.iteration, now.relative_residual);
    progress->update(now);
    return Control::proceed;
  };
  Gmres<T> gmres(a, std::move(options));

  defer_interruptions();
  MatrixMarketWriter output(command.output);
  if (command.history) {
    history.emplace(*command.history,
                    std::initializer_list<std::string_view>{"iteration", "relative_residual"});
  }

  progress.emplace(a.device(), command.limits);
  const Stopwatch solving;
  const SolveReport result = gmres.solve(b, x);
  const double seconds = solving.seconds();
  progress.reset();

  if (history) history->flush();
  const std::vector<T> solution = x.to_host();
  throw_if_interrupted();
  output.write(solution);
  if (history) history->commit();

  Report report = describe(a);
  report.insert(report.end(),
                {{"precond", std::string(name_of(preconditioner_names, command.preconditioner))},
                 {"converged", result.converged()},
                 {"reason", std::string(to_string(result.reason))},
                 {"iterations", Index{result.iterations}},
                 {"relative_residual", result.relative_residual},
                 {"seconds", seconds},
                 {"output", command.output.string()}});
  print_report(report, command.matrix.json);
  if (!result.converged()) fail(result, command);
}

}  // namespace

void run(const SolveCommand& command) {
  const NamedPath matrix{"the matrix", command.matrix.path};
  const NamedPath output{"-o", command.output};
  require_apart(output, {matrix, {"--rhs", command.rhs}});
  require_apart({"--history", command.history},
                {matrix, output, {"--rhs", command.rhs}, {"--x0", command.x0}});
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
  options.expected_products =
      std::min<Index>(options.expected_products, command.limits.max_iterations);
  with_scalar_types(is_complex(file), b.is_complex() || x0.is_complex(),
                    [&]<class M, class T>(M, T) {
                      const Matrix<M> a(device, file.read_matrix<M>(), options);
                      solve(command, a, b.read(device, T{1}), x0.read(device, T{0}));
                    });
}

}  // namespace slant::cli
