// The result of one case, and what a suite offers to the command line.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/settings.hpp"
#include "harness/timing.hpp"

namespace slant::bench {

/// How one configuration of a peer fared.
struct Trial {
  std::string configuration;
  std::optional<double> seconds{};
  std::string failure{};  ///< Empty if it gave the right answer.
};

using Figures = std::vector<std::pair<std::string, double>>;

/// A figure that only one suite has.
struct Detail {
  std::string key;
  std::variant<Index, double, std::string, Figures> value;
};

struct Row {
  std::string suite{};
  std::string name{};
  std::string group{};
  Location device{};
  bool in_cache = false;

  /// slant's result was right, and so was the peer's if one ran.
  bool verified = false;
  std::string note{};  ///< Why a row is not verified or has no peer.

  std::optional<Timing> timing{};
  std::optional<double> bandwidth_share{};
  std::optional<std::string> peer{};
  std::optional<Timing> peer_timing{};
  std::vector<Trial> peer_trials{};
  std::vector<Detail> details{};

  std::optional<double> speedup() const {
    if (!timing || !peer_timing) return std::nullopt;
    return peer_timing->median / timing->median;
  }

  /// Null if there is no such detail.
  const Detail* find(std::string_view key) const {
    const auto found = std::ranges::find(details, key, &Detail::key);
    return found == details.end() ? nullptr : &*found;
  }

  /// For a target that is a limit on slant's time over the peer's.
  void add_time_ratios() {
    if (!timing || !peer_timing) return;
    details.push_back({"over_peer", timing->median / peer_timing->median});
    details.push_back({"mean_over_peer", timing->mean / peer_timing->mean});
  }

  void add_note(const std::string& more) { note += (note.empty() ? "" : "; ") + more; }

  void fail(const std::string& reason) {
    verified = false;
    add_note(reason);
  }
};

struct Case {
  std::string name;
  bool headline = false;  ///< Run by --quick.

  /// Fills in everything but the row's suite, name, group and device.
  std::function<void(const Device&, const Settings&, Row&)> run;

  std::string group{};  ///< Cases of one kind, which --case can name together.

  /// Whether to run it if --case does not ask for it. Empty for always.
  std::function<bool(const Device&, const Settings&)> applies{};
};

/// A detail that the table shows.
struct Column {
  std::string heading;
  std::string key;
};

struct Suite {
  std::string name;
  std::vector<Case> cases{};
  std::vector<Column> columns{};

  /// The lines that follow the table. May be empty.
  std::function<std::vector<std::string>(const std::vector<Row>&)> summarise{};
};

}  // namespace slant::bench
