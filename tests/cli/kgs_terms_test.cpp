// Masks, damping, complex potentials and drives.
#include <numbers>

#include "io/png.hpp"
#include "kgs_study.hpp"

namespace slant::test {
namespace {

using testing::HasSubstr;

class KgsTerms : public KgsStudy {
protected:
  /// Saves a domain with no symmetry as an array and as a picture.
  KgsTerms() {
    io::Image picture(12, 10, {255, 255, 255});
    for (int x = 0; x < 12; ++x) {
      for (int y = 0; y < 10; ++y) {
        mask.push_back(x > 2 || y > 5 ? 1 : 0);
        if (mask.back() == 0) picture.set(x, 9 - y, {0, 0, 0});
      }
    }
    save_npy("mask.npy", {12, 10}, mask);
    save_png("mask.png", picture);
  }

  static void save_png(const std::string& path, const io::Image& picture) {
    io::OutputFile file(path);
    io::write_png(file, picture);
    file.commit();
  }

  const std::string driven =
      "--psi0 psi0.npy --potential v.npy --drive phi0.npy --order 4 --time-order 4 --dt 0.05 "
      "--drive-function \"sin(2*pi*t) + (t < 0.1 ? 1 : 0)\" ";
  std::vector<double> mask;
};

TEST_F(KgsTerms, AllReachTheLibraryAndTheirBalanceIsReported) {
  std::vector<std::complex<double>> complex_potential;
  std::vector<double> imaginary;
  for (const double value : potential) {
    imaginary.push_back(-value / 8);
    complex_potential.emplace_back(value, imaginary.back());
  }
  save_npy("v.npy", {12, 10}, complex_potential);
  const auto drive = [&](double t, VectorView<double> values) {
    const double factor = std::sin(2 * std::numbers::pi * t) + (t < 0.1 ? 1 : 0);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = factor * start.phi[i];
  };
  kgs::Simulation simulation(Device::cpu(),
                             {.problem = kgs::Problem::custom,
                              .grid = {12, 10},
                              .order = 4,
                              .dt = 0.05,
                              .expected_steps = 6,
                              .time_order = 4},
                             {.psi = start.psi,
                              .potential = potential,
                              .imaginary_potential = imaginary,
                              .mask = mask,
                              .drive = drive});
  for (int step = 0; step < 6; ++step) simulation.step();

  const auto report = run_kgs(driven + "--device cpu --mask mask.npy --steps 6 --out run");
  const kgs::Fields fields = read_fields("run/");
  const kgs::Fields expected = simulation.fields();
  for (std::size_t i = 0; i < fields.psi.size(); ++i) {
    ASSERT_LT(std::abs(fields.psi[i] - expected.psi[i]), 1e-9) << i;
  }
  EXPECT_LT(number(report, "mass_added"), -0.1 * number(report, "mass"));
  EXPECT_NEAR(number(report, "mass_added"), simulation.invariants().mass_added, 1e-6);
  EXPECT_NEAR(number(report, "energy_added"), simulation.invariants().energy_added, 1e-6);
  EXPECT_LT(number(report, "mass_drift"), 1e-8);
  EXPECT_LT(number(report, "energy_drift"), 1e-8);

  run_kgs("--config run/options-used.toml --out again");
  expect_same_run("run", "again");
  complex_potential[7] = std::conj(complex_potential[7]);
  save_npy("v.npy", {12, 10}, complex_potential);
  EXPECT_THAT(run_slant("kgs --config run/options-used.toml --out other").err,
              HasSubstr("v.npy has other values than were recorded"));
}

TEST_F(KgsTerms, APictureIsTheSameMaskAsItsArrayAndGivesTheGrid) {
  const std::string arguments = "--device cpu --order 2 --dt 0.02 --steps 2 --mask mask.";
  EXPECT_EQ(text(run_kgs(arguments + "png --out picture"), "grid"), "12x10");
  run_kgs(arguments + "npy --out array");
  const kgs::Fields fields = read_fields("picture/");
  expect_same_bits(fields, read_fields("array/"));
  for (std::size_t i = 0; i < mask.size(); ++i) EXPECT_EQ(fields.phi[i] != 0, mask[i] != 0) << i;

  std::filesystem::copy_file("mask.png", "mask.npy",
                             std::filesystem::copy_options::overwrite_existing);
  EXPECT_THAT(run_slant("kgs --config array/options-used.toml --out again").err,
              testing::Not(HasSubstr("other values")));
  mask[100] = 0;
  save_npy("mask.npy", {12, 10}, mask);
  EXPECT_THAT(run_slant("kgs --config array/options-used.toml --out other").err,
              HasSubstr("mask.npy has other values"));
}

TEST_F(KgsTerms, ADrivenRunResumesWithTheSameBitsAndItsOwnFile) {
  const std::string arguments = driven + "--device cpu --mask mask.png --absorb 2 ";
  run_kgs(arguments + "--steps 7 --out unbroken");
  run_kgs(arguments + "--steps 3 --out run");
  for (const char* name : {"psi0.npy", "v.npy", "mask.png"}) std::filesystem::remove(name);

  std::filesystem::rename("phi0.npy", "kept.npy");
  EXPECT_EQ(number(run_kgs("--resume run"), "steps"), 3);
  expect_refusal("--resume run --steps 7", "cannot read .*phi0.npy");
  save_npy("phi0.npy", {12, 10}, potential);
  expect_refusal("--resume run --steps 7", "--drive .*phi0.npy has changed");
  std::filesystem::rename("kept.npy", "phi0.npy");
  expect_refusal("--resume run --steps 7 --drive-function t", "--drive-function t would change");
  run_kgs("--resume run --steps 7");
  expect_same_run("run", "unbroken");
}

TEST_F(KgsTerms, AFormulaMayBeSpelledAsPeopleDo) {
  const auto energy = [](const std::string& formula) {
    return number(run_kgs("--drive v.npy --psi0 psi0.npy --order 2 --dt 0.25 --steps 2 "
                          "--drive-function \"" +
                          formula + '"'),
                  "energy");
  };
  for (const auto& [spelled, plain] :
       {std::pair{"-t**2 + 2**t**2", "0-t*t+2^(t*t)"},
        {"sech (t) * log(e)", "1/cosh(t)"},
        {"t >= 0.2 && t != 9 ? t < 1 : t == 0", "(t>=0.2)+(t==0)"}}) {
    EXPECT_NEAR(energy(spelled), energy(plain), 1e-8) << spelled;
  }
}

TEST_F(KgsTerms, ADryRunCountsTheirMemory) {
  const auto report = run_kgs("--device cpu --dry-run --potential psi0.npy --mask mask.png " +
                              std::string("--drive v.npy --drive-function t"));
  EXPECT_EQ(number(report, "memory_bytes"),
            kgs::required_bytes({.grid = {12, 10}}, {true, true, true, true}) +
                sizeof(double) * 120 * (2 + 1 + 1 + 1));
}

TEST_F(KgsTerms, FaultsAreNamed) {
  save_npy("empty.npy", {12, 10}, std::vector<float>(120));
  save_png("dark.png", io::Image(12, 10, {1, 1, 1}));
  write_file("cut.png", read_file("mask.png").substr(0, 20));
  write_file("photo.png", "\xff\xd8\xff\xe0 a JPEG");
  const std::string drive = "--drive v.npy --drive-function ";
  const std::pair<std::string, const char*> cases[] = {
      {"--mask empty.npy", "empty.npy: the mask is empty.*expected True or 1 inside"},
      {"--mask dark.png", "dark.png: every pixel is dark"},
      {"--mask phi0.npy", "phi0.npy: the mask holds -.*signed distance"},
      {"--mask cut.png", "cut.png: the PNG is damaged"},
      {"--mask photo.png", "photo.png: this is neither a PNG nor"},
      {"--mask mask.png --grid 10x12", "mask.png: expected .* grid 10x12, but found 12x10"},
      {"--mask mask.npy --grid 120", R"(mask.npy: expected the grid's shape \(120,\))"},
      {"--mask mask.npy --problem plane", "--mask goes with"},
      {"--drive v.npy", "--drive needs --drive-function"},
      {"--drive-function t", "--drive-function needs --drive"},
      {"--drive psi0.npy --drive-function t", "psi0.npy.*expected a real field"},
      {drive + "sin(x)", "--drive-function 'sin.x.': expected a formula in t.*\"x\""},
      {drive + "0,5*t", "decimals with a point"},
      {drive + "t=1", "assigns to t"},
      {drive + "t>9?t=1:0", "assigns to t"},
      {drive + "1<t<2", "Comparisons do not chain"},
      {drive + "sin(t)*(1<=(t)<=2)", "Comparisons do not chain"},
      {drive + "1/t", "'1/t' has no finite value at t = 0"},
      {"--epsilon 0", "--epsilon '0'"},
      {"--psi-damping -1", "--psi-damping '-1'"},
      {"--absorb 10", "absorbing layer is 10 wide"},
  };
  for (const auto& [arguments, cause] : cases) expect_refusal(arguments + " --out run", cause);

  save_png("white.png", io::Image(12, 10, {255, 255, 255}));
  EXPECT_THAT(run_slant("kgs --mask white.png --steps 0").err,
              HasSubstr("every point of the mask white.png is inside"));
}

#if SLANT_HAS_CUDA

using KgsTermsOnCuda = KgsTerms;

TEST_F(KgsTermsOnCuda, ADriveAgreesWithTheCpu) {
  const std::string arguments = driven + "--mask mask.png --steps 1 --device ";
  EXPECT_NEAR(number(run_kgs(arguments + "cuda", on_gpu_or_simulator()), "energy_added"),
              number(run_kgs(arguments + "cpu"), "energy_added"), 1e-8);
}

#endif

}  // namespace
}  // namespace slant::test
