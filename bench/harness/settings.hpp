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
  std::optional<Index> rows{};             ///< Of the systems that `solve` generates.
  std::optional<double> search_seconds{};  ///< That `accuracy` may spend on a side's settings.
  Format format = Format::automatic;
  std::optional<Model> model{};
  std::vector<std::string>
      cases{};  ///< These cases or groups, whatever `quick` says; empty for no filter.

  bool selects(std::string_view name, std::string_view group, bool headline) const {
    if (cases.empty()) return headline || !quick;
    return std::ranges::any_of(cases,
                               [&](const auto& each) { return each == name || each == group; });
  }
};

}  // namespace slant::bench
