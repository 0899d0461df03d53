#include "ptx/syntax.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "stop.hpp"

namespace slant::simulator {
namespace {

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%';
}

// An opcode keeps its modifiers ("ld.global.L1::evict_last"); directives part at each dot.
std::size_t word_length(std::string_view source) {
  const bool directive = source.front() == '.';
  std::size_t length = 1;
  while (length < source.size()) {
    if (is_name_character(source[length]) || (source[length] == '.' && !directive)) {
      ++length;
    } else if (source.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return length;
}

template <class Number, class Format>
Number parse_number(std::string_view digits, Format format) {
  Number value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
  if (error != std::errc() || end != digits.end()) {
    throw Unsupported(text("cannot read the number '", digits, "'"));
  }
  return value;
}

std::uint64_t parse_integer(std::string_view word) {
  if (word.ends_with('U')) word.remove_suffix(1);
  if (word.starts_with("0x") || word.starts_with("0X")) {
    return parse_number<std::uint64_t>(word.substr(2), 16);
  }
  if (word.starts_with("0b")) return parse_number<std::uint64_t>(word.substr(2), 2);
  return parse_number<std::uint64_t>(word, word.starts_with('0') ? 8 : 10);
}

void parse_declarator(Lexer& lexer, Declaration& declaration) {
  declaration.name = lexer.next();
  declaration.bytes = declaration.type.bytes;
  declaration.numbered = lexer.accept("<");
  if (declaration.numbered) lexer.until('>');
  while (lexer.accept("[")) {
    declaration.bytes *= lexer.peek() == "]" ? 0 : lexer.integer();
    lexer.expect("]");
  }
}

Term parse_term(Lexer& lexer) {
  Term term;
  term.negated = lexer.accept("-") || lexer.accept("!");
  term.word = lexer.next();
  if (term.word.empty() || !is_name_character(term.word.front())) {
    throw Unsupported(text("expected an operand, found '", term.word, "'"));
  }
  if (lexer.accept("+") || lexer.peek() == "-") {
    const bool negative = lexer.accept("-");
    const std::uint64_t magnitude = lexer.integer();
    term.offset = static_cast<std::int64_t>(negative ? -magnitude : magnitude);
  }
  return term;
}

Terms parse_terms_before(Lexer& lexer, std::string_view closing) {
  Terms terms;
  while (!lexer.accept(closing)) {
    if (!terms.empty()) lexer.expect(",");
    terms.push_back(parse_term(lexer));
  }
  return terms;
}

Terms parse_operand(Lexer& lexer) {
  if (lexer.accept("{")) return parse_terms_before(lexer, "}");
  if (lexer.accept("(")) return parse_terms_before(lexer, ")");
  if (lexer.accept("[")) return parse_terms_before(lexer, "]");
  Terms terms{parse_term(lexer)};
  if (lexer.accept("|")) terms.push_back(parse_term(lexer));
  return terms;
}

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  if (name == "pred") return Type{Type::predicate, 1};
  if (name == "f32") return Type{Type::floating, 4};
  if (name == "f64") return Type{Type::floating, 8};
  if (name.empty()) return std::nullopt;
  const std::size_t kind = std::string_view("bus").find(name.front());
  const std::string_view width = name.substr(1);
  if (kind == std::string_view::npos) return std::nullopt;
  if (width != "8" && width != "16" && width != "32" && width != "64") return std::nullopt;
  return Type{static_cast<Type::Kind>(kind), parse_number<unsigned>(width, 10) / 8};
}

void Lexer::skip_blanks_and_comments() {
  while (!rest_.empty()) {
    if (rest_.front() <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//")) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      rest_.remove_prefix(std::min(rest_.find("*/"), rest_.size() - 2) + 2);
    } else {
      return;
    }
  }
}

std::string_view Lexer::next() {
  skip_blanks_and_comments();
  if (rest_.empty()) return rest_;
  std::size_t length = 1;
  if (rest_.front() == '"') {
    length = std::min(rest_.find('"', 1), rest_.size() - 1) + 1;
  } else if (rest_.front() == '.' || is_name_character(rest_.front())) {
    length = word_length(rest_);
  }
  const std::string_view token = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return token;
}

bool Lexer::accept(std::string_view token) {
  skip_blanks_and_comments();
  if (!rest_.starts_with(token) || peek() != token) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) throw Unsupported(text("expected '", token, "', found '", peek(), "'"));
}

std::uint64_t Lexer::integer() {
  return parse_integer(next());
}

std::string_view Lexer::until(char delimiter) {
  skip_blanks_and_comments();
  const std::string_view before = rest_.substr(0, rest_.find(delimiter));
  rest_.remove_prefix(std::min(before.size() + 1, rest_.size()));
  return before;
}

std::string_view Lexer::braced_text() {
  int depth = 1;
  for (std::size_t length = 0; length < rest_.size(); ++length) {
    if (rest_[length] == '{') ++depth;
    if (rest_[length] == '}' && --depth == 0) {
      const std::string_view inside = rest_.substr(0, length);
      rest_.remove_prefix(length + 1);
      return inside;
    }
  }
  throw Unsupported("a brace is never closed");
}

Declaration parse_declaration(Lexer& lexer) {
  Declaration declaration;
  declaration.space = lexer.next();
  bool describes_pointee = false;
  while (lexer.peek().starts_with('.')) {
    const std::string_view attribute = lexer.next().substr(1);
    if (const std::optional<Type> type = parse_type(attribute)) {
      declaration.type = *type;
    } else if (attribute == "align") {
      const std::size_t alignment = lexer.integer();
      if (!describes_pointee) declaration.alignment = alignment;
    } else if (attribute == "ptr") {
      describes_pointee = true;
    } else if (!describes_pointee && declaration.space != ".reg") {
      throw Unsupported(text("a variable declared .", attribute));
    }
  }
  declaration.alignment = std::max<std::size_t>(declaration.alignment, declaration.type.bytes);
  parse_declarator(lexer, declaration);
  return declaration;
}

std::vector<Declaration> parse_declaration_statement(Lexer& lexer) {
  std::vector<Declaration> declarations{parse_declaration(lexer)};
  while (lexer.accept(",")) {
    declarations.push_back(declarations.front());
    parse_declarator(lexer, declarations.back());
  }
  if (lexer.accept("=")) {
    declarations.back().initializer = lexer.until(';');
  } else {
    lexer.expect(";");
  }
  return declarations;
}

std::vector<Terms> parse_operands(Lexer& lexer) {
  std::vector<Terms> operands;
  while (!lexer.peek().empty()) {
    if (!operands.empty()) lexer.expect(",");
    operands.push_back(parse_operand(lexer));
  }
  return operands;
}

std::uint64_t literal_bits(const Term& literal, Type type) {
  const std::string_view word = literal.word;
  const bool is_single = word.starts_with("0f") || word.starts_with("0F");
  const bool is_double = word.starts_with("0d") || word.starts_with("0D");
  double value = 0;
  if (is_single || is_double) {
    const auto bits = parse_number<std::uint64_t>(word.substr(2), 16);
    const bool as_written = type.kind != Type::floating || type.bytes == (is_single ? 4 : 8);
    if (as_written && !literal.negated) return bits;
    value = is_single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                      : std::bit_cast<double>(bits);
  } else if (type.kind == Type::floating) {
    value = parse_number<double>(word, std::chars_format::general);
  } else {
    return literal.negated ? -parse_integer(word) : parse_integer(word);
  }
  if (literal.negated) value = -value;
  if (type.bytes == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

}  // namespace slant::simulator
