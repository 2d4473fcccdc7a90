/// @file
/// Sums as the tensor cores hold them.
#pragma once

#include <kukri/core/convert.h>

namespace kukri::detail {

/// `kSize` accumulators of a real type, in the registers that the instructions take. f16 ones pair up.
template <class T, int kSize>
struct Accumulators {
  using Register = Select<kSame<T, f64>, f64, u32>;
  static constexpr int kPerRegister = sizeof(T) == 2 ? 2 : 1;

  Array<Register, kSize / kPerRegister> registers;

  /// The register that holds accumulator `index`.
  KUKRI_DEVICE Register* at(int index) { return &registers[index / kPerRegister]; }

  KUKRI_DEVICE Widened<T> get(int index) const {
    const auto held = reinterpret_bits<Array<T, kPerRegister>>(registers[index / kPerRegister]);
    return widen(held[index % kPerRegister]);
  }

  KUKRI_DEVICE Array<Widened<T>, kSize> unpack() const {
    Array<Widened<T>, kSize> values;
    KUKRI_UNROLL
    for (int i = 0; i < kSize; ++i) values[i] = get(i);
    return values;
  }

  KUKRI_DEVICE void pack(const Array<Widened<T>, kSize>& values) {
    KUKRI_UNROLL
    for (int i = 0; i < kSize; i += kPerRegister)
      *at(i) = reinterpret_bits<Register>(convert_run<T, kPerRegister>(&values[i]));
  }

  /// Adds f32 sums, times their `SumFactors`, to the accumulators from `first` on, with ordinary rounding.
  template <int kCount, class Factors>
  KUKRI_DEVICE void promote(int first, const Accumulators<T, kCount>& part, const Factors& factors) {
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i)
      *at(first + i) = reinterpret_bits<Register>(multiply_add(part.get(i), factors.of(first + i), get(first + i)));
  }
};

}  // namespace kukri::detail
