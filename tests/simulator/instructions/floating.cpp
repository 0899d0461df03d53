// Floating-point arithmetic and conversions. Approximate instructions are computed exactly.
#include <cfenv>
#include <cmath>
#include <limits>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"

namespace slant::simulator {
namespace {

template <class T>
struct Arithmetic {
  static T add(T a, T b) { return a + b; }
  static T subtract(T a, T b) { return a - b; }
  static T multiply(T a, T b) { return a * b; }
  static T divide(T a, T b) { return a / b; }
  static T multiply_add(T a, T b, T c) { return std::fma(a, b, c); }
  static T negate(T a) { return -a; }
  static T absolute(T a) { return std::abs(a); }
  static T copy_sign(T sign, T magnitude) { return std::copysign(magnitude, sign); }
  static T reciprocal(T a) { return 1 / a; }
  static T root(T a) { return std::sqrt(a); }
  static T reciprocal_root(T a) { return static_cast<T>(1 / std::sqrt(double{a})); }
  static T power_of_two(T a) { return std::exp2(a); }
  static T binary_logarithm(T a) { return std::log2(a); }
  static T sine(T a) { return std::sin(a); }
  static T cosine(T a) { return std::cos(a); }

  // A number wins over NaN, and -0 is less than +0.
  static T minimum(T a, T b) {
    return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
  }
  static T maximum(T a, T b) { return -minimum(-a, -b); }

  static T flush(T a) { return std::abs(a) < std::numeric_limits<T>::min() ? a * 0 : a; }
  static T saturate(T a) { return a > 1 ? 1 : a > 0 ? a : 0; }
  static T round_to_integer(T a) { return std::nearbyint(a); }

  static Handler handler(std::string_view opcode) {
    if (opcode == "add") return lanewise<add>;
    if (opcode == "sub") return lanewise<subtract>;
    if (opcode == "mul") return lanewise<multiply>;
    if (opcode == "div") return lanewise<divide>;
    if (opcode == "fma" || opcode == "mad") return lanewise<multiply_add>;
    if (opcode == "neg") return lanewise<negate>;
    if (opcode == "abs") return lanewise<absolute>;
    if (opcode == "copysign") return lanewise<copy_sign>;
    if (opcode == "rcp") return lanewise<reciprocal>;
    if (opcode == "sqrt") return lanewise<root>;
    if (opcode == "rsqrt") return lanewise<reciprocal_root>;
    if (opcode == "ex2") return lanewise<power_of_two>;
    if (opcode == "lg2") return lanewise<binary_logarithm>;
    if (opcode == "sin") return lanewise<sine>;
    if (opcode == "cos") return lanewise<cosine>;
    if (opcode == "min") return lanewise<minimum>;
    if (opcode == "max") return lanewise<maximum>;
    return nullptr;
  }
};

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

// Rounds in the current mode and clamps to the range.
template <class To, class From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value)) {
    return sizeof(From) == 8 || sizeof(To) == 8 ? from_word<To>(Word{1} << (bit_count<To> - 1)) : 0;
  }
  const From whole = std::nearbyint(value);
  if (whole <= static_cast<From>(Limits::min())) return Limits::min();
  if (whole >= static_cast<From>(Limits::max())) return Limits::max();
  return static_cast<To>(whole);
}

void set_rounding(Warp& /*warp*/, const Instruction& instruction, Mask /*lanes*/) {
  std::fesetround(static_cast<int>(instruction.immediate));
}

// Emits the operation between the steps that .ftz, .sat and a rounding mode ask for.
void emit_with_modes(Statement& statement, Handler handler, Type result, Type source,
                     std::optional<std::size_t> rounding) {
  constexpr std::array modes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int mode = modes[rounding.value_or(0)];
  const bool flushes = statement.take("ftz");
  const auto flush = []<class T>(T) { return lanewise<Arithmetic<T>::flush>; };
  const auto saturate = []<class T>(T) { return lanewise<Arithmetic<T>::saturate>; };

  const Operand destination = statement.value(0);
  std::vector<Operand> operands{destination};
  for (std::size_t i = 1; i < statement.operand_count(); ++i) {
    operands.push_back(statement.value(i, source));
    if (flushes && source.kind == Type::floating) {
      const Operand flushed = statement.symbols().new_register();
      statement.emit(for_floating(source, flush), {flushed, operands.back()});
      operands.back() = flushed;
    }
  }
  if (mode != FE_TONEAREST) statement.emit(set_rounding).immediate = mode;
  statement.emit(handler, operands);
  if (mode != FE_TONEAREST) statement.emit(set_rounding).immediate = FE_TONEAREST;

  const bool saturates = statement.take("sat");
  if (result.kind != Type::floating) return;
  if (flushes) statement.emit(for_floating(result, flush), {destination, destination});
  if (saturates) statement.emit(for_floating(result, saturate), {destination, destination});
}

Handler conversion(Type to, Type from, bool to_whole_number) {
  if (to.kind != Type::floating) {
    return for_floating(from, [&]<class From>(From) {
      return for_integer_or_byte(to, []<class To>(To) { return lanewise<to_integer<To, From>>; });
    });
  }
  return for_floating(to, [&]<class To>(To) {
    const auto plain = []<class From>(From) { return lanewise<cast<To, From>>; };
    if (from.kind != Type::floating) return for_integer_or_byte(from, plain);
    return to_whole_number ? lanewise<Arithmetic<To>::round_to_integer> : for_floating(from, plain);
  });
}

}  // namespace

bool decode_floating(Statement& statement) {
  if (statement.opcode() == "cvt") {
    const Type to = statement.type(0);
    const Type from = statement.type(1);
    const auto whole = statement.take_any({"rni", "rzi", "rmi", "rpi"});
    emit_with_modes(statement, conversion(to, from, whole.has_value()), to, from,
                    whole ? whole : statement.take_any({"rn", "rz", "rm", "rp"}));
    return true;
  }
  if (!statement.has_type(Type::floating)) return false;
  const Type type = statement.type();
  const Handler handler =
      for_floating(type, [&]<class T>(T) { return Arithmetic<T>::handler(statement.opcode()); });
  if (handler == nullptr) return false;
  statement.take_any({"approx", "full"});
  emit_with_modes(statement, handler, type, type, statement.take_any({"rn", "rz", "rm", "rp"}));
  return true;
}

}  // namespace slant::simulator
