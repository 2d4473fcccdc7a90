/// @file
/// A B of quantised weights.
#pragma once

#include <kukri/operand/operand.h>
#include <kukri/operand/quantized/format.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/device/stored_header.h>
#include <kukri/operand/matrix_plan.h>
#endif

namespace kukri {
namespace detail {

/// Its aspect's setting tells formats apart, and is 0 for one that is not valid.
struct Quantization {
  KUKRI_RULE(
      "quantised weights are a B with a valid format, for an f16 or bf16 A in problems that do not divide K; they "
      "need tensor cores, swap, no transposed B and a tile.k of whole records (128 for 4 bits, 64 for 8)");

  static constexpr bool allows(const Aspect& self, const Config& config, const Signature& signature, Operand operand) {
    const bool halves = signature.a.element == DataType::F16 || signature.a.element == DataType::BF16;
    return self.setting != 0 && operand == Operand::B && halves && signature.divided() != Axis::K &&
           config.instruction != Instruction::Fma && config.swap == Toggle::On &&
           !includes(config.transpose, Operand::B) && config.tile.k % signature.b_needs.encoding.depth == 0;
  }

  static constexpr StepNeeds needs(const Aspect& /*self*/, const Blueprint& /*blueprint*/, Operand /*operand*/) {
    return {.registers = 24};
  }

  static constexpr OperandNeeds of(const WeightFormat& format) {
    const int setting = is_valid(format) ? format.group + 16 * format.zero_points + static_cast<int>(format.type) : 0;
    return OperandNeeds{.encoding = WeightRecord(format).encoding()}.with<Quantization>(setting);
  }
};

}  // namespace detail

/// A B of quantised weights that stand for elements of type `T`, which is A's: f16 or bf16. `data` is a buffer of
/// `packed_bytes()` that `pack_weights()` has filled.
///
/// @code
/// Quantized<bf16, WeightFormat{WeightType::U4, 128}> w{buffer, k, n};
/// @endcode
template <class T, WeightFormat kFormat>
struct Quantized {
  static_assert(detail::is_valid(kFormat),
                "kukri: a WeightFormat needs a type, a group of 0, 32, 64 or a multiple of 128, and integers if it has "
                "zero points");
  /// @cond
  using Rules = detail::Quantization;
  using Kind = Quantized<const T, kFormat>;
  static constexpr MatrixType kType{kDataTypeOf<T>, ColumnMajor};
  static constexpr OperandNeeds kNeeds = Rules::of(kFormat);
  /// @endcond
  detail::Select<detail::kSame<T, detail::Mutable<T>>, void, const void>* data = nullptr;
  s64 rows = 0;  ///< K.
  s64 columns = 0;
  s64 batch_count = 1;
};

#ifdef KUKRI_HOST_SIDE
namespace detail {

/// Such as "1 x 40 x 16 of u4 in groups of 128 with f16 scales".
struct HeaderText {
  char text[160];

  explicit HeaderText(const WeightHeader& header) {
    constexpr const char* kTypes[] = {"an unknown type", "s4", "u4", "s8", "u8", "e4m3", "e5m2", "e2m1", "nf4"};
    std::snprintf(text, sizeof text, "%lld x %lld x %lld of %s in groups of %lld with %s scales%s", header.batch_count,
                  header.rows, header.columns, kTypes[header.type <= 8 ? header.type : 0], header.group,
                  header.is_bf16 != 0 ? "bf16" : "f16", header.zero_points != 0 ? " and zero points" : "");
  }
};

inline Status compare_headers(const char* name, const WeightHeader& found, const WeightHeader& expected) {
  if (found.magic != expected.magic)
    return {StatusCode::InvalidArgument, "%s does not start with the header of packed weights", name};
  if (found.version != expected.version) {
    return {StatusCode::NotSupported, "%s has format version %u, but this release reads only version %u", name,
            found.version, expected.version};
  }
  if (__builtin_memcmp(&found, &expected, sizeof(u64) * WeightHeader::kUsedWords) == 0) return {};
  return {StatusCode::InvalidArgument, "%s was packed as %s, but is used as %s", name, HeaderText(found).text,
          HeaderText(expected).text};
}

/// The kernel compares the header again, and finds the number of matrices in the slot's value.
KUKRI_HIDDEN inline Status bind_packed(Binding& binding, int matrix, Slot& slot) {
  const Tensor& weights = binding.call.tensors[matrix];
  const AnyView& view = weights.view;
  const auto format = reinterpret_bits<Array<int, 4>>(weights.value);
  const WeightHeader expected = WeightHeader::of({static_cast<WeightType>(format[0]), format[1], format[2] != 0},
                                                 view.type.element, view.rows, view.columns, view.batch_count);
  if (binding.call.shape().k > 0) {
    KUKRI_TRY(check_stored_header(view.data, expected, binding.launch.options.stream, [&](const WeightHeader& found) {
      return compare_headers(weights.name, found, expected);
    }));
  }
  KUKRI_TRY(bind_matrix(binding, matrix, slot));
  slot.value[0] = view.batch_count;
  return {};
}

KUKRI_HIDDEN inline void describe_packed(const AnyView& view, const WeightFormat& format, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.check = check_records, .bind = bind_packed};
  call.add_operand(place, view, kPlanner).value =
      reinterpret_bits<Array<u64, 2>>(Array<int, 4>{static_cast<int>(format.type), format.group, format.zero_points});
}

template <class T, WeightFormat kFormat>
void describe(const Quantized<T, kFormat>& operand, Place place, Call& call) {
  describe_packed({operand.kType, operand.data, operand.rows, operand.columns, 0, operand.batch_count}, kFormat, place,
                  call);
}

}  // namespace detail
#endif

}  // namespace kukri
