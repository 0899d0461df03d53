#pragma once

// The operations of multigrid, listed like those of common/operations.hpp.

#include "common/multigrid/cycle_ops.hpp"
#include "common/multigrid/grid_ops.hpp"
#include "common/multigrid/prolongation_ops.hpp"
#include "common/operations.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template names
/// A set-up is in double precision.
#define SLANT_EACH_WIDE(X, Operation) X(Operation<double>) X(Operation<Complex<double>>)

/// A hierarchy, and the vectors that it serves.
#define SLANT_EACH_CYCLE(X, Operation)          \
  X(Operation<double, float>)                   \
  X(Operation<double, double>)                  \
  X(Operation<double, Complex<float>>)          \
  X(Operation<double, Complex<double>>)         \
  X(Operation<Complex<double>, Complex<float>>) \
  X(Operation<Complex<double>, Complex<double>>)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#define SLANT_MULTIGRID_OPERATIONS(X)                            \
  X(multigrid::WidenValues<float, double>)                       \
  X(multigrid::WidenValues<double, double>)                      \
  SLANT_EACH_SCALAR(X, multigrid::WidenValues, Complex<double>)  \
  SLANT_EACH_WIDE(X, multigrid::ScaleRows)                       \
  SLANT_EACH_WIDE(X, multigrid::RestrictMasses)                  \
  SLANT_EACH_WIDE(X, multigrid::RoundScaled)                     \
  SLANT_EACH_WIDE(X, multigrid::FindTieUnits)                    \
  SLANT_EACH_WIDE(X, multigrid::WeighTies)                       \
  SLANT_EACH_WIDE(X, multigrid::WeighBlockEntries)               \
  X(multigrid::SpreadKeys)                                       \
  X(multigrid::ElectRoots)                                       \
  X(multigrid::FlagRoots)                                        \
  X(multigrid::NumberRoots)                                      \
  X(multigrid::JoinNeighbours)                                   \
  SLANT_EACH_WIDE(X, multigrid::SurveyGrid)                      \
  X(multigrid::NumberBoxes)                                      \
  X(multigrid::CountGrouped)                                     \
  SLANT_EACH_WIDE(X, multigrid::FillGrouped)                     \
  X(multigrid::FillConstants)                                    \
  X(multigrid::Orthonormalise)                                   \
  SLANT_EACH_WIDE(X, multigrid::FilterRows)                      \
  SLANT_EACH_WIDE(X, multigrid::FillJacobiStep)                  \
  SLANT_EACH_CYCLE(X, multigrid::MeasureResidual)                \
  SLANT_EACH_CYCLE(X, multigrid::EnterCycle)                     \
  SLANT_EACH_SCALAR(X, multigrid::LeaveCycle)                    \
  X(multigrid::Relax)                                            \
  X(multigrid::SolveCoarsest<double, float>)                     \
  X(multigrid::SolveCoarsest<double, Complex<float>>)            \
  X(multigrid::SolveCoarsest<Complex<double>, Complex<float>>)
// clang-format on
