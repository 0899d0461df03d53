// Any matrix is an operand, and any result goes into products and solvers.
#include <thread>

#include "events/plain.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

class OneType : public DeviceTest<> {
protected:
  static constexpr Index size = 150;
  static constexpr std::array formats{Format::dia,       Format::brcsd1, Format::brcsd2,
                                      Format::indexbdia, Format::csr,    Format::sell};

  Matrix<double> formatted(const Csr& csr, Format format = Format::automatic) const {
    return {device, narrow<double>(csr), {.format = format, .allow_timing = false}};
  }

  Values times_input(const Matrix<double>& m, Op op = Op::none) const {
    const Vector<double> x(m.device(), narrow<double>(input));
    Vector<double> y(m.device(), size);
    m.multiply(op, x, y);
    return widen(y.to_host());
  }

  void expect_acts_as(const Matrix<double>& m, const Csr& expected) const {
    EXPECT_TRUE(same(times_input(m), product(expected, input)));
    EXPECT_TRUE(same(times_input(m, Op::transpose), product(plain_transpose(expected), input)));
    EXPECT_TRUE(same(widen(m.to_csr()), expected));
  }

  template <class Solver>
  double residual_of(Solver& solver, const Csr& system) const {
    const Vector<double> rhs(device, narrow<double>(input));
    Vector<double> x(device, size);
    return solver.solve(rhs, x).converged() ? relative_residual(system, input, widen(x.to_host()))
                                            : infinity;
  }

  /// `m` starts as `symmetric`, and `change` makes it `a`. All that was derived must follow.
  void expect_all_to_follow(const Matrix<double>& m, const std::function<void()>& change) const {
    const LinearOperator<double> as_operator(m), inverse = jacobi(m);
    Gmres<double> gmres(m, {.tolerance = 1e-10, .preconditioner = inverse});
    TGmres<double> tgmres(m, {.tolerance = 1e-10});
    expect_acts_as(m, symmetric);
    EXPECT_TRUE(as_operator.properties().symmetric);
    EXPECT_LT(residual_of(gmres, symmetric), 2e-10);
    EXPECT_LT(residual_of(tgmres, symmetric), 2e-10);

    change();
    EXPECT_LT(residual_of(tgmres, a), 2e-10);
    EXPECT_LT(residual_of(gmres, a), 2e-10);
    EXPECT_FALSE(as_operator.properties().symmetric);
    expect_acts_as(m, a);
    const Vector<double> ones(device, size, 1.0);
    Vector<double> z(device, size);
    inverse.apply(ones, z);
    Csr entries = a;
    const std::vector<double> found = z.to_host();
    for_each_entry(entries, [&](Index row, Index column, Complex& value) {
      if (row == column) {
        EXPECT_NEAR(found[row] * value.real(), 1, 1e-14);
      }
    });
  }

  /// The pattern of `a`, with constant diagonals.
  static Csr constant_twin(Csr csr) {
    for_each_entry(csr,
                   [](Index row, Index column, Complex& value) { value = row == column ? 8 : -1; });
    return csr;
  }

  const Csr a = canonical(
      plus_diagonal(1, real64.matrix(banded(size, size, {-7, -1, 0, 1, 7})), Values(size, 24)));
  const Csr symmetric = constant_twin(a);
  const Csr b = real64.matrix(random_uneven(size, size, 2));
  const Values input = real64.vector(Random(3).values(size));
};

TEST_P(OneType, EveryFormatIsAnOperand) {
  const Matrix<double> other = stream_of<double>(device, b);
  for (const Format format : formats) {
    SCOPED_TRACE(to_string(format));
    const Matrix<double> m = formatted(a, format);
    EXPECT_TRUE(same(csr_of(add(2.0, m, -1.0, other)), plain_add(2, a, -1, b)));
    EXPECT_TRUE(same(csr_of(sum({m, other, m}, {1, 3, 1})), plain_add(2, a, 3, b)));
    EXPECT_TRUE(same(csr_of(multiply(other, m)), plain_multiply(b, a)));
    EXPECT_TRUE(same(csr_of(scale(2.0, m)), plain_add(1, a, 1, a)));
    EXPECT_TRUE(same(csr_of(transpose(m)), plain_transpose(a)));
    EXPECT_TRUE(same(csr_of(drop_zeros(m)), a));
    EXPECT_TRUE(same(csr_of(EventStream<double>::from_marked(device, m.to_marked())), a));
    EXPECT_EQ(count_products(m, other), count_products(stream_of<double>(device, a), other));
    EXPECT_EQ(m.format(), format);
  }
}

TEST_P(OneType, AnExpressionGoesStraightIntoASolver) {
  const Csr normal = plain_multiply(a, plain_transpose(a));
  const auto make_solver = [&] {
    const Matrix<double> m = formatted(a);
    return Gmres<double>(m * transposed(m), {.tolerance = 1e-10});
  };
  Gmres<double> outliving = make_solver();
  EXPECT_LT(residual_of(outliving, normal), 2e-10);

  const Matrix<double> m = formatted(a);
  TGmres<double> tgmres(evaluate(m * adjoint(m)), {.tolerance = 1e-10});
  EXPECT_LT(residual_of(tgmres, normal), 2e-10);
  EXPECT_EQ(LinearOperator<Complex>(m + m).size(), size);

  Matrix<double> c = m * stream_of<double>(device, b) - m;
  expect_acts_as(c, plain_add(1, plain_multiply(a, b), -1, a));
  c = 2 * m;
  expect_acts_as(c, plain_add(1, a, 1, a));
}

// If each converted to the other, the conditional would not compile.
TEST_P(OneType, AConditionChoosesBetweenAStreamAndAnExpression) {
  const EventStream<double> m = stream_of<double>(device, a);
  for (const bool flip : {false, true}) {
    EXPECT_TRUE(same(csr_of(evaluate(flip ? transposed(m) : m)), flip ? plain_transpose(a) : a));
  }
}

TEST_P(OneType, APlansResultShowsEachRecompute) {
  Matrix<double> m = formatted(symmetric, Format::csr);
  AddPlan<double> plan = plan_add(2.0, m, -1.0, m);
  expect_all_to_follow(plan.result(), [&] {
    m.update_values(narrow<double>(a.values));
    plan.recompute();
  });
}

TEST_P(OneType, AStreamShowsEachUpdate) {
  auto m = stream_of<double>(device, symmetric);
  expect_all_to_follow(m, [&] { m.update_values(narrow<double>(a.values)); });
}

TEST_P(OneType, ABorrowedStreamShowsWhatIsWrittenToItsArray) {
  const auto owner = stream_of<double>(device, symmetric);
  Vector<double> values(device, narrow<double>(symmetric.values));
  CsrView<double> csr = owner.view();
  csr.values = values;
  auto m = EventStream<double>::borrow(device, csr);
  expect_all_to_follow(m, [&] { values.assign(narrow<double>(a.values)); });

  // A product alone sees these, and the solve must not take them for the ones that it knows.
  Gmres<double> gmres(m, {.tolerance = 1e-10});
  values.assign(narrow<double>(symmetric.values));
  EXPECT_TRUE(same(times_input(m), product(symmetric, input)));
  values.assign(narrow<double>(a.values));
  EXPECT_LT(residual_of(gmres, a), 2e-10);

  Csr nudged = a;
  nudged.values.back() += 1;
  values.assign(narrow<double>(nudged.values));
  expect_acts_as(m, nudged);
  EXPECT_REFUSED(m.update_diagonal(narrow<double>(input)), "borrowed");
}

TEST_P(OneType, ARecomputeAndItsProductsAllocateNothing) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const Device tracked = make_device(kind(), allocator);
  auto m = stream_of<double>(tracked, symmetric);
  Plan<double> plan = plan_transpose(m);
  plan.result().prepare(Op::none);
  const Vector<double> x(tracked, narrow<double>(input));
  Vector<double> y(tracked, size);
  const int requests = allocator->requests;
  m.update_values(narrow<double>(a.values));  // Constant diagonals begin to vary.
  plan.recompute();
  plan.result().multiply(x, y);
  EXPECT_EQ(allocator->requests, requests);
  EXPECT_TRUE(same(widen(y.to_host()), product(plain_transpose(a), input)));
}

TEST_P(OneType, PlansAndViewsSeeTheUpdatesOfAFormat) {
  for (const Format format : formats) {
    SCOPED_TRACE(to_string(format));
    Matrix<double> m = formatted(symmetric, format);
    MultiplyPlan<double> plan = plan_multiply(m, stream_of<double>(device, b));
    m.update_values(narrow<double>(a.values));
    plan.recompute();
    EXPECT_TRUE(same(csr_of(plan.result()), plain_multiply(a, b)));

    const CsrView<double> view = m.view();
    Csr shifted = a;
    for_each_entry(shifted, [&](Index row, Index column, Complex& value) {
      if (row == column) value = input[row];
    });
    m.update_diagonal(narrow<double>(input));
    plan.recompute();
    EXPECT_TRUE(same(csr_of(plan.result()), plain_multiply(shifted, b)));
    EXPECT_TRUE(same(csr_of(EventStream<double>(device, view)), shifted));
  }
}

TEST_P(OneType, ArraysStayBesideAFormatOnlyForAPlanOrAView) {
  const auto held = [&] { return static_cast<Index>(device.memory_use().current); };
  const Matrix<double> eager = formatted(a);
  const Index format_bytes = held();
  const auto m = stream_of<double>(device, a);
  EXPECT_FALSE(m.has_format());
  EXPECT_EQ(m.storage_bytes(), m.bytes());
  EXPECT_EQ(held(), format_bytes + m.bytes());

  m.prepare(Op::none);
  EXPECT_TRUE(m.has_format());
  EXPECT_EQ(held(), 2 * format_bytes);
  evaluate(m * stream_of<double>(device, b) * m + m);
  m.to_csr();
  EXPECT_EQ(held(), 2 * format_bytes);
  {
    const auto plan = plan_add(1.0, m, 1.0, stream_of<double>(device, b));
    EXPECT_EQ(m.storage_bytes(), eager.storage_bytes() + m.bytes());
  }
  EXPECT_EQ(held(), 2 * format_bytes);

  const auto viewed = stream_of<double>(device, a);
  const CsrView<double> view = viewed.view();
  viewed.prepare(Op::none);
  EXPECT_EQ(held(), 3 * format_bytes + m.bytes());
  EXPECT_EQ(viewed.view().values.data(), view.values.data());
  EXPECT_TRUE(same(csr_of(EventStream<double>(device, view)), a));
}

TEST_P(OneType, BothOrdersOfAnUpdateHoldBeforeAndAfterAFormat) {
  const Csr given = scrambled(a);
  auto m = stream_of<double>(device, given);
  for (const bool has_format : {false, true}) {
    EXPECT_EQ(m.has_format(), has_format);
    m.update_values(narrow<double>(symmetric.values), ValueOrder::sorted);
    EXPECT_TRUE(same(csr_of(m), symmetric));
    m.update_values(narrow<double>(given.values));
    expect_acts_as(m, a);
  }
}

TEST_P(OneType, CopiesShareAndAConstructorCopies) {
  Matrix<double> m = formatted(symmetric);
  const std::vector<Matrix<double>> handles{m};
  const Matrix<double> own(device, m, {.format = Format::sell}), on_cpu(Device::cpu(), m);
  m.update_values(narrow<double>(a.values));
  expect_acts_as(handles[0], a);
  expect_acts_as(own, symmetric);
  expect_acts_as(on_cpu, symmetric);
  EXPECT_EQ(own.format(), Format::sell);
}

TEST_P(OneType, AFormatThatFindsNoMemoryLeavesTheMatrixUsable) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const auto m = stream_of<double>(make_device(kind(), allocator), a);
  allocator->request_to_fail = allocator->requests + 1;
  EXPECT_THROW(m.prepare(Op::none), OutOfMemory);
  EXPECT_FALSE(m.has_format());
  expect_acts_as(m, a);
}

TEST_P(OneType, ThreadsUseOneMatrixAtOnceWithTheSameBits) {
  const Csr rough = real64.matrix(inexact(a));
  const auto owner = stream_of<double>(device, rough);
  const auto work = [&](const Matrix<double>& m, int first) {
    std::array<Values, 3> results;
    for (int k = first; k < first + 3; ++k) {
      results[k % 3] = k % 3 == 0   ? csr_of(multiply(m, m)).values
                       : k % 3 == 1 ? times_input(m)
                                    : times_input(m, Op::transpose);
    }
    return results;
  };
  for (const bool borrowed : {false, true}) {
    const auto make = [&] {
      return borrowed ? EventStream<double>::borrow(device, owner)
                      : stream_of<double>(device, rough);
    };
    const auto serial = work(make(), 0);
    const Matrix<double> shared = make();
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int k = 0; k < 4; ++k)
      threads.emplace_back([&, k] { EXPECT_TRUE(work(shared, k) == serial); });
  }
}

INSTANTIATE_CASES(Events, OneType, both_devices);

}  // namespace
}  // namespace slant::test
