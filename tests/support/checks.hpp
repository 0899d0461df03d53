// Predicates for EXPECT_TRUE that say what differs.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support/reference.hpp"

namespace slant::test {

/// Exact equality, but any Inf or NaN matches any other: which one comes out depends on the order
/// of a sum.
testing::AssertionResult same(const Values& actual, const Values& expected);
testing::AssertionResult same(const Csr& actual, const Csr& expected);

testing::AssertionResult mentions(const std::string& message,
                                  const std::vector<std::string>& words);

/// The largest size that a message states, such as "12 bytes" or "1.5 GiB"; 0 if there is none.
double stated_bytes(const std::string& message);

/// The message of the exception that `action` must throw. Those of other types pass through.
template <class Exception, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

}  // namespace slant::test

/// Expects `InvalidArgument`, with a message that holds each of the words.
#define EXPECT_REFUSED(statement, ...) \
  EXPECT_TRUE(mentions(message_of<InvalidArgument>([&] { statement; }), {__VA_ARGS__}))
