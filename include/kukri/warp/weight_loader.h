/// @file
/// Brings quantised weights from a shared tile into registers, and dequantises them there.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/core/convert.h>
#include <kukri/warp/fragment_loader.h>

namespace kukri::detail {

/// A `FragmentLoader` for a first operand that is packed weights. A lane's values lie side by side in a record, so one
/// load serves several fragments.
template <class Traits>
class WeightLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.b;
  static constexpr WeightFormat kFormat = Traits::kBlueprint.signature.b_form.weights;
  static constexpr WeightRecord kRecord{kFormat};

 public:
  using Element = ElementOf<Traits::kBlueprint.signature.b.element>;
  using Word = u32;
  using Fragment = Array<Word, 4>;

  KUKRI_DEVICE WeightLoader(int origin, int lane) {
    constexpr OperandTile tile = kTile;
    const u32 line = tile.stage_offset + tile.plain_offset(origin / WeightRecord::kColumns, 0);
    values_ = line + 16 * lane;
    entries_ = line + WeightRecord::kValueBytes + lane / 4 * sizeof(Entry);
  }

  KUKRI_DEVICE Fragment load(SharedAddress stage, int index, int k) const {
    constexpr OperandTile tile = kTile;
    constexpr WeightRecord record = kRecord;
    const SharedAddress start =
        stage + tile.plain_offset(index / WeightRecord::kColumns, k / record.depth * record.words());
    const int byte = k % record.depth / 16 * record.bits;
    const auto words = arch::load_shared<Vector<u32, 4>>(start + values_ + byte / 16 * 512);
    const auto entry =
        arch::load_shared<Entry>(start + entries_ + k % record.depth / record.scale_depth * record.entry_bytes);
    Fragment fragment;
    KUKRI_UNROLL
    for (int j = 0; j < 4; ++j) {
      const Element zero = kFormat.zero_points ? entry[kEntrySize - 2 + j % 2] : convert<Element>(record.offset);
      fragment[j] = reinterpret_bits<u32>(__hmul2(unscaled(&words[byte % 16 / 4], j, zero), both(entry[j % 2])));
    }
    return fragment;
  }

 private:
  /// The scales of a lane's two columns, and then their zero points.
  static constexpr int kEntrySize = kRecord.entry_bytes / 16;
  using Entry = Vector<Element, kEntrySize>;
  static constexpr bool kHalf = kSame<Element, f16>;
  using Pair = Select<kHalf, __half2, __nv_bfloat162>;

  KUKRI_DEVICE static Pair both(Element value) { return {value, value}; }

  /// The two weights of register `j`, less their zero point. It is exact.
  ///
  /// An integer that is put in the low bits of a power of two, where they count 1, has been converted.
  KUKRI_DEVICE static Pair unscaled(const u32* words, int j, Element zero) {
    constexpr u32 kPower = kHalf ? 0x64006400 : 0x43004300;
    const auto without_power = [&](u32 bits) {
      return __hsub2(reinterpret_bits<Pair>(bits), __hadd2(reinterpret_bits<Pair>(u32{kPower}), both(zero)));
    };
    if constexpr (kRecord.bits == 4) {
      return without_power(arch::mask_and_set(words[0] >> 4 * j, 0x000F000F, kPower));
    } else if constexpr (kRecord.floating) {
      constexpr auto kFp8 = kFormat.type == WeightType::E4M3 ? __NV_E4M3 : __NV_E5M2;
      const __half2 pair(__nv_cvt_fp8x2_to_halfraw2(static_cast<u16>(words[j / 2] >> 16 * (j % 2)), kFp8));
      if constexpr (kHalf) {
        return pair;
      } else {
        return upper_halves(__low2float(pair), __high2float(pair));
      }
    } else if constexpr (kHalf) {
      return without_power(arch::pick_bytes(words[j / 2], kPower, j % 2 == 0 ? 0x5150 : 0x5352));
    } else {
      // bf16 has too few low bits for a byte.
      const auto value = [&](int byte) {
        return reinterpret_bits<f32>(arch::pick_bytes(words[j / 2], 0x4B000000, 0x7440 + byte)) -
               (0x1p23F + widen(zero));
      };
      return upper_halves(value(j % 2 * 2), value(j % 2 * 2 + 1));
    }
  }

  /// For values that bf16 holds exactly.
  KUKRI_DEVICE static Pair upper_halves(f32 first, f32 second) {
    return reinterpret_bits<Pair>(
        arch::pick_bytes(reinterpret_bits<u32>(first), reinterpret_bits<u32>(second), 0x7632));
  }

  u32 values_;
  u32 entries_;
};

/// The loader of the instruction's first operand.
template <class Traits>
using FirstLoader = Select<Traits::kBlueprint.signature.quantized(), WeightLoader<Traits>,
                           FragmentLoader<Traits, first_operand(Traits::kBlueprint.config.swap)>>;

}  // namespace kukri::detail
