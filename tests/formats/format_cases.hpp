#pragma once

#include "support/any_matrix.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"

namespace slant::test {

inline constexpr std::array forced_formats{Format::dia, Format::brcsd1, Format::brcsd2};

struct FormatCase : Case {
  Format format = Format::automatic;
  Types types{};
  std::size_t position = 0;  ///< Among the cases of its device.
};

/// Every format on both devices, with each of the types.
inline std::vector<FormatCase> format_cases(const std::vector<Types>& types_to_test) {
  std::vector<FormatCase> cases;
  for (const Case& device : both_devices) {
    std::size_t position = 0;
    for (const Format format : {Format::automatic, Format::dia, Format::brcsd1, Format::brcsd2,
                                Format::indexbdia, Format::csr, Format::sell}) {
      for (const Types types : types_to_test) {
        const std::string variant = std::string(to_string(format)) + "_" + types.name();
        cases.push_back({{device.kind, variant}, format, types, position++});
      }
    }
  }
  return cases;
}

class FormatTest : public DeviceTest<FormatCase> {
protected:
  static Types types() { return GetParam().types; }

  static bool finds_constants() { return GetParam().format <= Format::brcsd2; }

  std::unique_ptr<AnyMatrix> make(const Csr& csr, MatrixOptions options = {},
                                  Arrays arrays = {}) const {
    options.format = GetParam().format;
    options.selector = Selector::class_rule;
    return AnyMatrix::make(device, types(), csr, options, arrays);
  }

  /// Compares a product with the plain loop's. With beta = 0, y starts as NaN.
  static testing::AssertionResult multiplies_like(const AnyMatrix& a, const Csr& csr,
                                                  const Product& how = {}) {
    Random random(csr.rows);
    const Values x = types().vector(random.values(csr.cols));
    const Values y =
        types().vector(how.beta == 0.0 ? Values(csr.rows, {nan, nan}) : random.values(csr.rows));
    const Values ax = product(types().matrix(csr), x);
    return same(a.multiply(x, y, how),
                combine(types().scalar(how.alpha), ax, types().scalar(how.beta), y));
  }

  /// Checks the entries that the matrix gives back, and one product.
  static void expect_holds(const AnyMatrix& a, const Csr& csr, const Product& how = {}) {
    const Csr entries = canonical(types().matrix(csr));
    EXPECT_EQ(a.nnz(), std::ssize(entries.values));
    EXPECT_TRUE(same(a.to_csr(), entries));
    EXPECT_TRUE(multiplies_like(a, csr, how));
  }
};

}  // namespace slant::test
