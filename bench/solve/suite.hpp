#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// Whole solves by the default solver: of generated systems against a peer, or of `files` alone.
Suite solve_suite(const std::vector<std::string>& files);

}  // namespace slant::bench
