// CG and BiCGStab as a user of the vendor libraries would write them.
#pragma once

#include "kgs/baseline_gmres.hpp"
#include "solve/contender.hpp"

namespace slant::bench {

/// Each method improves x until its recurrence's residual meets the tolerance, or until the limit,
/// and returns its iterations. They keep Ax - b, whose sign saves a pass.
class BaselineKrylov {
public:
  BaselineKrylov(const Device& device, Blas& blas, Index size, double tolerance)
      : blas_(blas), size_(narrow(size)), tolerance_(tolerance) {
    for (int count = 0; count < 6; ++count) vectors_.emplace_back(device, size);
  }

  int cg(const Multiply<double>& a, const Multiply<double>& preconditioner, const double* b,
         double* x) {
    double* r = start(a, b, x);
    double* p = vectors_[1].data();
    double* q = vectors_[2].data();
    double last_rho = 0;
    int iterations = 0;
    for (; iterations < most_peer_iterations && !is_done(); ++iterations) {
      preconditioner(r, q);
      const double rho = dot(r, q);
      if (iterations > 0) axpy(rho / last_rho, p, q);
      std::swap(p, q);
      a(p, q);
      const double alpha = rho / dot(p, q);
      axpy(-alpha, p, x);
      axpy(-alpha, q, r);
      last_rho = rho;
    }
    return iterations;
  }

  int bicgstab(const Multiply<double>& a, const Multiply<double>& preconditioner, const double* b,
               double* x) {
    double* r = start(a, b, x);
    double* shadow = copy_of_residual(1);
    double* p = copy_of_residual(2);
    double* z = vectors_[3].data();
    double* v = vectors_[4].data();
    double* t = vectors_[5].data();
    double rho = dot(r, r);
    int iterations = 0;
    for (; iterations < most_peer_iterations && !is_done(); ++iterations) {
      preconditioner(p, z);
      a(z, v);
      const double alpha = rho / dot(shadow, v);
      axpy(-alpha, z, x);
      axpy(-alpha, v, r);
      if (is_done()) return iterations + 1;
      preconditioner(r, z);
      a(z, t);
      const double omega = dot(t, r) / dot(t, t);
      axpy(-omega, z, x);
      axpy(-omega, t, r);
      const double last_rho = std::exchange(rho, dot(shadow, r));
      axpy(-omega, v, p);
      blas_.scale(size_, rho / last_rho * alpha / omega, p);
      axpy(1, r, p);
    }
    return iterations;
  }

private:
  double dot(const double* x, const double* y) { return blas_.dot(size_, x, y); }
  void axpy(double alpha, const double* x, double* y) { blas_.axpy(size_, alpha, x, y); }
  bool is_done() { return dot(vectors_[0].data(), vectors_[0].data()) <= squared_target_; }

  double* start(const Multiply<double>& a, const double* b, const double* x) {
    squared_target_ = tolerance_ * tolerance_ * dot(b, b);
    a(x, vectors_[0].data());
    axpy(-1, b, vectors_[0].data());
    return vectors_[0].data();
  }

  double* copy_of_residual(std::size_t into) {
    copy<double>(vectors_[0].device(), vectors_[0].view(), vectors_[into].view());
    return vectors_[into].data();
  }

  Blas& blas_;
  int size_;
  double tolerance_;
  double squared_target_ = 0;
  std::vector<Vector<double>> vectors_;  // The residual first.
};

}  // namespace slant::bench
