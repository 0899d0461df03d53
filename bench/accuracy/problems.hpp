// The problems, and each one's arrays as slant and split-step take them.
#pragma once

#include <string>

#include "accuracy/pick.hpp"
#include "accuracy/split_step.hpp"

namespace slant::bench::accuracy {

struct Problem {
  std::string name{};
  kgs::Problem kind = kgs::Problem::custom;

  // The reference, and a coarser run whose distance from it bounds its error.
  Pick reference{};
  Pick check{};

  /// Of a custom problem. Phi starts at rest, from |psi|² / 2.
  std::function<std::complex<double>(const Point&)> psi{};
  std::function<double(const Point&)> potential{};

  /// Whether the domain is the half of the box where x + y < 0. Its grids must be square.
  bool triangle = false;
  double horizon = 4;

  std::size_t dimensions() const { return reference.grid.size(); }
};

/// Throws `Error` if there is none.
Problem problem_named(std::string_view name);

bool inside_triangle(const Point& x);

/// With all else left to the library.
kgs::Options options_on(const Problem& problem, const std::vector<Index>& grid);

struct SlantArrays {
  kgs::Fields start{};
  std::vector<double> potential{};
  std::vector<double> mask{};

  kgs::Inputs inputs() const;
};

/// None for a built-in problem.
SlantArrays slant_arrays(const Problem& problem, const kgs::Options& options);

/// For `Method::split_step` or `Method::penalty`.
PeriodicProblem periodic_form(const Problem& problem, Method method, const Pick& pick);

}  // namespace slant::bench::accuracy
