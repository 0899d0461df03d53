// The user's own problem: input files, options files, the record, and --dry-run.
#include "kgs_study.hpp"

namespace slant::test {
namespace {

using testing::HasSubstr;

using KgsOptions = KgsStudy;

TEST_F(KgsOptions, FilesCoefficientsAndBoxReachTheLibrary) {
  kgs::Simulation simulation(Device::cpu(),
                             {.problem = kgs::Problem::custom,
                              .grid = {12, 10},
                              .coefficients = {.a = 0.7, .g = -1.5, .c = 2, .m = 0.25},
                              .expected_steps = 3,
                              .preconditioner = kgs::Preconditioner::chebyshev,
                              .box = {{-7, -1}, {-0.5, 3}}},
                             {start.psi, start.phi, start.phi_t, potential});
  Index products = 0;
  for (int step = 0; step < 3; ++step) products += simulation.step().polynomial_products_psi;

  const auto report = run_kgs(from_files +
                              "--a 0.7 --g -1.5 --c 2 --m .25 --box -7:-1,-.5:3 "
                              "--precond chebyshev --steps 3 --out run");
  expect_same_bits(read_fields("run/"), simulation.fields());
  EXPECT_EQ(text(report, "problem"), "custom");
  EXPECT_EQ(text(report, "grid"), "12x10");
  EXPECT_EQ(text(report, "precond_psi"), "chebyshev");
  EXPECT_EQ(text(report, "precond_phi"), "chebyshev");
  EXPECT_EQ(number(report, "polynomial_products_psi"), static_cast<double>(products) / 3);
  EXPECT_EQ(text(report, "precond_reason"), simulation.preconditioning().reason);
}

TEST_F(KgsOptions, JacobiIsTakenRecordedAndResumed) {
  const auto first = run_kgs(from_files + "--precond jacobi --steps 2 --out run");
  EXPECT_EQ(text(first, "precond_psi"), "jacobi");
  EXPECT_THAT(read_file("run/options-used.toml"), HasSubstr("jacobi"));
  const auto resumed = run_kgs("--resume run --steps 4");
  EXPECT_EQ(text(resumed, "precond_phi"), "jacobi");
  EXPECT_NEAR(number(resumed, "max_phi"), number(run_kgs(from_files + "--steps 4"), "max_phi"),
              1e-8);
}

TEST_F(KgsOptions, AFieldLeftOutIsZeroAndZeroInvariantsDoNotDrift) {
  run_kgs("--phi0 phi0.npy --steps 0 --out run");
  expect_same_bits(read_fields("run/"),
                   {std::vector<std::complex<double>>(120), start.phi, std::vector<double>(120)});

  save_npy("zero.npy", {12, 10}, std::vector<float>(120));
  const auto report = run_kgs("--psi0 zero.npy --steps 3");
  EXPECT_EQ(number(report, "mass_drift"), 0);
  EXPECT_EQ(number(report, "energy_drift"), 0);
}

TEST_F(KgsOptions, TheRunEndsAtTheTimeAskedFor) {
  const auto multiple = run_kgs("--grid 8x8 --dt 0.1 --t-end 0.3");
  EXPECT_EQ(number(multiple, "steps"), 3);
  EXPECT_EQ(number(multiple, "dt"), 0.1);

  const Outcome outcome = run_slant("kgs --grid 8x8 --dt 0.3 --t-end 1 --json");
  EXPECT_THAT(outcome.err, HasSubstr("taking 4 steps of dt = 0.25"));
  EXPECT_EQ(number(nlohmann::ordered_json::parse(outcome.out), "time"), 1);
}

TEST_F(KgsOptions, BadInputIsNamedAndMakesNoDirectory) {
  save_npy("turned.npy", {10, 12}, start.phi);
  save_npy("four.npy", {2, 3, 4, 5}, start.phi);
  save_npy("padded.npy", {12, 10, 1}, start.phi);
  save_npy("thin.npy", {30, 4}, start.phi);
  save_npy("huge.npy", {12, 10}, std::vector<double>(120, 1e200));
  write_file("cut.npy", read_file("psi0.npy").substr(0, 500));
  start.phi[23] = NAN;
  save_npy("nan.npy", {12, 10}, start.phi);
  const std::pair<const char*, const char*> cases[] = {
      {"--psi0 absent.npy", "absent.npy"},
      {"--psi0 cut.npy", "cut.npy"},
      {"--phi0 nan.npy", "nan.npy.*2, 3"},
      {"--phi0 psi0.npy", "psi0.npy.*expected a real field"},
      {"--psi0 huge.npy", "finite"},
      {"--psi0 four.npy", R"(four.npy: the shape is \(2, 3, 4, 5\); expected 1 to 3 axes)"},
      {"--psi0 padded.npy", R"(padded.npy: the shape is \(12, 10, 1\).*np.squeeze)"},
      {"--potential thin.npy", R"(thin.npy: the shape is \(30, 4\).*at least 5 points)"},
      {"--psi0 psi0.npy --potential turned.npy", R"(turned.npy.*\(12, 10\).*from psi0.npy)"},
      {"--psi0 psi0.npy --grid 16x10", R"(psi0.npy.*\(16, 10\).*from --grid)"},
      {"--psi0 psi0.npy --problem plane", "--problem plane takes no --psi0"},
      {"--problem custom", "--problem custom needs --psi0"},
      {"--problem plane --potential v.npy", "--potential"},
      {"--psi0 psi0.npy --order 10", "order 10 is 11 points wide.*axis of 10"},
      {"--psi0 psi0.npy --dimensions 1", "--dimensions is 1, but the grid 12x10 has 2 axes"},
      {"--box 1:-1", "LOW below HIGH"},
      {"--box -1,1", "expected LOW:HIGH"},
      {"--box 0:inf", "finite"},
      {"--box 0:1,0:1,0:1", "3 intervals.*2 axes"},
      {"--g nan", "--g 'nan'"},
      {"--t-end 1 --steps 5", "--t-end and steps"},
      {"--t-end -1", "--t-end '-1'"},
      {"--t-end 1e300", "more than"},
      {"--precond block-jacobi", "auto.none.jacobi.chebyshev.fft"},
      {"--output-every 1 --output-formats npy,gif", "npy.vtk.png"},
      {"--output-formats png", "needs --output-every"},
  };
  for (const auto& [arguments, cause] : cases) {
    expect_refusal(std::string(arguments) + " --out run", cause);
  }
  expect_refusal("--checkpoint-every 5", "--checkpoint-every needs --out");
  EXPECT_FALSE(std::filesystem::exists("run"));
}

TEST_F(KgsOptions, AFileGivesWhatItsFlagsWouldAndFlagsOverrideIt) {
  std::filesystem::create_directory("study");
  write_file("study/options.toml",
             "\xEF\xBB\xBF# As Windows saves it\r\npsi0 = '../psi0.npy'\r\ngrid = [12, 10]\r\n"
             "box = [[-3, 3.5], [0, 4]]\r\ng = -2\r\ndt = 0.5\r\nt-end = 100\r\norder = 4\r\n"
             "output-every = 2\r\noutput-formats = ['npy']\r\nout = 'run'\r\ndevice = 'cpu'");
  run_kgs("--config study/options.toml --dt 0.01 --steps 3");
  run_kgs(
      "--psi0 psi0.npy --box -3:3.5,0:4 --g -2 --dt 0.01 --steps 3 --order 4 --output-every 2 "
      "--output-formats npy --device cpu --out study/flags");
  expect_same_run("study/run", "study/flags");
}

TEST_F(KgsOptions, AFaultInAFileIsNamedWithItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"colour = 1", "unknown key 'colour'"},
      {"t_end = 1", "unknown key 't_end'; write t-end"},
      {"[kgs]", "unknown key 'kgs'.*no table"},
      {"dt = '0.1'", "dt: expected a number.*string"},
      {"steps = 1.5", "steps: expected a whole number"},
      {"overwrite = 1", "overwrite: expected true or false"},
      {"box = [[0, 1], 2]", "box: expected intervals"},
      {"dt = -1", "dt '-1': expected a finite number above 0"},
      {R"(psi0 = "psi0.npy\u0000")", "psi0: expected a string"},
      {"boundary = periodic", "this is not TOML"},
      {"version = 3", "the format's version is 3"},
      {"version = '2'", "version: expected a whole number"},
  };
  for (const auto& [line, cause] : cases) {
    write_file("bad.toml", "# A study\norder = 4\n" + line + "\n");
    expect_refusal("--config bad.toml", std::string("bad.toml:3: ") + cause);
  }
  write_file("long.toml", std::string(40000, '#'));
  expect_refusal("--config long.toml", "at most 32 KiB");
  for (const char* text : {"", "# dt = 0.01\n"}) {
    write_file("empty.toml", text);
    expect_refusal("--config empty.toml", "empty.toml: the file has no options");
  }
  expect_refusal("--config absent.toml", "cannot read absent.toml");
}

TEST_F(KgsOptions, TheRecordRepeatsTheRunWhateverItsFilesAreCalled) {
  std::filesystem::rename("psi0.npy", "ψ \"#1'\\.npy");
  run_kgs(
      R"(--psi0 "ψ \"#1'\\.npy" --potential v.npy --box -1e-1:0.3 --a 1e-3 --dt 0.03 )"
      "--t-end 0.1 --boundary dirichlet --solver gmres --tol 1e-9 --output-every 3 --out first");
  EXPECT_THAT(read_file("first/options-used.toml"), HasSubstr("\nversion = 2\n"));
  run_kgs("--config first/options-used.toml --out second");
  expect_same_run("first", "second");

  std::filesystem::rename("v.npy", "\xE9.npy");
  expect_refusal("--potential \xE9.npy --out third", "not UTF-8");
}

TEST_F(KgsOptions, ADryRunReadsOnlyHeadersAndItsSizesBoundTheRun) {
  const std::string arguments = "--device cpu --phi0 phi0.npy --steps 5 --output-every 2 --out run";
  const auto report = run_kgs(arguments + " --dry-run");
  EXPECT_FALSE(std::filesystem::exists("run"));
  EXPECT_EQ(number(report, "memory_bytes"),
            kgs::required_bytes({.grid = {12, 10}, .expected_steps = 5}) + 120 * sizeof(double));
  EXPECT_EQ(report.at("fits"), true);
  EXPECT_EQ(number(report, "frames"), 4);

  run_kgs(arguments);
  std::size_t written = 0;
  for (const auto& [name, bytes] : contents_of("run")) written += bytes.size();
  EXPECT_GE(number(report, "disk_bytes"), written);
  EXPECT_THAT(run_slant("kgs --dry-run " + arguments).err, HasSubstr("holds an earlier run"));

  save_npy("nan.npy", {12, 10}, std::vector<double>(120, NAN));
  EXPECT_EQ(run_slant("kgs --dry-run --phi0 nan.npy").status, 0);
  expect_refusal("--dry-run --phi0 nan.npy --grid 8x8", "nan.npy");
  expect_refusal("--dry-run --grid 4x4", "at least 5");
}

TEST_F(KgsOptions, ADryRunAnswersForAGridThatIsTooLarge) {
  const Outcome outcome = run_slant("kgs --dry-run --json --grid 4096x4096x4096 --out run");
  const auto report = nlohmann::ordered_json::parse(outcome.out);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(report.at("fits"), false);
  EXPECT_GT(number(report, "memory_bytes"), 32 * 0x1p36);
  EXPECT_GT(number(report, "disk_bytes"), 32 * 0x1p36);
  EXPECT_LT(outcome.peak_bytes, 200'000'000);
  EXPECT_GT(
      number(run_kgs("--dry-run --steps 9223372036854775807 --output-every 1 --out run"), "frames"),
      9e18);
}

}  // namespace
}  // namespace slant::test
