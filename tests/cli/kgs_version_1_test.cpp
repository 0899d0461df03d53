// Options files and a run directory from slant 0.1, with the results that it gave for them.
#include "kgs_study.hpp"

namespace slant::test {
namespace {

class KgsVersion1 : public KgsStudy {
protected:
  KgsVersion1() {
    std::filesystem::copy(SLANT_VERSION_1_FILES, "old", std::filesystem::copy_options::recursive);
  }

  static void expect_psi(const std::string& path, const std::string& released) {
    const auto psi = read_npy(path).elements<std::complex<double>>();
    const auto expected = read_npy(released).elements<std::complex<double>>();
    ASSERT_EQ(psi.size(), expected.size());
    for (std::size_t i = 0; i < psi.size(); ++i) ASSERT_LT(std::abs(psi[i] - expected[i]), 1e-8);
  }

  /// Whether a file with these lines is taken to be of version 1.
  static bool keeps_order_2(const std::string& lines, const std::string& flags = "") {
    write_file("options.toml", "problem = 'plane'\nt-end = 0.02\n" + lines);
    return number(run_kgs("--config options.toml " + flags), "order") == 2;
  }
};

TEST_F(KgsVersion1, FilesGiveTheirResultsAndSayHowToMoveOn) {
  const Outcome study = run_slant("kgs --config old/study.toml --out study");
  EXPECT_THAT(study.err,
              testing::ContainsRegex("old/study.toml is read as version 1.*version = 2"));
  expect_psi("study/psi.npy", "old/psi-at-step-10.npy");

  const auto collision = run_kgs("--config old/collision.toml");
  EXPECT_EQ(text(collision, "grid"), "256x256");
  EXPECT_NEAR(number(collision, "energy"), 16.11523819263725, 1e-7);
  EXPECT_NEAR(number(collision, "max_abs_psi"), 2.009081220792595, 1e-8);
  EXPECT_NEAR(number(collision, "max_phi"), 1.98736433712147, 1e-8);
}

TEST_F(KgsVersion1, ARecordRepeatsItsRunWithoutANotice) {
  const Outcome outcome = run_slant("kgs --config old/run/options-used.toml --out again");
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("version")));
  expect_psi("again/psi.npy", "old/run/psi.npy");
}

TEST_F(KgsVersion1, ARunDirectoryIsReportedAndExtended) {
  EXPECT_EQ(number(run_kgs("--resume old/run"), "steps"), 4);
  run_kgs("--resume old/run --steps 7");
  run_kgs("--resume old/run --config old/study.toml");
  expect_psi("old/run/psi.npy", "old/psi-at-step-10.npy");
  EXPECT_EQ(last_step_in("old/run"), 10);
}

TEST_F(KgsVersion1, WhatIsNewLiftsItsDefaults) {
  EXPECT_TRUE(keeps_order_2("grid = [32, 32]"));
  EXPECT_TRUE(keeps_order_2("version = 1\ngrid = 32"));
  EXPECT_TRUE(keeps_order_2("grid = [32, 32]", "--frames 1 --out run"));
  EXPECT_TRUE(keeps_order_2("grid = [32, 32]", "--refine 2 --vary dt"));
  EXPECT_FALSE(keeps_order_2("grid = 32"));
  EXPECT_FALSE(keeps_order_2("version = 2\ngrid = [32, 32]"));
  EXPECT_FALSE(keeps_order_2("grid = [32, 32]\nepsilon = 1"));
  EXPECT_FALSE(keeps_order_2("version = 1\ngrid = [32, 32]\naccuracy = 1e-7"));
  EXPECT_FALSE(keeps_order_2("version = 1\ngrid = [32, 32]", "--accuracy 1e-7"));
}

}  // namespace
}  // namespace slant::test
