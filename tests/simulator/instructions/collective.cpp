// What threads do together: barriers, shuffles, votes, matches and reductions.
#include <algorithm>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"
#include "machine/machine.hpp"
#include "stop.hpp"

namespace slant::simulator {
namespace {

enum class Shuffle : std::uint8_t { up, down, butterfly, index };
enum class Vote : std::uint8_t { all, any, uniform, ballot };
enum class Reduction : std::uint8_t { add, minimum, maximum, bit_and, bit_or, bit_xor };
enum class Tally : std::uint8_t { count, all, any };

// The lane to read from, or none where it would lie outside the segment.
std::optional<unsigned> shuffle_source(Shuffle mode, int lane, Word distance, Word bounds) {
  const auto b = static_cast<int>(distance % warp_size);
  const auto segment = static_cast<int>((bounds >> 8) % warp_size);
  const int limit = (lane & segment) | (static_cast<int>(bounds % warp_size) & ~segment);
  const int source = mode == Shuffle::up          ? lane - b
                     : mode == Shuffle::down      ? lane + b
                     : mode == Shuffle::butterfly ? lane ^ b
                                                  : (lane & segment) | (b & ~segment);
  if (mode == Shuffle::up ? source < limit : source > limit) return std::nullopt;
  return source;
}

// The value of a lane outside the mask or the block is undefined: a correct kernel discards it.
[[gnu::cold]] Word absent_value(const Warp& warp, unsigned lane, unsigned source, Mask members) {
  const bool in_block = warp.index() * warp_size + source < warp.machine().launch().block.count();
  if (in_block && (members & lane_bit(source)) != 0) {
    warp.fault(lane, text("some threads miss a shuffle: lane ", source, " has exited"));
  }
  return poison_word;
}

// Operands: result, whether in range, value, distance, bounds, members.
template <Shuffle Mode>
void shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& operands = instruction.operands;
  const Lanes& members = warp.input(operands[5]);
  lanes = warp.gather(lanes, members);
  const Lanes values = warp.input(operands[2]);
  const Lanes& distances = warp.input(operands[3]);
  const Lanes& bounds = warp.input(operands[4]);
  Lanes& results = warp.output(operands[0]);
  Mask in_range = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto chosen = shuffle_source(Mode, static_cast<int>(lane), distances[lane], bounds[lane]);
    const unsigned source = chosen.value_or(lane);
    if (chosen) in_range |= lane_bit(lane);
    const bool takes_part = (members[lane] & lanes & lane_bit(source)) != 0;
    results[lane] = takes_part ? values[source] : absent_value(warp, lane, source, members[lane]);
  });
  warp.set_predicate(operands[1], lanes, in_range);
}

// Operands: result, predicate, members.
void vote(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& operands = instruction.operands;
  const auto mode = static_cast<Vote>(instruction.immediate);
  const Lanes& members = warp.input(operands[2]);
  lanes = warp.gather(lanes, members);
  const Mask in_favour = warp.predicate(operands[1]);
  Mask carried = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const Mask voters = lanes & members[lane];
    const bool all = (voters & ~in_favour) == 0;
    const bool any = (voters & in_favour) != 0;
    if (mode == Vote::ballot) warp.output(operands[0])[lane] = voters & in_favour;
    if (mode == Vote::all ? all : mode == Vote::any ? any : all || !any) carried |= lane_bit(lane);
  });
  if (mode != Vote::ballot) warp.set_predicate(operands[0], lanes, carried);
}

// Operands: result, whether all agree, value, members. `immediate` is set for match.all.
template <class T>
void match(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& operands = instruction.operands;
  const Lanes& members = warp.input(operands[3]);
  lanes = warp.gather(lanes, members);
  const Lanes values = warp.input(operands[2]);
  Mask unanimous = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const Mask team = lanes & members[lane];
    Mask same = 0;
    for_each_lane(team, [&](unsigned other) {
      if (from_word<T>(values[other]) == from_word<T>(values[lane])) same |= lane_bit(other);
    });
    if (same == team) unanimous |= lane_bit(lane);
    warp.output(operands[0])[lane] = instruction.immediate == 0 || same == team ? same : 0;
  });
  warp.set_predicate(operands[1], lanes, unanimous);
}

template <class T>
Word reduce_pair(Reduction mode, T a, T b) {
  const Word x = to_word(a);
  const Word y = to_word(b);
  return std::array{
      x + y, a < b ? x : y, a < b ? y : x, x & y, x | y, x ^ y}[static_cast<std::size_t>(mode)];
}

// Operands: result, value, members.
template <class T>
void reduce(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto mode = static_cast<Reduction>(instruction.immediate);
  const Lanes& members = warp.input(instruction.operands[2]);
  const Lanes& values = warp.input(instruction.operands[1]);
  Lanes& results = warp.output(instruction.operands[0]);
  for (lanes = warp.gather(lanes, members); lanes != 0;) {
    const Mask team = lanes & members[first_lane(lanes)];
    Word total = values[first_lane(team)];
    for_each_lane(team & (team - 1), [&](unsigned lane) {
      total = reduce_pair(mode, from_word<T>(total), from_word<T>(values[lane]));
    });
    for_each_lane(team, [&](unsigned lane) { results[lane] = total; });
    lanes &= ~team;
  }
}

void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_lane(lanes, [&](unsigned lane) { warp.output(instruction.operands[0])[lane] = lanes; });
}

void warp_barrier(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.wait_at_warp_barrier(lanes, warp.input(instruction.operands[0]));
}

// The operand is the predicate that the threads bring.
void block_barrier(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Mask in_favour = warp.predicate(instruction.operands[0]);
  BarrierVotes& votes = warp.machine().votes_for_next_barrier();
  votes.in_favour += std::popcount(lanes & in_favour);
  votes.against += std::popcount(lanes & ~in_favour);
  warp.wait_at_block_barrier(lanes);
}

void tally(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Operand result = instruction.operands[0];
  const BarrierVotes votes = warp.machine().votes_at_last_barrier();
  const auto mode = static_cast<Tally>(instruction.immediate);
  if (mode == Tally::count) {
    for_each_lane(lanes, [&](unsigned lane) { warp.output(result)[lane] = votes.in_favour; });
  } else {
    const bool carried = mode == Tally::all ? votes.against == 0 : votes.in_favour != 0;
    warp.set_predicate(result, lanes, carried ? all_lanes : 0);
  }
}

template <class Mode>
void emit_in_mode(Statement& statement, Handler handler, Mode mode,
                  const std::vector<Operand>& operands) {
  statement.emit(handler, operands).immediate = static_cast<std::int64_t>(mode);
}

void decode_barrier(Statement& statement) {
  statement.take("cta");
  statement.take("aligned");
  const bool reduces = statement.take_one({"sync", "red"}) == 1;
  if (statement.take("warp")) {
    statement.emit(warp_barrier, {statement.value(0)});
    return;
  }
  if (statement.operand_count() != (reduces ? 3 : 1)) {
    throw Unsupported("a barrier for part of a block");
  }
  statement.emit(block_barrier, {reduces ? statement.predicate(2) : Operand{}});
  if (!reduces) return;
  const auto mode = static_cast<Tally>(statement.take_one({"popc", "and", "or"}));
  emit_in_mode(statement, tally, mode,
               {mode == Tally::count ? statement.value(0) : statement.predicate(0)});
}

void decode_warp_collective(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  statement.take_one({"sync"});
  if (opcode == "shfl") {
    constexpr std::array<Handler, 4> handlers = {shuffle<Shuffle::up>, shuffle<Shuffle::down>,
                                                 shuffle<Shuffle::butterfly>,
                                                 shuffle<Shuffle::index>};
    statement.emit(handlers[statement.take_one({"up", "down", "bfly", "idx"})],
                   {statement.value(0), statement.second_result(), statement.value(1),
                    statement.value(2), statement.value(3), statement.value(4)});
  } else if (opcode == "vote") {
    const auto mode = static_cast<Vote>(statement.take_one({"all", "any", "uni", "ballot"}));
    emit_in_mode(statement, vote, mode,
                 {mode == Vote::ballot ? statement.value(0) : statement.predicate(0),
                  statement.predicate(1), statement.value(2)});
  } else if (opcode == "match") {
    emit_in_mode(
        statement, statement.type().bytes == 4 ? match<std::uint32_t> : match<std::uint64_t>,
        statement.take_one({"any", "all"}),
        {statement.value(0), statement.second_result(), statement.value(1), statement.value(2)});
  } else {
    const bool is_signed = statement.has_type(Type::signed_integer);
    emit_in_mode(statement, is_signed ? reduce<std::int32_t> : reduce<std::uint32_t>,
                 statement.take_one({"add", "min", "max", "and", "or", "xor"}),
                 {statement.value(0), statement.value(1), statement.value(2)});
  }
}

}  // namespace

bool decode_collective(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode == "bar" || opcode == "barrier") {
    decode_barrier(statement);
  } else if (opcode == "shfl" || opcode == "vote" || opcode == "match" || opcode == "redux") {
    decode_warp_collective(statement);
  } else if (opcode == "activemask") {
    statement.emit(active_mask, {statement.value(0)});
  } else {
    return false;
  }
  return true;
}

}  // namespace slant::simulator
