#pragma once

// The file of a checkpoint. docs/kgs.md gives its layout.

#include <filesystem>
#include <functional>

#include "kgs/stepper.hpp"

namespace slant::kgs {

void write_checkpoint(Stepper& stepper, const std::filesystem::path& path, std::string_view note);

/// Reads and checks the header at once, and the arrays in `restore`.
class CheckpointReader {
public:
  explicit CheckpointReader(const std::filesystem::path& path);
  CheckpointReader(const CheckpointReader&) = delete;
  CheckpointReader& operator=(const CheckpointReader&) = delete;
  ~CheckpointReader();

  const CheckpointInfo& info() const noexcept;
  const Start& start() const noexcept;

  /// Gives `make` a visitor, which must be shown all of the state in the order that it was saved.
  void restore(const Device& device, const std::function<void(StateVisitor&)>& make);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slant::kgs
