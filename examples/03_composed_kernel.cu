// Composes GemmPipelined by hand, with a swizzle of our own and an iterator that gathers the rows of A.
#include <initializer_list>

#include "support.h"

using namespace example;

/// A `ThreadblockSwizzle` that goes through the tiles from the last to the first.
struct Backwards {
  __host__ __device__ Coord operator()(int index, GridShape grid) const {
    return LinearSwizzle{}(grid.m * grid.n - 1 - index, grid);
  }
};

/// A `BlockTileIterator` for a row-major A, which gives row `rows[i]` as row i. It takes any alignment.
template <class Traits>
class GatherRows {
 public:
  struct Params {
    const int* rows;  ///< They may lie past the M rows of A's view.
  };

  __device__ GatherRows(const IteratorContext& context, const Params& params) : a_(context.slot), rows_(params.rows) {}

  __device__ void seek(const Work& work) { work_ = work; }

  /// The block's threads take turns to copy 16 bytes.
  __device__ void start(SharedAddress stage, int part, int /*parts*/) const {
    constexpr OperandTile tile = Traits::kBlueprint.a;
    constexpr int kThreads = Traits::kBlueprint.threads;
    constexpr int kRun = 16 / sizeof(bf16);
    if (part > 0) return;
    for (int i = arch::thread_index() * kRun; i < tile.extent() * tile.depth(); i += kThreads * kRun) {
      const int row = i / tile.depth();
      const int k = i % tile.depth();
      if (work_.row + row >= work_.row_end) break;
      const int left = work_.k_end - work_.k_begin - k;
      const auto* const line =
          reinterpret_cast<const bf16*>(a_.matrix(work_.batch) + rows_[work_.row + row] * a_.line_stride);
      const bf16* const source = line + work_.k_begin + k;
      const SharedAddress target = stage + tile.stage_offset + tile.offset(row, k);
      if (left >= kRun && reinterpret_cast<u64>(source) % 16 == 0) {
        arch::copy_async(target, source);
      } else {
        // One element at a time, and zeros past the end of K.
        for (int j = 0; j < kRun; ++j)
          arch::store_shared(target + j * sizeof(bf16), j < left ? arch::load_global<bf16>(source + j) : bf16{});
      }
    }
  }

  __device__ void finish(SharedAddress /*stage*/) { work_.k_begin += kDepth; }

 private:
  static constexpr int kDepth = Traits::kBlueprint.a.depth();
  const Slot& a_;
  const int* rows_;
  Work work_;
};

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;

// The Config fixes the layouts in shared memory and in registers, through which the parts agree. With
// `Copy::Registers`, operands are read where they lie and never from a repacked copy, which would have only M rows.
constexpr Config kConfig{.copy = Copy::Registers, .tile = {64, 64, 64}, .stages = 3};
using Traits = KernelTraits<A, B, D, kConfig>;
using Mainloop = MultistageMainloop<Traits, GatherRows<Traits>, RegisterIterator<Traits, Operand::B>, MmaSync<Traits>>;
using Kernel = GemmPipelined<Mainloop, Epilogue<Traits>, Scheduler<Backwards>>;

int main() {
  constexpr int kRows = 150;
  constexpr int kSourceRows = 400;
  int* const rows = random_values<int>(kRows, 0, kSourceRows - 1);
  const Gemm<A, B, D, kConfig, Kernel> gathering{.iterators = {.a = {rows}}};
  for (const int k : {200, 203}) {
    const A source = random_matrix<bf16>(kSourceRows, k);
    const B b = random_matrix<bf16, ColumnMajor>(k, 100);
    const D d = random_matrix<bf16>(kRows, 100);
    check(gathering(source.block(0, 0, kRows, k), b, d), d,
          [&](s64 i, s64 j, s64) { return dot(source, b, rows[i], j); });
  }
}
