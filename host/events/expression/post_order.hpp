#pragma once

#include <unordered_set>
#include <utility>
#include <vector>

namespace slant::expression {

/// All that `root` depends on, each once and after its inputs, which `inputs_of` gives in the order
/// to visit them. It does not recurse, since a graph may be as deep as it is large.
template <class Vertex, class InputsOf>
std::vector<Vertex> post_order(Vertex root, const InputsOf& inputs_of) {
  std::vector<Vertex> order;
  std::unordered_set<Vertex> entered;
  std::vector<std::pair<Vertex, bool>> pending{{root, false}};
  while (!pending.empty()) {
    const auto [vertex, inputs_done] = pending.back();
    pending.pop_back();
    if (inputs_done) {
      order.push_back(vertex);
    } else if (entered.insert(vertex).second) {
      pending.emplace_back(vertex, true);
      const std::vector<Vertex> inputs = inputs_of(vertex);
      for (auto input = inputs.rbegin(); input != inputs.rend(); ++input) {
        pending.emplace_back(*input, false);
      }
    }
  }
  return order;
}

}  // namespace slant::expression
