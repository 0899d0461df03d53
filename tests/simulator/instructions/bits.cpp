// Logic, shifts and bit fields.
#include <algorithm>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"

namespace slant::simulator {
namespace {

using U32 = std::uint32_t;

template <class T>
using Unsigned = std::make_unsigned_t<T>;

Word low_bits(unsigned count) {
  return count >= 64 ? ~Word{0} : (Word{1} << count) - 1;
}

Word bit_and(Word a, Word b) {
  return a & b;
}

Word bit_or(Word a, Word b) {
  return a | b;
}

Word bit_xor(Word a, Word b) {
  return a ^ b;
}

Word bit_not(Word a) {
  return ~a;
}

Word look_up(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

Word shift_left(Word a, U32 count) {
  return count < 64 ? a << count : 0;
}

template <class T>
Word shift_right(T a, U32 count) {
  if constexpr (std::is_signed_v<T>) return std::int64_t{a} >> std::min(count, 63U);
  return count < 64 ? to_word(a) >> count : 0;
}

template <bool Clamp>
U32 limit_to_32(U32 count) {
  return Clamp ? std::min(count, 32U) : count % 32;
}

template <bool Left, bool Clamp>
Word funnel_shift(U32 low, U32 high, U32 count) {
  const Word both = Word{high} << 32 | low;
  return Left ? both << limit_to_32<Clamp>(count) >> 32 : both >> limit_to_32<Clamp>(count);
}

template <bool Clamp>
Word bit_mask(U32 position, U32 length) {
  return low_bits(limit_to_32<Clamp>(length)) << limit_to_32<Clamp>(position);
}

template <class T>
int count_ones(T a) {
  return std::popcount(static_cast<Unsigned<T>>(a));
}

template <class T>
int count_leading_zeros(T a) {
  return std::countl_zero(static_cast<Unsigned<T>>(a));
}

// The highest bit that differs from the sign, or the left shift that would make it the top one.
template <class T, bool AsShift>
int find_top_bit(T a) {
  const int zeros = count_leading_zeros<T>(std::cmp_less(a, 0) ? ~a : a);
  if (zeros == bit_count<T>) return -1;
  return AsShift ? zeros : static_cast<int>(bit_count<T>) - 1 - zeros;
}

template <class T>
Word reverse(T a) {
  Word result = 0;
  for (unsigned bit = 0; bit < bit_count<T>; ++bit) result = result << 1 | (to_word(a) >> bit & 1);
  return result;
}

template <class T>
Word extract_field(T a, std::uint8_t position, std::uint8_t length) {
  if (length == 0) return 0;
  const Word field = shift_right(a, position) & low_bits(length);
  const bool negative = std::is_signed_v<T> && (shift_right(a, position + length - 1) & 1) != 0;
  return negative ? field | ~low_bits(length) : field;
}

Word insert_field(Word field, Word into, std::uint8_t position, std::uint8_t length) {
  const Word place = shift_left(low_bits(length), position);
  return (into & ~place) | (shift_left(field, position) & place);
}

Word permute_bytes(U32 low, U32 high, U32 selectors) {
  const Word both = Word{high} << 32 | low;
  Word result = 0;
  for (unsigned byte = 0; byte < 4; ++byte, selectors >>= 4) {
    Word value = both >> (8 * (selectors & 7)) & 0xff;
    if ((selectors & 8) != 0) value = value >= 0x80 ? 0xff : 0;
    result |= value << (8 * byte);
  }
  return result;
}

template <class T>
Handler handler_for(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode == "and") return lanewise<bit_and>;
  if (opcode == "or") return lanewise<bit_or>;
  if (opcode == "xor") return lanewise<bit_xor>;
  if (opcode == "not") return lanewise<bit_not>;
  if (opcode == "shl") return lanewise<shift_left>;
  if (opcode == "shr") return lanewise<shift_right<T>>;
  if constexpr (sizeof(T) >= 4) {
    if (opcode == "bfe") return lanewise<extract_field<T>>;
    if (opcode == "bfi") return lanewise<insert_field>;
    if (opcode == "popc") return lanewise<count_ones<Unsigned<T>>>;
    if (opcode == "clz") return lanewise<count_leading_zeros<Unsigned<T>>>;
    if (opcode == "brev") return lanewise<reverse<Unsigned<T>>>;
    if (opcode == "bfind") {
      return statement.take("shiftamt") ? lanewise<find_top_bit<T, true>>
                                        : lanewise<find_top_bit<T, false>>;
    }
  }
  if (opcode == "lop3") return lanewise<look_up>;
  if (opcode == "prmt") return lanewise<permute_bytes>;
  if (opcode != "shf" && opcode != "bmsk") return nullptr;

  const bool clamp = statement.take_one({"wrap", "clamp"}) == 1;
  if (opcode == "bmsk") return clamp ? lanewise<bit_mask<true>> : lanewise<bit_mask<false>>;
  if (statement.take_one({"l", "r"}) == 0) {
    return clamp ? lanewise<funnel_shift<true, true>> : lanewise<funnel_shift<true, false>>;
  }
  return clamp ? lanewise<funnel_shift<false, true>> : lanewise<funnel_shift<false, false>>;
}

}  // namespace

bool decode_bits(Statement& statement) {
  if (!statement.has_type(Type::bits) && !statement.has_type(Type::signed_integer) &&
      !statement.has_type(Type::unsigned_integer)) {
    return false;
  }
  const Handler handler =
      for_integer(statement.type(), [&]<class T>(T) { return handler_for<T>(statement); });
  if (handler != nullptr) emit_as_written(statement, handler);
  return handler != nullptr;
}

}  // namespace slant::simulator
