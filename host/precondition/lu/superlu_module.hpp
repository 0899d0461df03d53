#pragma once

// What libslant and the module that holds SuperLU know of each other. The module is opened at the
// first factorisation, so no other program loads a BLAS, starts its threads, or meets the functions
// that replace SuperLU's.

#include "precondition/lu/superlu.hpp"

namespace slant::detail {

/// What the module throws where the factors outgrow their budget.
struct OverBudget {
  std::size_t bytes;
};

/// As `factorise`, in at most `budget` bytes.
template <class W>
using Factoriser = Factors<W>(Compressed<W, int> a, const std::optional<IluOptions>& incomplete,
                              std::size_t budget, const SetupWatch& watch);

struct Factorisers {
  Factoriser<double>* real;
  Factoriser<std::complex<double>>* complex;
};

}  // namespace slant::detail

extern "C" SLANT_API const slant::detail::Factorisers* slant_superlu_factorisers();
