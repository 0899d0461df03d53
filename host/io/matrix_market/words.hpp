// The words of a line, and every spelling of a number. Each parser throws `BadText`.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "slant/types.hpp"

namespace slant::io::matrix_market {

inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

/// A line's words, up to a comment.
struct Words {
  explicit Words(std::string_view line);

  std::array<std::string_view, 5> first{};  ///< Empty past `count`.
  Index count = 0;
};

/// In quotes, shortened, and with bytes that a terminal might not show as escapes.
std::string quoted_word(std::string_view word);

/// Throws unless the line has `count` words. `expected` names them.
void require_words(const Words& words, Index count, std::string_view expected);

/// A whole number from `least` to `most`. `what` names it.
Index parse_whole(std::string_view word, std::string_view what, Index least, Index most);

template <std::floating_point R>
R parse_real(std::string_view word);

}  // namespace slant::io::matrix_market
