// Generated kernels against the precompiled ones, which other tests hold to plain loops. A kernel
// that spills does not compile, so these tests also check the registers.
#include <algorithm>
#include <numeric>
#include <thread>

#include "core/device_state.hpp"
#include "generator/scratch_cache.hpp"
#include "generator/twins.hpp"
#include "support/checks.hpp"

namespace slant::test {
namespace {

constexpr std::array diagonal_formats{Format::dia, Format::brcsd1, Format::brcsd2,
                                      Format::indexbdia};

/// Stored and constant diagonals: full, with gaps that repeat, and with gaps that do not. There
/// are more shapes than get code, and the last tile is short.
Csr of_every_kind() {
  const auto but_every = [](Index step) { return [=](Index row) { return row % step != 0; }; };
  const auto in_stripes = [](Index row) { return row % 900 < 300; };
  return from_diagonals(3000, 3100,
                        {{-1500},
                         {-64, true},
                         {-1, true, but_every(32)},
                         {0},
                         {1, true, but_every(37)},
                         {2, false, but_every(64)},
                         {7, false, in_stripes},
                         {2200, true}});
}

class SameBits : public DeviceTest<> {
protected:
  const ScratchCache cache;
};

TEST_P(SameBits, InEveryFormat) {
  for (const Format format : diagonal_formats) {
    EXPECT_TRUE(Twins<double>(device, of_every_kind(), always(format)).agree_generated())
        << to_string(format);
  }
}

TEST_P(SameBits, InEveryType) {
  for (const Types types : all_types) {
    with_types(types, [&]<class M, class V>(M, V) {
      EXPECT_TRUE(
          Twins<M>(device, of_every_kind(), always(Format::brcsd2)).template agree_generated<V>())
          << types.name();
    });
  }
}

TEST_P(SameBits, WithBlocksThatDivideNeitherATileNorTheRows) {
  MatrixOptions options = always(Format::indexbdia);
  options.block_size = 3;
  const Csr csr = banded(1000, 1000, {-30, -2, -1, 0, 1, 2, 30});
  EXPECT_TRUE(Twins<float>(device, csr, options).agree_generated());
  options.block_size = 7;
  EXPECT_TRUE(Twins<Complex>(device, csr, options).agree_generated());
}

TEST_P(SameBits, InTheLongestKernelAndPastIt) {
  std::vector<Index> offsets(193);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Twins<double> past(device, banded(256, 600, offsets), always(Format::dia));
  EXPECT_TRUE(mentions(past.tested.kernel().reason, {"no shape"}));
  EXPECT_TRUE(past.agree());
  offsets.pop_back();
  EXPECT_TRUE(
      Twins<double>(device, banded(256, 600, offsets), always(Format::dia)).agree_generated());
}

TEST_P(SameBits, AtAwkwardSizes) {
  for (const Index rows : {1, 127, 128, 1025}) {
    EXPECT_TRUE(Twins<double>(device, banded(rows, rows, {-1, 0, 2}), always(Format::brcsd1))
                    .agree_generated())
        << rows;
  }
  for (const Csr& empty : {Csr{}, banded(300, 300, {})}) {
    EXPECT_FALSE(Twins<double>(device, empty, always(Format::dia)).tested.kernel().generated);
  }
}

TEST_P(SameBits, OnRandomPatterns) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Twins<double> a(device, random_pattern(seed, 2000), always(diagonal_formats[seed]));
    EXPECT_TRUE(a.agree_generated()) << "seed " << seed;
  }
}

TEST_P(SameBits, OnComplexVectorsOffTheirAlignment) {
  const Twins<Complex> a(device, stencil(16, 16), always(Format::dia));
  ASSERT_TRUE(a.tested.kernel().generated);
  const Vector<double> x(device, narrow<double>(Random(1).inexact_values(513)));
  const auto product = [&](const Matrix<Complex>& matrix) {
    Vector<Complex> y(device, 256);
    matrix.multiply({device, reinterpret_cast<const Complex*>(x.data() + 1), 256}, y);
    return y.to_host();
  };
  EXPECT_TRUE(same_bits(product(a.tested), product(a.precompiled)));
}

TEST_P(SameBits, AfterUpdatesThatKeepThePlanAndOnesThatChangeIt) {
  const auto values = [](bool constant_main, bool constant_side, std::uint64_t seed) {
    return from_diagonals(640, 642, {{0, constant_main}, {1, constant_side}, {2}}, seed);
  };
  Twins<double> a(device, values(true, true, 1), always(Format::brcsd2));
  const auto update = [&](const std::function<UpdateReport(Matrix<double>&)>& change,
                          bool replans) {
    change(a.precompiled);
    EXPECT_EQ(change(a.tested).replanned, replans);
    EXPECT_EQ(a.tested.kernel().generated, !replans);
    EXPECT_EQ(a.tested.kernel().reason == "an update re-planned the matrix", replans);
    EXPECT_TRUE(a.agree());
    EXPECT_TRUE(a.agree_generated());
  };
  const auto to = [](const Csr& csr) {
    return [=](Matrix<double>& matrix) { return matrix.update_values(narrow<double>(csr.values)); };
  };
  update(to(values(true, true, 2)), false);
  update(to(values(true, false, 3)), true);
  const std::vector<double> diagonal = narrow<double>(Random(4).values(640));
  update([&](Matrix<double>& matrix) { return matrix.update_diagonal(diagonal); }, true);
}

TEST_P(SameBits, InKgsSteps) {
  const auto run = [&](Generation generation) {
    kgs::Simulation simulation(device, {.grid = {20, 32}, .generation = generation});
    for (int step = 0; step < 3; ++step) simulation.step();
    return std::pair(simulation.fields(), simulation.invariants().energy);
  };
  const auto [generated, energy] = run(Generation::always);
  const auto [precompiled, expected_energy] = run(Generation::never);
  EXPECT_FALSE(cache.files().empty());
  EXPECT_TRUE(same_bits(generated.psi, precompiled.psi));
  EXPECT_TRUE(same_bits(generated.phi, precompiled.phi));
  EXPECT_EQ(energy, expected_energy);
}

TEST_P(SameBits, InTheShortRecurrenceOnAStoredMatrix) {
  using Single = std::complex<float>;
  const Twins<Single> h(device, hermitian(700, 0), always(Format::dia));
  const Vector<Single> b(device, narrow<Single>(Random(1).inexact_values(700)));
  device.state().machine.cache_bytes = 0;  // As on a large system, which takes the fused moments.
  const auto solve = [&](const Matrix<Single>& matrix) {
    Vector<Single> x(device, 700);
    TGmres<Single> solver(LinearOperator<Single>::shifted(1, {0, -0.05F}, matrix),
                          {.method = Method::short_recurrence});
    EXPECT_TRUE(solver.solve(b, x).converged());
    return x.to_host();
  };
  EXPECT_TRUE(same_bits(solve(h.tested), solve(h.precompiled)));
  EXPECT_EQ(cache.files().size(), 2U) << "the product and the moments";
}

TEST_P(SameBits, FromThreadsThatShareOneCompilation) {
  std::vector<std::string> reasons(4);
  std::vector<std::jthread> threads;
  threads.reserve(reasons.size());
  for (std::string& reason : reasons) {
    threads.emplace_back([&] {
      const Twins<double> a(device, banded(256, 400, {0, 77}), always(Format::dia));
      EXPECT_TRUE(a.agree_generated());
      reason = a.tested.kernel().reason;
    });
  }
  threads.clear();
  EXPECT_EQ(std::ranges::count(reasons, "compiled"), 1);
  EXPECT_EQ(std::ranges::count(reasons, "already loaded"), 3);
}

INSTANTIATE_CASES(Generated, SameBits, only_gpu);

}  // namespace
}  // namespace slant::test
