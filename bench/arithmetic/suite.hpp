#pragma once

#include "harness/row.hpp"

namespace slant::bench {

// Each has the seeded cases, or with files one case a file.

Suite add_suite(const std::vector<std::string>& files);
Suite multiply_suite(const std::vector<std::string>& files);

}  // namespace slant::bench
