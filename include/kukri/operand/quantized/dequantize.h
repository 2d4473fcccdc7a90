/// @file
/// The device side of `Quantized` weights, which go through the stages as they are stored and are dequantised in
/// registers.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/operand/parts.h>
#include <kukri/operand/quantized/quantized.h>

namespace kukri::detail {

/// A `FragmentLoader` for a first operand that is packed weights. A lane's values lie side by side in a record, so one
/// load serves several fragments.
template <class Traits, WeightFormat kFormat>
class WeightLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.b;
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

template <class T, WeightFormat kFormat, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<Quantized<T, kFormat>, Traits, kOperand, kMatrix> : MatrixParts<Traits, kOperand, kMatrix> {
  using Iterator = RecordIterator<Traits, typename MatrixParts<Traits, kOperand, kMatrix>::Iterator>;
  using Loader = WeightLoader<Traits, kFormat>;

  /// Stops the kernel if the header is not what it was told.
  KUKRI_DEVICE static void verify(const Operands<Traits>& operands, const ProblemShape& problem) {
    constexpr WeightFormat format = kFormat;
    if (problem.k == 0) return;
    arch::wait_for_earlier_kernels();
    const Slot& slot = operands.slot(kOperand, kMatrix);
    const auto expected = reinterpret_bits<Array<u64, kWeightHeaderBytes / 8>>(
        WeightHeader::of(format, kDataTypeOf<T>, problem.k, problem.n, static_cast<s64>(slot.value[0])));
    u64 differences = 0;
    KUKRI_UNROLL
    for (int i = 0; i < WeightHeader::kUsedWords; ++i)
      differences |= expected[i] ^ arch::load_global<u64>(slot.data - kWeightHeaderBytes + sizeof(u64) * i);
    if (differences != 0) arch::trap("the header of the packed weights is not what the call says");
  }

  /// The padding of integers is zero bits, which a zero point and a scale can turn into an infinity. So it gets its
  /// column's zero point.
  static constexpr bool kMendsTail = !WeightRecord(kFormat).floating;

  KUKRI_DEVICE static void mend_tail(SharedAddress stage, int depth, int /*width*/, int thread) {
    constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
    constexpr OperandTile tile = Traits::kBlueprint.b;
    constexpr WeightRecord record(kFormat);
    constexpr int kWords = WeightRecord::kValueBytes / 4;
    constexpr u32 kMost = (1 << record.bits) - 1;
    const int inside = depth % record.depth;
    KUKRI_UNROLL_BY(1)
    for (int i = thread; inside > 0 && i < tile.layout.lines * kWords; i += kThreads) {
      const SharedAddress start =
          stage + tile.stage_offset + tile.plain_offset(i / kWords, depth / record.depth * record.words());
      const int byte = i % kWords * 4;
      if (record.place(byte, 32 / record.bits - 1).m < inside) continue;
      u32 word = arch::load_shared<u32>(start + byte);
      KUKRI_UNROLL
      for (int value = 0; value < 32 / record.bits; ++value) {
        const Coord at = record.place(byte, value);
        u32 zero = record.offset;
        if constexpr (kFormat.zero_points)
          zero = smaller<u32>(kMost, convert<u8>(arch::load_shared<Mutable<T>>(start + record.zero_point_offset(at))));
        if (at.m >= inside) word = (word & ~(kMost << record.bits * value)) | zero << record.bits * value;
      }
      arch::store_shared(start + byte, word);
    }
  }
};

}  // namespace kukri::detail
