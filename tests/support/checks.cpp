#include "support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <sstream>

namespace slant::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult same(const Values& actual, const Values& expected) {
  if (actual.size() != expected.size()) {
    return AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  const auto finite = [](Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] != expected[i] && (finite(actual[i]) || finite(expected[i]))) {
      return AssertionFailure() << "element " << i << " of " << actual.size() << " is " << actual[i]
                                << ", not " << expected[i];
    }
  }
  return AssertionSuccess();
}

AssertionResult same(const Csr& actual, const Csr& expected) {
  if (actual.rows != expected.rows || actual.cols != expected.cols) {
    return AssertionFailure() << "the shape is " << actual.rows << " x " << actual.cols;
  }
  if (actual.row_offsets != expected.row_offsets) return AssertionFailure() << "row offsets differ";
  if (actual.columns != expected.columns) return AssertionFailure() << "columns differ";
  return same(actual.values, expected.values);
}

AssertionResult mentions(const std::string& message, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (message.find(word) == std::string::npos) {
      return AssertionFailure() << '"' << message << "\" does not mention \"" << word << '"';
    }
  }
  return AssertionSuccess();
}

double stated_bytes(const std::string& message) {
  static const std::map<std::string, double> units{
      {"bytes", 1},    {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
      {"TB", 1e12},    {"PB", 1e15},    {"KiB", 0x1p10}, {"MiB", 0x1p20},
      {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50}};
  std::istringstream words(message);
  double largest = 0;
  double number = 0;
  for (std::string word; words >> word;) {
    for (const auto& [unit, bytes] : units) {
      if (word.starts_with(unit)) largest = std::max(largest, number * bytes);
    }
    number = std::strtod(word.c_str() + (word.starts_with('(') ? 1 : 0), nullptr);
  }
  return largest;
}

}  // namespace slant::test
