// The caller's own problem, and how well a grid resolves it.
#include <limits>
#include <numbers>

#include "kgs/runs.hpp"
#include "support/guarded.hpp"

namespace slant::test {
namespace {

using std::numbers::pi;

class Study : public DeviceTest<> {};

TEST_P(Study, InputsOnTheHostOrTheDeviceRepeatABuiltInProblem) {
  kgs::Options options{.grid = {9, 8}};
  const kgs::Fields start = kgs::initial_fields(options);
  const kgs::Fields expected = run(device, options, 2).fields();
  options.problem = kgs::Problem::custom;
  const Vector<Complex> psi(device, start.psi);
  expect_near(run(device, options, 2, {.psi = psi, .phi = start.phi}).fields(), expected, 0);
}

TEST_P(Study, InputsAtAnyNaturalAlignment) {
  const kgs::Options options{.problem = kgs::Problem::custom, .grid = {6, 7}};
  const RoughInputs given(options);
  auto psi = Guarded<Complex>::input(device, given.fields.psi, 1);
  auto phi = Guarded<double>::input(device, widen(given.fields.phi), 1);
  auto phi_t = Guarded<double>::input(device, widen(given.fields.phi_t), 2);
  auto potential = Guarded<double>::input(device, widen(given.potential), 3);
  const kgs::Inputs shifted{psi.view(), phi.view(), phi_t.view(), potential.view()};
  expect_near(run(device, options, 1, shifted).fields(),
              run(device, options, 1, given.inputs()).fields(), 0);
}

TEST_P(Study, PotentialAndBoxFollowThePlainSchemeInAnyFormat) {
  kgs::Options options{.problem = kgs::Problem::custom,
                       .grid = {7, 9},
                       .order = 2,
                       .dt = 0.02,
                       .tolerance = 1e-13,
                       .preconditioner = kgs::Preconditioner::none,
                       .box = {{-1, 6}, {2, 5}}};
  EXPECT_EQ(kgs::axes(options)[0].spacing, 1);
  EXPECT_EQ(kgs::axes(options)[1].first, 2);
  const RoughInputs given(options);
  PlainKgs plain(options, given.fields, given.potential);
  const double energy = plain.invariants().energy;
  plain.run(2);
  for (const Format format : {Format::automatic, Format::csr}) {
    options.format = format;
    kgs::Simulation simulation = run(device, options, 2, given.inputs());
    expect_near(simulation.fields(),
                {plain.psi, narrow<double>(plain.phi), narrow<double>(plain.phi_t)}, 1e-11);
    EXPECT_NEAR(simulation.invariants().energy / energy, 1, 1e-11);
  }
}

// The ground state of V = |x|² / 2 stays as it is, with an energy of 1 for each unit of mass.
TEST_P(Study, HarmonicTrapHoldsItsGroundState) {
  const kgs::Options options{.problem = kgs::Problem::custom,
                             .grid = {24, 20},
                             .order = 4,
                             .dt = 0.1,
                             .coefficients = {.g = 0},
                             .box = {{-5, 5}, {-4, 4}}};
  const auto trap = sampled(options, [](auto x) { return (x[0] * x[0] + x[1] * x[1]) / 2; });
  Values psi;
  for (const double v : trap) psi.emplace_back(std::exp(-v));
  kgs::Simulation simulation = run(device, options, 3, {.psi = psi, .potential = trap});
  EXPECT_LE(max_difference(simulation.fields().psi, combine(std::polar(1.0, -0.3), psi)), 2e-3);
  EXPECT_NEAR(simulation.invariants().energy / simulation.invariants().mass, 1, 2e-3);
}

TEST_P(Study, BadInputsAreNamed) {
  const kgs::Options custom{.problem = kgs::Problem::custom, .grid = {6, 7}};
  std::vector<double> values(42);
  EXPECT_REFUSED(kgs::Simulation(device, {.grid = {6, 7}}, {.phi = values}), "phi", "custom");
  EXPECT_REFUSED(kgs::Simulation(device, {.problem = kgs::Problem::plane, .grid = {6, 7}},
                                 {.potential = values}),
                 "potential");
  values[17] = std::numeric_limits<double>::infinity();
  EXPECT_REFUSED(kgs::Simulation(device, custom, {.phi_t = values}), "phi_t", "[2, 3]", "finite");
  values.pop_back();
  EXPECT_REFUSED(kgs::Simulation(device, custom, {.potential = values}), "41", "6x7", "42");

  EXPECT_REFUSED(kgs::axes({.box = {{0, 1}}}), "1 sides", "2 axes");
  EXPECT_REFUSED(kgs::axes({.box = {{0, 1}, {3, 2}}}), "3 to 2 along y");
  EXPECT_REFUSED(kgs::axes({.box = {{0, std::nan("")}, {0, 1}}}), "along x");
  EXPECT_REFUSED(kgs::axes({.problem = kgs::Problem::plane, .box = {{0, 1}, {0, 1}}}), "own box");
}

TEST_P(Study, ResolutionIsThePointsInTheShortestWave) {
  kgs::Options options{.problem = kgs::Problem::custom,
                       .grid = {20, 16, 5},
                       .order = 2,
                       .box = {{0, 2 * pi}, {0, 2 * pi}, {0, 1}}};
  const auto psi = sampled(options, [](auto x) { return std::polar(1e-3, x[0]); });
  const auto phi = sampled(options, [](auto x) { return 5 + std::cos(2 * x[1]); });

  const kgs::Resolution smooth = kgs::Simulation(device, options, {.psi = psi}).resolution();
  EXPECT_NEAR(smooth.points_per_wavelength, 20, 1e-9);
  EXPECT_TRUE(smooth.sufficient());

  const kgs::Resolution rough = kgs::Simulation(device, options, {psi, phi}).resolution();
  EXPECT_EQ(rough.field, "phi");
  EXPECT_EQ(rough.axis, 1);
  EXPECT_NEAR(rough.points_per_wavelength, 8, 1e-9);
  EXPECT_FALSE(rough.sufficient());

  options.order = 4;
  EXPECT_TRUE(kgs::Simulation(device, options, {psi, phi}).resolution().sufficient());
  EXPECT_TRUE(kgs::Simulation(device, options).resolution().sufficient());
}

INSTANTIATE_CASES(Kgs, Study, both_devices);

}  // namespace
}  // namespace slant::test
