#include "events/expression/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "events/expression/post_order.hpp"

namespace slant::expression {
namespace {

/// The memory that a step's result adds, in entries.
double held_size(const Step& step) {
  if (step.operation == Operation::operand) return 0;
  return step.estimated_nnz + static_cast<double>(step.shape.rows);
}

/// Sethi and Ullman's rule, with sizes: the input that frees the most when it is done goes first.
std::vector<std::size_t> neediest_first(const std::vector<Step>& steps, std::size_t result) {
  std::vector<double> need(steps.size());
  const auto inputs_of = [&](std::size_t place) {
    std::vector<std::size_t> inputs = steps[place].inputs;
    const auto freed = [&](std::size_t input) { return need[input] - held_size(steps[input]); };
    if (inputs.size() == 2 && freed(inputs[1]) > freed(inputs[0])) std::swap(inputs[0], inputs[1]);
    return inputs;
  };
  for (std::size_t place = 0; place < steps.size(); ++place) {
    double held = 0;
    for (const std::size_t input : inputs_of(place)) {
      need[place] = std::max(need[place], held + need[input]);
      held += held_size(steps[input]);
    }
    need[place] = std::max(need[place], held + held_size(steps[place]));
  }
  return post_order(result, inputs_of);
}

std::vector<Step> in_order(const std::vector<Step>& steps, const std::vector<std::size_t>& order) {
  const auto is_operand = [](const Step& step) { return step.operation == Operation::operand; };
  std::vector<Step> list(steps.begin(), std::ranges::find_if_not(steps, is_operand));
  std::vector<std::size_t> listed_at(steps.size());
  for (const std::size_t place : order) {
    listed_at[place] = is_operand(steps[place]) ? place : list.size();
    if (is_operand(steps[place])) continue;
    for (std::size_t& input : list.emplace_back(steps[place]).inputs) input = listed_at[input];
  }
  return list;
}

double held_count(const Step& step) {
  return step.operation == Operation::operand ? 0 : 1;
}

double peak_held(const std::vector<Step>& list, double (*measure)(const Step&)) {
  std::vector<std::size_t> uses = count_uses(list);
  double held = 0, peak = 0;
  for (const Step& step : list) {
    held += measure(step);
    peak = std::max(peak, held);
    for (const std::size_t input : step.inputs) {
      if (--uses[input] == 0) held -= measure(list[input]);
    }
  }
  return peak;
}

std::string scaled_text(Coefficient factor, const std::string& name) {
  if (factor == 1.0) return name;
  if (factor == -1.0) return '-' + name;
  if (factor.imag() == 0) return fmt::format("{} * {}", factor.real(), name);
  if (factor.real() == 0) return fmt::format("{}i * {}", factor.imag(), name);
  return fmt::format("({}{:+}i) * {}", factor.real(), factor.imag(), name);
}

std::string step_text(const Step& step, const std::string& first, const std::string& last) {
  if (step.operation == Operation::transpose) return first + ".'";
  if (step.operation == Operation::conjugate_transpose) return first + "'";
  if (step.operation == Operation::multiply) return first + " * " + last;
  if (step.operation == Operation::scale) return scaled_text(step.coefficients[0], first);
  const std::string right = scaled_text(step.coefficients[1], last);
  return scaled_text(step.coefficients[0], first) +
         (right.starts_with('-') ? " - " + right.substr(1) : " + " + right);
}

void write_texts(std::vector<Step>& list) {
  std::vector<std::string> names;
  for (Step& step : list) {
    names.push_back(step.text.empty() ? fmt::format("#{}", names.size()) : step.text);
    step.text = step.inputs.empty()
                    ? names.back()
                    : step_text(step, names[step.inputs.front()], names[step.inputs.back()]);
  }
}

}  // namespace

std::vector<Step> sequence(const std::vector<Step>& steps, std::size_t result) {
  // The rule is best for trees. Where results are shared, the written order can beat it by far.
  std::vector<Step> list =
      in_order(steps, post_order(result, [&](std::size_t place) { return steps[place].inputs; }));
  std::vector<Step> by_need = in_order(steps, neediest_first(steps, result));
  // Sums of like patterns are far smaller than estimated, so the number of results matters too.
  if (peak_held(by_need, held_size) < peak_held(list, held_size) &&
      peak_held(by_need, held_count) <= 2 * peak_held(list, held_count)) {
    list = std::move(by_need);
  }
  write_texts(list);
  return list;
}

}  // namespace slant::expression
