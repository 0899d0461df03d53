#pragma once

#include "precondition/preconditioner.hpp"

namespace slant::detail {

template <class T>
SharedPreconditioner<T> make_block_jacobi(Analysis<T>& analysis, Index block_size);

}  // namespace slant::detail
