#include "accuracy/reference.hpp"

#include "accuracy/runs.hpp"
#include "slant/error.hpp"

namespace slant::bench::accuracy {
namespace {

Solution converge(const Device& device, const Problem& problem, Method method, Pick pick) {
  if (method == Method::split_step) {
    const PeriodicProblem form = periodic_form(problem, method, pick);
    const bool repays_threads = form.start.phi.size() > 10'000;
    const std::unique_ptr<SplitStep> solver =
        make_split_step(form, {.dt = problem.horizon / static_cast<double>(pick.steps),
                               .time_order = pick.time_order,
                               .threads = repays_threads ? Device::cpu().threads() : 1,
                               .padded = true});
    solver->run(pick.steps);
    return solver->solution();
  }
  if (problem.triangle) throw Error("FFTW is missing, and the triangle's reference needs it");

  // Differences and implicit steps need more of both than split-step does.
  for (Index& points : pick.grid) points *= 2;
  pick.steps *= 4;
  pick.order = kgs::max_order;
  pick.tolerance = 1e-14;
  return slant_run(device, problem, pick)().solution;
}

}  // namespace

Reference::Reference(const Device& device, const Problem& problem, Method method)
    : triangle_(problem.triangle),
      solution_(converge(device, problem, method, problem.reference)),
      own_error_(error_of(converge(device, problem, method, problem.check))) {}

double Reference::error_of(const Solution& found) const {
  return relative_error(found, interpolate(solution_, found.axes),
                        triangle_ ? inside_triangle : nullptr);
}

}  // namespace slant::bench::accuracy
