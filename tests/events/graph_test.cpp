// A graph changes a matrix without telling it.
#include <optional>

#include "core/cuda_objects.hpp"
#include "events/plain.hpp"
#include "support/checks.hpp"

namespace slant::test {
namespace {

class ChangingGraphs : public DeviceTest<> {
protected:
  static constexpr Index size = 150;

  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    device = Device::cuda({.stream = stream.emplace()});
  }

  static Csr dominant(std::uint64_t seed) {
    return canonical(plus_diagonal(1, real64.matrix(banded(size, size, {-7, 0, 1}, seed)),
                                   Values(size, 16 * static_cast<double>(seed))));
  }

  std::optional<CallersStream> stream;
  const Values ones = Values(size, 1);
};

TEST_P(ChangingGraphs, AreSeenByProductsAndSolversWheneverTheFormatCame) {
  for (const bool format_first : {false, true}) {
    SCOPED_TRACE(format_first);
    auto a = stream_of<double>(device, dominant(1));
    Plan<double> plan = plan_transpose(a);
    const Matrix<double> result = plan.result();
    if (format_first) result.prepare(Op::none);
    Vector<double> values(device, a.nnz()), y(device, size);
    const Vector<double> x(device, size, 1.0);
    const CallersGraph change(device.stream(), [&] {
      a.update_values(values);
      plan.recompute();
    });
    Gmres<double> gmres(result, {.tolerance = 1e-10, .preconditioner = jacobi(result)});
    const CallersGraph apply(device.stream(), [&] { result.multiply(x, y); });
    for (const std::uint64_t seed : {2, 3}) {
      const Csr present = dominant(seed), flipped = plain_transpose(present);
      values.assign(narrow<double>(present.values));
      change.launch();
      apply.launch();
      EXPECT_TRUE(same(widen(y.to_host()), product(flipped, ones)));
      result.multiply(Op::transpose, x, y);
      EXPECT_TRUE(same(widen(y.to_host()), product(present, ones)));
      a.multiply(x, y);
      EXPECT_TRUE(same(widen(y.to_host()), product(present, ones)));

      values.assign(narrow<double>(dominant(seed + 2).values));
      change.launch();
      EXPECT_TRUE(gmres.solve(x, y).converged());
      EXPECT_LT(relative_residual(plain_transpose(dominant(seed + 2)), ones, widen(y.to_host())),
                2e-10);
    }
  }
}

TEST_P(ChangingGraphs, HoldARecomputeAndAProductWithFormattedOperands) {
  Matrix<double> a(device, narrow<double>(dominant(1)), {.format = Format::csr});
  AddPlan<double> plan = plan_add(1.0, a, 2.0, a);
  plan.result().prepare(Op::none);
  const Vector<double> x(device, size, 1.0);
  Vector<double> y(device, size);
  const CallersGraph graph(device.stream(), [&] {
    plan.recompute();
    plan.result().multiply(x, y);
  });
  a.update_values(narrow<double>(dominant(2).values));
  graph.launch();
  EXPECT_TRUE(same(widen(y.to_host()), product(dominant(2), Values(size, 3))));
}

TEST_P(ChangingGraphs, ThatWriteAFormatAreSeenByLaterMergesAndSolvers) {
  Matrix<double> a(device, narrow<double>(dominant(1)), {.format = Format::dia});
  AddPlan<double> doubling = plan_add(1.0, a, 1.0, a);
  const Matrix<double> twice = doubling.result();
  ASSERT_TRUE(twice.has_format());
  const CallersGraph graph(device.stream(), [&] { doubling.recompute(); });
  AddPlan<double> merge = plan_add(1.0, twice, 0.0, stream_of<double>(device, dominant(1)));
  Gmres<double> gmres(twice, {.tolerance = 1e-10});
  const Vector<double> x(device, size, 1.0);
  Vector<double> y(device, size);
  for (const std::uint64_t seed : {2, 3}) {
    const Csr expected = plain_add(1, dominant(seed), 1, dominant(seed));
    a.update_values(narrow<double>(dominant(seed).values));
    graph.launch();
    merge.recompute();
    EXPECT_TRUE(same(csr_of(merge.result()), expected));
    twice.multiply(Op::transpose, x, y);
    EXPECT_TRUE(same(widen(y.to_host()), product(plain_transpose(expected), ones)));
    EXPECT_TRUE(gmres.solve(x, y).converged());
    EXPECT_LT(relative_residual(expected, ones, widen(y.to_host())), 2e-10);
  }
}

TEST_P(ChangingGraphs, AreRefusedWhereSomethingWouldFallBehind) {
  const auto a = stream_of<double>(device, dominant(1));
  Plan<double> followed = plan_transpose(a), changed = plan_transpose(a);
  followed.result().prepare(Op::transpose);
  changed.result().prepare(Op::transpose);
  const LinearOperator<double> inverse = jacobi(changed.result());
  const Vector<double> x(device, size, 1.0);
  Vector<double> y(device, size);
  const CallersGraph graph(device.stream(), [&] {
    EXPECT_REFUSED(a.multiply(x, y), "Matrix::prepare");
    followed.result().multiply(Op::transpose, x, y);
    EXPECT_REFUSED(followed.recompute(), "transpose", "CUDA graph");
    changed.recompute();
    EXPECT_REFUSED(changed.result().multiply(Op::transpose, x, y), "without notice");
    EXPECT_REFUSED(inverse.apply(x, y), "without notice");
  });
  graph.launch();
  EXPECT_TRUE(same(widen(y.to_host()), product(dominant(1), ones)));
}

INSTANTIATE_CASES(Events, ChangingGraphs, only_gpu);

}  // namespace
}  // namespace slant::test
