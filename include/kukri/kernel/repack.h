/// @file
/// The kernel that copies operands into the workspace, in the form that a GEMM kernel reads.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/arch/thread.h>
#include <kukri/core/math.h>
#include <kukri/core/shape.h>
#include <kukri/iterator/unaligned_load.h>
#include <kukri/kernel/repack_job.h>

namespace kukri::detail {

/// With `kSplit`, the elements are f32, and each eight along a target line become their tf32 roundings followed by
/// what those leave over.
template <int kBytes, bool kSplit>
class Repack {
  static constexpr int kLength = RepackShape(kBytes).piece_length;
  static constexpr int kLines = RepackShape(kBytes).cell_lines;
  using Cell = Array<Piece, kLines>;

 public:
  KUKRI_DEVICE static void copy_tile(const RepackJob& job, u32 tile, int batch) {
    if (!kSplit && job.spreads) return copy_piece(job, tile * RepackShape::kThreads + arch::thread_index(), batch);
    // A warp covers 8 x 4 cells, so that it moves whole sectors whichever way the lines run.
    const int thread = arch::thread_index();
    const int position = (tile % job.along * RepackShape::kSide + thread / 32 % 2 * 8 + thread % 8) * kLength;
    const int line = (tile / job.along * RepackShape::kSide + thread / 64 * 4 + thread % 32 / 8) * kLines;
    const Cell cell = load(job, batch, line, position);
    char* const target = job.target + batch * job.target_batch_stride;
    KUKRI_UNROLL
    for (int i = 0; i < kLines; ++i) {
      if (job.transposes) {
        const int from = i / kLength * kLength;
        store(job, target, {position + i - from, line + from}, {job.length, job.lines}, column(cell, from, i - from));
      } else {
        store(job, target, {line + i, position}, {job.lines, job.length}, cell[i]);
      }
    }
  }

 private:
  KUKRI_DEVICE static void copy_piece(const RepackJob& job, u32 number, int batch) {
    const Coord at{static_cast<int>(number / job.along), static_cast<int>(number % job.along * kLength)};
    if (at.m >= job.lines) return;
    ElementLoad<kBytes> load;
    load.start(job.source.matrix(batch) + at.m * job.source.line_stride + s64{at.n} * kBytes,
               smaller(kLength, job.length - at.n) * kBytes);
    store(job, job.target + batch * job.target_batch_stride, at, {job.lines, job.length}, load.get());
  }

  KUKRI_DEVICE static Cell load(const RepackJob& job, int batch, int line, int position) {
    // A cell of bytes only just fits the registers.
    constexpr int kAtOnce = kBytes == 1 && arch::kArch != 90 ? 2 : 4;
    const char* const matrix = job.source.matrix(batch);
    const char* const first = matrix + line * job.source.line_stride + s64{position} * kBytes;
    const int along = smaller(kLength, larger(0, job.length - position)) * kBytes;
    const auto source = [&](int i) { return first + i * job.source.line_stride; };
    const auto bytes = [&](int i) { return line + i < job.lines ? along : 0; };
    Cell cell;
    KUKRI_UNROLL
    for (int base = 0; base < kLines; base += kAtOnce) {
      Array<UnalignedLoad<kBytes>, kAtOnce> loads{};
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i)
        loads[i].start(source(base + i), bytes(base + i), matrix, job.source.matrix_bytes);
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i) cell[base + i] = loads[i].get(source(base + i), bytes(base + i));
    }
    return cell;
  }

  /// Element `index` of each of the pieces from `first` on.
  KUKRI_DEVICE static Piece column(const Cell& cell, int first, int index) {
    constexpr int kPart = smaller(kBytes, 4);
    Piece piece{};
    KUKRI_UNROLL
    for (int to = 0; to < 16; to += kPart) {
      const int from = index * kBytes + to % kBytes;
      piece[to / 4] |= (cell[first + to / kBytes][from / 4] >> 8 * (from % 4) & ~0U >> (32 - 8 * kPart))
                       << 8 * (to % 4);
    }
    return piece;
  }

  /// `at` and `extent` are the target's (line, position), before any splitting.
  KUKRI_DEVICE static void store(const RepackJob& job, char* target, Coord at, Coord extent, const Piece& piece) {
    if (at.m >= extent.m || at.n >= (kSplit ? round_up(extent.n, 8) : extent.n)) return;
    char* const line = target + at.m * job.target_line_stride;
    if constexpr (kSplit) {
      Vector<f32, 4> high;
      Vector<f32, 4> low;
      KUKRI_UNROLL
      for (int i = 0; i < 4; ++i) split(reinterpret_bits<f32>(piece[i]), high[i], low[i]);
      arch::store_global(line + (s64{at.n} + at.n / 8 * 8) * kBytes, high);
      arch::store_global(line + (s64{at.n} + at.n / 8 * 8 + 8) * kBytes, low);
    } else {
      arch::store_global(line + s64{at.n} * kBytes, piece);
    }
  }

  KUKRI_DEVICE static void split(f32 value, f32& high, f32& low) {
    constexpr f32 kLargest = 0x1.FFCp127F;
    const bool finite = fabsf(value) <= 0x1.FFFFFEp127F;
    // The largest values must not round up to infinity.
    high = round_to_tf32(finite ? fminf(fmaxf(value, -kLargest), kLargest) : value);
    low = finite ? round_to_tf32(value - high) : 0;
  }
};

template <int kBytes, bool kSplit>
struct RepackKernel {
  using Job = RepackParams;
  static constexpr int kBlocksPerSm = kBytes > 1 && arch::kArch == 90 ? 3 : 2;

  KUKRI_DEVICE static void run(const Job& params) {
    // Every launch finds its parameters missing from the constant cache.
    KUKRI_UNROLL
    for (const RepackJob& job : params.jobs) arch::demand(job.source.indirect ^ static_cast<u32>(job.tiles));
    arch::wait_for_earlier_kernels();
    arch::admit_next_kernel();
    for (s64 i = arch::block_index(); i < params.tiles(); i += arch::block_count()) {
      int number = 0;
      s64 tile = i;
      while (tile >= params.jobs[number].tiles) tile -= params.jobs[number++].tiles;
      const RepackJob& job = params.jobs[number];
      // A 64-bit division would take as long as a small job's whole copy.
      const s64 batch = tile < job.per_matrix ? 0 : tile / job.per_matrix;
      Repack<kBytes, kSplit>::copy_tile(job, static_cast<u32>(tile - batch * job.per_matrix), static_cast<int>(batch));
    }
  }
};

}  // namespace kukri::detail
