// The simulator's counts for CSR and Sliced ELL.
#include <algorithm>

#include "simulator/control.hpp"
#include "support/devices.hpp"
#include "support/scalars.hpp"
#include "support/scattered.hpp"

namespace slant::test {
namespace {

constexpr Index sector_bytes = 32;

class UnstructuredCost : public DeviceTest<> {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!HasFatalFailure() && !simulated(kind())) GTEST_SKIP() << "only the simulator counts";
  }

  /// Values and columns are the matrix's two largest arrays. Each is read once, but for the
  /// sectors that a cut passes through.
  template <class M, class V>
  void expect_product(const Csr& csr, Format format, Index slots, Index column_bytes,
                      std::uint64_t launches) const {
    const Matrix<M> a(device, narrow<M>(csr), {.format = format});
    const Vector<V> x(device, a.cols(), V{1});
    Vector<V> y(device, a.rows());
    simulator::reset_counters();
    a.multiply(x, y);
    const simulator::Counters cost = simulator::counters();
    EXPECT_EQ(cost.launches, launches);
    EXPECT_EQ(cost.host_waits, 0U);
    EXPECT_EQ(cost.allocations, 0U);

    const simulator::Traffic output = simulator::traffic(y.data());
    EXPECT_EQ(output.stores.sectors, output.stores.fewest_sectors);
    EXPECT_EQ(output.loads.requests > 0, launches > 1) << "only carries are added to y";

    auto arrays = simulator::traffic_by_allocation();
    std::erase_if(arrays, [&](const simulator::AllocationTraffic& array) {
      return array.pointer == x.data() || array.pointer == y.data();
    });
    std::ranges::sort(arrays, std::greater{}, &simulator::AllocationTraffic::bytes);
    const Index cuts = format == Format::csr ? (a.nnz() + a.rows()) / 1000 : 0;
    Index sectors = 0;
    for (const simulator::Accesses& loads : {arrays[0].traffic.loads, arrays[1].traffic.loads}) {
      EXPECT_EQ(loads.sectors, loads.fewest_sectors);
      sectors += static_cast<Index>(loads.sectors);
    }
    const Index bytes = slots * (Index{sizeof(M)} + column_bytes);
    EXPECT_GE(sectors, bytes / sector_bytes);
    EXPECT_LE(sectors, bytes / sector_bytes + 2 * cuts);

    const Index matrix_bytes =
        a.template product_bytes<V>() - (a.rows() + a.cols()) * Index{sizeof(V)};
    EXPECT_GE(matrix_bytes, bytes);
    EXPECT_LE(matrix_bytes, bytes + 2 * a.rows() + 44 * cuts);
  }

  void expect_products(const Csr& csr, Format format, Index slots, Index column_bytes,
                       std::uint64_t launches) const {
    expect_product<float, float>(csr, format, slots, column_bytes, launches);
    expect_product<double, double>(csr, format, slots, column_bytes, launches);
    expect_product<Complex, Complex>(csr, format, slots, column_bytes, launches);
    expect_product<double, Complex>(csr, format, slots, column_bytes, launches);
  }
};

TEST_P(UnstructuredCost, ShortRowsAreOneLaunchAtTheCoalescedMinimum) {
  constexpr Index rows = 1024;
  for (const auto& [cols, column_bytes] : {std::pair{2000, 2}, {100'000, 4}}) {
    SCOPED_TRACE(cols);
    const Csr csr = scattered(rows, cols, [](Index row) { return 5 + row % 9; });
    expect_products(csr, Format::csr, std::ssize(csr.values), column_bytes, 1);
    expect_products(csr, Format::sell, 13 * rows, column_bytes, 1);
  }
}

TEST_P(UnstructuredCost, SplitRowsAddOneLaunch) {
  const Csr csr = power_law(1000, 8000, 5000);
  expect_products(csr, Format::csr, std::ssize(csr.values), 2, 2);
}

INSTANTIATE_CASES(Simulated, UnstructuredCost, only_gpu);

}  // namespace
}  // namespace slant::test
