#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "support/scalars.hpp"

namespace slant::test {

/// A device vector with guard values on both sides. Those of an input are NaN, which spoils any
/// result that uses them; those of an output are finite, so that any update changes them.
template <Scalar T>
class Guarded {
public:
  /// `shift` moves the vector off its alignment, by that many real numbers.
  static Guarded input(const Device& device, const Values& values, Index shift) {
    return Guarded(device, values, shift, std::numeric_limits<Real>::quiet_NaN());
  }

  static Guarded output(const Device& device, const Values& values, Index shift) {
    return Guarded(device, values, shift, output_guard);
  }

  VectorView<T> view() {
    return {storage_.device(), reinterpret_cast<T*>(storage_.data() + first_), size_};
  }

  /// An output's elements. Throws if a guard has changed.
  Values read() const {
    const std::vector<Real> all = storage_.to_host();
    const auto is_guard = [](Real value) { return value == output_guard; };
    if (!std::all_of(all.begin(), all.begin() + first_, is_guard) ||
        !std::all_of(all.end() - guard_length, all.end(), is_guard)) {
      throw std::logic_error("the library wrote outside a vector");
    }
    Values values(size_);
    for (Index i = 0; i < size_; ++i) {
      const Real* element = &all[first_ + i * parts];
      values[i] = Complex(element[0], parts == 2 ? element[1] : 0);
    }
    return values;
  }

private:
  using Real = RealOf<T>;
  static constexpr Index parts = std::floating_point<T> ? 1 : 2;
  static constexpr Index guard_length = 64;
  static constexpr Real output_guard = -12345;

  Guarded(const Device& device, const Values& values, Index shift, Real guard)
      : first_(guard_length + shift),
        size_(std::ssize(values)),
        storage_(device, pad(values, guard)) {}

  std::vector<Real> pad(const Values& values, Real guard) const {
    std::vector<Real> all(first_ + size_ * parts + guard_length, guard);
    for (Index i = 0; i < size_; ++i) {
      Real* element = &all[first_ + i * parts];
      element[0] = static_cast<Real>(values[i].real());
      if (parts == 2) element[1] = static_cast<Real>(values[i].imag());
    }
    return all;
  }

  Index first_;
  Index size_;
  Vector<Real> storage_;
};

}  // namespace slant::test
