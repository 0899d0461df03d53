#include "peers/peer.hpp"

#include "peers/vendors.hpp"
#include "slant/error.hpp"

namespace slant::bench {
namespace {

constexpr bool built_with_mkl = SLANT_BENCH_MKL;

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

std::unique_ptr<Blas> peer_blas(const Device& device) {
  if (is_gpu(device)) {
    if constexpr (built_with_cuda) return make_cublas(device);
  } else if constexpr (built_with_mkl) {
    return make_mkl_blas(device);
  }
  throw Error(missing_peer_note);
}

#define SLANT_INSTANTIATE(M, V) \
  template Configurations<M, V> peer_configurations<M, V>(const Csr<M>&)
SLANT_BENCH_EACH_PRODUCT(SLANT_INSTANTIATE);
#undef SLANT_INSTANTIATE

}  // namespace slant::bench
