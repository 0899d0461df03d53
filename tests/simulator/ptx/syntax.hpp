// The tokens, declarations and operands of PTX. Every view points into the module's text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace slant::simulator {

/// PTX that the simulator cannot read or run.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Type {
  enum Kind : std::uint8_t { bits, unsigned_integer, signed_integer, floating, predicate };
  Kind kind = bits;
  unsigned bytes = 8;
};

/// The type that a name such as "u32" stands for.
std::optional<Type> parse_type(std::string_view name);

class Lexer {
public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  /// The next word, string or punctuation mark; empty at the end.
  std::string_view next();
  std::string_view peek() const { return Lexer(*this).next(); }
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::uint64_t integer();

  /// The text before the next `delimiter`, which is consumed too.
  std::string_view until(char delimiter);
  /// After an opening brace: the text before the matching one, which is consumed too.
  std::string_view braced_text();

private:
  void skip_blanks_and_comments();

  std::string_view rest_;
};

/// A variable, a parameter or a family of registers.
struct Declaration {
  std::string_view space;  ///< With its dot, such as ".shared".
  std::string_view name;
  Type type;
  std::size_t alignment = 1;
  std::size_t bytes = 0;  ///< Zero for an array of unstated length.
  bool numbered = false;  ///< Written `%r<9>`: declares %r0 to %r8.
  std::string_view initializer;
};

/// Reads `.space .type name[length]`.
Declaration parse_declaration(Lexer& lexer);
/// Reads `.space .type name[length] = values, other_name;`.
std::vector<Declaration> parse_declaration_statement(Lexer& lexer);

/// A name or a literal, as in `!%p1`, `-4` or `table+16`.
struct Term {
  std::string_view word;
  bool negated = false;
  std::int64_t offset = 0;

  bool is_literal() const { return word.front() >= '0' && word.front() <= '9'; }
};

/// One term, or those of `a|b`, `{a, b}`, `(a, b)` or `[a]`.
using Terms = std::vector<Term>;

/// Reads comma-separated operands to the end of the text.
std::vector<Terms> parse_operands(Lexer& lexer);

/// The bits of a literal in an operand of the given type.
std::uint64_t literal_bits(const Term& literal, Type type);

}  // namespace slant::simulator
