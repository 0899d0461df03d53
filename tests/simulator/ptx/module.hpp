// An index of one PTX text. Function bodies stay unread until a kernel needs them.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/syntax.hpp"

namespace slant::simulator {

struct Function {
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::uint64_t max_threads = 0;  ///< From __launch_bounds__; zero if there are none.
  std::string_view body;
};

struct Module {
  explicit Module(std::string_view ptx);

  std::unordered_map<std::string_view, Function> functions;
  std::unordered_map<std::string_view, Declaration> variables;
  /// Where each __device__ or __constant__ variable lives, once a kernel has named it.
  std::unordered_map<std::string_view, std::uint64_t> addresses;
};

}  // namespace slant::simulator
