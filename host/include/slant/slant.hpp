#pragma once

#include "slant/csr.hpp"
#include "slant/device.hpp"
#include "slant/error.hpp"
#include "slant/gmres.hpp"
#include "slant/kgs.hpp"
#include "slant/linear_operator.hpp"
#include "slant/matrix.hpp"
#include "slant/selection.hpp"
#include "slant/solve.hpp"
#include "slant/tgmres.hpp"
#include "slant/types.hpp"
#include "slant/vector.hpp"
