#include "slant/multigrid.hpp"

#include "multigrid/problems.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

using Csr = CsrMatrix<double>;
using Pair = std::complex<double>;

/// Replaces each value by `change(row, column, value)`.
template <class T = double, class Change>
CsrMatrix<T> changed(const Csr& a, const Change& change) {
  CsrMatrix<T> result{a.rows, a.cols, a.row_offsets, a.columns, {}};
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = a.row_offsets[i]; k < a.row_offsets[i + 1]; ++k) {
      result.values.push_back(static_cast<T>(change(i, Index{a.columns[k]}, a.values[k])));
    }
  }
  return result;
}

template <class T>
std::vector<T> noise(Index size) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): tests repeat
  std::uniform_real_distribution<RealOf<T>> uniform(0, 1);
  std::vector<T> x(size);
  for (T& value : x) value = uniform(random);
  return x;
}

template <class T>
std::vector<T> applied(const LinearOperator<T>& m) {
  const Vector<T> r(m.device(), noise<T>(m.size()));
  Vector<T> z(m.device(), m.size());
  m.apply(r, z);
  return z.to_host();
}

double distance(const std::vector<double>& x, const std::vector<double>& y) {
  double apart = 0, whole = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    apart += (x[i] - y[i]) * (x[i] - y[i]);
    whole += y[i] * y[i];
  }
  return std::sqrt(apart / whole);
}

template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
  return "accepted";
}

#define EXPECT_REFUSAL(action, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal([&] { action; }))

class Multigrid : public DeviceTest<> {
protected:
  Index side() const { return small_or_large<Index>(26, 100); }

  /// Of a solve for a random x, whose residual is then checked apart from the solver.
  template <class T>
  TGmresReport solved(const LinearOperator<T>& a, const LinearOperator<T>& m) const {
    const double tolerance = sizeof(RealOf<T>) == sizeof(float) ? 1e-5 : 1e-8;
    Vector<T> b(device, applied(a)), x(device, a.size()), ax(device, a.size());
    TGmres<T> solver(
        a, {.tolerance = tolerance, .max_iterations = 100, .history = 0, .preconditioner = m});
    const TGmresReport report = solver.solve(b, x);
    EXPECT_TRUE(report.converged());
    a.apply(x, ax);
    ax.axpby(1, b, -1);
    EXPECT_LE(ax.norm(), 1.1 * tolerance * b.norm());
    return report;
  }

  template <class T>
  TGmresReport solved(const CsrMatrix<T>& csr, const MultigridOptions& options = {}) const {
    const Matrix<T> a = matrix(csr);
    return solved<T>(a, amg(a, options));
  }

  template <class T>
  Matrix<T> matrix(const CsrMatrix<T>& csr) const {
    return Matrix<T>(device, csr, {.allow_timing = false, .generation = Generation::never});
  }
};

TEST_P(Multigrid, SolvesDiffusionByConjugateGradients) {
  const Index cube = small_or_large<Index>(9, 24);
  for (const Transport& problem :
       {Transport{side()}, Transport{cube, 3}, Transport{side() * side(), 1},
        Transport{.side = side(), .anisotropy = 1000},
        Transport{.side = side(), .decades = 6, .anisotropy = 10}}) {
    const TGmresReport report = solved(problem.assemble());
    EXPECT_LE(report.iterations, 20) << problem.axes << " " << problem.anisotropy;
    EXPECT_EQ(report.method, Method::cg);
    EXPECT_EQ(report.preconditioner, PreconditionerKind::amg);
  }
}

TEST_P(Multigrid, SolvesConvectionAndIdentityRows) {
  EXPECT_LE(solved(Transport{.side = side(), .peclet = 1000}.assemble()).iterations, 26);
  EXPECT_LE(solved(Transport{side(), 2, Walls::identity_rows}.assemble()).iterations, 18);
}

// Diffusion rules in some stripes, and convection in the others.
TEST_P(Multigrid, SolvesMildConvectionWithARoughCoefficient) {
  const Index n = small_or_large<Index>(30, 200);
  RowWriter writer;
  for (Index i = 0; i < n * n; ++i) {
    const auto tie = [&](bool inside, Index j, double wind) {
      const double weight = std::pow(100, std::pow(std::sin(0.05 * static_cast<double>(i + j)), 2));
      writer.add(i, wind + (inside ? weight : 0));
      if (inside) writer.add(j, -wind - weight);
    };
    tie(i % n > 0, i - 1, 3);
    tie(i % n < n - 1, i + 1, 0);
    tie(i >= n, i - n, 0);
    tie(i < n * (n - 1), i + n, 0);
    writer.end_row();
  }
  EXPECT_LE(solved(writer.csr).iterations, 26);
  EXPECT_LE(solved(Transport{.side = n, .decades = 4, .peclet = 1}.assemble()).iterations, 26);
}

TEST_P(Multigrid, SolvesSingularSystemsThatAreConsistent) {
  EXPECT_LE(solved(Transport{side(), 2, Walls::neumann, 3}.assemble()).iterations, 18);
  EXPECT_LE(solved(Transport{side(), 2, Walls::periodic}.assemble()).iterations, 14);
  EXPECT_LE(solved(Transport{8, 2, Walls::neumann}.assemble()).iterations, 2);
}

// Each becomes one aggregate, whose coarse row is only rounding.
TEST_P(Multigrid, SolvesFloatingIslands) {
  RowWriter writer;
  for (Index i = 0; i < 600; ++i) {
    const double first = 0.1 * static_cast<double>(i - i % 3 + 1), second = 0.7;
    if (i % 3 > 0) writer.add(i - 1, i % 3 == 1 ? -first : -second);
    if (i % 3 < 2) writer.add(i + 1, i % 3 == 0 ? -first : -second);
    writer.add(i, (i % 3 < 2 ? first : 0) + (i % 3 > 0 ? second : 0));
    writer.end_row();
  }
  EXPECT_LE(solved(writer.csr).iterations, 20);
}

TEST_P(Multigrid, ServesEveryTypeAndShift) {
  const Csr csr = Transport{side()}.assemble();
  const auto same = [](Index, Index, double value) { return value; };
  EXPECT_LE(solved(changed<float>(csr, same)).iterations, 9);
  EXPECT_LE(solved(changed<std::complex<float>>(csr, same)).iterations, 9);

  const auto magnetic = [](Index i, Index j, double value) {
    return value * std::polar(1.0, std::abs(i - j) == 1 ? 0.02 * static_cast<double>(i - j) : 0);
  };
  const TGmresReport hermitian = solved(changed<Pair>(csr, magnetic));
  EXPECT_LE(hermitian.iterations, 14);
  EXPECT_EQ(hermitian.method, Method::cg);

  const Matrix<double> h = matrix(csr);
  for (const auto& [sigma, alpha] :
       {std::pair<Pair, Pair>{0, 1}, {1, {0, 200}}, {-1, -500}, {{0, 2}, 0}}) {
    const auto a = LinearOperator<Pair>::shifted(sigma, alpha, h);
    EXPECT_LE(solved(a, amg(a)).iterations, 15) << sigma << alpha;
  }
}

TEST_P(Multigrid, TakesItsDiagonalFromAShift) {
  RowWriter writer;
  for (Index i = 0; i < 500; ++i) {
    if (i > 0) writer.add(i - 1, 1);
    if (i < 499) writer.add(i + 1, 1);
    writer.end_row();
  }
  const auto a = LinearOperator<double>::shifted(2, -1, matrix(writer.csr));
  EXPECT_LE(solved(a, amg(a)).iterations, 12);
}

TEST_P(Multigrid, ServesValuesBeyondSinglePrecision) {
  const Csr csr = Transport{.side = side(), .decades = 2}.assemble();
  const int plain = solved(csr).iterations;
  for (const double factor : {0x1p400, -0x1p-400}) {
    const auto scale = [&](Index, Index, double value) { return factor * value; };
    EXPECT_EQ(solved(changed(csr, scale)).iterations, plain);
  }
  const auto penalty = [&](Index i, Index j, double value) {
    return i == j && i < side() ? 1e30 : value;
  };
  const Matrix<double> a = matrix(changed(csr, penalty));
  const Vector<double> b(device, a.rows(), 1.0);
  Vector<double> x(device, a.rows());
  TGmres<double> solver(a, {.tolerance = 1e-8, .max_iterations = 25, .preconditioner = amg(a)});
  EXPECT_TRUE(solver.solve(b, x).converged());
}

TEST_P(Multigrid, ServesPenaltiesBeyondSinglePrecision) {
  const Csr csr = Transport{side()}.assemble();
  const auto cycle_with = [&](double size) {
    const auto penalty = [&](Index i, Index j, double value) {
      return i == j && i < side() ? size : value;
    };
    const Matrix<double> a = matrix(changed(csr, penalty));
    const Vector<double> r(device, applied<double>(a));
    Vector<double> z(device, a.rows());
    amg(a).apply(r, z);
    return z.to_host();
  };
  EXPECT_LT(distance(cycle_with(1e200), cycle_with(1e12)), 1e-4);
}

TEST_P(Multigrid, RigidMotionsSpeedUpElasticity) {
  const Truss truss{small_or_large<Index>(5, 12)};
  const Csr csr = truss.assemble();
  const int rigid = solved(csr, {.block_size = 3, .near_null = truss.rigid_motions()}).iterations;
  EXPECT_LE(rigid, 18);
  EXPECT_LT(rigid, solved(csr, {.block_size = 3}).iterations);
}

TEST_P(Multigrid, TakesNearNullVectorsThatDependOnEachOther) {
  const Csr csr = Transport{side()}.assemble();
  EXPECT_LE(solved(csr, {.near_null = std::vector<double>(2 * csr.rows, 1)}).iterations, 14);
}

TEST_P(Multigrid, FindsTheBlockSize) {
  const Truss truss{5};
  const Csr csr = truss.assemble();
  for (const Format format : {Format::csr, Format::dia, Format::sell}) {
    const Matrix<double> a(device, csr, {.format = format, .generation = Generation::never});
    const std::vector<double> found = applied(amg(a, {.near_null = truss.rigid_motions()}));
    EXPECT_EQ(found, applied(amg(a, {.block_size = 3, .near_null = truss.rigid_motions()})));
  }
  EXPECT_LE(solved(csr).iterations, 30);
  EXPECT_LE(solved(csr, {.block_size = 1, .near_null = truss.rigid_motions()}).iterations, 60);

  // Any block of a wide band is nearly full.
  RowWriter writer;
  for (Index i = 0; i < 240; ++i) {
    for (Index j = std::max<Index>(i - 9, 0); j < std::min<Index>(i + 10, 240); ++j) {
      writer.add(j, i == j ? 18 : -1);
    }
    writer.end_row();
  }
  const Matrix<double> band = matrix(writer.csr);
  EXPECT_EQ(applied(amg(band)), applied(amg(band, {.block_size = 1})));
}

TEST_P(Multigrid, ServesBlocksOfAnySizeAndType) {
  const Csr csr = Transport{.side = 18, .peclet = 1}.assemble();
  for (const Index block_size : {2, 9}) {
    EXPECT_LE(solved(csr, {.block_size = block_size}).iterations, 30) << block_size;
  }
  std::vector<double> three(3 * csr.rows);
  for (Index row = 0; row < csr.rows; ++row) {
    three[row % 2 * csr.rows + row] = 1;
    three[2 * csr.rows + row] = static_cast<double>(row % 18);
  }
  EXPECT_LE(solved(csr, {.block_size = 2, .near_null = three}).iterations, 30);
  const Truss truss{4};
  const Matrix<double> h = matrix(truss.assemble());
  for (const Pair sigma : {Pair{0.01, 0}, Pair{0, 0.01}}) {
    const auto a = LinearOperator<Pair>::shifted(sigma, 1, h);
    EXPECT_LE(solved(a, amg(a, {.near_null = truss.rigid_motions()})).iterations, 20) << sigma;
  }
}

TEST_P(Multigrid, IsTheSameInEveryFormat) {
  const Csr csr = Transport{.side = side(), .decades = 4}.assemble();
  const auto cycle_in = [&](Format format) {
    const Matrix<double> h(device, csr, {.format = format, .generation = Generation::never});
    return applied(amg(LinearOperator<double>::shifted(0.001, 2, h)));
  };
  const std::vector<double> in_place = cycle_in(Format::dia);
  EXPECT_LT(distance(cycle_in(Format::csr), in_place), 1e-4);
  EXPECT_LT(distance(cycle_in(Format::sell), in_place), 1e-4);
}

TEST_P(Multigrid, AcceptsRowsThatAreWhollyZero) {
  const auto unused = [](Index i, Index j, double value) {
    return i % 97 == 0 || j % 97 == 0 ? 0 : value;
  };
  const Csr csr = changed(Transport{side()}.assemble(), unused);
  EXPECT_LE(solved(csr).iterations, 14);
  const Matrix<double> a = drop_zeros(matrix(csr));
  EXPECT_LE(solved<double>(a, amg(a)).iterations, 14);
}

// The diagonals stop being constant, so the matrix is laid out anew.
TEST_P(Multigrid, ARefreshServesNearlyAsWellAsASetUp) {
  for (const double peclet : {0.0, 0.5}) {
    Matrix<double> h = matrix(Transport{.side = side(), .peclet = peclet}.assemble());
    const auto a = LinearOperator<double>::shifted(0.001, 2, h);
    const LinearOperator<double> m = amg(a);
    const std::vector<double> before = applied(m);
    const Csr next = Transport{.side = side(), .decades = 0.3, .peclet = peclet}.assemble();
    h.update_values(changed(next, [](Index, Index, double value) { return 8 * value; }).values);
    const std::vector<double> after = applied(m);
    EXPECT_GT(distance(before, after), 0.5);
    const double apart = distance(after, applied(amg(a)));
    EXPECT_GT(apart, 0);  // It kept its prolongators.
    EXPECT_LT(apart, 0.1);
    EXPECT_LE(solved(a, m).iterations, solved(a, amg(a)).iterations + 2);
  }
}

TEST_P(Multigrid, ARefreshFollowsDiagonalsThatAreStoredAnew) {
  constexpr Index width = 212, rows = 13 * width;
  const auto grid = [&](bool couplings_vary) {
    RowWriter writer;
    for (Index i = 0; i < rows; ++i) {
      const auto nudge = [&](bool varies, Index j) {
        return 1 + (varies ? 1e-10 * std::sin(static_cast<double>(i + j)) : 0);
      };
      writer.add(i, 4 * nudge(!couplings_vary, i));
      for (const Index j : {i - width, i - 1, i + 1, i + width}) {
        const bool is_neighbour = j / width == i / width || j % width == i % width;
        if (j >= 0 && j < rows && is_neighbour) writer.add(j, -nudge(couplings_vary, j));
      }
      writer.end_row();
    }
    return writer.csr;
  };
  Matrix<double> a(device, grid(false), {.format = Format::brcsd1});
  const LinearOperator<double> m = amg(a);
  const std::vector<double> before = applied(m);
  a.update_values(Vector<double>(device, grid(true).values));
  EXPECT_LT(distance(applied(m), before), 1e-4);
}

TEST_P(Multigrid, AggregatesAgainWhenTheTiesChange) {
  const Csr plain = Transport{side()}.assemble();
  const auto heavy = [](Index i, Index j, double value) { return value + (i == j ? 100 : 0); };
  Matrix<double> a = matrix(changed(plain, heavy));
  const LinearOperator<double> m = amg(a);
  for (const Csr& next : {plain, Transport{.side = side(), .anisotropy = 1000}.assemble()}) {
    a.update_values(next.values);
    EXPECT_LT(distance(applied(m), applied(amg(a))), 1e-4);
  }
}

TEST_P(Multigrid, RecoversFromAnUpdateThatItRefuses) {
  const Csr csr = Transport{side()}.assemble();
  Matrix<double> a = matrix(csr);
  const LinearOperator<double> m = amg(a);
  const std::vector<double> before = applied(m);
  a.update_diagonal(std::vector<double>(csr.rows, 0));
  EXPECT_REFUSAL(applied(m), "row 0 ");
  EXPECT_REFUSAL(applied(m), "row 0 ");
  a.update_values(csr.values);
  EXPECT_LT(distance(applied(m), before), 1e-4);
}

TEST_P(Multigrid, IsTheSameOnOneThreadOfTheCpu) {
  const Csr csr = Transport{.side = side(), .decades = 4, .peclet = 1}.assemble();
  const std::vector<double> here = applied(amg(matrix(csr)));
  const Matrix<double> serial(Device::cpu({.threads = 1}), csr, {.allow_timing = false});
  EXPECT_LE(distance(here, applied(amg(serial))), kind() == DeviceKind::cpu ? 0 : 1e-4);
}

TEST_P(Multigrid, ServesTheSmallestMatrices) {
  EXPECT_TRUE(applied(amg(matrix(Csr{}))).empty());
  EXPECT_EQ(solved(Transport{1, 1}.assemble()).iterations, 1);
}

TEST_P(Multigrid, SaysWhatItCannotServe) {
  const Csr csr = Transport{20}.assemble();
  for (const double bad : {0.0, std::nan(""), HUGE_VAL}) {
    const auto spoil = [&](Index i, Index j, double value) {
      return i == 77 && j == 77 ? bad : value;
    };
    EXPECT_REFUSAL(amg(matrix(changed(csr, spoil))),
                   bad == 0 ? "row 77 (counting from 0) has a zero"
                            : "row 77 (counting from 0) has an entry that is not finite");
  }
  const Matrix<double> a = matrix(csr);
  EXPECT_REFUSAL(amg(LinearOperator<double>::shifted(1e200, 1e-200, a)), "sigma / alpha overflows");
  EXPECT_REFUSAL(amg(a, {.strength = 2}), "strength");
  EXPECT_REFUSAL(amg(a, {.block_size = -1}), "block size");
  EXPECT_REFUSAL(amg(a, {.block_size = 3}), "does not divide");
  EXPECT_REFUSAL(amg(a, {.near_null = {1, 1}}), "2 values");
  EXPECT_REFUSAL(amg(a, {.near_null = std::vector<double>(400, HUGE_VAL)}), "not finite");
  EXPECT_REFUSAL(amg(LinearOperator<double>(device, 4, [](auto, auto) {})), "function");
}

INSTANTIATE_CASES(Multigrid, Multigrid, both_devices);

/// These need sizes that the simulator is too slow for.
class LargeMultigrid : public Multigrid {
protected:
  static double bytes_of(const Csr& csr) {
    return static_cast<double>(4 * csr.rows + 12 * std::ssize(csr.values));
  }
};

TEST_P(LargeMultigrid, IterationsHardlyGrowWithTenTimesTheRows) {
  for (Transport problem : {Transport{60}, Transport{15, 3}, Transport{.side = 60, .peclet = 10},
                            Transport{.side = 60, .decades = 6, .anisotropy = 10}}) {
    const int few = solved(problem.assemble()).iterations;
    problem.side = problem.axes == 2 ? 190 : 33;
    EXPECT_LE(solved(problem.assemble()).iterations, 1.5 * few);
  }
}

TEST_P(LargeMultigrid, TakesAtMostTwiceTheMatrix) {
  const Truss truss{14};
  for (const auto& [csr, near_null] :
       {std::pair<Csr, std::vector<double>>{Transport{45, 3}.assemble(), {}},
        {Transport{.side = 300, .peclet = 10}.assemble(), {}},
        {truss.assemble(), truss.rigid_motions()}}) {
    const Device own = Device::cpu({.threads = 2});
    Matrix<double> a(own, csr, {.allow_timing = false});
    const std::size_t before = own.memory_use().current;
    const LinearOperator<double> m = amg(a, {.near_null = near_null});
    EXPECT_LT(static_cast<double>(own.memory_use().current - before), 2 * bytes_of(csr));
    EXPECT_LT(static_cast<double>(own.memory_use().peak - before), 2.6 * bytes_of(csr));
  }
}

// Its nodes are numbered anew, and so must be the vectors, the updates and the rows of a refusal.
TEST_P(LargeMultigrid, ServesAScatteredNumbering) {
  const Csr grid = Transport{.side = 300, .decades = 1}.assemble();
  const auto place = [&](Index row) { return (row / 2 * 7919) % (grid.rows / 2) * 2 + row % 2; };
  // Scaling both sides makes the near-null vector one that varies from row to row.
  const auto unit = [](Index row) { return 1.0 + static_cast<double>(row % 7); };
  std::vector<Index> sources(grid.rows);
  std::vector<double> near_null(grid.rows);
  for (Index row = 0; row < grid.rows; ++row) sources[place(row)] = row;
  RowWriter writer;
  for (const Index row : sources) {
    for (Index k = grid.row_offsets[row]; k < grid.row_offsets[row + 1]; ++k) {
      writer.add(place(grid.columns[k]), grid.values[k]);
    }
    near_null[place(row)] = 1 / unit(place(row));
    writer.end_row();
  }
  Matrix<double> a = matrix(writer.csr);
  const LinearOperator<double> m = amg(a, {.block_size = 1});
  EXPECT_LE(solved<double>(a, m).iterations, 14);
  a.update_values(changed(writer.csr, [](Index i, Index j, double value) {
                    return i == 77 && j == 77 ? 0 : value;
                  }).values);
  EXPECT_REFUSAL(applied(m), "row 77 ");
  const auto scale = [&](Index i, Index j, double value) { return unit(i) * unit(j) * value; };
  EXPECT_LE(
      solved(changed(writer.csr, scale), {.block_size = 2, .near_null = near_null}).iterations, 40);
}

// Boxes leave the coarse levels few diagonals, and aggregates of 27 nodes.
TEST_P(LargeMultigrid, HoldsLessOnAGrid) {
  const auto held = [&](const Csr& csr) {
    const Matrix<double> a = matrix(csr);
    const std::size_t before = device.memory_use().current;
    const LinearOperator<double> m = amg(a);
    return static_cast<double>(device.memory_use().current - before);
  };
  const Csr grid = Transport{30, 3}.assemble();
  const auto cut = [](Index i, Index j, double value) { return i + j == 1 ? 0 : value; };
  EXPECT_LT(held(grid), 0.85 * held(changed(grid, cut)));
}

TEST_P(LargeMultigrid, ASequenceRefreshesOnlyWhenThatPays) {
  const auto at_step = [](int step) {
    return Transport{.side = 60, .decades = 1 + 0.25 * step}.assemble();
  };
  Matrix<double> a = matrix(at_step(0));
  TGmres<double> solver(a, {.tolerance = 1e-8, .history = 0, .preconditioner = amg(a)});
  const Vector<double> b(device, a.rows(), 1.0), zero(device, a.rows());
  int refreshes = 0;
  for (int step = 0; step < 16; ++step) {
    a.update_values(at_step(step).values);
    const TGmresReport report = solver.advance(b, zero);
    EXPECT_TRUE(report.converged());
    EXPECT_LE(report.iterations, 30);
    refreshes += report.refreshed ? 1 : 0;
  }
  EXPECT_GE(refreshes, 1);
  EXPECT_LE(refreshes, 11);
}

/// The Laplacian of a graph, plus a little.
Csr laplacian(const std::vector<std::vector<Index>>& neighbours, const auto& weight_of) {
  RowWriter writer;
  for (Index i = 0; i < std::ssize(neighbours); ++i) {
    writer.add(i, 1e-3);
    for (const Index j : neighbours[i]) {
      writer.add(i, weight_of(i, j));
      writer.add(j, -weight_of(i, j));
    }
    writer.end_row();
  }
  return writer.csr;
}

// A prolongator that was smoothed across it would make the coarse level dense.
TEST_P(Multigrid, AHubDoesNotFillTheCoarseLevels) {
  const Index rows = small_or_large<Index>(1500, 20000);
  std::vector<std::vector<Index>> neighbours(rows);
  for (Index i = 1; i < rows; ++i) {
    neighbours[0].push_back(i);
    neighbours[i].push_back(0);
    if (i > 1) neighbours[i].push_back(i - 1);
    if (i < rows - 1) neighbours[i].push_back(i + 1);
  }
  const Matrix<double> a =
      matrix(laplacian(neighbours, [](Index i, Index j) { return i * j == 0 ? 0.01 : 1; }));
  const std::size_t before = device.memory_use().current;
  const LinearOperator<double> m = amg(a);
  EXPECT_LT(device.memory_use().current - before, static_cast<std::size_t>(a.nnz()) * 12 * 5);
  EXPECT_LE(solved<double>(a, m).iterations, 20);
}

TEST_P(LargeMultigrid, AGraphWithNoGeometryDoesNotFillThemEither) {
  constexpr Index rows = 60000;
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): tests repeat
  std::vector<std::vector<Index>> neighbours(rows);
  for (Index k = 0; k < 3 * rows; ++k) {
    const Index i = k / 3, j = static_cast<Index>(random() % rows);
    neighbours[i].push_back(j);
    neighbours[j].push_back(i);
  }
  const Csr csr = laplacian(neighbours, [](Index, Index) { return 1.0; });
  const Matrix<double> a = matrix(csr);
  const std::size_t before = device.memory_use().current;
  const LinearOperator<double> m = amg(a);
  EXPECT_LT(static_cast<double>(device.memory_use().current - before), 3 * bytes_of(csr));
  EXPECT_LE(solved<double>(a, m).iterations, 20);
}

// So many threads have no room for a slot for each column, and take hash tables.
TEST_P(LargeMultigrid, IsTheSameOnManyThreads) {
  const Csr csr = Transport{.side = 220, .decades = 4}.assemble();
  const auto cycle_on = [&](int threads) {
    return applied(
        amg(Matrix<double>(Device::cpu({.threads = threads}), csr, {.allow_timing = false})));
  };
  EXPECT_EQ(cycle_on(1), cycle_on(24));
}

TEST_P(LargeMultigrid, TellsHowFarItHasComeAndCanBeStopped) {
  const Csr csr = Transport{100}.assemble();
  Matrix<double> a = matrix(csr);
  std::vector<double> shares;
  bool stops = false;
  const auto watch = [&](const SetupProgress& now) {
    shares.push_back(now.share);
    return stops && now.share > 0 ? Control::stop : Control::proceed;
  };
  TGmres<double> solver(a, {.tolerance = 1e-8,
                            .history = 0,
                            .preconditioner_kind = PreconditionerKind::amg,
                            .setup_callback = watch});
  ASSERT_GT(shares.size(), 6U);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);

  const Vector<double> b(device, a.rows(), 1.0), zero(device, a.rows());
  ASSERT_TRUE(solver.advance(b, zero).converged());
  a.update_values(Transport{.side = 100, .decades = 6}.assemble().values);
  stops = true;
  int solves = 0;
  while (solves < 5 && solver.advance(b, zero).reason != StopReason::cancelled) ++solves;
  EXPECT_LT(solves, 5);
  stops = false;
  const TGmresReport resumed = solver.advance(b, zero);
  EXPECT_TRUE(resumed.converged());
  EXPECT_LE(resumed.iterations, 25);
}

INSTANTIATE_CASES(Multigrid, LargeMultigrid, std::vector<Case>{{DeviceKind::cpu}});

}  // namespace
}  // namespace slant::test
