#pragma once

namespace slant::bench {

/// Gives the CPU peers what slant's allocator has, by way of `malloc`, since Eigen has no hook for
/// another. While one lives, large blocks ask for huge pages. From the first on, freed memory is
/// kept for later requests.
class PeerMalloc {
public:
  PeerMalloc();
  PeerMalloc(const PeerMalloc&) = delete;
  PeerMalloc& operator=(const PeerMalloc&) = delete;
  ~PeerMalloc();
};

}  // namespace slant::bench
