#include "arithmetic/comparison.hpp"

#include "arithmetic/heats.hpp"
#include "arithmetic/reference.hpp"
#include "harness/caching_pool.hpp"
#include "harness/memory_system.hpp"
#include "harness/twin_device.hpp"
#include "matrices/generated.hpp"
#include "matrices/rearranged.hpp"
#include "slant/arithmetic.hpp"

namespace slant::bench {
namespace {

template <Scalar T>
std::vector<EventStream<T>> take_operands(const Device& device, const Problem<T>& problem,
                                          Given given) {
  return problem.wrapped([&](const Csr<T>& a) -> EventStream<T> {
    if (given == Given::diagonal_format)
      return Matrix<T>(device, a.view(), {.selector = Selector::class_rule});
    return EventStream<T>::borrow(device, a.view());
  });
}

template <Scalar T>
EventStream<T> combine(Operation operation, const EventStream<T>& a, const EventStream<T>& b) {
  return operation == Operation::add ? add(a, b) : multiply(a, b);
}

template <Scalar T>
Outcome outcome_of(const EventStream<T>& result) {
  return [result] {
    // A view would leave arrays beside a format, which each `recompute` would then write too.
    const EventStream<T> csr = result.has_format() ? EventStream<T>::from_matrix(result) : result;
    return download(csr.device(), csr.view());
  };
}

/// What slant brings to a case, once it is verified.
struct Ours {
  Given given;
  Index format_bytes = 0;  ///< Of the operands and the result, if they are in formats.
  Work first_call{};
  Work values_only{};
  Index workspace_bytes = 0;
  Index plan_bytes = 0;
  Index overflowed_rows = 0;
};

template <Scalar T>
void verify_first_call(const Device& device, const Problem<T>& problem, const Judge& is_right,
                       Ours& ours) {
  using Events = EventStream<T>;
  const Operation operation = problem.operation;
  const Device counted = twin_of(device);
  std::vector<Events> results;
  const std::vector<Events> operands = take_operands(counted, problem, ours.given);
  fold_from_right(operands, [&](const Events& a, const Events& b, bool) {
    return results.emplace_back(combine(operation, a, b));
  });
  const MemoryUse use = counted.memory_use();
  if (ours.given == Given::borrowed_csr) {
    ours.workspace_bytes = static_cast<Index>(use.peak - use.current);
  } else {
    if (!results.back().has_format()) throw Error("slant's result did not stay diagonal");
    ours.format_bytes = static_cast<Index>(use.current);
  }
  if (!is_right(outcome_of(results.back()))) throw Error("slant's result is wrong");

  ours.first_call = [operation, timed = take_operands(device, problem, ours.given)] {
    fold_from_right(
        timed, [&](const Events& a, const Events& b, bool) { return combine(operation, a, b); });
  };
}

template <Scalar T>
void negate(const Array<T>& values) {
  const Array<T> host = copy_to(Device::cpu(), values);
  std::transform(host.data(), host.data() + host.size(), host.data(), std::negate());
  copy<T>(values.device(), host.view(), values.view());
}

template <Scalar T>
void verify_plans(const Device& device, const Problem<T>& problem, const Judge& is_right,
                  Ours& ours) {
  using Events = EventStream<T>;
  const auto plans = std::make_shared<std::vector<Plan<T>>>();
  const auto plan_step = [&](const Events& a, const Events& b, bool) {
    if (problem.operation == Operation::add) {
      plans->push_back(plan_add<T>(1, a, 1, b));
    } else {
      MultiplyPlan<T> plan = plan_multiply(a, b);
      // The peak misses a workspace that is freed before the result is allocated.
      ours.workspace_bytes =
          std::max(ours.workspace_bytes, static_cast<Index>(plan.report().workspace_bytes));
      ours.overflowed_rows += plan.report().overflowed_rows;
      plans->push_back(std::move(plan));
    }
    ours.plan_bytes -= plans->back().result().storage_bytes();
    return plans->back().result();
  };

  // The plans are made with other values, so that only `recompute` can make the result right.
  negate(problem.operands.back().values);
  std::vector<Events> operands = take_operands(device, problem, ours.given);
  const std::size_t held = device.memory_use().current;
  const Events result = fold_from_right(operands, plan_step);
  ours.plan_bytes += static_cast<Index>(device.memory_use().current - held);
  negate(problem.operands.back().values);
  if (ours.given == Given::diagonal_format)
    operands.back().update_values(problem.operands.back().values.view());

  ours.values_only = [plans] {
    for (Plan<T>& plan : *plans) plan.recompute();
  };
  ours.values_only();
  if (!is_right(outcome_of(result))) throw Error("slant's recomputed values are wrong");
}

/// A library's first call loads its code, which must not count against a configuration.
template <Scalar T>
void load_cpu_peers(Operation operation) {
  Problem<T> tiny{operation};
  for (int operand = 0; operand < 2; ++operand) {
    tiny.operands.push_back(random_matrix<T>(grid({}), 100));
  }
  for (const Entrant& entrant : arithmetic_entrants(tiny)) entrant.prepare()();
}

struct Rivals {
  std::optional<Finalist> first_call{};
  std::optional<Finalist> values_only{};
};

template <Scalar T>
Rivals find_rivals(const Problem<T>& problem, const Judge& is_right, Row& row) {
  const Device& device = problem.device();
  std::vector<Trial>& trials = row.peer_trials;
  Rivals rivals;
  try {
    if (!is_gpu(device)) load_cpu_peers<T>(problem.operation);
    rivals.first_call = hold_heats(device, arithmetic_entrants(problem), is_right, trials);
    const std::vector<Entrant> reusing = values_only_entrants(problem);
    rivals.values_only = hold_heats(device, reusing, is_right, trials);
    if (!reusing.empty() && !rivals.values_only) {
      row.note = "the peer's values-only product failed: " + trials.back().failure;
    }
  } catch (const std::exception& error) {
    trials.push_back({.configuration = "set-up", .failure = error.what()});
  }

  if (rivals.values_only) row.details.push_back({"values_only_peer", rivals.values_only->name});
  if (rivals.first_call) {
    row.peer = rivals.first_call->name;
    row.details.push_back({"library_seconds", rivals.first_call->library_seconds});
  } else if (trials.empty()) {
    row.note = missing_arithmetic_peers_note;
  } else {
    row.fail("the peer failed in every configuration: " + trials.front().failure);
  }
  return rivals;
}

Effort effort_for(const Device& device, const Settings& settings, const Rivals& rivals) {
  if (settings.smoke) return {.single_calls = true};
  if (is_gpu(device)) return {settings.quick ? 5 : 9, 0.004};
  const bool slow = rivals.first_call && rivals.first_call->seconds > 0.3;
  return {.rounds = settings.quick || slow ? 3 : 7, .single_calls = true};
}

void time_arithmetic(const Device& device, const Settings& settings, Operation operation,
                     const Workload& workload, const Ours& ours, const Rivals& rivals, Row& row) {
  std::vector<Work> contenders{ours.first_call, ours.values_only};
  if (rivals.first_call) contenders.emplace_back(rivals.first_call->compute);
  if (rivals.values_only) contenders.emplace_back(rivals.values_only->compute);
  std::optional<CopyProbe> probe;
  if (operation == Operation::add) {
    probe.emplace(device, settings.smoke ? mebibyte / 32 : 2 * seeded_case_bytes(device));
    std::ranges::move(probe->methods(), std::back_inserter(contenders));
  }
  const std::vector<Timing> timings =
      time_in_turn(device, contenders, effort_for(device, settings, rivals));
  if (!times_are_real(device)) return;

  auto next = timings.begin();
  const double seconds = row.timing.emplace(*next++).median;
  const double values_seconds = next++->median;
  const auto nanoseconds_per = [&](Index count) {
    return 1e9 * seconds / static_cast<double>(count);
  };
  row.details.push_back({"values_only_seconds", values_seconds});
  row.details.push_back({"values_only_gain", seconds / values_seconds});
  if (rivals.first_call) row.peer_timing = *next++;
  if (rivals.values_only) {
    row.details.push_back({"values_only_peer_seconds", next->median});
    // Another library may multiply anew faster than this one reuses.
    const double best = std::min(next->median, row.peer_timing.value_or(*next).median);
    row.details.push_back({"values_only_speedup", best / values_seconds});
    ++next;
  }
  if (probe) {
    const double bandwidth = probe->bandwidth({next, timings.end()});
    const Index bytes = ours.given == Given::borrowed_csr ? workload.bytes : ours.format_bytes;
    row.bandwidth_share = static_cast<double>(bytes) / seconds / bandwidth;
    row.details.push_back({"copy_gb_per_second", 1e-9 * bandwidth});
    row.details.push_back({"ns_per_entry", nanoseconds_per(workload.operand_entries)});
  } else {
    row.details.push_back({"ns_per_entry", nanoseconds_per(workload.result_entries)});
    row.details.push_back({"ns_per_product", nanoseconds_per(workload.products)});
  }
}

void describe_case(Operation operation, const Workload& workload, const Ours& ours, Row& row) {
  row.details.insert(row.details.end(), {{"operand_entries", workload.operand_entries},
                                         {"result_entries", workload.result_entries},
                                         {"bytes", workload.bytes},
                                         {"plan_bytes", ours.plan_bytes}});
  if (operation == Operation::add) return;
  const double share =
      static_cast<double>(ours.workspace_bytes) / static_cast<double>(workload.bytes);
  row.details.insert(row.details.end(), {{"products", workload.products},
                                         {"workspace_bytes", ours.workspace_bytes},
                                         {"workspace_share", share},
                                         {"overflowed_rows", ours.overflowed_rows}});
}

}  // namespace

std::size_t seeded_case_bytes(const Device& device) {
  // The GPU's floor keeps a sum many times as long as its launches and its one wait.
  return std::max(4 * assumed_cache_bytes(device), (is_gpu(device) ? 1024 : 128) * mebibyte);
}

template <Scalar T>
void compare_arithmetic(const Device& device, const Settings& settings, const Problem<T>& problem,
                        std::size_t tiled_bytes, Row& row, Given given) {
  const Reference<T> reference(problem);
  const Workload& one = reference.workload();
  const Index copies = static_cast<Index>(tiled_bytes) / one.bytes + 1;
  const Workload workload{copies * one.products, copies * one.operand_entries,
                          copies * one.result_entries, copies * one.bytes};
  const Judge is_right = [&](const Outcome& outcome) {
    return reference.matches(std::get<Csr<T>>(outcome()), copies);
  };

  // The peers allocate on the device of their operands. slant borrows those for its own device.
  const Device for_peers =
      is_gpu(device) ? twin_of(device, std::make_shared<CachingPool>(device)) : device;
  const Problem<T> tiled{problem.operation, problem.wrapped([&](const Csr<T>& a) {
                           return copy_to(for_peers, tile(a, copies));
                         })};
  row.details = {{"rows", tiled.operands.front().rows()}, {"cols", tiled.operands.back().cols()}};

  Ours ours{given};
  verify_first_call(device, tiled, is_right, ours);
  verify_plans(device, tiled, is_right, ours);
  row.verified = true;
  describe_case(problem.operation, workload, ours, row);
  const Rivals rivals = settings.peers ? find_rivals(tiled, is_right, row) : Rivals{};
  time_arithmetic(device, settings, problem.operation, workload, ours, rivals, row);
}

template void compare_arithmetic(const Device&, const Settings&, const Problem<double>&,
                                 std::size_t, Row&, Given);
template void compare_arithmetic(const Device&, const Settings&, const Problem<Complex>&,
                                 std::size_t, Row&, Given);

}  // namespace slant::bench
