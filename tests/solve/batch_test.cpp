// The short recurrence on a GPU: in batches of any size, and in step with the host.
#include "core/device_state.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

/// sigma I + H
struct ShiftedSystem {
  Csr h;
  double sigma = 0;
  Values b = Random(1).inexact_values(h.rows);
};

struct Schedule {
  Format format = Format::dia;
  int max_iterations = 200;
  bool batched = true;
  Callback callback{};
  std::optional<ShiftedSystem> earlier{};  ///< Solved first, to mislead the choice of batches.
};

struct ScheduledSolve {
  TGmresReport report;
  Values x;
};

class Batches : public DeviceTest<> {
protected:
  static constexpr Index size = 150;

  ScheduledSolve solve(Types types, const ShiftedSystem& system, const Schedule& schedule) const {
    return with_types(types, [&]<class M, class V>(M, V) {
      const auto operator_of = [&](const ShiftedSystem& of) {
        const Matrix<M> h(device, narrow<M>(of.h), {.format = schedule.format});
        return LinearOperator<V>::shifted(narrow<V>(of.sigma), V{1}, h);
      };
      device.state().machine.cache_bytes = schedule.batched ? detail::gpu_machine.cache_bytes : 0;
      TGmres<V> solver(operator_of(system), {.max_iterations = schedule.max_iterations,
                                             .history = 0,
                                             .callback = schedule.callback,
                                             .method = Method::short_recurrence});
      const auto run = [&](const ShiftedSystem& next) {
        solver.set_operator(operator_of(next));
        Vector<V> x(device, next.h.rows);
        const TGmresReport report = solver.solve(Vector<V>(device, narrow<V>(next.b)), x);
        return ScheduledSolve{report, widen(x.to_host())};
      };
      if (schedule.earlier) run(*schedule.earlier);
      return run(system);
    });
  }

  /// Holds batches of one, one that runs far past the end and one that falls short to a new
  /// solver's.
  void expect_same_bits(Types types, Format format, const ShiftedSystem& system,
                        StopReason reason) const {
    SCOPED_TRACE(types.name() + " in " + std::string(to_string(format)));
    const ScheduledSolve fresh = solve(types, system, {format});
    EXPECT_EQ(fresh.report.reason, reason);
    const Callback watch = [](const Progress&) { return Control::proceed; };
    const ShiftedSystem longer{varying, 15};
    const ShiftedSystem shorter{varying, 4000};
    const TGmresReport long_report = solve(types, longer, {format}).report;
    EXPECT_TRUE(long_report.converged());
    EXPECT_GT(long_report.iterations, fresh.report.iterations + 5);
    for (const Schedule& schedule : {Schedule{.format = format, .callback = watch},
                                     {.format = format, .earlier = longer},
                                     {.format = format, .earlier = shorter}}) {
      const ScheduledSolve other = solve(types, system, schedule);
      EXPECT_TRUE(same(other.x, fresh.x));
      EXPECT_EQ(other.report.reason, reason);
      EXPECT_EQ(other.report.iterations, fresh.report.iterations);
      EXPECT_EQ(other.report.relative_residual, fresh.report.relative_residual);
    }
  }

  const Csr varying = hermitian(size, 0);
};

TEST_P(Batches, SizesDoNotChangeABit) {
  expect_same_bits(real32, Format::csr, {varying, 60}, StopReason::converged);
  expect_same_bits(real64, Format::sell, {varying, 40}, StopReason::converged);
  expect_same_bits(complex32, Format::brcsd1, {varying, 60}, StopReason::converged);
  expect_same_bits(mixed64, Format::dia, {varying, 40}, StopReason::converged);
}

TEST_P(Batches, SizesDoNotChangeABitWhenASafeguardActs) {
  Values eigenvalues(size);
  for (Index i = 0; i < size; ++i) eigenvalues[i] = static_cast<double>(i % 6);
  expect_same_bits(real64, Format::dia, {diagonal_matrix(eigenvalues)}, StopReason::stagnated);

  // The first vector is measured twice.
  expect_same_bits(real64, Format::dia, {hermitian(size, 0x1p12), 40 - 0x1p12},
                   StopReason::converged);
}

// The limits end a cycle at every place in both windows, before a flush and after.
TEST_P(Batches, CycleMayEndAfterAnyIteration) {
  const ShiftedSystem system{mixed64.matrix(varying), 13};
  const Csr a = plus_diagonal(1, system.h, Values(size, system.sigma));
  for (int length = 1; length <= 10; ++length) {
    SCOPED_TRACE(std::to_string(length) + " iterations");
    const Callback stop = [&](const Progress& progress) {
      return progress.iteration == length ? Control::stop : Control::proceed;
    };
    for (const bool batched : {true, false}) {
      const Values x = solve(mixed64, system, {.max_iterations = length, .batched = batched}).x;
      EXPECT_LE(max_difference(x, plain_gmres(a, system.b, length, 0, length).x), 1e-13);
      EXPECT_TRUE(same(solve(mixed64, system, {.batched = batched, .callback = stop}).x, x));
    }
  }
}

TEST_P(Batches, MomentsSpanMoreElementsThanTheirBlocksTakeAtOnce) {
  constexpr Index rows = 133'001;
  const ShiftedSystem system{mixed64.matrix(diagonal_matrix(Random(2).values(rows))), 5};
  const Csr a = plus_diagonal(1, system.h, Values(rows, system.sigma));
  EXPECT_LE(max_difference(solve(mixed64, system, {.max_iterations = 1}).x,
                           plain_gmres(a, system.b, 1, 0, 1).x),
            1e-12);
}

// Constant diagonals are multiplied twice, and the others' product is stored.
TEST_P(Batches, LargeSystemsKeepInStepWithTheHost) {
  Csr constant = banded(size, size, {-1, 1});
  constant.values.assign(constant.values.size(), 4);
  for (const Types types : all_types) {
    for (const auto& [h, format] :
         {std::pair{constant, Format::dia}, {varying, Format::dia}, {varying, Format::csr}}) {
      const ShiftedSystem system{types.matrix(h), 13, types.vector(Random(1).values(size))};
      const Csr a = plus_diagonal(1, system.h, Values(size, system.sigma));
      const Values x = solve(types, system, {format, 6, false}).x;
      EXPECT_LE(max_difference(x, plain_gmres(a, system.b, 6, 0, 6).x), 20 * types.epsilon())
          << types.name() << " in " << to_string(format);
    }
  }
}

INSTANTIATE_CASES(Solve, Batches, only_gpu);

}  // namespace
}  // namespace slant::test
