#pragma once

namespace slant::bench {

/// While one lives, `malloc` and its kin ask for huge pages for large blocks, as slant's allocator
/// does. That serves every CPU peer alike: Eigen has no hook for an allocator.
class HugePageMalloc {
public:
  HugePageMalloc();
  HugePageMalloc(const HugePageMalloc&) = delete;
  HugePageMalloc& operator=(const HugePageMalloc&) = delete;
  ~HugePageMalloc();
};

}  // namespace slant::bench
