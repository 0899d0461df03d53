#include "solve/suite.hpp"

#include <fmt/core.h>

#include "harness/table.hpp"
#include "matrices/files.hpp"
#include "matrices/generated.hpp"
#include "matrices/rearranged.hpp"
#include "methods/residual.hpp"
#include "peers/peer.hpp"
#include "peers/petsc_program.hpp"
#include "slant/matrix_market.hpp"
#include "solve/baseline.hpp"
#include "solve/comparison.hpp"
#include "solve/petsc_contender.hpp"
#include "solve/slant_contender.hpp"

namespace slant::bench {
namespace {

constexpr const char* default_group = "default";

LinearSystem system_of(const CsrMatrix<double>& a, bool definite = true) {
  LinearSystem system{narrowed(a), problems::right_side(a.rows)};
  system.a.symmetric = definite;
  return system;
}

LinearSystem elastic_cube(Index rows) {
  const problems::Elasticity cube(rows);
  LinearSystem system = system_of(cube.assemble());
  system.a.block_size = problems::Elasticity::block_size;
  system.near_null = cube.rigid_motions();
  return system;
}

LinearSystem implicit_steps(Index rows, const Settings& settings) {
  const problems::DriftingDiffusion drift(rows);
  LinearSystem system = system_of(drift.assemble());
  system.drift = drift;
  system.steps = settings.smoke ? 6 : problems::DriftingDiffusion::steps;
  return system;
}

LinearSystem generate(SystemKind kind, Index rows, const Settings& settings) {
  if (kind == SystemKind::poisson_2d) return system_of(problems::poisson(rows, 2));
  if (kind == SystemKind::poisson_3d) return system_of(problems::poisson(rows, 3));
  if (kind == SystemKind::diffusion) return system_of(problems::rough_diffusion(rows));
  if (kind == SystemKind::convection) return system_of(problems::eddy(rows), false);
  return kind == SystemKind::elasticity ? elastic_cube(rows) : implicit_steps(rows, settings);
}

struct GeneratedCase {
  SystemKind kind;
  PreconditionerKind named = PreconditionerKind::automatic;
  bool against_vendor = false;  ///< On the CPU too.

  void operator()(const Device& device, const Settings& settings, Row& row) const {
    const Index rows = settings.rows.value_or(settings.smoke ? 200 : 1'000'000);
    LinearSystem system = generate(kind, rows, settings);
    compare_solvers(device, settings, system, named, peer_for(device, settings, system, row), row);
    add_growth(device, generate(kind, rows / 10, settings), row);
  }

  MakeContender peer_for(const Device& device, const Settings& settings, const LinearSystem& system,
                         Row& row) const {
    if (!settings.peers) return {};
    if (is_gpu(device) || against_vendor) {
      if (has_peer(device)) return [&] { return make_vendor_contender(device, system); };
      row.add_note(missing_peer_note);
    } else if (const char* note = why_no_petsc(device)) {
      row.add_note(note);
    } else {
      // CG with BoomerAMG can break down where a rank has only a few nodes.
      const int ranks = settings.smoke ? std::min(device.threads(), 2) : device.threads();
      return [&, ranks] { return make_petsc_contender(ranks, system, kind); };
    }
    return {};
  }

  void add_growth(const Device& device, LinearSystem tenth, Row& row) const {
    SlantContender ours(device, tenth, named);
    const Index fewer = run_checked(tenth, ours).cost.iterations;
    const auto more = static_cast<double>(std::get<Index>(row.find("iterations")->value));
    row.details.push_back({"iterations_at_tenth", fewer});
    if (fewer > 0) row.details.push_back({"iteration_growth", more / static_cast<double>(fewer)});
  }
};

std::vector<Case> generated_systems() {
  const std::pair<std::string, SystemKind> kinds[] = {
      {"poisson-2d", SystemKind::poisson_2d}, {"poisson-3d", SystemKind::poisson_3d},
      {"diffusion", SystemKind::diffusion},   {"convection", SystemKind::convection},
      {"elasticity", SystemKind::elasticity}, {"steps", SystemKind::steps}};
  std::vector<Case> cases;
  for (const auto& [name, kind] : kinds) {
    const bool is_quick = kind != SystemKind::elasticity && kind != SystemKind::steps;
    cases.push_back({name, is_quick, GeneratedCase{kind}, default_group});
  }
  for (const auto& [name, kind] : std::span(kinds).first(2)) {
    cases.push_back(
        {name + "-amg", false, GeneratedCase{kind, PreconditionerKind::amg}, "amg-named"});
  }
  for (const auto& [name, kind] : kinds) {
    cases.push_back({name + "-vendor", false, GeneratedCase{.kind = kind, .against_vendor = true},
                     "vendor", [](const Device&, const Settings&) { return false; }});
  }
  return cases;
}

template <Scalar T>
void solve_file(const Device& device, MatrixMarketReader& reader, Row& row) {
  constexpr std::uint64_t seed = 33;
  const Csr<T> a = narrowed(reader.read_matrix<T>());
  if (a.rows() != a.cols()) {
    row.verified = true;
    row.add_note("not square, so left out");
    return;
  }
  const Array<T> b = random_array<T>(a.rows(), seed);
  const Array<T> x = copy_to(Device::cpu(), b);
  for (Index i = 0; i < a.rows(); ++i) b.data()[i] = plain_row_product(a, i, x.data());

  row.details = {{"rows", a.rows()}};  // It counts as square even if slant throws.
  DefaultSolver<T> solver(device, a, {}, false);
  const SolveCost cost = solver.solve(b.view());
  const double residual = plain_residual(a, b.data(), solver.solution().data());
  row.details = solver.describe();
  add_cost(device, {cost, residual}, "", row);
  if (times_are_real(device)) row.timing = summarise({cost.seconds()});
  const bool solved = solver.report().converged();
  row.verified = !solved || residual <= solve_tolerance;
  row.details.push_back({"solved", solved && row.verified ? "yes" : "no"});
  if (!solved) row.add_note(solver.report().cause);
  if (!row.verified) row.add_note("slant reported convergence");
}

Case file_system(const std::string& path) {
  const auto run = [path](const Device& device, const Settings&, Row& row) {
    MatrixMarketReader reader(path);
    if (reader.header().field == MatrixMarketHeader::Field::complex) {
      solve_file<Complex>(device, reader, row);
    } else {
      solve_file<double>(device, reader, row);
    }
  };
  return {matrix_name(path), true, run, file_group};
}

std::vector<std::string> summarise_files(const std::vector<Row>& rows) {
  std::size_t square = 0;
  std::size_t solved = 0;
  std::pair<double, std::string> slowest;
  for (const Row& row : rows) {
    if (row.find("rows") == nullptr) continue;
    ++square;
    const Detail* outcome = row.find("solved");
    if (outcome == nullptr || std::get<std::string>(outcome->value) != "yes") continue;
    ++solved;
    if (row.timing) slowest = std::max(slowest, {row.timing->median, row.name});
  }
  std::string line = fmt::format("solved {} of {} square matrices", solved, square);
  if (slowest.first > 0)
    line += fmt::format("; the slowest, {}, in {:.3g} s", slowest.second, slowest.first);
  return {line};
}

std::vector<std::string> summarise_systems(const std::vector<Row>& rows) {
  std::size_t cases = 0;
  std::vector<double> speedups;
  std::pair<double, std::string> worst{HUGE_VAL, ""};
  for (const Row& row : rows) {
    if (row.group != default_group) continue;
    ++cases;
    const std::optional<double> speedup = row.speedup();
    if (!speedup || !row.verified) continue;
    speedups.push_back(*speedup);
    worst = std::min(worst, {*speedup, row.name});
  }
  if (speedups.empty()) return {};
  return {geometric_mean_line(default_group, speedups, cases) +
          fmt::format("; the worst is {}, at {:.2f}x", worst.second, worst.first)};
}

}  // namespace

Suite solve_suite(const std::vector<std::string>& files) {
  Suite suite{.name = "solve",
              .columns = {{"rows", "rows"},
                          {"          method", "method"},
                          {"with", "preconditioner"},
                          {"its", "iterations"},
                          {"set-up s", "setup_seconds"},
                          {"solve s", "solve_seconds"},
                          {"memory", "memory_over_csr"},
                          {"residual", "residual"}}};
  if (!files.empty()) {
    for (const std::string& path : files) suite.cases.push_back(file_system(path));
    suite.columns.push_back({"solved", "solved"});
    suite.summarise = summarise_files;
    return suite;
  }
  suite.cases = generated_systems();
  suite.columns.insert(suite.columns.end(), {{"its at 1/10", "iterations_at_tenth"},
                                             {"peer's its", "peer_iterations"},
                                             {"set-up s", "peer_setup_seconds"},
                                             {"solve s", "peer_solve_seconds"}});
  suite.summarise = summarise_systems;
  return suite;
}

}  // namespace slant::bench
