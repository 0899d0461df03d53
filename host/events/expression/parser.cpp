//   sum      = product {("+" | "-") product}
//   product  = factor {("*" | "/") factor}
//   factor   = {"+" | "-"} primary {"'" | ".'"}
//   primary  = name | number ["i"] | "(" sum ")"
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "events/expression/formula.hpp"

namespace slant::expression {
namespace {

// <cctype> would follow the caller's locale.
bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

class Parser {
public:
  explicit Parser(std::string_view text) : text_(text) {}

  Program parse() && {
    const Value value = sum();
    if (next() < text_.size()) expected("an operator");
    if (value) throw ExpressionError(0, "the expression is a number; it needs a matrix");
    return std::move(program_);
  }

private:
  /// A number, or nothing for a matrix, whose instructions are then the last in the program.
  using Value = std::optional<Coefficient>;

  Value sum() {
    Value left = product();
    for (std::size_t at = next(); take("+") || take("-"); at = next()) {
      const double sign = text_[at] == '+' ? 1 : -1;
      const Value right = product();
      if (left && right) {
        left = finite(*left + sign * *right, at);
      } else if (left || right) {
        throw ExpressionError(at, "a sum cannot mix a number and a matrix");
      } else {
        emit(Operation::add, at, sign);
      }
    }
    return left;
  }

  Value product() {
    Value left = factor();
    for (std::size_t at = next(); take("*") || take("/"); at = next()) {
      const Value right = factor();
      left = text_[at] == '*' ? times(left, right, at) : over(left, right, at);
    }
    return left;
  }

  Value factor() {
    const std::size_t start = next();
    bool negative = false;
    for (std::size_t at = start; take("+") || take("-"); at = next()) negative ^= text_[at] == '-';
    Value value = primary();
    for (std::size_t at = next(); take("'") || take(".'"); at = next()) {
      const bool conjugate = text_[at] == '\'';
      if (!value) emit(conjugate ? Operation::conjugate_transpose : Operation::transpose, at);
      if (value && conjugate) value = std::conj(*value);
    }
    return negative ? times(-1, value, start) : value;
  }

  Value primary() {
    const std::size_t start = next();
    if (is_letter(peek())) return name();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (!take("(")) expected("a name, a number or '('");
    if (++depth_ > max_expression_depth) {
      throw ExpressionError(
          start, fmt::format("parentheses are nested more than {} deep", max_expression_depth));
    }
    const Value value = sum();
    if (next() == text_.size()) throw ExpressionError(start, "this '(' is never closed");
    if (!take(")")) expected("an operator or ')'");
    --depth_;
    return value;
  }

  Value name() {
    const std::size_t start = at_;
    while (is_letter(peek()) || is_digit(peek())) ++at_;
    const auto [known, added] = names_.emplace(text_.substr(start, at_ - start), names_.size());
    if (added) program_.names.emplace_back(known->first);
    program_.instructions.push_back({.position = start, .name = known->second});
    return std::nullopt;
  }

  Value number() {
    const std::size_t start = at_;
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error != std::errc{}) throw ExpressionError(start, "this number is out of range");
    at_ = end - text_.data();
    if (peek() != 'i' || is_letter(peek(1)) || is_digit(peek(1))) return value;
    ++at_;
    if (!program_.first_imaginary) program_.first_imaginary = start;
    return Coefficient(0, value);
  }

  Value times(Value left, Value right, std::size_t at) {
    if (left && right) return finite(*left * *right, at);
    emit(left || right ? Operation::scale : Operation::multiply, at,
         left.value_or(right.value_or(1)));
    return std::nullopt;
  }

  Value over(Value left, Value right, std::size_t at) {
    if (!right) throw ExpressionError(at, "cannot divide by a matrix, only by a number");
    if (*right == 0.0) throw ExpressionError(at, "cannot divide by zero");
    const Coefficient quotient = finite(left.value_or(1) / *right, at);
    return left ? quotient : times(left, quotient, at);
  }

  static Coefficient finite(Coefficient value, std::size_t at) {
    if (std::isfinite(value.real()) && std::isfinite(value.imag())) return value;
    throw ExpressionError(at, "the number that this gives is out of range");
  }

  void emit(Operation operation, std::size_t at, Coefficient coefficient = 1) {
    program_.instructions.push_back({operation, at, coefficient});
  }

  /// Skips white space, and gives the place of what follows.
  std::size_t next() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_;
  }

  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  bool take(std::string_view token) {
    const bool found = text_.substr(at_).starts_with(token);
    if (found) at_ += token.size();
    return found;
  }

  [[noreturn]] void expected(std::string_view what) const {
    const auto byte = static_cast<unsigned char>(peek());
    const std::string found = at_ == text_.size()         ? "the end"
                              : byte > ' ' && byte <= '~' ? fmt::format("'{}'", peek())
                                                          : fmt::format("the byte {:#04x}", byte);
    throw ExpressionError(at_, fmt::format("expected {}, but found {}", what, found));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::map<std::string_view, std::size_t> names_;
  Program program_;
};

}  // namespace

Program parse(std::string_view text) {
  return Parser(text).parse();
}

}  // namespace slant::expression
