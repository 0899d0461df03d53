// Devices, buffers, views and vectors.
#include <cstdint>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/guarded.hpp"
#include "support/patterns.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

TEST(DeviceChoice, CpuHasTheThreadsAskedFor) {
  const Device device = Device::cpu({.threads = 3});
  EXPECT_EQ(device.threads(), 3);
  EXPECT_TRUE(mentions(device.description(), {"CPU", "3 threads"}));
  EXPECT_GE(Device::cpu().threads(), 1);
  EXPECT_REFUSED(Device::cpu({.threads = -2}), "-2");
}

TEST(DeviceChoice, MissingGpuIsAnErrorNotAFallback) {
  EXPECT_THROW(Device::cuda({.index = Device::cuda_count()}), DeviceError);
  EXPECT_THROW(Device::cuda({.index = -1}), Error);
}

TEST(DeviceChoice, LocationsHaveShortNames) {
  EXPECT_EQ(to_string(Location{}), "cpu");
  EXPECT_EQ(to_string(Location{DeviceKind::cuda, 2}), "cuda:2");
}

TEST(View, RefusesBadPointersAndSizes) {
  std::vector<double> elements(4);
  auto* misaligned = reinterpret_cast<double*>(reinterpret_cast<char*>(elements.data()) + 4);
  EXPECT_REFUSED(VectorView<double>(Location{}, elements.data(), -7), "-7");
  EXPECT_REFUSED(VectorView<double>(Location{}, nullptr, 3), "null");
  EXPECT_REFUSED(VectorView<double>(Location{}, misaligned, 1), "align");
  EXPECT_EQ(VectorView<double>(Location{}, nullptr, 0).size(), 0);
}

TEST(View, SubviewsStayInside) {
  std::vector<double> elements(20);
  const VectorView<double> view(elements);
  EXPECT_EQ(view.subview(3, 17).data(), &elements[3]);
  EXPECT_EQ(view.subview(20, 0).size(), 0);
  EXPECT_REFUSED(view.subview(3, 18), "18", "20");
  EXPECT_REFUSED(view.subview(-1, 2), "-1");
  EXPECT_REFUSED(view.subview(2, -5), "-5");
  EXPECT_THROW(view.subview(2, std::numeric_limits<Index>::max()), InvalidArgument);
}

class Memory : public DeviceTest<> {
protected:
  template <class T>
  void expect_fill_and_copy_stay_inside(Types types, Index size, Index shift) const {
    SCOPED_TRACE(types.name() + ", " + std::to_string(size) + " elements");
    const Values values = types.vector(Random(1).values(size));
    auto source = Guarded<T>::input(device, values, 3 - shift);
    auto target = Guarded<T>::output(device, Values(size), shift);
    fill<T>(device, target.view(), narrow<T>(Complex{2, -3}));
    EXPECT_TRUE(same(target.read(), Values(size, types.scalar({2, -3}))));
    copy<T>(device, source.view(), target.view());
    EXPECT_TRUE(same(target.read(), values));
  }
};

TEST_P(Memory, BestDeviceIsTheGpuIfOneAnswers) {
  EXPECT_EQ(device.kind(), kind());
  EXPECT_EQ(Device::best().kind(), Device::cuda_count() > 0 ? DeviceKind::cuda : DeviceKind::cpu);
}

TEST_P(Memory, FillAndCopyWorkAtAnySizeAndAlignment) {
  for (const Index size : {0, 1, 255, 1025, small_or_large(2049, 300'001)}) {
    for (const Index shift : {0, 1}) {
      expect_fill_and_copy_stay_inside<float>(real32, size, shift);
      expect_fill_and_copy_stay_inside<double>(real64, size, shift);
      expect_fill_and_copy_stay_inside<std::complex<float>>(complex32, size, shift);
      expect_fill_and_copy_stay_inside<Complex>(complex64, size, shift);
    }
  }
}

TEST_P(Memory, HostMemoryIsDoneWithOnReturn) {
  std::vector<double> elements(1000, 1.0);
  const Vector<double> vector(device, elements);
  std::ranges::fill(elements, 2.0);
  EXPECT_EQ(vector.to_host(), std::vector<double>(1000, 1.0));
}

TEST_P(Memory, CopiesRefuseOtherSizesAndDevices) {
  Vector<double> vector(device, 12, 1.0);
  const std::vector<double> elements(34);
  EXPECT_REFUSED(vector.assign(elements), "12", "34");
  EXPECT_REFUSED(vector.assign({Location{DeviceKind::cuda, 5}, elements.data(), 12}), "cuda:5");
  EXPECT_REFUSED(fill<double>(device, {Location{DeviceKind::cuda, 5}, vector.data(), 12}, 0),
                 "cuda:5");
  EXPECT_EQ(vector.to_host(), std::vector<double>(12, 1.0));
}

TEST_P(Memory, UseFollowsBuffersThroughMoves) {
  {
    Buffer first(device, 4096);
    EXPECT_EQ(
        reinterpret_cast<std::uintptr_t>(first.data()) % (kind() == DeviceKind::cpu ? 64 : 256),
        0U);
    Buffer second(Device(device), 1024);
    EXPECT_EQ(device.memory_use().current, 5120U);
    first = std::move(second);
    const Buffer third(std::move(first));
    EXPECT_EQ(third.bytes(), 1024U);
  }
  EXPECT_EQ(device.memory_use().current, 0U);
  EXPECT_EQ(device.memory_use().peak, 5120U);
}

TEST_P(Memory, ImpossibleSizesAreRefusedAndTheDeviceGoesOn) {
  const std::string message =
      message_of<OutOfMemory>([&] { Buffer(device, std::size_t{1} << 49); });
  EXPECT_NEAR(stated_bytes(message) / 0x1p49, 1, 0.01) << message;
  EXPECT_REFUSED(Vector<double>(device, -9), "-9");
  EXPECT_THROW(Vector<Complex>(device, Index{1} << 60), Error);  // Its bytes wrap to zero.
  EXPECT_THROW(Buffer(device, std::numeric_limits<std::size_t>::max()), OutOfMemory);
  EXPECT_EQ(Vector<float>(device, 3, 2).to_host(), std::vector<float>(3, 2));
  EXPECT_GT(device.available_memory(), 0U);
}

class Algebra : public DeviceTest<> {};

TEST_P(Algebra, DotNormAndAxpbyMatchPlainLoopsAtAnySizeAndAlignment) {
  for (const Types types : {real32, real64, complex32, complex64}) {
    for (const Index size : {0, 1, 31, 1025, 9001}) {
      SCOPED_TRACE(types.name() + " of " + std::to_string(size));
      const Values x = types.vector(Random(1).values(size)),
                   y = types.vector(Random(2).values(size));
      const Complex alpha = types.scalar({0.5, -2}), beta = types.scalar({-3, 0.25});
      with_types(types, [&]<class M, class V>(M, V) {
        auto left = Guarded<V>::input(device, x, size % 2);
        auto right = Guarded<V>::output(device, y, size % 2);
        EXPECT_EQ(slant::dot<V>(device, left.view(), right.view()), narrow<V>(dot(x, y)));
        EXPECT_NEAR(slant::norm<V>(device, left.view()), norm(x), 1e-13 * norm(x));
        axpby<V>(device, narrow<V>(alpha), left.view(), narrow<V>(beta), right.view());
        EXPECT_TRUE(same(right.read(), combine(alpha, x, beta, y)));
      });
    }
  }
}

TEST_P(Algebra, NormOfAnyMagnitudeAndFactorsOfZero) {
  for (const double element : {0x1p-1070, 1e-200, 0.0, 1e200}) {
    EXPECT_DOUBLE_EQ(Vector<double>(device, 16, element).norm(), 4 * element);
  }
  EXPECT_DOUBLE_EQ(Vector<float>(device, 16, 0x1p127F).norm(), 0x1p129);
  EXPECT_TRUE(std::isnan(Vector<double>(device, 3, nan).norm()));

  Vector<double> x(device, 5, 3.0), y(device, 5, nan);
  y.axpby(2, x, 0);
  y.axpby(1, y, 0.5);
  EXPECT_EQ(y.to_host(), std::vector<double>(5, 9));
  EXPECT_EQ(x.dot(y), 135);
  EXPECT_REFUSED(x.dot(Vector<double>(device, 4)), "4", "5");
  EXPECT_REFUSED(axpby<double>(device, 1, x.view().subview(0, 3), 1, x.view().subview(1, 3)),
                 "overlap");
}

TEST_P(Algebra, OnlyTheFirstDotAllocatesAndTheDeviceGivesThatBack) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  {
    const Vector<double> x(make_device(kind(), allocator), 100, 1.0);
    EXPECT_EQ(x.norm(), 10);
    const auto allocations = allocator->requests;
    EXPECT_EQ(x.dot(x), 100);
    EXPECT_EQ(allocator->requests, allocations);
  }
  EXPECT_EQ(allocator->live_bytes, 0U);
}

INSTANTIATE_CASES(Core, Algebra, both_devices);
INSTANTIATE_CASES(Core, Memory, both_devices);

}  // namespace
}  // namespace slant::test
