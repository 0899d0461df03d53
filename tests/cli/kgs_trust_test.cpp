// --refine, and the warning about resolution.
#include "kgs_study.hpp"

namespace slant::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using KgsTrust = KgsStudy;

void expect_last_orders(const nlohmann::ordered_json& report, double order) {
  EXPECT_EQ(number(report, "expected_order"), order);
  EXPECT_NEAR(number(report.at("levels").back(), "order_psi"), order, 0.25);
  EXPECT_NEAR(number(report.at("levels").back(), "order_phi"), order, 0.25);
}

TEST_F(KgsTrust, RefinementShowsTheStencilsOrderOnAnExactSolution) {
  for (const int order : {2, 4}) {
    const std::string problem = "--problem cnoidal --t-end 0.4 --order " + std::to_string(order);
    const auto report = run_kgs(problem + " --grid 48x64 --dt 0.1 --refine 2");
    expect_last_orders(report, order);
    const auto& fine = report.at("levels").at(1);
    EXPECT_EQ(text(fine, "grid"), "96x128");
    EXPECT_EQ(number(fine, "steps"), 4 * order);
    EXPECT_EQ(fine.at("error_psi"),
              run_kgs(problem + " --grid 96x128 --dt " + fine.at("dt").dump()).at("error_psi"));
  }
}

TEST_F(KgsTrust, TheSpacingOrTheStepVariesAloneOrBothTogether) {
  struct Case {
    const char* arguments;
    int order;
    const char* finest;
    int steps;
  };
  for (const auto& [arguments, order, finest, steps] : {
           Case{"--vary h --grid 48 --order 6 --time-order 6 --dt 0.1", 6, "96", 10},
           Case{"--vary dt --grid 96 --order 16 --time-order 4 --dt 0.25", 4, "96", 8},
           Case{"--vary dt --grid 96 --order 16 --time-order 6 --dt 0.5", 6, "96", 4},
           Case{"--vary both --grid 48 --order 6 --time-order 4 --dt 0.2", 6, "96", 14},
       }) {
    SCOPED_TRACE(arguments);
    const auto report = run_kgs("--problem cnoidal --t-end 1 --refine 2 " + std::string(arguments));
    expect_last_orders(report, order);
    EXPECT_EQ(text(report.at("levels").back(), "grid"), finest);
    EXPECT_EQ(number(report.at("levels").back(), "steps"), steps);
    EXPECT_DOUBLE_EQ(number(report, "time"), 1);
  }
}

TEST_F(KgsTrust, EveryLevelHasTheOrdersThatOneRunWouldChoose) {
  const std::string arguments = "--dimensions 1 --t-end 0.5 --accuracy 1e-5";
  const auto alone = run_kgs(arguments);
  const auto refined = run_kgs(arguments + " --refine 3 --vary dt");
  EXPECT_EQ(refined.at("order"), alone.at("order"));
  EXPECT_EQ(refined.at("expected_order"), alone.at("time_order"));
  EXPECT_EQ(refined.at("levels").at(0).at("dt"), alone.at("dt"));
  EXPECT_LT(number(refined.at("levels").at(1), "difference_psi"), 1e-5 * 2);

  // A grid that is chosen with its order is the finest, and the coarsest must hold the stencil.
  const auto coarse = run_kgs(arguments + " --refine 5 --vary h");
  EXPECT_LT(number(coarse, "order"), number(alone, "order"));
  EXPECT_LT(number(coarse, "order"), std::stoi(text(coarse.at("levels").at(0), "grid")));
}

TEST_F(KgsTrust, WhatARefinementChoosesShowsItsOrder) {
  for (const auto& [problem, order] : {std::pair{"collision", 2},
                                       {"cnoidal", 4},
                                       {"soliton", 4},
                                       {"soliton --order 6 --time-order 6", 6}}) {
    for (const char* vary : {"h", "dt", "both"}) {
      const std::string arguments = std::string(problem) + " --vary " + vary;
      SCOPED_TRACE(arguments);
      expect_last_orders(run_kgs("--dimensions 1 --refine 3 --problem " + arguments), order);
    }
  }
  expect_last_orders(run_kgs("--problem soliton --grid 256 --order 6 --refine 2 --vary h"), 6);
}

TEST_F(KgsTrust, AnOrderThatFallsShortIsExplained) {
  const std::string refine = "kgs --problem soliton --grid 256 --order 4 --refine 2 --vary h --dt ";
  EXPECT_THAT(run_slant(refine + "0.2").err, ContainsRegex("falls short of 4.*lower --dt"));
  EXPECT_EQ(run_slant(refine + "0.004").err, "");
  EXPECT_EQ(run_slant("kgs --problem plane --dimensions 1 --refine 3 --vary h --t-end 0.33").err,
            "");
}

TEST_F(KgsTrust, EveryArrayIsTakenAtTheCoarserPoints) {
  const auto save = [](int points) {
    std::vector<std::complex<double>> well;
    std::vector<double> slope;
    std::vector<double> mask;
    for (int i = 0; i < points; ++i) {
      slope.push_back(std::sin(6.25 * i / points));
      well.emplace_back(slope.back(), -1 - slope.back());
      mask.push_back(i < points * 5 / 8 ? 1 : 0);
    }
    save_npy("well.npy", {points}, well);
    save_npy("slope.npy", {points}, slope);
    save_npy("mask.npy", {points}, mask);
  };
  const std::string arguments =
      "--potential well.npy --drive slope.npy --drive-function cos(t) --mask mask.npy --order 2 "
      "--dt 0.05 --steps 4 ";
  std::vector<std::vector<std::complex<double>>> psi;
  for (const int points : {32, 64}) {
    save(points);
    run_kgs(arguments + "--overwrite --out run");
    psi.push_back(read_fields("run/").psi);
  }
  double largest = 0;
  for (std::size_t i = 0; i < 32; ++i) {
    largest = std::max(largest, std::abs(psi[0][i] - psi[1][2 * i]));
  }
  save(128);
  const auto report = run_kgs(arguments + "--refine 3 --vary h");
  EXPECT_NEAR(number(report.at("levels").at(1), "difference_psi"), largest, 1e-9);
  EXPECT_EQ(number(report, "expected_order"), 1);
}

TEST_F(KgsTrust, FilesAreTheFinestGridAndCoarserOnesTakeTheirOwnPoints) {
  for (const auto& [boundary, finest, coarsest] :
       {std::tuple{"periodic", "192x160", "48x40"}, std::tuple{"dirichlet", "191x159", "47x39"}}) {
    SCOPED_TRACE(boundary);
    const std::string problem = std::string("--order 2 --box -8:8,-6:6 --boundary ") + boundary;
    run_kgs(problem + " --steps 0 --overwrite --out start --grid " + finest);
    const auto own = run_kgs(problem + " --refine 3 --dt 0.05 --steps 4 --grid " + coarsest);
    const auto read = run_kgs(problem + " --refine 3 --dt 0.014 --t-end 0.2 " +
                              "--psi0 start/psi.npy --phi0 start/phi.npy");
    expect_last_orders(read, 2);
    EXPECT_DOUBLE_EQ(number(read, "time"), 0.2);
    EXPECT_EQ(text(read.at("levels").at(0), "grid"), coarsest);
    EXPECT_EQ(text(own.at("levels").at(2), "grid"), finest);
    for (const int level : {1, 2}) {
      EXPECT_NEAR(number(read.at("levels").at(level), "difference_psi"),
                  number(own.at("levels").at(level), "difference_psi"), 1e-8);
    }
  }
}

TEST_F(KgsTrust, In3dTheDifferencesAreAtSharedPoints) {
  const std::string problem = "--order 2 --boundary dirichlet --box -4:4 --t-end 0.1 ";
  const auto report = run_kgs(problem + "--grid 7x6x5 --dt 0.1 --refine 3");
  run_kgs(problem + "--grid 7x6x5 --dt 0.1 --out coarse");
  run_kgs(problem + "--grid 15x13x11 --dt 0.05 --out fine");
  const std::vector<double> coarse = read_fields("coarse/").phi;
  const std::vector<double> fine = read_fields("fine/").phi;
  double largest = 0;
  for (int i = 0; i < 7 * 6 * 5; ++i) {
    const int shared = ((i / 30 * 2 + 1) * 13 + i / 5 % 6 * 2 + 1) * 11 + i % 5 * 2 + 1;
    largest = std::max(largest, std::abs(coarse[i] - fine[shared]));
  }
  EXPECT_NEAR(number(report.at("levels").at(1), "difference_phi"), largest, 1e-9);
}

TEST_F(KgsTrust, TheTableHasALineForEachGrid) {
  EXPECT_THAT(
      run_slant("kgs --problem plane --grid 8x8 --order 2 --dt 0.02 --steps 1 --refine 2").out,
      ContainsRegex("grid +h +dt +steps +error_psi +order_psi +error_phi +order_phi\n"
                    " +8x8 +0.7854 +0.02 +1 +[0-9.e-]+ +- +[0-9.e-]+ +-\n"
                    " +16x16 +0.3927 +0.01 +2 "));
}

TEST_F(KgsTrust, ARefinementThatCannotRunIsRefusedAtOnce) {
  expect_refusal("--refine 1", "from 2 to 16");
  expect_refusal("--refine 2", "3 resolutions or more");
  expect_refusal("--refine 3 --steps 0", "at least one step");
  expect_refusal("--refine 3 --out run", "leave out --out");
  expect_refusal("--refine 3 --psi0 psi0.npy", "12x10.*multiple of 4.*such as 20x20");
  expect_refusal("--vary dt", "--vary needs --refine");
  expect_refusal("--refine 3 --grid 8 --order 8", "order 8 is 9 points wide");
  expect_refusal("--refine 12 --order 2 --steps 1000000000", "524288x524288 needs [0-9.]+ TiB", 3);
  expect_refusal("--refine 16 --problem plane --vary h", "needs [0-9.]+ [TP]iB", 3);
  EXPECT_EQ(run_kgs("--refine 12 --order 2 --dry-run").at("fits"), false);
}

TEST_F(KgsTrust, UnderResolvedFieldsAreWarnedAboutOnce) {
  const Outcome coarse = run_slant("kgs --grid 128x12 --order 2 --dt 0.02 --steps 40 --json");
  const auto report = nlohmann::ordered_json::parse(coarse.out);
  EXPECT_EQ(report.at("resolved"), false);
  EXPECT_THAT(text(report, "warning"), HasSubstr("under-resolved along y at t = 0:"));
  EXPECT_EQ(coarse.err, "slant: warning: " + text(report, "warning") + '\n');

  const auto fine = run_kgs("--problem plane --grid 40x40 --steps 20");
  EXPECT_EQ(fine.at("resolved"), true);
  EXPECT_FALSE(fine.contains("warning"));
}

TEST_F(KgsTrust, WithNoDtTheStepsAreDividedAndKeepTheirTimes) {
  const std::string heavy =
      "--problem plane --grid 32x32 --order 2 --time-order 2 --m 30 --t-end 0.21 ";
  const auto divided = run_kgs(heavy + "--out run");
  EXPECT_LT(number(divided, "error_phi"), 3e-3);
  EXPECT_EQ(number(divided, "steps"), 11);
  EXPECT_GE(number(divided, "inner_steps"), 19);
  EXPECT_NEAR(number(divided, "estimated_time_error"), number(divided, "error_phi") / 0.3, 1e-3);
  EXPECT_EQ(divided.at("resolved"), true);

  // The record keeps the shortened step, and that it is divided.
  run_kgs("--resume run --steps 14");
  run_kgs("--config run/options-used.toml --out again");
  expect_same_bits(read_fields("run/"), read_fields("again/"));
  EXPECT_LT(number(run_kgs("--resume again"), "error_phi"), 3e-3);

  const auto refined = run_kgs(heavy + "--refine 2");
  EXPECT_LT(number(refined.at("levels").at(0), "error_phi"), 3e-3);
  expect_last_orders(refined, 2);
  expect_refusal("--dt 0.1 --outer-dt 0.1", "give only one");
}

TEST_F(KgsTrust, ARefinementWithNoDtFollowsFieldsThatSpeedUp) {
  // Phi grows from zero under this psi, and turns it ever faster.
  save_npy("flat.npy", {20, 20}, std::vector<double>(400, 3));
  const auto report = run_kgs("--psi0 flat.npy --order 2 --time-order 2 --refine 3");
  EXPECT_EQ(report.at("resolved"), true);
  EXPECT_GT(number(report.at("levels").back(), "steps"), 200);
}

TEST_F(KgsTrust, AConstantPotentialChangesNoRefinement) {
  save_npy("zero.npy", {64, 64}, std::vector<double>(4096, 0));
  save_npy("high.npy", {64, 64}, std::vector<double>(4096, 100));
  const std::string refine =
      "--box -6:6 --order 2 --time-order 2 --steps 20 --refine 3 --potential ";
  EXPECT_EQ(run_kgs(refine + "high.npy").at("levels"), run_kgs(refine + "zero.npy").at("levels"));
}

TEST_F(KgsTrust, ANamedDtIsTakenAndWarnedAboutOnce) {
  const Outcome outcome = run_slant("kgs --grid 96x96 --order 4 --dt 1 --steps 4 --json");
  const auto report = nlohmann::ordered_json::parse(outcome.out);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(number(report, "inner_steps"), 1);
  EXPECT_GT(number(report, "estimated_time_error"), 0.3);
  EXPECT_EQ(report.at("resolved"), false);
  EXPECT_THAT(text(report, "warning"), ContainsRegex("^at t = 4 .* dt is 1\\."));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("slant: warning: at t = 1 [^\n]*\n"));
}

TEST_F(KgsTrust, TheReportSaysWhenAPacketReachedTheEdge) {
  const std::string small = "--grid 32x32 --order 4 --dt 0.02 --box -6:6,-10:10 --t-end ";
  EXPECT_FALSE(run_kgs(small + "0.02").contains("edge_time"));
  const auto report = run_kgs(small + "3");
  EXPECT_LT(number(report, "edge_time"), 3);
  EXPECT_THAT(text(report, "edge"), HasSubstr("phi reached the edge of the periodic box along x"));
}

TEST_F(KgsTrust, FieldsThatLoseTheirResolutionAreWarnedAboutDuringTheRunOrAtItsEnd) {
  // A uniform psi takes on the potential's shape, at twice its wave number.
  save_npy("flat.npy", {12, 10}, std::vector<double>(120, 1));
  const std::string arguments = "--psi0 flat.npy --potential v.npy --order 2 --dt 0.25 --steps ";
  EXPECT_EQ(run_kgs(arguments + "0").at("resolved"), true);
  EXPECT_THAT(text(run_kgs(arguments + "15"), "warning"), HasSubstr("at t = 3.75:"));
  EXPECT_THAT(text(run_kgs(arguments + "40"), "warning"), HasSubstr("at t = 4:"));
}

}  // namespace
}  // namespace slant::test
