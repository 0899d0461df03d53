// What `slant solve` chooses, and when it claims convergence.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "process.hpp"
#include "slant/matrix_market.hpp"
#include "slant/preconditioners.hpp"

namespace slant::test {
namespace {

class Solve : public testing::Test {
protected:
  using Rows = std::vector<std::vector<double>>;

  Solve() { current_path(scratch_.path()); }
  ~Solve() override { current_path(earlier_directory_); }

  static void write_system(const Rows& rows, const std::vector<double>& b) {
    CsrMatrix<double> a{std::ssize(rows), std::ssize(rows)};
    for (const std::vector<double>& row : rows) {
      for (int column = 0; column < a.cols; ++column) {
        if (row[column] == 0) continue;
        a.columns.push_back(column);
        a.values.push_back(row[column]);
      }
      a.row_offsets.push_back(std::ssize(a.columns));
    }
    write_matrix_market("a.mtx", a);
    MatrixMarketWriter("b.mtx").write(b);
  }

  /// Poisson's equation on 10 x 10 points between walls, whose solution is 1, 2, 3 and so on.
  static void write_poisson() {
    Rows a(100, std::vector<double>(100));
    for (int i = 0; i < 100; ++i) {
      a[i][i] = 4;
      if (i % 10 > 0) a[i][i - 1] = a[i - 1][i] = -1;
      if (i >= 10) a[i][i - 10] = a[i - 10][i] = -1;
    }
    std::vector<double> b(100);
    for (int i = 0; i < 100; ++i) {
      for (int j = 0; j < 100; ++j) b[i] += a[i][j] * (j + 1);
    }
    write_system(a, b);
  }

  /// Two huge rows fix the ends of a straight line at 1 and 2.
  static void write_penalties() {
    Rows a(20, std::vector<double>(20));
    for (int i = 1; i < 19; ++i) {
      a[i][i - 1] = a[i][i + 1] = -1;
      a[i][i] = 2;
    }
    std::vector<double> b(20);
    a[0][0] = a[19][19] = b[0] = 1e10;
    b[19] = 2e10;
    write_system(a, b);
  }

  void solve(const std::string& arguments, int status = 0, const Launch& launch = {}) {
    const Outcome outcome =
        run_slant("solve a.mtx --rhs b.mtx -o x.mtx --json " + arguments, launch);
    EXPECT_EQ(outcome.status, status) << arguments << ": " << outcome.err;
    report = nlohmann::ordered_json::parse(outcome.out);
    message = outcome.err;
    x = read_matrix_market_vector<double>("x.mtx");
  }

  void solve_poisson(const std::string& arguments, const Launch& launch = {}) {
    solve(arguments, 0, launch);
    for (int i = 0; i < 100; ++i) ASSERT_NEAR(x.at(i), i + 1, 1e-6) << arguments;
  }

  std::string entry(const char* key) const { return report.at(key); }

  nlohmann::ordered_json report;
  std::string message;
  std::vector<double> x;

private:
  std::filesystem::path earlier_directory_ = std::filesystem::current_path();
  ScratchDirectory scratch_;
};

TEST_F(Solve, ChoosesByDefaultAndSaysWhy) {
  write_poisson();
  solve_poisson("");
  EXPECT_THAT(entry("method"), testing::AnyOf("cg", "short-recurrence", "corrections"));
  EXPECT_THAT(entry("precond"), testing::AnyOf("none", "chebyshev", "fft"));
  EXPECT_THAT(entry("choice_reason"), testing::StartsWith("Hermitian and definite"));
  EXPECT_GT(report.at("setup_seconds"), 0);
  EXPECT_FALSE(report.contains("row_scaled_residual"));
}

TEST_F(Solve, TakesWhatIsNamed) {
  write_poisson();
  for (const std::string method : {"gmres", "cg", "minres", "bicgstab", "cocg"}) {
    solve_poisson("--method " + method);
    EXPECT_EQ(entry("method"), method);
  }
  for (const std::string kind :
       {"none", "jacobi", "block-jacobi", "chebyshev", "fft", "amg", "ilu", "lu"}) {
    if (kind == "fft" && !has_fft(Device::cpu())) continue;
    solve_poisson("--device cpu --precond " + kind);
    EXPECT_EQ(entry("precond"), kind);
  }
}

TEST_F(Solve, ARestartImpliesGmres) {
  write_poisson();
  solve_poisson("--precond none --method gmres --restart 100");
  const int unrestarted = report.at("iterations");
  solve_poisson("--precond none --restart 5");
  EXPECT_EQ(entry("method"), "gmres");
  EXPECT_GT(report.at("iterations"), 2 * unrestarted);
}

TEST_F(Solve, AResidualThatRoundsToZeroIsNoConvergence) {
  write_system({{1.1, 1.1}, {1.1, 1.100000000000001}}, {1, 2});
  for (const char* arguments : {"", "--method gmres --precond none", "--precond jacobi"}) {
    solve(arguments, 1);
    EXPECT_EQ(report.at("converged"), false);
    EXPECT_GT(report.at("relative_residual"), 1e-10);
  }
}

TEST_F(Solve, HugeRowsDoNotHideTheOthers) {
  write_penalties();
  solve("--precond jacobi --tol 1e-8");
  EXPECT_NEAR(x.at(10), 1.526316, 1e-6);
  EXPECT_LE(report.at("row_scaled_residual"), 1e-8);

  solve("--precond jacobi --tol 1e-8 --max-iter 3", 1);
  EXPECT_LE(report.at("relative_residual"), 1e-8);
  EXPECT_GT(report.at("row_scaled_residual"), 1e-8);
  EXPECT_THAT(message, testing::HasSubstr("the row-scaled residual must meet --tol"));
}

TEST_F(Solve, AHugeMatrixIsScaled) {
  write_system({{1e160, 0}, {0, 1e160}}, {1, 2});
  for (const char* arguments : {"", "--method gmres --precond none"}) {
    solve(arguments);
    EXPECT_NEAR(x.at(0) * 1e160, 1, 1e-10);
    EXPECT_NEAR(x.at(1) * 1e160, 2, 1e-10);
  }
}

#if SLANT_HAS_CUDA

class SolveOnCuda : public Solve {};

TEST_F(SolveOnCuda, ChoosesAndJudgesAsOnTheCpu) {
  write_poisson();
  for (const char* arguments : {"", "--method cg --precond chebyshev"}) {
    solve_poisson(arguments, on_gpu_or_simulator());
    EXPECT_EQ(entry("device"), "cuda");
  }
  write_penalties();
  solve("--precond jacobi --tol 1e-8", 0, on_gpu_or_simulator());
  EXPECT_NEAR(x.at(10), 1.526316, 1e-6);
}

#endif

}  // namespace
}  // namespace slant::test
