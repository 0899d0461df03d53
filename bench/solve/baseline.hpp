#pragma once

#include "solve/contender.hpp"

namespace slant::bench {

/// slant's algorithm on the vendor's libraries: CG, or else BiCGStab or GMRES, with
/// `BaselineMultigrid`. Needs `has_peer`.
std::unique_ptr<Contender> make_vendor_contender(const Device& device, const LinearSystem& system);

}  // namespace slant::bench
