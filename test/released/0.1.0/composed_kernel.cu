// Composes GemmPipelined by hand, with a swizzle of our own and an iterator that gathers the rows of A.
#include "support.h"

using namespace example;

/// A `ThreadblockSwizzle` that goes through the tiles from the last to the first.
struct Backwards {
  __host__ __device__ Coord operator()(int index, GridShape grid) const {
    return LinearSwizzle{}(grid.m * grid.n - 1 - index, grid);
  }
};

/// A `BlockTileIterator` for a row-major A, which gives row `rows[i]` as row i.
template <class Traits>
class GatherRows {
 public:
  struct Params {
    const int* rows;  ///< Each is a row of A.
  };

  __device__ GatherRows(const IteratorContext& context, const Params& params) : a_(context.slot), rows_(params.rows) {}

  __device__ void seek(const Work& work) { work_ = work; }

  /// The block's threads take turns to copy 16 bytes. The planner has seen to it that rows allow that.
  __device__ void start(SharedAddress stage, int part, int /*parts*/) const {
    constexpr OperandTile tile = Traits::kBlueprint.a;
    constexpr int kThreads = Traits::kBlueprint.threads;
    constexpr int kRun = 16 / sizeof(bf16);
    if (part > 0) return;
    for (int i = arch::thread_index() * kRun; i < tile.extent() * tile.depth(); i += kThreads * kRun) {
      const int row = i / tile.depth();
      const int k = i % tile.depth();
      const bool inside = work_.row + row < work_.row_end && work_.k_begin + k < work_.k_end;
      const char* source = a_.matrix(work_.batch);
      if (inside) source += rows_[work_.row + row] * a_.line_stride + (work_.k_begin + k) * sizeof(bf16);
      arch::copy_async(stage + tile.stage_offset + tile.offset(row, k), source, inside);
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

// The Config fixes the layouts in shared memory and in registers, through which the parts agree.
constexpr Config kConfig{.mainloop = Loop::Multistage, .tile = {64, 64, 64}, .stages = 3};
using Traits = KernelTraits<A, B, D, kConfig>;
using Mainloop = MultistageMainloop<Traits, GatherRows<Traits>, AsyncIterator<Traits, Operand::B>, MmaSync<Traits>>;
using Kernel = GemmPipelined<Mainloop, Epilogue<Traits>, Scheduler<Backwards>>;

int main() {
  constexpr int kRows = 150;
  const A a = random_matrix<bf16>(kRows, 200);
  const B b = random_matrix<bf16, ColumnMajor>(200, 100);
  const D d = random_matrix<bf16>(kRows, 100);
  int* const rows = random_values<int>(kRows, 0, kRows - 1);

  const Gemm<A, B, D, kConfig, Kernel> gathering{.iterators = {.a = {rows}}};
  check(gathering(a, b, d), d, [&](s64 i, s64 j, s64) { return dot(a, b, rows[i], j); });
}
