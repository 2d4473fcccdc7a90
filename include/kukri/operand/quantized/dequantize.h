/// @file
/// The device side of `Quantized` weights. A GEMM takes them through the stages as they are stored, and dequantises
/// them in registers.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/operand/parts.h>
#include <kukri/operand/quantized/quantized.h>
#include <kukri/operand/verify_header.h>

namespace kukri::detail {

/// Turns the bits that a lane holds of a record into fragments of `mma()`'s first operand.
template <class Element, WeightFormat kFormat>
class Dequantizer {
  static constexpr WeightRecord kRecord{kFormat};
  static constexpr int kEntrySize = kRecord.entry_bytes / 16;

 public:
  /// The scales of a lane's two columns, and then their zero points.
  using Entry = Vector<Element, kEntrySize>;
  using Words = Vector<u32, 4>;

  /// Where a lane's first words and entry are in a record.
  KUKRI_DEVICE static u32 words_of(int lane) { return sizeof(Words) * lane; }
  KUKRI_DEVICE static u32 entry_of(int lane) { return WeightRecord::kValueBytes + lane / 4 * sizeof(Entry); }

  /// How far after them are those for row `k`.
  KUKRI_DEVICE static u32 words_at(int k) { return k / 16 * WeightRecord(kFormat).bits / 16 * 512; }
  KUKRI_DEVICE static u32 entry_at(int k) {
    return k / WeightRecord(kFormat).scale_depth * WeightRecord(kFormat).entry_bytes;
  }

  /// For the 16 rows from `k` on.
  KUKRI_DEVICE static Array<u32, 4> fragment(const Words& words, const Entry& entry, int k) {
    constexpr WeightRecord record = kRecord;
    const int byte = k / 16 * record.bits;
    Array<u32, 4> fragment;
    KUKRI_UNROLL
    for (int j = 0; j < 4; ++j) {
      const Element zero = kFormat.zero_points ? entry[kEntrySize - 2 + j % 2] : convert<Element>(record.offset);
      fragment[j] = reinterpret_bits<u32>(__hmul2(unscaled(&words[byte % 16 / 4], j, zero), both(entry[j % 2])));
    }
    return fragment;
  }

 private:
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
    if constexpr (kRecord.bits == 4 && kRecord.floating) {
      return looked_up(words[0], j);
    } else if constexpr (kRecord.bits == 4) {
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

  /// The bits of a level, which is 0 or a normal number, rounded to the nearest `Element`.
  KUKRI_HOST_DEVICE static constexpr u32 level_bits(int code) {
    constexpr int kFraction = kHalf ? 10 : 7;
    const f64 level = level_of(kFormat.type, code);
    if (level == 0) return 0;
    f64 size = level < 0 ? -level : level;
    u32 exponent = kHalf ? 15 : 127;
    for (; size < 1; size *= 2) --exponent;
    for (; size >= 2; size /= 2) ++exponent;
    const u32 fraction = (static_cast<u32>((size - 1) * (2 << kFraction)) + 1) / 2;
    return (level < 0 ? 0x8000 : 0) + (exponent << kFraction) + fraction;
  }

  /// Byte `byte` of the four levels from `first` on.
  KUKRI_HOST_DEVICE static constexpr u32 table_word(int byte, int first) {
    u32 word = 0;
    for (int i = 0; i < 4; ++i) word |= (level_bits(first + i) >> 8 * byte & 0xFF) << 8 * i;
    return word;
  }

  /// Byte `kByte` of the levels of the four codes in the low half of `codes`.
  template <int kByte>
  KUKRI_DEVICE static u32 level_bytes(u32 codes) {
    constexpr u32 kTable[] = {table_word(kByte, 0), table_word(kByte, 4), table_word(kByte, 8), table_word(kByte, 12)};
    return arch::pick_bytes(arch::pick_bytes(kTable[0], kTable[1], codes & 0x7777),
                            arch::pick_bytes(kTable[2], kTable[3], codes & 0x7777), 0x3210 | (codes & 0x8888) >> 1);
  }

  /// The levels of codes `j` and `j + 4`. The four registers of a fragment share most of the work.
  KUKRI_DEVICE static Pair looked_up(u32 word, int j) {
    const auto neighbours = [&](u32 codes) {
      return arch::pick_bytes(level_bytes<0>(codes), level_bytes<1>(codes), j < 2 ? 0x5140 : 0x7362);
    };
    return reinterpret_bits<Pair>(
        arch::pick_bytes(neighbours(word), neighbours(word >> 16), j % 2 == 0 ? 0x5410 : 0x7632));
  }

  /// For values that bf16 holds exactly.
  KUKRI_DEVICE static Pair upper_halves(f32 first, f32 second) {
    return reinterpret_bits<Pair>(
        arch::pick_bytes(reinterpret_bits<u32>(first), reinterpret_bits<u32>(second), 0x7632));
  }
};

/// Stops the kernel if packed weights do not start with this header.
KUKRI_DEVICE void verify_header(const char* packed, const WeightHeader& header) {
  if (!starts_with(packed, header)) arch::trap("the header of the packed weights is not what the call says");
}

template <class T, WeightFormat kFormat>
struct UnpackKernel {
  using Job = UnpackJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    constexpr WeightFormat format = kFormat;
    constexpr int kWarps = Job::kThreads / 32;
    const AnyView& dense = job.dense;
    verify_header(job.packed, WeightHeader::of(format, kDataTypeOf<T>, dense.rows, dense.columns, dense.batch_count));
    for (s64 number = s64{arch::block_index()} * kWarps + arch::thread_index() / 32; number < job.records();
         number += s64{arch::block_count()} * kWarps) {
      unpack(job, number, arch::thread_index() % 32);
    }
  }

 private:
  using Reader = Dequantizer<T, kFormat>;

  KUKRI_DEVICE static void unpack(const Job& job, s64 number, int lane) {
    constexpr WeightRecord record(kFormat);
    const char* const start = job.packed + kWeightHeaderBytes + number * record.bytes();
    const s64 line = number / job.per_line;
    const s64 row = (number - line * job.per_line) * record.depth + s64{2} * (lane % 4);
    const s64 column = line % job.lines * WeightRecord::kColumns + lane / 4;
    T* const first =
        static_cast<T*>(const_cast<void*>(job.dense.data)) + job.dense.offset(row, column, line / job.lines);
    KUKRI_UNROLL
    for (int k = 0; k < record.depth; k += 16) {
      const auto fragment = Reader::fragment(
          arch::load_global<typename Reader::Words>(start + Reader::words_of(lane) + Reader::words_at(k)),
          arch::load_global<typename Reader::Entry>(start + Reader::entry_of(lane) + Reader::entry_at(k)), k);
      KUKRI_UNROLL
      for (int j = 0; j < 4; ++j) {
        const Coord at{k + j / 2 * 8, j % 2 * 8};
        if (column + at.n < job.dense.columns)
          store(first + at.n * job.dense.ld + at.m, job.dense.rows - row - at.m, fragment[j]);
      }
    }
  }

  KUKRI_DEVICE static void store(T* first, s64 left, u32 pair) {
    if (left > 1 && reinterpret_cast<u64>(first) % 4 == 0) return arch::store_global(first, pair);
    if (left > 0) arch::store_global(first, static_cast<u16>(pair));
    if (left > 1) arch::store_global(first + 1, static_cast<u16>(pair >> 16));
  }
};

/// A `FragmentLoader` for a first operand that is packed weights. A lane's values lie side by side in a record, so one
/// load serves several fragments.
template <class Traits, WeightFormat kFormat>
class WeightLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.b;

 public:
  using Element = ElementOf<Traits::kBlueprint.signature.b.element>;
  using Word = u32;
  using Fragment = Array<Word, 4>;

  KUKRI_DEVICE WeightLoader(int origin, int lane) {
    constexpr OperandTile tile = kTile;
    const u32 line = tile.stage_offset + tile.plain_offset(origin / WeightRecord::kColumns, 0);
    values_ = line + Reader::words_of(lane);
    entries_ = line + Reader::entry_of(lane);
  }

  KUKRI_DEVICE Fragment load(SharedAddress stage, int index, int k) const {
    constexpr OperandTile tile = kTile;
    constexpr WeightRecord record(kFormat);
    const SharedAddress start =
        stage + tile.plain_offset(index / WeightRecord::kColumns, k / record.depth * record.words());
    const int own = k % record.depth;
    const auto words = arch::load_shared<typename Reader::Words>(start + values_ + Reader::words_at(own));
    const auto entry = arch::load_shared<typename Reader::Entry>(start + entries_ + Reader::entry_at(own));
    return Reader::fragment(words, entry, own);
  }

 private:
  using Reader = Dequantizer<Element, kFormat>;

  u32 values_;
  u32 entries_;
};

template <class T, WeightFormat kFormat, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<Quantized<T, kFormat>, Traits, kOperand, kMatrix> : MatrixParts<Traits, kOperand, kMatrix> {
  using Iterator = RecordIterator<Traits, kOperand, typename MatrixParts<Traits, kOperand, kMatrix>::Iterator>;
  using Loader = WeightLoader<Traits, kFormat>;

  /// Stops the kernel if the header is not what it was told.
  KUKRI_DEVICE static void verify(const Operands<Traits>& operands, const ProblemShape& problem) {
    constexpr WeightFormat format = kFormat;
    if (problem.k == 0) return;
    arch::wait_for_earlier_kernels();
    const Slot& slot = operands.slot(kOperand, kMatrix);
    verify_header(slot.data - kWeightHeaderBytes,
                  WeightHeader::of(format, kDataTypeOf<T>, problem.k, problem.n, static_cast<s64>(slot.value[0])));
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
