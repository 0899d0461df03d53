#include "arithmetic/suite.hpp"

#include "arithmetic/comparison.hpp"
#include "arithmetic/summary.hpp"
#include "harness/memory_system.hpp"
#include "matrices/files.hpp"
#include "matrices/generated.hpp"
#include "matrices/rearranged.hpp"

namespace slant::bench {
namespace {

using Operands = std::vector<Csr<double>>;

/// `row_entries` is about what the operands and the results have together, for each row of A.
auto seeded_case(Operation operation, double row_entries,
                 const std::function<Operands(Index rows)>& make,
                 Given given = Given::borrowed_csr) {
  return [=](const Device& device, const Settings& settings, Row& row) {
    // A diagonal format needs a few whole tiles.
    const std::size_t smoke_bytes = given == Given::borrowed_csr ? mebibyte / 16 : mebibyte;
    const std::size_t bytes = settings.smoke ? smoke_bytes : seeded_case_bytes(device);
    const double row_bytes = row_entries * (sizeof(double) + sizeof(int)) + 3 * sizeof(int);
    const Index rows = std::lround(static_cast<double>(bytes) / row_bytes);
    compare_arithmetic(device, settings, Problem<double>{operation, make(rows)}, 0, row, given);
  };
}

auto pair_case(Operation operation, double row_entries, const Shape& a, const Shape& b) {
  return seeded_case(operation, row_entries, [a, b](Index rows) {
    Operands operands;
    operands.push_back(random_matrix<double>(a, rows));
    operands.push_back(random_matrix<double>(b, rows, 1));
    return operands;
  });
}

auto galerkin_case(int dimensions, double row_entries) {
  return seeded_case(Operation::multiply, row_entries, [dimensions](Index rows) {
    Csr<double> p = random_matrix<double>(interpolation(dimensions), rows, 1);
    Operands operands;
    operands.push_back(transposed(p));
    operands.push_back(random_matrix<double>(grid({dimensions}), rows));
    operands.push_back(std::move(p));
    return operands;
  });
}

Shape uniform_rows(Index length, std::uint64_t variant) {
  return random_rows(lengths_between(length, length), anywhere, variant);
}

Shape one_huge_row(std::uint64_t variant) {
  return with_huge_row(random_rows(lengths_between(0, 2), anywhere, variant), 0.9, variant);
}

const Shape stencil27 = grid({.dimensions = 3, .corners = true});

/// Follows `cases` with stencils that stay diagonal, of the sizes that they have as CSR.
std::vector<Case> with_diagonal_cases(Operation operation, std::vector<Case> cases) {
  const auto stencils = [operation](double sum_entries, double product_entries, const Shape& shape,
                                    bool constant) {
    const auto make = [shape, constant](Index rows) {
      Operands operands;
      for (const std::uint64_t variant : {0U, 1U}) {
        operands.push_back(random_matrix<double>(shape, rows, variant));
        if (constant) make_diagonals_constant(operands.back(), 1);
      }
      return operands;
    };
    return seeded_case(operation, operation == Operation::add ? sum_entries : product_entries, make,
                       Given::diagonal_format);
  };
  cases.insert(cases.end(),
               {{"diagonal5", false, stencils(15, 23, grid({2}), false), diagonal_group},
                {"diagonal7", true, stencils(21, 39, grid({3}), false), diagonal_group},
                {"diagonal27", false, stencils(78, 165, stencil27, false), diagonal_group},
                {"constant7", false, stencils(21, 39, grid({3}), true), constant_group}});
  return cases;
}

std::vector<Case> seeded_sums() {
  const auto sum = [](double row_entries, const Shape& a, const Shape& b) {
    return pair_case(Operation::add, row_entries, a, b);
  };
  const auto graph = [](std::uint64_t edges, std::uint64_t hubs) {
    return power_law_graph({.mean_degree = 8, .edges = edges, .hubs = hubs});
  };
  return {{"stencil5", true, sum(15, grid({2}), grid({2})), "stencil"},
          {"stencil7", false, sum(21, grid({3}), grid({3})), "stencil"},
          {"stencil27", true, sum(78, stencil27, stencil27), "stencil"},
          {"box+cross", true, sum(31, grid({.corners = true}), grid({.reach = 2})), "stencil"},
          {"stencil7+27", false, sum(59, grid({3}), stencil27), "stencil"},
          {"uniform-short", false, sum(8, uniform_rows(2, 0), uniform_rows(2, 1)), "random"},
          {uniform_case, true, sum(32, uniform_rows(8, 0), uniform_rows(8, 1)), "random"},
          {"uniform-long", false, sum(256, uniform_rows(64, 0), uniform_rows(64, 1)), "random"},
          {"same-hubs", true, sum(32, graph(0, 0), graph(1, 0)), power_law_group},
          {"other-hubs", false, sum(32, graph(0, 0), graph(1, 1)), power_law_group},
          {"huge-row", true, sum(6.7, one_huge_row(0), one_huge_row(1)), "skewed"}};
}

std::vector<Case> seeded_products() {
  const auto product = [](double row_entries, const Shape& a, const Shape& b) {
    return pair_case(Operation::multiply, row_entries, a, b);
  };
  // With a fixed share of hubs, the result grows in proportion to the rows.
  const auto graph = [](Index mean_degree, std::uint64_t edges, std::uint64_t hubs) {
    return power_law_graph({mean_degree, 2e-4, edges, hubs});
  };
  return {{"stencil5", false, product(23, grid({2}), grid({2})), "stencil"},
          {"stencil7", false, product(39, grid({3}), grid({3})), "stencil"},
          {"stencil27", true, product(165, stencil27, stencil27), "stencil"},
          {"uniform-short", false, product(15, uniform_rows(3, 0), uniform_rows(3, 1)), "random"},
          {uniform_case, true, product(80, uniform_rows(8, 0), uniform_rows(8, 1)), "random"},
          {"uniform-long", false, product(620, uniform_rows(24, 0), uniform_rows(24, 1)), "random"},
          {"same-hubs", true, product(175, graph(3, 0, 0), graph(3, 1, 0)), power_law_group},
          {"other-hubs", false, product(70, graph(8, 0, 0), graph(8, 1, 1)), power_law_group},
          {"rap-2d", false, galerkin_case(2, 23), "galerkin"},
          {"rap-3d", true, galerkin_case(3, 36), "galerkin"},
          {"huge-row", false, product(6, one_huge_row(0), one_huge_row(1)), "skewed"}};
}

/// A + A^T, with A made square by empty rows or columns, or A A^T.
template <Scalar T>
Problem<T> with_transpose(Operation operation, Csr<T> a) {
  Problem<T> problem{operation};
  problem.operands.push_back(operation == Operation::add ? padded_to_square(a) : std::move(a));
  problem.operands.push_back(transposed(problem.operands.front()));
  return problem;
}

std::vector<Case> file_cases(Operation operation, const std::vector<std::string>& files) {
  std::vector<Case> cases;
  for (const std::string& path : files) {
    const auto run = [=](const Device& device, const Settings& settings, Row& row) {
      const auto compare = [&]<Scalar T>(Csr<T> a) {
        compare_arithmetic(device, settings, with_transpose(operation, std::move(a)),
                           tiled_file_bytes(device, settings), row);
      };
      std::visit(compare, read_tiled(path, 0));
    };
    cases.push_back({matrix_name(path), true, run, file_group});
  }
  return cases;
}

}  // namespace

Suite add_suite(const std::vector<std::string>& files) {
  return {.name = "add",
          .cases = files.empty() ? with_diagonal_cases(Operation::add, seeded_sums())
                                 : file_cases(Operation::add, files),
          .columns = {{"entries in", "operand_entries"},
                      {"out", "result_entries"},
                      {"ns/entry", "ns_per_entry"},
                      {"plan gain", "values_only_gain"}},
          .summarise = summarise_arithmetic};
}

Suite multiply_suite(const std::vector<std::string>& files) {
  return {.name = "multiply",
          .cases = files.empty() ? with_diagonal_cases(Operation::multiply, seeded_products())
                                 : file_cases(Operation::multiply, files),
          .columns = {{"  products", "products"},
                      {"entries", "result_entries"},
                      {"ns/product", "ns_per_product"},
                      {"workspace", "workspace_share"},
                      {"plan gain", "values_only_gain"},
                      {"vs reuse", "values_only_speedup"}},
          .summarise = summarise_arithmetic};
}

}  // namespace slant::bench
