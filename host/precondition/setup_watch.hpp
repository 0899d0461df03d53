#pragma once

#include <functional>

namespace slant::detail {

/// Is told the share of a long set-up that is done, and the seconds that the machine model gives to
/// its work so far. It may throw, to abandon the set-up, and may be empty.
using SetupWatch = std::function<void(double share, double seconds)>;

}  // namespace slant::detail
