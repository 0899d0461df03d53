#include "select/decision_tree.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/checks.hpp"

namespace slant {
namespace detail {
namespace {

constexpr int model_version = 1;
constexpr std::size_t max_model_bytes = std::size_t{1} << 22U;

constexpr std::string_view cpu_model =
#include "cpu_model.inc"
    ;

Label label_named(const std::string& name) {
  const auto* found = std::ranges::find(label_names, name);
  require(found != label_names.end(), "the model has the unknown label '{}'", name);
  return static_cast<Label>(found - label_names.begin());
}

std::size_t feature_named(const std::string& name) {
  const auto features = named(Features{});
  const auto found = std::ranges::find(features, name, [](const auto& pair) { return pair.first; });
  require(found != features.end(), "the model has the unknown feature '{}'", name);
  return found - features.begin();
}

}  // namespace

DecisionTree::DecisionTree(std::string_view json) try {
  require(json.size() <= max_model_bytes, "the model is over the limit of {}",
          describe_bytes(max_model_bytes));
  const nlohmann::json model = nlohmann::json::parse(json);
  require(model.at("version").is_number() && model.at("version") == model_version,
          "the model's version is not {}, the one that this slant reads", model_version);
  const std::string device = model.at("device");
  require(device == "cpu" || device == "cuda", "the model's device is '{}'; it must be cpu or cuda",
          device);
  device_kind_ = device == "cpu" ? DeviceKind::cpu : DeviceKind::cuda;

  const auto labels = model.at("labels").get<std::vector<std::string>>();
  const nlohmann::json& nodes = model.at("nodes");
  require(nodes.is_array() && !nodes.empty(), "the model has no nodes");
  for (const nlohmann::json& given : nodes) {
    const std::size_t number = nodes_.size();
    Node& node = nodes_.emplace_back();
    if (!given.contains("scores")) {
      node = {feature_named(given.at("feature")), given.at("threshold"), given.at("below"),
              given.at("above")};
      require(std::min(node.below, node.above) > number &&
                  std::max(node.below, node.above) < nodes.size(),
              "the children of the model's node {} are not among the nodes after it", number);
      continue;
    }
    const auto scores = given.at("scores").get<std::vector<double>>();
    require(scores.size() == labels.size(), "the model's node {} has {} scores for {} labels",
            number, scores.size(), labels.size());
    for (std::size_t k = 0; k < scores.size(); ++k) {
      require(scores[k] >= 0 && scores[k] <= 1,
              "the model's node {} has the score {}; scores are from 0 to 1", number, scores[k]);
      node.scores[label_named(labels[k])] = scores[k];
    }
  }
} catch (const nlohmann::json::exception& error) {
  throw InvalidArgument(fmt::format("the model is malformed: {}", error.what()));
}

auto DecisionTree::judge(const Features& features) const -> Verdict {
  const auto values = named(features);
  const Node* node = nodes_.data();
  std::string path;
  while (node->below != 0) {
    const auto [name, value] = values[node->feature];
    const bool below = value <= node->threshold;
    path += fmt::format("{}{} {} {:.3g}", path.empty() ? "" : ", ", name, below ? "<=" : ">",
                        node->threshold);
    node = &nodes_[below ? node->below : node->above];
  }
  return {node->scores, path};
}

const DecisionTree* DecisionTree::built_in(DeviceKind kind) {
  if (kind != DeviceKind::cpu) return nullptr;
  static const DecisionTree tree(cpu_model);
  return &tree;
}

}  // namespace detail

Model Model::parse(std::string_view json) {
  return Model(std::make_shared<detail::DecisionTree>(json));
}

Model Model::load(const std::filesystem::path& path) try {
  std::ifstream file(path, std::ios::binary);
  std::string json(detail::max_model_bytes + 1, '\0');
  file.read(json.data(), std::ssize(json));
  if (file.fail() && !file.eof()) {
    const std::error_code code(errno, std::generic_category());
    throw FileError(fmt::format("cannot read {}: {}", path.string(), code.message()), code);
  }
  json.resize(file.gcount());
  return parse(json);
} catch (const InvalidArgument& error) {
  throw InvalidArgument(fmt::format("{}: {}", path.string(), error.what()));
}

DeviceKind Model::device_kind() const noexcept {
  return tree_->device_kind();
}

}  // namespace slant
