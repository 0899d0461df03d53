// Matrices from applications, in every format, against the plain loop.
#include "files.hpp"
#include "generator/twins.hpp"
#include "support/any_matrix.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

constexpr std::array formats{Format::automatic, Format::csr,    Format::sell,     Format::dia,
                             Format::brcsd1,    Format::brcsd2, Format::indexbdia};

constexpr Index most_simulated_entries = 12000;

/// Each row is held to the rounding of its own sum.
testing::AssertionResult multiplies_like(const AnyMatrix& a, const Csr& csr, Types types) {
  const Values x = types.vector(Random(csr.rows).inexact_values(csr.cols));
  const Values y = a.multiply(x, Values(csr.rows, nan), {});
  const Values expected = product(csr, x);
  const Values scale = absolute_product(csr, x);
  for (Index row = 0; row < csr.rows; ++row) {
    const auto terms = static_cast<double>(csr.row_offsets[row + 1] - csr.row_offsets[row]);
    if (!(std::abs(y[row] - expected[row]) <= 2 * terms * types.epsilon() * std::abs(scale[row]))) {
      return testing::AssertionFailure()
             << "row " << row << " is " << y[row] << ", not " << expected[row];
    }
  }
  return testing::AssertionSuccess();
}

class RealMatrices : public DeviceTest<> {
protected:
  /// The device's memory is capped, so that what fits is the same on every machine.
  void expect_right_or_refused(const Csr& csr, Types types, const MatrixOptions& options) const {
    SCOPED_TRACE(std::string(to_string(options.format)) + (options.remainder ? "+remainder" : ""));
    const auto allocator = std::make_shared<TrackingAllocator>(device);
    allocator->largest_block = small_or_large(std::size_t{16} << 20, std::size_t{256} << 20);
    try {
      const auto a = AnyMatrix::make(make_device(kind(), allocator), types, csr, options);
      EXPECT_TRUE(options.format == Format::automatic || a->format() == options.format);
      EXPECT_EQ(a->nnz(), std::ssize(csr.values));
      EXPECT_TRUE(multiplies_like(*a, csr, types));
    } catch (const OutOfMemory& error) {
      EXPECT_TRUE(options.format != Format::automatic && options.format != Format::csr);
      EXPECT_GE(stated_bytes(error.what()), allocator->largest_block) << error.what();
    }
    EXPECT_EQ(allocator->live_bytes, 0);
  }
};

TEST_P(RealMatrices, GiveTheRightProductInEveryFormatThatFits) {
  const std::filesystem::path folder = folder_from("SLANT_MATRIX_DIR");
  int tested = 0;
  for (const auto& listed : read_tsv(folder / "INDEX.tsv")) {
    const Index entries = std::stol(listed.at("expanded_entries"));
    if (simulated(kind()) && entries > most_simulated_entries) continue;
    SCOPED_TRACE(listed.at("name"));
    MatrixMarketReader file(folder / (listed.at("name") + ".mtx.gz"));
    const bool complex = file.header().field == MatrixMarketHeader::Field::complex;
    const Csr csr = file.read_matrix<Complex>();
    EXPECT_EQ(std::ssize(csr.values), entries);

    const Types types = complex ? complex64 : real64;
    for (const Format format : formats) expect_right_or_refused(csr, types, {.format = format});
    expect_right_or_refused(csr, types, {.format = Format::brcsd2, .remainder = true});
    ++tested;
  }
  EXPECT_GT(tested, 0);
}

INSTANTIATE_CASES(Formats, RealMatrices, both_devices);

class GeneratedForRealMatrices : public DeviceTest<> {};

TEST_P(GeneratedForRealMatrices, GiveThePrecompiledBits) {
  const std::filesystem::path folder = folder_from("SLANT_MATRIX_DIR");
  constexpr std::array diagonal_formats{Format::dia, Format::brcsd1, Format::brcsd2,
                                        Format::indexbdia};
  std::size_t tested = 0;
  for (const auto& listed : read_tsv(folder / "INDEX.tsv")) {
    if (std::stol(listed.at("expanded_entries")) > most_simulated_entries ||
        std::stol(listed.at("diagonals")) > 30)
      continue;
    SCOPED_TRACE(listed.at("name"));
    const Csr csr = read_matrix_market<Complex>(folder / (listed.at("name") + ".mtx.gz"));
    const MatrixOptions options = always(diagonal_formats[tested++ % diagonal_formats.size()]);
    EXPECT_TRUE(listed.at("field") == "complex"
                    ? Twins<Complex>(device, csr, options).agree_generated()
                    : Twins<double>(device, csr, options).agree_generated());
  }
  EXPECT_GE(tested, diagonal_formats.size());
}

INSTANTIATE_CASES(Formats, GeneratedForRealMatrices, only_gpu);

}  // namespace
}  // namespace slant::test
