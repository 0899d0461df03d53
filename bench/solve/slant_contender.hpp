// slant as a user calls it, with nothing named but the tolerance and what the system brings.
#pragma once

#include "harness/row.hpp"
#include "slant/tgmres.hpp"
#include "solve/contender.hpp"

namespace slant::bench {

/// One `solve`, or one `TGmres` for a sequence. The arguments must outlive it.
template <Scalar T>
class DefaultSolver {
public:
  DefaultSolver(const Device& device, const Csr<T>& a, TGmresOptions<T> options, bool is_sequence);
  DefaultSolver(const DefaultSolver&) = delete;
  DefaultSolver& operator=(const DefaultSolver&) = delete;

  /// The first call makes the matrix, and each later one updates its values.
  SolveCost solve(VectorView<const T> b);

  Array<T> solution() const { return download(device_, x_.data(), x_.size()); }
  const TGmresReport& report() const { return report_; }

  /// The format, the choices and the memory.
  std::vector<Detail> describe() const;

private:
  Device device_;
  const Csr<T>& a_;
  TGmresOptions<T> options_;
  bool is_sequence_;
  Vector<T> b_;
  Vector<T> x_;
  std::unique_ptr<Matrix<T>> matrix_;
  Index matrix_bytes_ = 0;
  std::optional<TGmres<T>> sequence_;
  TGmresReport report_;
  double setup_seconds_ = 0;
};

class SlantContender final : public Contender {
public:
  SlantContender(const Device& device, const LinearSystem& system, PreconditionerKind named)
      : device_(device), system_(system), named_(named) {}

  std::vector<std::string> configurations() const override { return {"slant"}; }
  SolveCost solve(std::size_t configuration, int step) override;
  Array<double> solution() const override { return solver_->solution(); }
  std::vector<Detail> describe() const { return solver_->describe(); }

private:
  Device device_;
  const LinearSystem& system_;
  PreconditionerKind named_;
  std::unique_ptr<DefaultSolver<double>> solver_;
};

/// The parts of a cost. Times are left out where they are not real.
void add_cost(const Device& device, const SolveRun& run, const std::string& prefix, Row& row);

}  // namespace slant::bench
