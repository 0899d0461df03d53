#pragma once

namespace slant::cli {

/// Prints the exception being handled to standard error and returns the exit status for it.
int report_current_exception() noexcept;

}  // namespace slant::cli
