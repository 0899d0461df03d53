#include "events/plain.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

class Plans : public DeviceTest<> {};

TEST_P(Plans, CarryNewValuesThroughAChainWithoutAllocating) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const Device tracked = make_device(kind(), allocator);
  const Csr r = inexact(random_uneven(40, 120, 3));
  const Csr a = inexact(random_uneven(120, 120, 4));
  auto r_stream = stream_of<Complex>(tracked, r);
  auto a_stream = stream_of<Complex>(tracked, a);
  auto adjoint = plan_conjugate_transpose(r_stream);
  auto right = plan_multiply(a_stream, adjoint.result());
  auto whole = plan_multiply(r_stream, right.result());
  auto flipped = plan_transpose(whole.result());
  auto total = plan_add(1.0, whole.result(), 1.0, flipped.result());

  const Csr new_r = inexact(r, 5);
  const Csr new_a = inexact(a, 6);
  const int requests = allocator->requests;
  r_stream.update_values(new_r.values);
  a_stream.update_values(new_a.values);
  for (Plan<Complex>* plan : std::array<Plan<Complex>*, 4>{&adjoint, &right, &whole, &flipped})
    plan->recompute();
  total.recompute({0.3, 1}, -2);
  total.recompute();
  EXPECT_EQ(allocator->requests, requests);

  const Csr galerkin = plain_multiply(new_r, plain_multiply(new_a, plain_transpose(new_r, true)));
  EXPECT_TRUE(
      same(csr_of(total.result()), plain_add({0.3, 1}, galerkin, -2, plain_transpose(galerkin))));
}

TEST_P(Plans, ReportTheBytesThatTheyMove) {
  const auto a = stream_of<double>(device, banded(10000, 10000, {0}));
  const auto b = stream_of<double>(device, banded(10000, 10000, {0, 9999}));
  const Index values = (10000 + 10001 + 10001) * Index{8};
  EXPECT_GE(plan_add(1.0, a, 1.0, b).recompute_bytes(), values);
  EXPECT_LE(plan_add(1.0, a, 1.0, b).recompute_bytes(), values * 21 / 20);
  EXPECT_EQ(plan_multiply(a, b).recompute_bytes(), a.bytes() + 2 * b.bytes());
  EXPECT_EQ(plan_transpose(a).recompute_bytes(), 10000 * 24);
}

TEST_P(Plans, LeakNothingWhenAnyAllocationFails) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const Device tracked = make_device(kind(), allocator);
  const Csr a = real64.matrix(banded(12, 12, {-3, 0, 1}));
  const auto operand = stream_of<double>(tracked, a);
  const std::size_t held = allocator->live_bytes;
  const auto compute = [&] { return csr_of(add(multiply(operand, transpose(operand)), operand)); };
  const int before = allocator->requests;
  compute();
  const int needed = allocator->requests - before;
  for (int failing = 1; failing <= needed; ++failing) {
    allocator->request_to_fail = allocator->requests + failing;
    EXPECT_THROW(compute(), OutOfMemory) << failing;
    EXPECT_EQ(allocator->live_bytes, held) << failing;
  }
  EXPECT_TRUE(same(compute(), plain_add(1, plain_multiply(a, plain_transpose(a)), 1, a)));
}

INSTANTIATE_CASES(Events, Plans, both_devices);

}  // namespace
}  // namespace slant::test
