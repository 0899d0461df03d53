// A + Aᵀ and AAᵀ for the matrices in the folder that SLANT_MATRIX_DIR names.
#include <filesystem>

#include "events/plain.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

class RealPairs : public DeviceTest<> {};

TEST_P(RealPairs, MatchPlainLoopsInEveryBit) {
  const char* folder = std::getenv("SLANT_MATRIX_DIR");
  if (folder == nullptr) GTEST_SKIP() << "SLANT_MATRIX_DIR is not set";
  int multiplied = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (!file.path().string().ends_with(".mtx.gz")) continue;
    if (slow(kind()) && file.file_size() > 40000) continue;
    SCOPED_TRACE(file.path().filename());
    const Csr a = read_matrix_market<Complex>(file.path());
    const Csr flipped = plain_transpose(a);
    const EventStream<Complex> stream(device, a);
    const EventStream<Complex> transposed = transpose(stream);
    if (a.rows == a.cols) {
      EXPECT_TRUE(same(csr_of(add(stream, transposed)), plain_add(1, a, 1, flipped)));
    }
    if (slow(kind()) && count_products(stream, transposed) > 150000) continue;
    EXPECT_TRUE(same(csr_of(multiply(stream, transposed)), plain_multiply(a, flipped)));
    ++multiplied;
  }
  EXPECT_GE(multiplied, small_or_large(8, 40));
}

INSTANTIATE_CASES(Events, RealPairs, both_devices);

}  // namespace
}  // namespace slant::test
