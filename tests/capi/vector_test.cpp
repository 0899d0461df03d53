#include "support.hpp"

namespace capi_test {
namespace {

class Vectors : public OnDevice {};
ON_BOTH_DEVICES(Vectors);

TEST_P(Vectors, HaveADotProductANormAndAnUpdateInEveryType) {
  constexpr int64_t count = 37;
  for (const slant_scalar scalar : all_scalars) {
    const Values u = whole_numbers(count, scalar, 1), v = whole_numbers(count, scalar, 2);
    Placed x(device, pack(u, scalar)), y(device, pack(v, scalar));
    Complex sum = 0;
    double squares = 0;
    for (int i = 0; i < count; ++i) {
      sum += std::conj(u[i]) * v[i];
      squares += std::norm(u[i]);
    }
    slant_number dot{};
    double norm = 0;
    ASSERT_OK(slant_dot(device, scalar, count, x.data(), y.data(), &dot));
    ASSERT_OK(slant_norm(device, scalar, count, x.data(), &norm));
    EXPECT_EQ(Complex(dot.real, dot.imag), sum);
    EXPECT_DOUBLE_EQ(norm, std::sqrt(squares));

    const double imag = is_complex(scalar) ? 3 : 0;
    ASSERT_OK(slant_axpby(device, scalar, count, slant_complex(2, imag), x.data(), slant_real(-1),
                          y.data()));
    EXPECT_EQ(unpack(y.bytes(), scalar), combined({2, imag}, u, -1, v));
  }
}

}  // namespace
}  // namespace capi_test
