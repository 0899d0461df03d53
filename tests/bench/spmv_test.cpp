#include <gtest/gtest.h>

#include <chrono>
#include <set>
#include <thread>

#include "spmv/comparison.hpp"

namespace slant::bench {
namespace {

std::size_t count_diagonals(const Csr<double>& a) {
  std::set<Index> offsets;
  for (Index row = 0; row < a.rows(); ++row) {
    const std::span columns(a.columns() + a.row_offsets()[row],
                            a.columns() + a.row_offsets()[row + 1]);
    EXPECT_EQ(std::ranges::adjacent_find(columns, std::greater_equal()), columns.end());
    for (const int column : columns) offsets.insert(column - row);
  }
  return offsets.size();
}

TEST(Matrices, HaveTheDiagonalsAndTheClassThatTheyAreNamedFor) {
  struct Expected {
    Shape shape;
    std::size_t diagonals;
    int matrix_class;
  };
  for (const auto& [shape, diagonals, matrix_class] :
       {Expected{grid({2}), 5, 1}, Expected{grid({3}), 7, 1},
        Expected{grid({.dimensions = 3, .corners = true}), 27, 1},
        Expected{fields(grid({2}), 2), 15, 2}, Expected{long_gaps(), 13, 3}}) {
    SCOPED_TRACE(diagonals);
    const Csr<double> a = random_matrix<double>(shape, 250'000);
    EXPECT_GE(a.rows(), 250'000);
    EXPECT_EQ(count_diagonals(a), diagonals);
    const double mean_length = static_cast<double>(a.nnz()) / static_cast<double>(a.rows());
    EXPECT_NEAR(mean_length, mean_row_length(shape), 0.1 * mean_row_length(shape));

    const MatrixStructure structure =
        Matrix<double>(Device::cpu(), a.view(), {.selector = Selector::class_rule}).structure();
    EXPECT_EQ(structure.constant_diagonals, 0);
    EXPECT_EQ(structure.matrix_class, matrix_class);
  }
}

/// A plain product, with a delay and an error in its last row.
class FakeProduct final : public Product<double> {
public:
  FakeProduct(const Csr<double>& a, int milliseconds, double error)
      : a_(a), delay_(milliseconds), error_(error) {}

  void multiply(const double* x, double* y) override {
    std::this_thread::sleep_for(delay_);
    for (Index row = 0; row < a_.rows(); ++row) {
      y[row] = row + 1 == a_.rows() ? error_ : 0;
      for (int entry = a_.row_offsets()[row]; entry < a_.row_offsets()[row + 1]; ++entry) {
        y[row] += a_.values.data()[entry] * x[a_.columns()[entry]];
      }
    }
  }

  ValueStorage<double> storage() override { return {a_.values.data(), a_.row_offsets()}; }
  void values_changed() override {}

private:
  const Csr<double>& a_;
  std::chrono::milliseconds delay_;
  double error_;
};

Configuration<double> fake(const char* name, int milliseconds, double error) {
  return {name, [=](const Csr<double>& a, const double*, double*) {
            return std::make_unique<FakeProduct>(a, milliseconds, error);
          }};
}

Configuration<double> broken() {
  return {"broken",
          [](const Csr<double>&, const double*, double*) -> std::unique_ptr<Product<double>> {
            throw std::runtime_error("out of order");
          }};
}

Row compare_with(const Configurations<double>& configurations) {
  const Csr<double> a = random_matrix<double>(grid({2}), 100);
  Row row{.peer = "fake"};
  SpmvComparison<double, double> comparison(Device::cpu(), a, {.trial_effort = {.rounds = 3}}, row);
  comparison.enter(a, configurations);
  comparison.finish();
  return row;
}

TEST(SpmvComparison, ThePeerIsTheFastestConfigurationThatIsRight) {
  const Row row = compare_with({fake("slow", 60, 0), fake("sloppy", 0, 1e-12), broken(),
                                fake("fast", 1, 0), fake("not a number", 0, std::nan(""))});
  EXPECT_TRUE(row.verified);
  EXPECT_EQ(row.peer, "fake fast");
  EXPECT_GE(row.peer_timing.value_or(Timing{}).median, 0.001);
  std::vector<std::string> failures(row.peer_trials.size());
  std::ranges::transform(row.peer_trials, failures.begin(), &Trial::failure);
  EXPECT_EQ(failures,
            (std::vector<std::string>{"", "wrong result", "out of order", "", "wrong result"}));
}

TEST(SpmvComparison, APeerThatAlwaysFailsIsARowThatSaysSo) {
  const Row row = compare_with({broken()});
  EXPECT_FALSE(row.verified);
  EXPECT_NE(row.note.find("out of order"), std::string::npos);
  EXPECT_TRUE(row.timing);
  EXPECT_FALSE(row.speedup());
}

}  // namespace
}  // namespace slant::bench
