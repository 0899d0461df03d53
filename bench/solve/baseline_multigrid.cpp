#include "solve/baseline_multigrid.hpp"

#include "arithmetic/heats.hpp"
#include "arithmetic/reference.hpp"
#include "kgs/pointwise.hpp"
#include "matrices/rearranged.hpp"
#include "peers/audition.hpp"
#include "solve/aggregation.hpp"

namespace slant::bench {
namespace {

constexpr Index most_dense_rows = 128;

// Those of slant's cycle. Chebyshev's are one over its roots, for eigenvalues from 0.15 to 1.
constexpr std::array<float, 2> chebyshev_dampings{1.1422F, 3.6433F};
constexpr std::array<float, 2> jacobi_dampings{1.4F, 1.4F};

template <Scalar T>
Array<T> rounded(const double* values, Index count) {
  Array<T> result(Device::cpu(), count);
  std::transform(values, values + count, result.data(), [](double x) { return static_cast<T>(x); });
  return result;
}

}  // namespace

template <Scalar T>
VendorMatrix<T>::VendorMatrix(const Device& device, const Csr<double>& host)
    : csr_(copy_to(device, Csr<T>{host.pattern, rounded<T>(host.values.data(), host.nnz()),
                                  host.symmetric, host.block_size})),
      x_(device, host.cols()),
      y_(device, host.rows()) {
  const Configurations<T> all = peer_configurations<T>(csr_);
  const Effort effort = times_are_real(device) ? Effort{3, 2e-4} : Effort{.single_calls = true};
  std::vector<Trial> trials;
  std::optional<Winner<T>> best = Audition<T>{x_.data(), y_.data(), effort}.hold(csr_, all, trials);
  if (!best) throw Error("every configuration of SpMV failed: " + trials.front().failure);
  chosen_ = *std::ranges::find(all, best->name, &Configuration<T>::name);
  product_ = std::move(best->product);
}

template <Scalar T>
void VendorMatrix<T>::set_values(const Array<T>& values) {
  copy<T>(csr_.device(), values.view(), csr_.values.view());
  product_ = chosen_.prepare(csr_, x_.data(), y_.data());
}

template class VendorMatrix<float>;
template class VendorMatrix<double>;

BaselineMultigrid::Level::Level(const Device& device, const Csr<double>& matrix)
    : entries(matrix.nnz()),
      b(device, matrix.rows()),
      x(device, matrix.rows()),
      scratch(device, matrix.rows()),
      scales(device, rounded<float>(row_scales(matrix).data(), matrix.rows()).view()) {}

BaselineMultigrid::BaselineMultigrid(const Device& device, const LinearSystem& system,
                                     bool is_refresh)
    : device_(device), dampings_(system.a.symmetric ? chebyshev_dampings : jacobi_dampings) {
  const auto on_device = [&](const Csr<double>& matrix) {
    return std::make_unique<VendorMatrix<float>>(device, matrix);
  };
  Csr<double> a = copy_to(Device::cpu(), system.a);
  Nodes nodes = finest_nodes(a, system.near_null);
  while (a.rows() > most_dense_rows) {
    ProlongatorFactors factors = coarsen(a, nodes);
    const Csr<double> p = product_of(factors.smoother, factors.tentative, is_refresh);
    // The transpose of the smoothed one is unstable under convection.
    const Csr<double> r = transposed(system.a.symmetric ? p : factors.tentative);
    Level& level = levels_.emplace_back(device, a);
    level.a = on_device(a);
    level.restriction = on_device(r);
    level.prolongator = on_device(p);
    a = product_of(r, product_of(a, p, is_refresh), is_refresh);
    nodes = std::move(factors.coarse);
  }
  levels_.emplace_back(device, a).a = on_device(dense_inverse(a));
}

Csr<double> BaselineMultigrid::product_of(const Csr<double>& a, const Csr<double>& b,
                                          bool is_refresh) {
  const auto problem_on = [&](const Device& device) {
    Problem<double> problem{Operation::multiply};
    for (const Csr<double>* operand : {&a, &b})
      problem.operands.push_back(copy_to(device, *operand));
    return problem;
  };
  const auto result_of = [](const Outcome& outcome) { return std::get<Csr<double>>(outcome()); };
  const Reference<double> reference(problem_on(Device::cpu()));
  const Problem<double> problem = problem_on(device_);
  std::vector<Trial> trials;
  const std::optional<Finalist> best = hold_heats(
      device_, is_refresh ? values_only_entrants(problem) : arithmetic_entrants(problem),
      [&](const Outcome& outcome) { return reference.matches(result_of(outcome)); }, trials);
  if (!best) throw Error("every sparse product failed: " + trials.front().failure);
  setup_seconds_ += best->seconds;
  return result_of(best->compute());
}

void BaselineMultigrid::apply(bool w_cycle, const double* residual, double* correction) {
  Level& finest = levels_.front();
  const Index rows = finest.x.size();
  pointwise::for_each(device_, rows, pointwise::Convert<double, float>{residual, finest.b.data()});
  visit(0, w_cycle, true);
  pointwise::for_each(device_, rows,
                      pointwise::Convert<float, double>{finest.x.data(), correction});
}

void BaselineMultigrid::visit(std::size_t depth, bool w_cycle, bool from_zero) {
  Level& level = levels_[depth];
  const float* b = level.b.data();
  float* x = level.x.data();
  float* scratch = level.scratch.data();
  if (depth + 1 == levels_.size()) {
    level.a->multiply(b, x);
    return;
  }
  const auto each_row = [&](const auto& body) {
    pointwise::for_each(device_, level.x.size(), body);
  };
  const auto relax = [&](float damping) {
    level.a->multiply(x, scratch);
    each_row(pointwise::Relax{b, scratch, level.scales.data(), damping, x});
  };

  if (from_zero) {
    each_row(pointwise::RelaxFromZero{b, level.scales.data(), dampings_[0], x});
  } else {
    relax(dampings_[0]);
  }
  relax(dampings_[1]);

  Level& next = levels_[depth + 1];
  level.a->multiply(x, scratch);
  each_row(pointwise::AddScaled{b, -1, scratch, scratch});
  level.restriction->multiply(scratch, next.b.data());
  visit(depth + 1, w_cycle, true);
  const bool is_exact = depth + 2 == levels_.size();
  if (w_cycle && !is_exact && 5 * next.entries <= 2 * level.entries) visit(depth + 1, true, false);
  level.prolongator->multiply(next.x.data(), scratch);
  each_row(pointwise::AddScaled{x, 1, scratch, x});

  relax(dampings_[1]);
  relax(dampings_[0]);
}

}  // namespace slant::bench
