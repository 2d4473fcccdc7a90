// Writes the packed weights and the tuning file of a release into the current folder.
#include "released/problems.h"

namespace kukri::test::released {
namespace {

void write_weights(const WeightFile& file) {
  const WeightType type = file.format.type;
  const bool nibbles = type == WeightType::S4 || type == WeightType::U4;
  const DataType integer = file.least < 0 ? DataType::S8 : DataType::U8;
  DataType stored = nibbles ? DataType::U8 : integer;
  if (type == WeightType::E4M3) stored = DataType::E4M3;
  if (type == WeightType::E5M2) stored = DataType::E5M2;

  const auto matrix = [&](DataType element, s64 rows, auto value) {
    const auto values = [&](s64 i, s64 j, s64 batch) { return cf64{value(i, j, batch), 0}; };
    return Matrix({element}, rows, kColumns, values, {}, file.batch_count);
  };
  const Matrix values = matrix(stored, nibbles ? (file.depth + 1) / 2 : file.depth, [&](s64 i, s64 j, s64 batch) {
    const auto nibble = [&](s64 k) { return static_cast<int>(file.value(k, j, batch)) & 15; };
    return nibbles ? nibble(2 * i) + 16 * nibble(2 * i + 1) : file.value(i, j, batch);
  });
  const s64 groups = file.format.group > 0 ? detail::ceil_div<s64>(file.depth, file.format.group) : 1;
  const Matrix scales = matrix(file.element, groups, WeightFile::scale);
  const Matrix zeros = matrix(integer, groups, [&](s64 i, s64 j, s64 batch) { return file.zero_point(i, j, batch); });

  const util::DeviceBuffer<char> packed(packed_bytes(file.operand(nullptr)));
  const PlainWeights plain{values.view(), scales.view(), file.format.zero_points ? zeros.view() : AnyView{}};
  util::throw_if_failed(library::pack_weights(plain, file.operand(packed.data())));
  const std::vector<char> bytes = packed.to_host();
  util::write_file(file.name, {bytes.data(), bytes.size()});
}

void write_tuning() {
  for (const Problem& problem : Problem::tuned(".")) {
    Plan plan;
    util::throw_if_failed(library::plan_gemm(problem.operation, {}, problem.request, plan));
    util::throw_if_failed(library::store_tuning("tuning.json", problem.operation, plan.config));
  }
}

}  // namespace
}  // namespace kukri::test::released

int main() try {
  using namespace kukri::test::released;
  for (const WeightFile& file : kWeightFiles) write_weights(file);
  write_tuning();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
