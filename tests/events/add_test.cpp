#include "events/plain.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

class Add : public DeviceTest<> {
protected:
  testing::AssertionResult adds(Types types, const Csr& given_a, const Csr& given_b,
                                Complex alpha = {1.5, -2}, Complex beta = -0.25) const {
    const Csr a = types.matrix(given_a);
    const Csr b = types.matrix(given_b);
    const Csr c = with_types(types, [&]<class T>(T, auto) {
      return csr_of(
          add(narrow<T>(alpha), stream_of<T>(device, a), narrow<T>(beta), stream_of<T>(device, b)));
    });
    return same(c, plain_add(types.scalar(alpha), a, types.scalar(beta), b)) << types.name();
  }
};

TEST_P(Add, MatchesPlainLoopsOnRandomPairs) {
  for (std::uint64_t seed = 0; seed < small_or_large(24U, 200U); ++seed) {
    Random random(seed);
    const Index rows = random.between(1, 700);
    const Index cols = random.one_in(4) ? max_dimension : random.between(1, 400);
    EXPECT_TRUE(adds(event_types[seed % 4], random_uneven(rows, cols, seed),
                     random_uneven(rows, cols, seed + 1000)))
        << "seed " << seed;
  }
}

TEST_P(Add, RoundsEachTermAndThenTheSum) {
  const Csr a = inexact(random_uneven(900, 60, 1), 1);
  const Csr b = inexact(random_uneven(900, 60, 2), 2);
  for (const Types types : {real64, complex64})
    EXPECT_TRUE(adds(types, a, b, {0.1, 0.7}, {1.3, 0.3}));
}

TEST_P(Add, TakesEmptyDisjointAndIdenticalPatterns) {
  for (const auto& [rows, cols] : {std::pair{0, 0}, {0, 5}, {5, 0}, {20000, 3}}) {
    const Csr empty = random_rows(rows, cols, [](Index) { return 0; }, 1);
    EXPECT_TRUE(adds(real64, empty, empty));
  }
  const Csr a = banded(3000, 2500, {-7, 0, 2});
  const Csr empty = random_rows(3000, 2500, [](Index) { return 0; }, 1);
  for (const Types types : event_types) {
    EXPECT_TRUE(adds(types, a, empty));
    EXPECT_TRUE(adds(types, empty, a));
    EXPECT_TRUE(adds(types, a, banded(3000, 2500, {-1, 1, 9})));
    EXPECT_TRUE(adds(types, a, banded(3000, 2500, {-7, 0, 2}, 2)));
  }
}

// Every column matches, so cuts fall between matching heads; the lone entry shifts them by one.
TEST_P(Add, NeverSplitsAMatchInOneHugeRow) {
  const auto huge = [](Index first_row) {
    return random_rows(3, 20000, [=](Index row) { return row == 1 ? 20000 : first_row; }, 1);
  };
  EXPECT_TRUE(adds(real64, huge(0), huge(0)));
  EXPECT_TRUE(adds(real64, huge(1), huge(0)));
}

TEST_P(Add, TakesSizesAroundATile) {
  const Index tile = kind() == DeviceKind::cuda ? 2815 : 8191;
  for (Index entries = tile - 3; entries <= tile + 2; ++entries) {
    const auto row = [](Index length, int seed) {
      return random_rows(1, 9000, [=](Index) { return length; }, seed);
    };
    EXPECT_TRUE(adds(real32, row(entries - 100, 1), row(100, 2))) << entries;
    EXPECT_TRUE(adds(real32, row(entries, 1), row(0, 2))) << entries;
  }
}

TEST_P(Add, KeepsWhatCancelsUnlessAsked) {
  const Csr a = real64.matrix(banded(500, 500, {-1, 0, 1}));
  const Csr b = real64.matrix(banded(500, 500, {3}));
  const auto first = stream_of<double>(device, a);
  const auto difference = add(1.0, add(first, stream_of<double>(device, b)), -1.0, first);
  EXPECT_EQ(difference.nnz(), std::ssize(a.values) + std::ssize(b.values));
  EXPECT_TRUE(same(csr_of(drop_zeros(difference)), b));
  EXPECT_EQ(drop_zeros(add(1.0, first, -1.0, first)).nnz(), 0);
}

TEST_P(Add, LetsNoInfinityOrSignLeak) {
  Csr a = complex64.matrix(banded(200, 200, {0}));
  a.values.assign(200, {infinity, -0.0});
  const auto c =
      add(stream_of<Complex>(device, a), stream_of<Complex>(device, banded(200, 200, {1})));
  const Values values = c.to_csr().values;
  for (std::size_t k = 0; k < values.size(); ++k) {
    EXPECT_EQ(std::isinf(values[k].real()), k % 2 == 0) << k;
    EXPECT_TRUE(k % 2 == 1 || (values[k].imag() == 0 && std::signbit(values[k].imag()))) << k;
  }
}

TEST_P(Add, SumsManyAsABalancedPyramid) {
  std::vector<Csr> plain;
  std::vector<EventStream<double>> terms;
  for (int k = 0; k < 5; ++k) {
    plain.push_back(real64.matrix(inexact(random_uneven(80, 30, k), k)));
    terms.push_back(stream_of<double>(device, plain.back()));
  }
  const Csr left = plain_add(1, plain_add(2, plain[0], 3, plain[1]), 4, plain[2]);
  const Csr expected = plain_add(1, left, 1, plain_add(5, plain[3], 6, plain[4]));
  EXPECT_TRUE(same(csr_of(sum(terms, {2, 3, 4, 5, 6})), expected));
  EXPECT_TRUE(same(csr_of(sum<double>({terms[0], terms[1]})), plain_add(1, plain[0], 1, plain[1])));
  EXPECT_TRUE(same(csr_of(sum<double>({terms[0]}, {2})), plain_add(1, plain[0], 1, plain[0])));
  EXPECT_REFUSED(sum<double>({}), "no terms");
  EXPECT_REFUSED(sum(terms, {1, 2}), "coefficients", "2", "5");
}

TEST_P(Add, NamesBothShapes) {
  const auto a = stream_of<double>(device, banded(3, 4, {0}));
  const auto b = stream_of<double>(device, banded(3, 5, {0}));
  EXPECT_REFUSED(add(a, b), "3 x 4", "3 x 5");
  EXPECT_REFUSED(sum<double>({a, a, a, b}), "3 x 4", "3 x 5");
  if (kind() == DeviceKind::cuda) {
    EXPECT_REFUSED(add(a, stream_of<double>(Device::cpu(), banded(3, 4, {0}))), "cpu", "cuda:0");
  }
}

INSTANTIATE_CASES(Events, Add, both_devices);

}  // namespace
}  // namespace slant::test
