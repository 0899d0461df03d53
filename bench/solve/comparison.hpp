// Times slant against the fastest correct configuration of a peer, on one system.
#pragma once

#include <functional>

#include "harness/row.hpp"
#include "slant/preconditioners.hpp"
#include "solve/contender.hpp"

namespace slant::bench {

/// Empty for no peer.
using MakeContender = std::function<std::unique_ptr<Contender>()>;

/// Throws if slant fails. A peer that fails only fails the row.
void compare_solvers(const Device& device, const Settings& settings, LinearSystem& system,
                     PreconditionerKind named, const MakeContender& make_peer, Row& row);

}  // namespace slant::bench
