#include "harness/json.hpp"

#include <nlohmann/json.hpp>

namespace slant::bench {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::optional<Timing>& timing, double Timing::* statistic) {
  return timing ? Json((*timing).*statistic) : Json();
}

Json to_value(const auto& value) {
  return value;
}

Json to_value(const Figures& figures) {
  Json object = Json::object();
  for (const auto& [name, value] : figures) object[name] = value;
  return object;
}

Json describe(const Row& row) {
  Json object = {{"suite", row.suite},
                 {"case", row.name},
                 {"group", row.group},
                 {"device", row.device.kind == DeviceKind::cuda ? "cuda" : "cpu"},
                 {"in_cache", row.in_cache},
                 {"seconds", or_null(row.timing, &Timing::median)},
                 {"mean_seconds", or_null(row.timing, &Timing::mean)},
                 {"spread", or_null(row.timing, &Timing::spread)},
                 {"peer", or_null(row.peer)},
                 {"peer_seconds", or_null(row.peer_timing, &Timing::median)},
                 {"peer_mean_seconds", or_null(row.peer_timing, &Timing::mean)},
                 {"peer_spread", or_null(row.peer_timing, &Timing::spread)},
                 {"speedup", or_null(row.speedup())},
                 {"bandwidth_share", or_null(row.bandwidth_share)},
                 {"verified", row.verified},
                 {"note", row.note}};
  for (const Detail& detail : row.details) {
    std::visit([&](const auto& value) { object[detail.key] = to_value(value); }, detail.value);
  }
  Json& trials = object["peer_trials"] = Json::array();
  for (const Trial& trial : row.peer_trials) {
    trials.push_back({{"configuration", trial.configuration},
                      {"seconds", or_null(trial.seconds)},
                      {"failure", trial.failure}});
  }
  return object;
}

}  // namespace

std::string to_json(const std::vector<Row>& rows) {
  Json array = Json::array();
  for (const Row& row : rows) array.push_back(describe(row));
  // A file's name need not be UTF-8.
  return array.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace slant::bench
