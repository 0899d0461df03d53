#include <cstring>
#include <fstream>
#include <numbers>

#include "support.hpp"

namespace capi_test {
namespace {

class Simulations : public OnDevice {};
ON_BOTH_DEVICES(Simulations);

Values psi_of(slant_kgs* simulation) {
  Values psi(120);
  EXPECT_OK(slant_kgs_get_fields(simulation, 120, psi.data(), nullptr, nullptr, SLANT_ON_HOST));
  return psi;
}

// With g = 0 and a uniform potential, each step only turns a plane wave, and a uniform phi.
TEST_P(Simulations, StepTheCallersFieldsAsTheSchemeDoesByHand) {
  constexpr double pi = std::numbers::pi, a = 0.75, m = 2, potential = 3, dt = 0.05;
  slant_kgs_options options = small_kgs();
  options.problem = SLANT_KGS_CUSTOM;
  options.box_low[0] = -pi;
  options.box_high[0] = pi;
  options.box_high[1] = 5;
  options.a = a;
  options.g = 0;
  options.m = m;
  options.dt = dt;
  options.order = 2;
  slant_kgs_grid grid{};
  ASSERT_OK(slant_kgs_get_grid(&options, &grid, sizeof grid));
  const double h = 2 * pi / 12;
  EXPECT_EQ(std::tuple(grid.points, grid.first[0], grid.spacing[0], grid.spacing[1]),
            std::tuple(120, -pi, h, 0.5));
  Values wave;
  for (int i = 0; i < 12; ++i) wave.insert(wave.end(), 10, std::polar(1.0, -pi + i * h));

  const double frequency = a * (2 - 2 * std::cos(h)) / (h * h) + potential;
  const Complex turn = std::polar(1.0, -2 * std::atan(frequency * dt / 2));
  const Complex swing = Complex(0.5, 0.25 / m) * std::polar(1.0, -4 * std::atan(m * dt / 4));
  for (const slant_memory memory : {SLANT_ON_HOST, SLANT_ON_DEVICE}) {
    const auto uniform = [&](double value) {
      return Placed(device, pack(Values(120, value), SLANT_DOUBLE), memory);
    };
    const auto reals = [](Placed& placed) { return static_cast<double*>(placed.data()); };
    Placed psi(device, pack(wave, SLANT_COMPLEX_DOUBLE), memory);
    Placed phi = uniform(0.5), phi_t = uniform(0.25), trap = uniform(potential);
    slant_kgs_inputs inputs{};
    ASSERT_OK(slant_kgs_inputs_init(&inputs, sizeof inputs));
    inputs.psi = psi.data();
    inputs.phi = reals(phi);
    inputs.phi_t = reals(phi_t);
    inputs.potential = reals(trap);
    inputs.memory = memory;
    Kgs simulation;
    EXPECT_INVALID(slant_kgs_create(device, &options, &inputs, simulation.out()), "count is 0");
    inputs.count = 120;
    ASSERT_OK(slant_kgs_create(device, &options, &inputs, simulation.out()));
    EXPECT_LE(info_of(device).bytes_held, grid.required_bytes);

    slant_kgs_step_report report{};
    ASSERT_OK(slant_kgs_step(simulation, &report, sizeof report));
    EXPECT_TRUE(report.psi_iterations >= 1 && report.phi_iterations >= 1);
    EXPECT_TRUE(report.psi_residual <= 1e-10 && report.phi_residual <= 1e-10);
    ASSERT_OK(slant_kgs_get_fields(simulation, 120, psi.data(), reals(phi), reals(phi_t), memory));
    EXPECT_TRUE(
        near(unpack(psi.bytes(), SLANT_COMPLEX_DOUBLE), combined(turn, wave, 0, wave), 1e-9));
    EXPECT_TRUE(near(unpack(phi.bytes(), SLANT_DOUBLE), Values(120, swing.real()), 1e-9));
    EXPECT_TRUE(near(unpack(phi_t.bytes(), SLANT_DOUBLE), Values(120, m * swing.imag()), 1e-9));

    double mass = 0, energy = 0;
    ASSERT_OK(slant_kgs_get_invariants(simulation, &mass, &energy));
    EXPECT_NEAR(mass, 10 * pi, 1e-8);
    EXPECT_NEAR(energy, 10 * pi * (frequency + m * m * std::norm(swing) / 2), 1e-7);
    slant_kgs_summary summary{};
    ASSERT_OK(slant_kgs_get_summary(simulation, &summary, sizeof summary));
    EXPECT_TRUE(near({summary.max_abs_psi, summary.max_phi}, {1, swing.real()}, 1e-9));
    EXPECT_TRUE(std::isnan(summary.error_psi) && std::isnan(summary.error_phi));
  }
}

TEST_P(Simulations, ResumeFromACheckpointWithTheirOptionsAndBits) {
  slant_kgs_options options = small_kgs();
  options.grid[0] = options.grid[2] = 5;
  options.grid[1] = 6;
  options.box_high[0] = 4;
  options.box_high[1] = 5;
  options.box_low[2] = -6;
  options.boundary = SLANT_KGS_DIRICHLET;
  options.order = 4;
  options.time_order = 2;
  options.epsilon = 0.5;
  options.psi_damping = 0.25;
  options.phi_damping = 0.125;
  options.absorbing_layer = 1.5;
  options.c = 1.5;
  options.tolerance = 1e-8;
  options.max_iterations = 99;
  options.solver = SLANT_KGS_GMRES;
  options.preconditioner = SLANT_KGS_PRECONDITIONER_NONE;
  options.format = SLANT_FORMAT_CSR;
  options.generation = SLANT_GENERATE_NEVER;
  options.expected_steps = 2;
  const ScratchFile file;
  Kgs unbroken, resumed;
  ASSERT_OK(slant_kgs_create(device, &options, nullptr, unbroken.out()));
  ASSERT_OK(slant_kgs_step(unbroken, nullptr, 0));
  ASSERT_OK(slant_kgs_save_checkpoint(unbroken, file.path.c_str()));
  ASSERT_OK(slant_kgs_resume(device, file.path.c_str(), resumed.out()));
  std::array psi{Values(150), Values(150)};
  for (const int k : {0, 1}) {
    slant_kgs* simulation = k == 0 ? unbroken : resumed;
    ASSERT_OK(slant_kgs_step(simulation, nullptr, 0));
    ASSERT_OK(
        slant_kgs_get_fields(simulation, 150, psi[k].data(), nullptr, nullptr, SLANT_ON_HOST));
  }
  EXPECT_TRUE(psi[0] == psi[1] && psi[0] != Values(150));

  slant_kgs_options kept{};
  ASSERT_OK(slant_kgs_get_options(resumed, &kept, sizeof kept));
  const auto bytes_of = [](const slant_kgs_options& o) {
    return std::string_view(reinterpret_cast<const char*>(&o), sizeof o);
  };
  EXPECT_EQ(bytes_of(kept), bytes_of(options));
  slant_kgs_info info{};
  ASSERT_OK(slant_kgs_get_info(resumed, &info, sizeof info));
  EXPECT_EQ(std::tuple(info.steps, info.time, info.points, info.dimensions, info.format),
            std::tuple(2, 0.04, 150, 3, SLANT_FORMAT_CSR));
  EXPECT_EQ(info.psi_preconditioner, SLANT_KGS_PRECONDITIONER_NONE);

  std::ofstream(file.path) << "This is no checkpoint, but it is long enough to be one.";
  EXPECT_INVALID(slant_kgs_resume(device, file.path.c_str(), resumed.out()), file.path.c_str());
}

TEST_P(Simulations, DivideTheDefaultStepAndSayWhenANamedOneIsTooLong) {
  slant_kgs_options options = small_kgs();
  options.problem = SLANT_KGS_PLANE;
  options.m = 30;
  options.order = options.time_order = 2;
  for (const auto& [dt, stepping, divides] :
       {std::tuple{0.02, SLANT_KGS_STEP_AUTO, true}, std::tuple{0.02, SLANT_KGS_STEP_WHOLE, false},
        std::tuple{0.03, SLANT_KGS_STEP_AUTO, false},
        std::tuple{0.03, SLANT_KGS_STEP_SUBDIVIDED, true}}) {
    options.dt = dt;
    options.stepping = stepping;
    Kgs simulation;
    ASSERT_OK(slant_kgs_create(device, &options, nullptr, simulation.out()));
    slant_kgs_step_report report{};
    ASSERT_OK(slant_kgs_step(simulation, &report, sizeof report));
    slant_kgs_accuracy accuracy{};
    ASSERT_OK(slant_kgs_get_accuracy(simulation, &accuracy, sizeof accuracy));
    EXPECT_EQ(report.inner_steps > 1, divides);
    EXPECT_EQ(accuracy.inner_steps, report.inner_steps);
    EXPECT_EQ(accuracy.estimated_time_error < 0.01, divides);
    EXPECT_EQ(std::string(accuracy.time_warning).empty(), divides);
    EXPECT_TRUE(std::string(accuracy.space_warning).starts_with("psi is under-resolved along y"));
    EXPECT_LT(accuracy.points_per_wavelength, accuracy.points_needed);
    EXPECT_EQ(std::tuple(report.resolved, accuracy.resolved), std::tuple(0, 0));
    EXPECT_TRUE(std::isnan(accuracy.edge_time));
    slant_kgs_options kept{};
    ASSERT_OK(slant_kgs_get_options(simulation, &kept, sizeof kept));
    EXPECT_EQ(kept.stepping, stepping);
  }
  options.stepping = 7;
  Kgs simulation;
  EXPECT_INVALID(slant_kgs_create(device, &options, nullptr, simulation.out()), "stepping is 7");
}

/// On 16 points of [-10, 10], with no coupling.
slant_kgs_options line_kgs() {
  slant_kgs_options options = small_kgs();
  options.problem = SLANT_KGS_CUSTOM;
  options.grid[0] = 16;
  options.grid[1] = 0;
  options.g = 0;
  options.dt = 0.01;
  return options;
}

slant_kgs_inputs line_inputs(const Values& psi) {
  slant_kgs_inputs inputs{};
  EXPECT_OK(slant_kgs_inputs_init(&inputs, sizeof inputs));
  inputs.count = 16;
  inputs.psi = psi.data();
  return inputs;
}

Values line_of(slant_kgs* simulation) {
  Values psi(16);
  EXPECT_OK(slant_kgs_get_fields(simulation, 16, psi.data(), nullptr, nullptr, SLANT_ON_HOST));
  return psi;
}

struct Ramp {
  slant_device* device;
  int code = 0;
};

/// V = 100 t.
int ramp(void* context, double time, int64_t count, double* potential) {
  const Ramp& own = *static_cast<Ramp*>(context);
  const std::vector<double> values(count, 100 * time);
  EXPECT_OK(slant_copy(own.device, potential, SLANT_ON_DEVICE, values.data(), SLANT_ON_HOST,
                       count * sizeof(double)));
  return own.code;
}

TEST_P(Simulations, FollowADriveThatMayFailAndIsGivenAgainOnResuming) {
  const slant_kgs_options options = line_kgs();
  const Values ones(16, 1);
  const std::vector<double> loss(16, -2);
  Ramp context{device};
  slant_kgs_inputs inputs = line_inputs(ones);
  inputs.imaginary_potential = loss.data();
  inputs.drive = ramp;
  inputs.drive_context = &context;
  Kgs simulation;
  ASSERT_OK(slant_kgs_create(device, &options, &inputs, simulation.out()));
  ASSERT_OK(slant_kgs_step(simulation, nullptr, 0));
  context.code = 7;
  EXPECT_STATUS(slant_kgs_step(simulation, nullptr, 0), SLANT_ERROR_CALLBACK, "drive returned 7");
  context.code = 0;

  const ScratchFile file;
  const char* path = file.path.c_str();
  ASSERT_OK(slant_kgs_save_checkpoint(simulation, path));
  EXPECT_INVALID(slant_kgs_resume(device, path, simulation.out()), "drive");
  ASSERT_OK(slant_kgs_resume_driven(device, path, 0, 0, 0, ramp, &context, simulation.out()));
  ASSERT_OK(slant_kgs_step(simulation, nullptr, 0));
  constexpr double t = 0.02;
  EXPECT_TRUE(
      near(line_of(simulation), Values(16, std::polar(std::exp(-2 * t), -50 * t * t)), 1e-4));

  double mass = 0, energy = 0, mass_added = 0, energy_added = 0;
  ASSERT_OK(slant_kgs_get_invariants(simulation, &mass, &energy));
  ASSERT_OK(slant_kgs_get_balance(simulation, &mass_added, &energy_added));
  EXPECT_NEAR(mass - mass_added, 20, 1e-7);
  EXPECT_NEAR(energy_added, 100 * t * mass, 1e-6);
}

TEST_P(Simulations, TakeAMaskAndNewFieldsAndGiveTheirIntegrals) {
  const slant_kgs_options options = line_kgs();
  const Values ones(16, 1);
  std::vector<double> mask(16, 0);
  std::fill_n(mask.begin() + 6, 9, 1);
  slant_kgs_inputs inputs = line_inputs(ones);
  inputs.mask = mask.data();
  size_t bare = 0, masked = 0;
  ASSERT_OK(slant_kgs_get_required_bytes(&options, 0, &bare));
  ASSERT_OK(slant_kgs_get_required_bytes(&options, SLANT_KGS_WITH_MASK, &masked));
  EXPECT_GT(masked, bare);
  EXPECT_INVALID(slant_kgs_get_required_bytes(&options, 16, &bare), "terms is 16");
  Kgs simulation;
  ASSERT_OK(slant_kgs_create(device, &options, &inputs, simulation.out()));
  EXPECT_EQ(line_of(simulation), Values(mask.begin(), mask.end()));
  slant_kgs_observables found{};
  ASSERT_OK(slant_kgs_get_observables(simulation, &found, sizeof found));
  EXPECT_NEAR(found.centre_of_mass[0], 2.5, 1e-12);

  constexpr double k = std::numbers::pi / 10;
  Values wave;
  for (int i = 0; i < 16; ++i) wave.push_back(std::polar(2.0, k * 1.25 * i));
  const std::vector<double> threes(16, 3);
  slant_kgs_options coupled = options;
  coupled.g = 1;
  inputs = line_inputs(ones);
  inputs.potential = mask.data();
  ASSERT_OK(slant_kgs_create(device, &coupled, &inputs, simulation.out()));
  inputs = line_inputs(wave);
  inputs.phi = inputs.potential = threes.data();
  ASSERT_OK(slant_kgs_set_fields(simulation, &inputs));
  ASSERT_OK(slant_kgs_get_observables(simulation, &found, sizeof found));
  EXPECT_TRUE(near({found.kinetic_energy, found.meson_energy, found.coupling_energy,
                    found.potential_energy, found.momentum[0], found.momentum[1]},
                   {40 * k * k, 90, -240, 240, 80 * k, 0}, 1e-3));
}

TEST(KgsOptions, AnAccuracyChoosesWhatIsLeftAtZero) {
  const Device device = make_device(SLANT_CPU);
  slant_kgs_options options = small_kgs();
  options.problem = SLANT_KGS_PLANE;
  options.grid[0] = options.grid[1] = 0;
  options.accuracy = 1e-5;
  options.horizon = 0.5;
  options.step_multiple = 7;
  Kgs simulation;
  EXPECT_INVALID(slant_kgs_create(device, &options, nullptr, simulation.out()), "dimensions");
  options.dimensions = 1;
  slant_kgs_inputs inputs{};
  ASSERT_OK(slant_kgs_inputs_init(&inputs, sizeof inputs));
  int stop = 1;
  inputs.trial_context = &stop;
  inputs.trial_callback = [](void* context, int, double) { return *static_cast<int*>(context); };
  EXPECT_STATUS(slant_kgs_create(device, &options, &inputs, simulation.out()),
                SLANT_ERROR_NUMERICAL, "trial");
  stop = 0;
  ASSERT_OK(slant_kgs_create(device, &options, &inputs, simulation.out()));

  ASSERT_OK(slant_kgs_get_options(simulation, &options, sizeof options));
  EXPECT_TRUE(options.grid[0] > 0 && options.grid[1] == 0 && options.time_order > 0);
  EXPECT_TRUE(options.order > 0 && options.order <= SLANT_KGS_MAX_ORDER && options.tolerance > 0);
  const long steps = std::lround(0.5 / options.dt);
  EXPECT_EQ(steps % 7, 0);
  for (long step = 0; step < steps; ++step) ASSERT_OK(slant_kgs_step(simulation, nullptr, 0));
  slant_kgs_summary summary{};
  slant_kgs_accuracy accuracy{};
  slant_kgs_info info{};
  ASSERT_OK(slant_kgs_get_summary(simulation, &summary, sizeof summary));
  ASSERT_OK(slant_kgs_get_accuracy(simulation, &accuracy, sizeof accuracy));
  ASSERT_OK(slant_kgs_get_info(simulation, &info, sizeof info));
  EXPECT_LT(summary.error_psi, 1e-5 * summary.max_abs_psi);
  EXPECT_TRUE(accuracy.estimated_error > 0 && accuracy.estimated_error < 1e-5);
  EXPECT_STRNE(info.format_reason, "");
}

TEST(KgsOptions, StructsThatEndBeforeTheNewerMembersKeepTheirMeaning) {
  const Device device = make_device(SLANT_CPU);
  slant_kgs_options options;
  slant_kgs_inputs inputs;
  std::memset(&options, 0xff, sizeof options);
  std::memset(&inputs, 0xff, sizeof inputs);
  ASSERT_OK(slant_kgs_options_init(&options, offsetof(slant_kgs_options, stepping)));
  ASSERT_OK(slant_kgs_inputs_init(&inputs, offsetof(slant_kgs_inputs, imaginary_potential)));
  EXPECT_EQ(std::tuple(options.order, options.tolerance, options.dimensions),
            std::tuple(2, 1e-10, -1));
  options.grid[0] = options.grid[1] = 8;
  Kgs simulation;
  ASSERT_OK(slant_kgs_create(device, &options, &inputs, simulation.out()));
  ASSERT_OK(slant_kgs_get_options(simulation, &options, sizeof options));
  EXPECT_EQ(std::tuple(options.order, options.epsilon, options.accuracy), std::tuple(2, 1, 0));
}

TEST_P(Simulations, TakeJacobisPreconditioner) {
  slant_kgs_options options = small_kgs();
  Kgs automatic, named;
  ASSERT_OK(slant_kgs_create(device, &options, nullptr, automatic.out()));
  options.preconditioner = SLANT_KGS_PRECONDITIONER_JACOBI;
  ASSERT_OK(slant_kgs_create(device, &options, nullptr, named.out()));
  ASSERT_OK(slant_kgs_step(automatic, nullptr, 0));
  ASSERT_OK(slant_kgs_step(named, nullptr, 0));
  EXPECT_TRUE(near(psi_of(named), psi_of(automatic), 1e-8));
  slant_kgs_info info{};
  ASSERT_OK(slant_kgs_get_info(named, &info, sizeof info));
  EXPECT_EQ(info.psi_preconditioner, SLANT_KGS_PRECONDITIONER_JACOBI);
  EXPECT_EQ(info.phi_preconditioner, SLANT_KGS_PRECONDITIONER_JACOBI);
}

TEST_P(Simulations, ReportAFailedSolveAndAGridThatDoesNotFit) {
  slant_kgs_options options = small_kgs();
  options.max_iterations = 1;
  options.dt = 1;
  options.preconditioner = SLANT_KGS_PRECONDITIONER_NONE;
  Kgs simulation;
  ASSERT_OK(slant_kgs_create(device, &options, nullptr, simulation.out()));
  const Values before = psi_of(simulation);
  EXPECT_STATUS(slant_kgs_step(simulation, nullptr, 0), SLANT_ERROR_NUMERICAL, "step");
  EXPECT_EQ(psi_of(simulation), before);
  const ScratchFile file;
  ASSERT_OK(slant_kgs_save_checkpoint(simulation, file.path.c_str()));
  ASSERT_OK(slant_kgs_resume_with(device, file.path.c_str(), 0, 500, 0, simulation.out()));
  ASSERT_OK(slant_kgs_step(simulation, nullptr, 0));

  options.grid[0] = options.grid[1] = options.grid[2] = int64_t{1} << 40;
  slant_kgs_grid grid{};
  EXPECT_STATUS(slant_kgs_get_grid(&options, &grid, sizeof grid), SLANT_ERROR_OUT_OF_MEMORY, "GiB");
  EXPECT_STATUS(slant_kgs_create(device, &options, nullptr, simulation.out()),
                SLANT_ERROR_OUT_OF_MEMORY, "GiB");
}

}  // namespace
}  // namespace capi_test
