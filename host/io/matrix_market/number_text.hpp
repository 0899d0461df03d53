#pragma once

#include <charconv>
#include <complex>
#include <string>

namespace slant::io::matrix_market {

/// A real number gets the fewest digits that read back as the same bits.
template <class Number>
void append(std::string& text, Number number, char separator) {
  char digits[32];
  text.append(digits, std::to_chars(std::begin(digits), std::end(digits), number).ptr);
  text += separator;
}

template <class R>
void append(std::string& text, std::complex<R> number, char separator) {
  append(text, number.real(), ' ');
  append(text, number.imag(), separator);
}

}  // namespace slant::io::matrix_market
