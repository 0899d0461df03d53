#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "slant/matrix.hpp"

namespace slant::bench {

struct Settings {
  bool quick = false;  ///< The headline cases only.
  bool smoke = false;  ///< Tiny sizes, which show that the code runs and nothing else.
  bool peers = true;
  Format format = Format::automatic;
  std::vector<std::string> cases{};  ///< These, whatever `quick` says; empty for no filter.

  bool selects(std::string_view name, bool headline) const {
    if (cases.empty()) return headline || !quick;
    return std::ranges::find(cases, name) != cases.end();
  }
};

}  // namespace slant::bench
