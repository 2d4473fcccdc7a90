/// @file
/// The emulator's arithmetic, as an expectation for the hardware's.
#pragma once

#include "support/matrix.h"
#include "tensor_core.h"

namespace kukri::test {

/// D + A B for one instruction. A is row-major, B column-major and D row-major and packed.
inline Values modelled_sums(const MmaOperation& operation, const Matrix& a, const Matrix& b, const Matrix& d) {
  const auto lines_of = [](const AnyView& view) {
    std::vector<emulator::Line> lines(view.lines());
    const s64 bytes = view.ld * size_of(view.type.element);
    for (s64 i = 0; i < view.lines(); ++i) {
      util::throw_if_failed(
          cudaMemcpy(&lines[i], static_cast<const char*>(view.data) + i * bytes, bytes, cudaMemcpyDeviceToHost));
    }
    return lines;
  };
  const AnyView view = d.view();
  std::vector<f64> sums(view.rows * view.columns);
  util::throw_if_failed(
      cudaMemcpy(sums.data(), view.data, sums.size() * size_of(operation.accumulator), cudaMemcpyDeviceToHost));
  emulator::multiply(operation, lines_of(a.view()), lines_of(b.view()), sums.data());
  return [=](s64 i, s64 j, s64) { return util::load_element(operation.accumulator, sums.data(), view.offset(i, j)); };
}

}  // namespace kukri::test
