/// @file
/// What the stored files hold. Releases wrote them from these values, which therefore never change.
#pragma once

#include <kukri/library/gemm.h>
#include <kukri/util/files.h>

#include <cmath>
#include <deque>

#include "support/matrix.h"

namespace kukri::test::released {

inline constexpr s64 kRows = 9;
inline constexpr s64 kColumns = 21;

/// A file of packed weights. Its last records along K and N are padded.
struct WeightFile {
  const char* name;
  DataType element;
  WeightFormat format;
  s64 depth;
  s64 batch_count;
  int least;  ///< Of the values and the zero points.
  int count;

  double value(s64 k, s64 j, s64 batch) const { return least + (37 * k + 101 * j + k * j + 59 * batch) % 257 % count; }
  double zero_point(s64 group, s64 j, s64 batch) const { return format.zero_points ? value(group + 1, j, batch) : 0; }
  static double scale(s64 group, s64 j, s64 batch) { return std::ldexp(1, (group + 2 * j + batch) % 5 - 2); }

  /// What an element stands for, which both 16-bit types hold exactly.
  cf64 operator()(s64 k, s64 j, s64 batch) const {
    const s64 group = format.group > 0 ? k / format.group : 0;
    return {(value(k, j, batch) - zero_point(group, j, batch)) * scale(group, j, batch), 0};
  }

  AnyOperand operand(const void* data) const {
    return {{{element, ColumnMajor}, data, depth, kColumns, 0, batch_count}, {.weights = format}};
  }
};

inline constexpr WeightFile kWeightFiles[]{
    {"u4.weights", DataType::BF16, {WeightType::U4, 128, true}, 149, 2, 0, 16},
    {"s4.weights", DataType::F16, {WeightType::S4, 32, false}, 150, 1, -8, 16},
    {"u8.weights", DataType::F16, {WeightType::U8, 256, true}, 264, 1, 0, 256},
    {"s8.weights", DataType::BF16, {WeightType::S8, 32, true}, 100, 1, -128, 256},
    {"e4m3.weights", DataType::BF16, {WeightType::E4M3, 0, false}, 100, 1, -15, 31},
    {"e5m2.weights", DataType::F16, {WeightType::E5M2, 64, false}, 100, 1, -7, 15}};

/// A GEMM on operands of its own, with its result from the host.
class Problem {
 public:
  library::Operation operation;
  Config request;  ///< What its entry in the tuning file was completed from. The library never picks such a band.

  testing::AssertionResult has_result() { return matrices_.front().holds(expected_); }

  static Problem plain() {
    Problem p({.tile = {64, 32}, .stages = 3, .partition = Partition::SplitK, .slices = 2, .band = 71});
    const Matrix& a = p.add({DataType::F32, ColumnMajor}, kRows, 200, pattern_a);
    const Matrix& b = p.add({DataType::F32, RowMajor}, 200, kColumns, pattern_b);
    p.finish(a.view(), b.view(), {}, product(a, b));
    return p;
  }

  static Problem grouped() {
    Problem p({.tile = {64, 32}, .stages = 3, .band = 72});
    const Matrix& a = p.add({DataType::F16, RowMajor}, kRows, 40, pattern_a);
    const Matrix& b = p.add({DataType::F16, ColumnMajor}, 40, kColumns, pattern_b, 2);
    const Matrix& ends = p.add({DataType::S32}, 1, 2, [](s64, s64 i, s64) { return cf64{i == 0 ? 4.0 : kRows, 0}; });
    AnyOperand groups(a.view(), {.grouping = Grouping::AlongM});
    groups.groups = group_ends(static_cast<const int*>(ends.view().data), 2);
    p.finish(groups, b.view(), {}, [sums = product(a, b)](s64 i, s64 j, s64) { return sums(i, j, i < 4 ? 0 : 1); });
    return p;
  }

  static Problem scaled() {
    Problem p({.tile = {64, 128}, .stages = 3, .band = 73});
    const Matrix& a = p.add({DataType::E4M3, RowMajor}, kRows, 128, pattern_a);
    const Matrix& b = p.add({DataType::E4M3, ColumnMajor}, 128, kColumns, pattern_b);
    AnyOperand left(a.view(), {.scaled = true, .scale_block = 1});
    AnyOperand right(b.view(), {.scaled = true, .scale_block = 128});
    left.scales = p.add({DataType::F32}, kRows, 1, constant(2)).view();
    right.scales = p.add({DataType::F32}, 1, 1, constant(3)).view();
    p.finish(left, right, {}, [sums = product(a, b)](s64 i, s64 j, s64) { return cf64{6 * sums(i, j, 0).x, 0}; });
    return p;
  }

  static Problem fused() {
    Problem p({.tile = {64, 32}, .stages = 3, .band = 74});
    const Matrix& a = p.add({DataType::BF16, RowMajor}, kRows, 40, pattern_a);
    const Matrix& b = p.add({DataType::BF16, ColumnMajor}, 40, kColumns, pattern_b);
    const Matrix& bias = p.add({DataType::F32}, 1, kColumns, pattern_c);
    const Matrix& residual = p.add({DataType::BF16, RowMajor}, kRows, kColumns, pattern_c);
    AnyOperand gated(b.view(), {.gated = true});
    gated.up = b.view();
    p.finish(a.view(), gated,
             {.bias = library::Input{PortKind::PerColumn, bias.view()},
              .activation = library::Activation::Relu,
              .residual = library::Input{PortKind::PerElement, residual.view()}},
             [sums = product(a, b)](s64 i, s64 j, s64) {
               const double sum = sums(i, j, 0).x;
               return cf64{std::max(0.0, sum + pattern_c(0, j, 0).x) * sum + pattern_c(i, j, 0).x, 0};
             });
    return p;
  }

  static Problem quantised(const std::filesystem::path& folder, const WeightFile& file) {
    Problem p({.tile = {16, 64}, .stages = 3, .band = 75}, file.batch_count);
    const std::string bytes = util::read_file(folder / file.name);
    p.packed_ = util::DeviceBuffer(std::vector<u8>(bytes.begin(), bytes.end()));
    const Matrix& a = p.add({file.element, RowMajor}, kRows, file.depth, pattern_a, file.batch_count);
    const Matrix& b = p.add({DataType::F32}, file.depth, kColumns, file, file.batch_count);
    p.finish(a.view(), file.operand(p.packed_.data()), {}, product(a, b));
    return p;
  }

  /// Those of the tuning file.
  static std::array<Problem, 5> tuned(const std::filesystem::path& folder) {
    return {plain(), grouped(), scaled(), fused(), quantised(folder, kWeightFiles[0])};
  }

 private:
  explicit Problem(const Config& request, s64 batch_count = 1) : request(request) {
    add({DataType::F32, RowMajor}, kRows, kColumns, {}, batch_count);
  }

  const Matrix& add(MatrixType type, s64 rows, s64 columns, const Values& values, s64 batch_count = 1) {
    return matrices_.emplace_back(type, rows, columns, values, kAligned, batch_count);
  }

  void finish(const AnyOperand& a, const AnyOperand& b, library::Recipe recipe, Values expected) {
    recipe.d = matrices_.front().view();
    util::throw_if_failed(library::make_operation(a, b, recipe, operation));
    expected_ = std::move(expected);
  }

  std::deque<Matrix> matrices_;  ///< D comes first.
  util::DeviceBuffer<u8> packed_;
  Values expected_;
};

}  // namespace kukri::test::released
