// A user's process: it multiplies on a GPU, and prints which kernel served.
#include <iostream>

#include "generator/twins.hpp"

int main() {
  using namespace slant;
  const test::Twins<double> a(Device::cuda(), test::banded(256, 260, {0, 4}),
                              test::always(Format::dia));
  const KernelReport report = a.tested.kernel();
  std::cout << (report.generated ? "generated: " : "precompiled: ") << report.reason;
  return a.agree() ? 0 : 1;
}
