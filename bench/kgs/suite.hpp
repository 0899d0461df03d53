#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// Time steps of the collision problem.
Suite kgs_suite();

/// Only its workloads, with another build of libslant as the peer.
Suite kgs_suite_against(const std::string& library_path);

}  // namespace slant::bench
