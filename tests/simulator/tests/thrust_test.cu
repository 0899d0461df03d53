// Library kernels over several blocks: the simulator must run them, and raise no false alarm.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>

#include "device_array.hpp"

namespace slant::simulator::test {

class Thrust : public OnAnyDevice {
protected:
  static constexpr int size = 30'011;

  static std::vector<int> scattered() {
    std::vector<int> values = counting<int>(size);
    for (int& value : values) value = value * 7919 % 10'007 - 5000;
    return values;
  }

  std::vector<int> host = scattered();
};

TEST_F(Thrust, Reduce) {
  const DeviceArray<int> array(host);
  EXPECT_EQ(thrust::reduce(thrust::device, array.data(), array.data() + size),
            std::accumulate(host.begin(), host.end(), 0));
}

// Each block waits for the sums of those before it.
TEST_F(Thrust, Scan) {
  const DeviceArray<int> array(host), sums(size);
  thrust::inclusive_scan(thrust::device, array.data(), array.data() + size, sums.data());
  std::partial_sum(host.begin(), host.end(), host.begin());
  EXPECT_EQ(sums.to_host(), host);
}

TEST_F(Thrust, Sort) {
  const DeviceArray<int> array(host);
  thrust::sort(thrust::device, array.data(), array.data() + size);
  std::ranges::sort(host);
  EXPECT_EQ(array.to_host(), host);
}

}  // namespace slant::simulator::test
