#pragma once

#include <map>
#include <vector>

#include "slant/state_visitor.hpp"
#include "slant/vector.hpp"

namespace slant::test {

/// Keeps a solver's state on the host.
class Saved final : public StateVisitor {
public:
  explicit Saved(const Device& device) : device_(device) {}

  bool restores = false;

  void number(const std::string& name, double& value) override {
    restores ? value = numbers_.at(name) : numbers_[name] = value;
  }

  void integer(const std::string& name, int& value, int /*least*/, int /*most*/) override {
    double wide = value;
    number(name, wide);
    value = static_cast<int>(wide);
  }

  void array(const std::string& name, void* data, std::size_t bytes) override {
    const VectorView<double> view(device_, static_cast<double*>(data),
                                  static_cast<Index>(bytes / sizeof(double)));
    arrays_[name].resize(view.size());
    restores ? copy<double>(device_, arrays_[name], view)
             : copy<double>(device_, view, arrays_[name]);
  }

private:
  Device device_;
  std::map<std::string, double> numbers_;
  std::map<std::string, std::vector<double>> arrays_;
};

}  // namespace slant::test
