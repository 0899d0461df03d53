// Each thread's arithmetic against the host's, bit for bit, on every triple of awkward values.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "device_array.hpp"

namespace slant::simulator::test {

using Arithmetic = OnAnyDevice;
using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = long long;
using U64 = unsigned long long;

struct Results {
  template <class T>
  __host__ __device__ void add(T value, const char* name = nullptr) {
    U64 pattern = 0;
    std::memcpy(&pattern, &value, sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) pattern = ~U64{0};  // The payload of a NaN is the processor's choice.
    }
    names[count] = name;
    bits[count++] = pattern;
  }

  U64 bits[32];
  const char* names[32];
  int count = 0;
};

// A case is compiled for both sides, and each side evaluates its own expression.
#ifdef __CUDA_ARCH__
#define SAME(on_device, on_host) results.add(on_device)
#else
#define SAME(on_device, on_host) results.add(on_host, #on_device)
#endif
#define BOTH(expression) SAME(expression, expression)

template <class T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return {0,
            -T{0},
            1,
            T(-2.5),
            T(0.1),
            T(3.5),
            T(-1e10 / 3),
            T(3e9),
            Limits::denorm_min(),
            Limits::infinity(),
            T(-0.75),
            Limits::min(),
            Limits::max(),
            Limits::quiet_NaN()};
  } else {
    std::vector<T> values{Limits::min(), Limits::max()};
    for (const I64 value : {0LL, 1LL, -1LL, 7LL, -13LL, 31LL, 32LL, 40LL, 200LL,
                            0x1234'5678'9abc'def1LL, -0x7654'3210'fedc'ba98LL}) {
      values.push_back(static_cast<T>(value));
    }
    return values;
  }
}

template <class Case, class T>
__global__ void evaluate(const T* values, Results* all_results) {
  Results results;
  Case::run(values[blockIdx.x], values[threadIdx.y], values[threadIdx.x], results);
  all_results[(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] = results;
}

template <class Case, class T>
void expect_same_as_host() {
  const std::vector<T> values = awkward_values<T>();
  const std::size_t n = values.size();
  const DeviceArray<T> inputs(values);
  const DeviceArray<Results> outputs(n * n * n);
  evaluate<Case><<<n, dim3(n, n)>>>(inputs.data(), outputs.data());
  const std::vector<Results> actual = outputs.to_host();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const T a = values[i / n / n], b = values[i / n % n], c = values[i % n];
    Results expected;
    Case::run(a, b, c, expected);
    ASSERT_EQ(actual[i].count, expected.count);
    for (int k = 0; k < expected.count; ++k) {
      ASSERT_EQ(actual[i].bits[k], expected.bits[k])
          << expected.names[k] << " with a = " << +a << ", b = " << +b << ", c = " << +c;
    }
  }
}

struct IntegerOperators {
  template <class T>
  __host__ __device__ static void run(T a, T b, T c, Results& results) {
    using Wrapping = std::conditional_t<sizeof(T) == 8, U64, U32>;
    const Wrapping x = +a, y = +b, z = +c;
    const unsigned shift = y % (8 * sizeof(T));
    const bool divisible = b != 0 && (std::is_unsigned_v<T> || b != T(-1));
    BOTH(T(x + y));
    BOTH(T(x - y));
    BOTH(T(-x));
    BOTH(T(x * y));
    BOTH(T(x * y + z));
    BOTH(T(divisible ? a / b : 0));
    BOTH(T(divisible ? c % b : 0));
    BOTH(T(a / 7));
    BOTH(T(a % 10));
    BOTH(T((a & b) | (~a ^ c)));
    BOTH(T(x << shift));
    BOTH(T(a >> shift));
    BOTH(a < b ? a : b);
    BOTH(a > c ? a : c);
    BOTH((a <= b) != (b >= c));
    BOTH(a == b || a != c);
    BOTH(I64(a));
    BOTH(I32(std::int8_t(a)) + I32(std::uint16_t(b)));
    BOTH(float(a));
    BOTH(double(a));
  }
};

TEST_F(Arithmetic, IntegersOfEveryWidth) {
  expect_same_as_host<IntegerOperators, std::int8_t>();
  expect_same_as_host<IntegerOperators, std::uint8_t>();
  expect_same_as_host<IntegerOperators, std::int16_t>();
  expect_same_as_host<IntegerOperators, std::uint16_t>();
  expect_same_as_host<IntegerOperators, I32>();
  expect_same_as_host<IntegerOperators, U32>();
  expect_same_as_host<IntegerOperators, I64>();
  expect_same_as_host<IntegerOperators, U64>();
}

// Instructions that C++ has no sure way to ask for.
#define PTX_FUNCTION(name, instruction)                                \
  __device__ U32 name(U32 a, U32 b, U32 c) {                           \
    U32 result = 0;                                                    \
    asm("{" instruction ";}" : "=r"(result) : "r"(a), "r"(b), "r"(c)); \
    return result;                                                     \
  }
PTX_FUNCTION(bfe_unsigned, "bfe.u32 %0, %1, %2, %3")
PTX_FUNCTION(bfe_signed, "bfe.s32 %0, %1, %2, %3")
PTX_FUNCTION(bfi_byte, "bfi.b32 %0, %1, %2, %3, 8")
PTX_FUNCTION(bfind_signed, "bfind.s32 %0, %1")
PTX_FUNCTION(bmsk_clamp, "bmsk.clamp.b32 %0, %2, %3")
PTX_FUNCTION(lop3_choose, "lop3.b32 %0, %1, %2, %3, 0xca")
PTX_FUNCTION(shl_unbounded, "shl.b32 %0, %1, %2")
PTX_FUNCTION(shr_unbounded, "shr.s32 %0, %1, %2")
PTX_FUNCTION(carry_of_sum, ".reg .u32 t; add.cc.u32 t, %1, %2; addc.u32 %0, %3, 0")
PTX_FUNCTION(borrow_of_difference, ".reg .u32 t; sub.cc.u32 t, %1, %2; subc.u32 %0, %3, 0")

// Builds a word from a rule for each of its bits.
template <class T, class Rule>
T from_bits(Rule rule) {
  T word = 0;
  for (unsigned i = 0; i < 8 * sizeof(T); ++i) word |= T{rule(i)} << i;
  return word;
}

bool bit(U64 word, unsigned i) {
  return (word >> i & 1) != 0;
}

template <class T>
T reversed(T a) {
  return from_bits<T>([&](unsigned i) { return bit(a, 8 * sizeof(T) - 1 - i); });
}

U32 field(U32 a, U32 position, U32 length, bool is_signed) {
  const bool fill = is_signed && length != 0 && bit(a, std::min(position + length - 1, 31U));
  return from_bits<U32>(
      [&](unsigned i) { return i < length && position + i < 32 ? bit(a, position + i) : fill; });
}

U32 permuted(U64 bytes, U32 selectors) {
  return from_bits<U32>(
      [&](unsigned i) { return bit(bytes, 8 * (selectors >> (i / 8 * 4) & 7) + i % 8); });
}

struct Intrinsics32 {
  __host__ __device__ static void run(U32 a, U32 b, U32 c, Results& results) {
    [[maybe_unused]] const U64 pair = U64{b} << 32 | a;
    const U32 start = b % 32, length = c % 33;
    SAME(__popc(a), std::popcount(a));
    SAME(__clz(a), std::countl_zero(a));
    SAME(__ffs(a), a == 0 ? 0 : std::countr_zero(a) + 1);
    SAME(__brev(a), reversed(a));
    SAME(__umulhi(a, b), U32(U64{a} * b >> 32));
    SAME(__mulhi(a, b), I32(I64{I32(a)} * I32(b) >> 32));
    BOTH(U64{a} * b + c);
    BOTH(I64{I32(a)} * I32(b));
    BOTH(std::abs(I32(a | 1)));
    SAME(__byte_perm(a, b, c), permuted(pair, c));
    SAME(__funnelshift_l(a, b, c), U32(pair << c % 32 >> 32));
    SAME(__funnelshift_r(a, b, c), U32(pair >> c % 32));
    SAME(__funnelshift_lc(a, b, c), U32(pair << std::min(c, 32U) >> 32));
    SAME(__funnelshift_rc(a, b, c), U32(pair >> std::min(c, 32U)));
    // Past the top of the word, an H100 departs from PTX.
    const U32 inside = start + length > 32 ? 32 - start : length;
    SAME(bfe_unsigned(a, start, inside), field(a, start, inside, false));
    SAME(bfe_signed(a, start, inside), field(a, start, inside, true));
    SAME(bfi_byte(a, c, start), (c & ~(0xffU << start)) | (a & 0xff) << start);
    SAME(bfind_signed(a, 0, 0), 31 - std::countl_zero(I32(a) < 0 ? ~a : a));
    SAME(bmsk_clamp(0, start, length), U32(((U64{1} << length) - 1) << start));
    SAME(lop3_choose(a, b, c), (a & b) | (~a & c));
    SAME(shl_unbounded(a, b, 0), b < 32 ? a << b : 0);
    SAME(shr_unbounded(a, b, 0), I32(a) >> std::min(b, 31U));
    SAME(carry_of_sum(a, b, c), c + U32{a + b < a});
    SAME(borrow_of_difference(a, b, c), c - U32{a < b});
  }
};

__device__ U64 bfi_high_half(U64 high, U64 low) {
  U64 result = 0;
  asm("bfi.b64 %0, %1, %2, 32, 32;" : "=l"(result) : "l"(high), "l"(low));
  return result;
}

struct Intrinsics64 {
  __host__ __device__ static void run(U64 a, U64 b, U64 c, Results& results) {
    SAME(bfi_high_half(a, b), a << 32 | U32(b));
    SAME(__popcll(a), std::popcount(a));
    SAME(__clzll(a), std::countl_zero(a));
    SAME(__ffsll(a), a == 0 ? 0 : std::countr_zero(a) + 1);
    SAME(__brevll(a), reversed(a));
    SAME(__umul64hi(a, b), U64(__uint128_t{a} * b >> 64));
    SAME(__mul64hi(a, b), I64(__int128_t{I64(a)} * I64(b) >> 64));
    BOTH(U64((__uint128_t{a} * b + c) >> 60));
  }
};

TEST_F(Arithmetic, BitIntrinsicsAndWideProducts) {
  expect_same_as_host<Intrinsics32, U32>();
  expect_same_as_host<Intrinsics64, U64>();
}

struct FloatingOperators {
  template <class T>
  __host__ __device__ static void run(T a, T b, T c, Results& results) {
    BOTH(a + b);
    BOTH(a - c);
    BOTH(b * c);
    BOTH(a / b);
    BOTH(1 / c);
    BOTH(-a);
    BOTH(std::fma(a, b, c));
    BOTH(std::sqrt(a));
    BOTH(std::fabs(a));
    BOTH(std::copysign(a, std::isnan(b) ? T{1} : b));
    // C leaves the order of the two zeros open.
    BOTH(a == b ? a : std::fmin(a, b));
    BOTH(a == b ? a : std::fmax(a, b));
    BOTH(std::floor(a));
    BOTH(std::ceil(a));
    BOTH(std::trunc(a));
    BOTH(std::rint(a));
    BOTH(float(a));
    BOTH(double(a));
    BOTH(a < b ? a : c);
    BOTH(a >= b);
    BOTH(!(a <= c));
    BOTH(a == b);
    BOTH(a != c);
    BOTH(bool(std::isfinite(a)));
    BOTH(bool(std::isinf(a)));
    BOTH(bool(std::isnan(a)));
  }
};

TEST_F(Arithmetic, FloatingPointInBothPrecisions) {
  expect_same_as_host<FloatingOperators, float>();
  expect_same_as_host<FloatingOperators, double>();
}

// The volatiles keep the host compiler from moving the operation out of the rounding mode.
template <class T>
T fma_rounded(int mode, T a, T b, T c) {
  const volatile T x = a;
  std::fesetround(mode);
  const volatile T result = std::fma(T{x}, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class T>
T clamped(long double whole) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(std::clamp<long double>(whole, Limits::min(), Limits::max()));
}

struct Rounding {
  __host__ __device__ static void run(double a, double b, double c, Results& results) {
    const auto x = float(a), y = float(b);
    const double number = std::isnan(a) ? 0 : a;
    SAME(__fma_rz(a, b, c), fma_rounded(FE_TOWARDZERO, a, b, c));
    SAME(__dadd_ru(a, c), fma_rounded(FE_UPWARD, a, 1.0, c));
    SAME(__fadd_rd(x, y), fma_rounded(FE_DOWNWARD, x, 1.0F, y));
    BOTH(a / c);  // Back in the default mode.
    SAME(__double2int_rz(number), clamped<I32>(std::trunc(number)));
    SAME(__double2uint_rd(number), clamped<U32>(std::floor(number)));
    SAME(__double2ll_rn(number), clamped<I64>(std::rint(number)));
    SAME(__double2ull_ru(number), clamped<U64>(std::ceil(number)));
    SAME(__float2int_rn(x), std::isnan(x) ? 0 : clamped<I32>(std::rint(x)));
    SAME(__saturatef(fabsf(x)), std::isnan(x) ? 0 : std::min(std::abs(x), 1.0F));
    SAME(__double2hiint(number), I32(std::bit_cast<U64>(number) >> 32));
  }
};

TEST_F(Arithmetic, RoundingModesAndConversionsThatSaturate) {
  expect_same_as_host<Rounding, double>();
}

constexpr int function_count = 8;

template <class T>
__host__ __device__ void library_functions(T x, T* values) {
#ifdef __CUDA_ARCH__
  const T reciprocal_root = rsqrt(x);
#else
  const T reciprocal_root = 1 / std::sqrt(x);
#endif
  const T results[function_count] = {reciprocal_root,     std::sin(x),        std::cos(x),
                                     std::exp(1 / x),     std::log(x),        std::tanh(x / 4),
                                     std::hypot(x, T{3}), std::pow(x, T(0.3))};
  for (int i = 0; i < function_count; ++i) values[i] = results[i];
}

template <class T>
__global__ void evaluate_library(const T* arguments, T* values) {
  library_functions(arguments[threadIdx.x], values + std::size_t{threadIdx.x} * function_count);
}

template <class T>
void expect_library_close_to_host() {
  // The last two take the slow path of the sine, which is a call with local memory and carries.
  const std::vector<T> arguments{T(0.3), 2, T(17.5), 1000, T(1e11), T(1e22)};
  const DeviceArray<T> inputs(arguments);
  const DeviceArray<T> outputs(arguments.size() * function_count);
  evaluate_library<<<1, arguments.size()>>>(inputs.data(), outputs.data());
  const std::vector<T> actual = outputs.to_host();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    T expected[function_count];
    library_functions(arguments[i], expected);
    for (int k = 0; k < function_count; ++k) {
      EXPECT_NEAR(actual[i * function_count + k] / expected[k], 1,
                  8 * std::numeric_limits<T>::epsilon())
          << "function " << k << " of " << arguments[i];
    }
  }
}

TEST_F(Arithmetic, MathLibrary) {
  expect_library_close_to_host<float>();
  expect_library_close_to_host<double>();
}

}  // namespace slant::simulator::test
