// --accuracy and --frames, and records of what was chosen.
#include <csignal>

#include "kgs_study.hpp"

namespace slant::test {
namespace {

using testing::HasSubstr;

using KgsAccuracy = KgsStudy;

TEST_F(KgsAccuracy, IsMetWithAllLeftToChooseAndTheRecordRepeatsTheBits) {
  const auto report = run_kgs(
      "--device cpu --problem cnoidal --dimensions 1 --accuracy 1e-6 --frames 7 "
      "--output-formats npy --out run");
  const std::vector<double> phi = read_fields("run/").phi;
  EXPECT_NEAR(number(report, "time"), 4, 1e-12);
  EXPECT_LT(number(report, "error_psi"), 1e-6 * number(report, "max_abs_psi"));
  EXPECT_LT(number(report, "estimated_error"), 1e-6);
  EXPECT_EQ(report.at("resolved"), true);
  EXPECT_EQ(text(report, "grid"), std::to_string(phi.size()));
  EXPECT_EQ(number(report, "frames"), 8);
  EXPECT_EQ(report.at("steps").get<Index>() % 7, 0);

  const std::string record = read_file("run/options-used.toml");
  for (const char* key : {"grid", "accuracy", "order", "time-order", "dt", "tol"}) {
    EXPECT_THAT(record, HasSubstr('\n' + std::string(key) + " = "));
  }
  run_kgs("--config run/options-used.toml --out again");
  expect_same_run("run", "again");
}

TEST_F(KgsAccuracy, ARecordRepeatsTheChoicesOfTheDefaultsToo) {
  for (const std::string arguments : {"--dimensions 1 --epsilon 0.25", "--grid 24x20 --m 10"}) {
    run_kgs(arguments + " --device cpu --steps 5 --overwrite --out run");
    run_kgs("--config run/options-used.toml --overwrite --out again");
    expect_same_run("run", "again");
  }
}

TEST_F(KgsAccuracy, WhatIsNamedIsKept) {
  const auto report =
      run_kgs("--problem plane --grid 24 --order 10 --dt 0.05 --steps 6 --accuracy 1e-5");
  EXPECT_EQ(text(report, "grid"), "24");
  EXPECT_EQ(number(report, "order"), 10);
  EXPECT_EQ(number(report, "dt"), 0.05);
  EXPECT_EQ(number(report, "steps"), 6);
  EXPECT_EQ(number(run_kgs("--problem plane --grid 24 --dt 0.25 --accuracy 1e-3"), "steps"), 16);
}

TEST_F(KgsAccuracy, OneThatIsNotMetIsWarnedAbout) {
  for (const std::string limit : {"--grid 24", "--grid 128 --time-order 2 --dt 0.25"}) {
    SCOPED_TRACE(limit);
    const Outcome outcome = run_slant("kgs --json --accuracy 1e-6 --t-end 1 " + limit);
    const auto report = nlohmann::ordered_json::parse(outcome.out);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(report.at("resolved"), false);
    EXPECT_GT(number(report, "estimated_error"), 1e-6);
    EXPECT_THAT(outcome.err, testing::StartsWith("slant: warning: "));
  }
}

TEST_F(KgsAccuracy, ARunIsResumedByItsOwnOptionsAndExtended) {
  const std::string arguments =
      "--device cpu --grid 96 --accuracy 1e-4 --t-end 1 --frames 2 --output-formats npy ";
  const auto report = run_kgs(arguments + "--out run");
  EXPECT_EQ(run_kgs(arguments + "--resume run"), report);
  const Outcome extended = run_slant("kgs --resume run --t-end 2");
  EXPECT_THAT(extended.out, testing::ContainsRegex("frames +5\n"));
  EXPECT_THAT(extended.err, HasSubstr("trial runs for the accuracy ended at t = 1,"));
  run_kgs("--config run/options-used.toml --out again");
  expect_same_bits(read_fields("run/"), read_fields("again/"));
  expect_refusal("--resume run --accuracy 1e-5", "--accuracy 1e-05 would change the run");
}

TEST_F(KgsAccuracy, TrialRunsShowTheirProgressAndASignalEndsThem) {
  Process process("kgs --device cpu --grid 256 --accuracy 1e-8 --t-end 10000 --out run",
                  {.terminal_columns = 80});
  process.wait_for_standard_error();
  process.send(SIGINT);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.signal, SIGINT);
  EXPECT_THAT(outcome.err, HasSubstr("Trial run 1 ["));
  EXPECT_FALSE(std::filesystem::exists("run/options-used.toml"));
}

TEST_F(KgsAccuracy, ADryRunSaysOnlyWhatIsKnown) {
  const auto open = run_kgs("--accuracy 1e-6 --dry-run");
  EXPECT_FALSE(open.contains("memory_bytes"));
  EXPECT_THAT(text(open, "note"), HasSubstr("--grid"));
  const auto named =
      run_kgs("--accuracy 1e-6 --grid 64x64 --t-end 3 --frames 5 --out run --dry-run");
  EXPECT_EQ(number(named, "time"), 3);
  EXPECT_EQ(number(named, "frames"), 6);
  EXPECT_EQ(named.at("fits"), true);
  EXPECT_FALSE(named.contains("steps"));
}

TEST_F(KgsAccuracy, FramesShortenAStepThatDoesNotFit) {
  const Outcome outcome =
      run_slant("kgs --grid 8 --dt 0.1 --t-end 1 --frames 4 --output-formats npy --out run");
  EXPECT_THAT(outcome.err, HasSubstr("taking 12 steps"));
  EXPECT_THAT(files_in("run/frames"),
              testing::IsSupersetOf({"000000003_psi.npy", "000000012_psi.npy"}));
  EXPECT_EQ(files_in("run/frames").size(), 15);
}

TEST_F(KgsAccuracy, OptionsThatCannotGoTogetherAreNamed) {
  expect_refusal("--accuracy 1e-4 --steps 10", "--accuracy chooses dt; give --t-end");
  expect_refusal("--accuracy 1e-4 --t-end 0", "at least one step");
  expect_refusal("--accuracy 1e-4 --outer-dt 0.1", "give only one");
  expect_refusal("--accuracy 0", "--accuracy '0'");
  expect_refusal("--accuracy 5 --dry-run", "accuracy is 5");
  expect_refusal("--frames 3 --steps 10 --out run", "cannot be spaced equally over 10 steps");
  expect_refusal("--frames 3 --output-every 2 --out run", "give only one");
  expect_refusal("--frames 3", "--frames needs --out");
}

}  // namespace
}  // namespace slant::test
