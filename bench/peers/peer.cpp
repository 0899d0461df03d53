#include "peers/peer.hpp"

#include "accuracy/split_step.hpp"
#include "peers/peer_malloc.hpp"
#include "peers/vendors.hpp"
#include "slant/error.hpp"

namespace slant::bench {
namespace {

constexpr bool built_with_mkl = SLANT_BENCH_MKL;
constexpr bool built_with_fftw = SLANT_BENCH_FFTW;
constexpr bool built_with_graphblas = SLANT_BENCH_GRAPHBLAS;
constexpr bool built_with_eigen = SLANT_BENCH_EIGEN;

template <Scalar T>
std::vector<Entrant> cpu_entrants(const Problem<T>& problem) {
  std::vector<Entrant> entrants;
  const auto enter = [&](const std::vector<Entrant>& more) {
    entrants.insert(entrants.end(), more.begin(), more.end());
  };
  const PeerMalloc for_copies_of_operands;
  if constexpr (built_with_mkl) enter(mkl_entrants(problem));
  if constexpr (built_with_graphblas) enter(graphblas_entrants(problem));
  if constexpr (built_with_eigen) enter(eigen_entrants(problem));

  for (Entrant& entrant : entrants) {
    entrant.prepare = [prepare = entrant.prepare]() -> Computation {
      return [compute = prepare()] {
        const PeerMalloc for_results_and_workspace;
        return compute();
      };
    };
  }
  return entrants;
}

}  // namespace

bool has_peer(const Device& device) {
  return is_gpu(device) || built_with_mkl;
}

std::string peer_name(const Device& device) {
  if (is_gpu(device)) {
    if constexpr (built_with_cuda) return cusparse_name();
  } else if constexpr (built_with_mkl) {
    return mkl_name();
  }
  throw Error(missing_peer_note);
}

template <Scalar M, Scalar V>
Configurations<M, V> peer_configurations(const Csr<M>& a) {
  if (is_gpu(a.device())) {
    if constexpr (built_with_cuda) return cusparse_configurations<M, V>(a);
  } else if constexpr (built_with_mkl) {
    return mkl_configurations<M, V>(a);
  }
  throw Error(missing_peer_note);
}

Configurations<double> several_configurations(const Csr<double>& a, Vectors vectors) {
  Configurations<double> all;
  if constexpr (built_with_cuda) {
    if (is_gpu(a.device())) return cusparse_several(a, vectors);
  }
  if constexpr (built_with_mkl) all = mkl_several(a, vectors);
  if constexpr (built_with_graphblas) all.push_back(graphblas_several(vectors));
  if constexpr (built_with_eigen) all.push_back(eigen_several(vectors));
  return all;
}

std::unique_ptr<Blas> peer_blas(const Device& device) {
  if (is_gpu(device)) {
    if constexpr (built_with_cuda) return make_cublas(device);
  } else if constexpr (built_with_mkl) {
    return make_mkl_blas(device);
  }
  throw Error(missing_peer_note);
}

template <Scalar T>
std::vector<TransformLibrary<T>> peer_transforms(const Device& device) {
  std::vector<TransformLibrary<T>> libraries;
  if (is_gpu(device)) {
    if constexpr (built_with_cuda) libraries.push_back({"cuFFT", plan_cufft<T>});
    return libraries;
  }
  if constexpr (built_with_mkl) libraries.push_back({"MKL DFTI", plan_mkl<T>});
  if constexpr (built_with_fftw) {
    libraries.push_back({"FFTW", plan_fftw<T>});
    // A real transform's rows have an odd length already.
    if (!std::floating_point<T>) libraries.push_back({"FFTW, padded", plan_fftw<T>, 4});
  }
  return libraries;
}

bool accuracy::has_split_step() {
  return built_with_fftw;
}

std::unique_ptr<accuracy::SplitStep> accuracy::make_split_step(const PeriodicProblem& problem,
                                                               const SplitStepPlan& plan) {
  if constexpr (built_with_fftw) return make_fftw_split_step(problem, plan);
  throw Error(missing_split_step_note);
}

template <Scalar T>
std::vector<Entrant> arithmetic_entrants(const Problem<T>& problem) {
  if (is_gpu(problem.device())) {
    if constexpr (built_with_cuda) return cusparse_entrants(problem);
  } else if constexpr (built_with_mkl || built_with_graphblas || built_with_eigen) {
    return cpu_entrants(problem);
  }
  return {};
}

template <Scalar T>
std::vector<Entrant> values_only_entrants(const Problem<T>& problem) {
  if (problem.operation != Operation::multiply) return {};
  if (is_gpu(problem.device())) {
    if constexpr (built_with_cuda) return cusparse_reuse_entrants(problem);
  } else if constexpr (built_with_mkl) {
    return mkl_reuse_entrants(problem);
  }
  return {};
}

template std::vector<TransformLibrary<double>> peer_transforms(const Device&);
template std::vector<TransformLibrary<Complex>> peer_transforms(const Device&);
template std::vector<Entrant> arithmetic_entrants(const Problem<double>&);
template std::vector<Entrant> arithmetic_entrants(const Problem<Complex>&);
template std::vector<Entrant> values_only_entrants(const Problem<double>&);
template std::vector<Entrant> values_only_entrants(const Problem<Complex>&);

#define SLANT_INSTANTIATE(M, V) \
  template Configurations<M, V> peer_configurations<M, V>(const Csr<M>&)
SLANT_BENCH_EACH_PRODUCT(SLANT_INSTANTIATE);
#undef SLANT_INSTANTIATE

}  // namespace slant::bench
