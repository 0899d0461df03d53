// What each vendor's file provides. Only `peer.cpp`, which knows what was built, calls these.
#pragma once

#include "peers/arithmetic.hpp"
#include "peers/peer.hpp"
#include "peers/transform.hpp"

namespace slant::bench {

std::string cusparse_name();

template <Scalar M, Scalar V>
Configurations<M, V> cusparse_configurations(const Csr<M>& a);

Configurations<double> cusparse_several(const Csr<double>& a, Vectors vectors);

template <Scalar T>
std::vector<Entrant> cusparse_entrants(const Problem<T>& problem);

template <Scalar T>
std::vector<Entrant> cusparse_reuse_entrants(const Problem<T>& problem);

std::unique_ptr<Blas> make_cublas(const Device& device);

template <Scalar T>
std::unique_ptr<Transform<T>> plan_cufft(const Device&, const TransformShape<T>&, T*, Complex*);

template <Scalar T>
std::unique_ptr<Transform<T>> plan_fftw(const Device&, const TransformShape<T>&, T*, Complex*);

template <Scalar T>
std::unique_ptr<Transform<T>> plan_mkl(const Device&, const TransformShape<T>&, T*, Complex*);

#define SLANT_BENCH_INSTANTIATE_PLAN(plan)                                                         \
  template std::unique_ptr<Transform<double>> plan(const Device&, const TransformShape<double>&,   \
                                                   double*, Complex*);                             \
  template std::unique_ptr<Transform<Complex>> plan(const Device&, const TransformShape<Complex>&, \
                                                    Complex*, Complex*)

std::string mkl_name();

template <Scalar M, Scalar V>
Configurations<M, V> mkl_configurations(const Csr<M>& a);

Configurations<double> mkl_several(const Csr<double>& a, Vectors vectors);
Configuration<double> graphblas_several(Vectors vectors);
Configuration<double> eigen_several(Vectors vectors);

std::unique_ptr<Blas> make_mkl_blas(const Device& device);

template <Scalar T>
std::vector<Entrant> mkl_entrants(const Problem<T>& problem);

template <Scalar T>
std::vector<Entrant> mkl_reuse_entrants(const Problem<T>& problem);

template <Scalar T>
std::vector<Entrant> graphblas_entrants(const Problem<T>& problem);

template <Scalar T>
std::vector<Entrant> eigen_entrants(const Problem<T>& problem);

}  // namespace slant::bench
