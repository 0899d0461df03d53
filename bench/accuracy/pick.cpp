#include "accuracy/pick.hpp"

#include <fmt/format.h>

#include <array>

#include "kgs/workloads.hpp"

namespace slant::bench::accuracy {

std::string describe(Method method, const Pick& pick) {
  const std::string grid = grid_name(pick.grid);
  if (method == Method::slant || method == Method::released) {
    return fmt::format("{}, orders {} and {}, {} steps, tolerance {:.2g}", grid, pick.order,
                       pick.time_order, pick.steps, pick.tolerance);
  }
  std::string text = fmt::format("{}, order {}, {} steps", grid, pick.time_order, pick.steps);
  if (method == Method::penalty) {
    text += fmt::format(", penetration {:.3g} h, inset {:.3g} h", pick.penetration, pick.inset);
  }
  return text;
}

std::string kept_line(std::string_view problem, double target, Method method, const Pick& pick) {
  constexpr std::array methods{"slant", "released", "split_step", "penalty"};
  std::string values =
      fmt::format("{{{}}}, {}, {}", fmt::join(pick.grid, ", "), pick.time_order, pick.steps);
  if (method == Method::penalty) {
    values += fmt::format(", 0, 0, {{}}, {:.4g}, {:.4g}", pick.penetration, pick.inset);
  } else if (method != Method::split_step) {
    values += fmt::format(", {}, {:.2g}", pick.order, pick.tolerance);
  }
  if (pick.preconditioner != kgs::Preconditioner::automatic) {
    values += fmt::format(", kgs::Preconditioner::{}", to_string(pick.preconditioner));
  }
  return fmt::format("{{\"{}\", {:.0e}, Method::{}, {{{}}}}},", problem, target,
                     methods.at(static_cast<std::size_t>(method)), values);
}

}  // namespace slant::bench::accuracy
