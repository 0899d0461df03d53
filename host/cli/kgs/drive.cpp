#include "cli/kgs/drive.hpp"

#include <fmt/core.h>
#include <muParser.h>

#include <cmath>
#include <memory>
#include <numbers>

#include "slant/error.hpp"

namespace slant::cli {
namespace {

/// The parser points to the time, so the two stay together and in place.
struct Formula {
  double time = 0;
  mu::Parser parser;

  double at(double now) {
    time = now;
    return parser.Eval();
  }
};

[[noreturn]] void refuse_formula(std::string_view cause) {
  throw InvalidArgument(
      fmt::format("expected a formula in t, such as sin(2*pi*t) or exp(-(t-1)^2). {}", cause));
}

}  // namespace

std::function<double(double)> parse_time_function(const std::string& formula) try {
  const auto parsed = std::make_shared<Formula>();
  mu::Parser& parser = parsed->parser;
  parser.ClearConst();  // Its own _pi has only 13 digits.
  parser.DefineConst("pi", std::numbers::pi);
  parser.DefineVar("t", &parsed->time);
  parser.SetExpr(formula);

  constexpr double any_time = std::numbers::egamma;
  parsed->at(any_time);
  if (parser.GetNumResults() != 1) refuse_formula("Write decimals with a point, not a comma");
  if (parsed->time != any_time) refuse_formula("It assigns to t; compare with ==");
  return [parsed](double time) { return parsed->at(time); };
} catch (const mu::ParserError& error) {
  refuse_formula(error.GetMsg());
}

kgs::Drive make_drive(const Device& device, const std::vector<double>& shape,
                      const std::string& formula) {
  if (shape.empty()) return {};
  return [values = std::make_shared<const Vector<double>>(device, shape),
          function = parse_time_function(formula),
          formula](double time, VectorView<double> potential) {
    const double factor = function(time);
    if (!std::isfinite(factor)) {
      throw InvalidArgument(
          fmt::format("--drive-function '{}' has no finite value at t = {:.6g}", formula, time));
    }
    axpby<double>(values->device(), factor, values->view(), 0, potential);
  };
}

}  // namespace slant::cli
