// An operand of our own, whose rows are gathered from a larger matrix. On an H100 the producer's threads copy them
// while TMA brings B, and wgmma multiplies. The library's own `Gathered` does the same job.
#include <initializer_list>

#include "support.h"

using namespace example;

/// A `GemmOperand` whose row i is row `indices[i]` of a row-major matrix at any alignment.
struct GatheredRows {
  static constexpr MatrixType kType{DataType::BF16, RowMajor};
  const bf16* source;
  s64 ld;
  const int* indices;
  s64 rows;
  s64 columns;

  template <class Traits, Operand kOperand>
  class Iterator;
};

/// A `BlockTileIterator`. The copying threads take turns to copy 16 bytes.
template <class Traits, Operand kOperand>
class GatheredRows::Iterator {
  static_assert(kOperand == Operand::A);
  static constexpr int kRun = 16 / sizeof(bf16);
  static constexpr int kDepth = Traits::kBlueprint.a.depth();
  static constexpr int kRunsPerRow = kDepth / kRun;
  static constexpr int kRowsAtOnce = Traits::kBlueprint.copy_threads / kRunsPerRow;
  static constexpr int kPasses = (Traits::kBlueprint.a.extent() + kRowsAtOnce - 1) / kRowsAtOnce;
  static_assert(Traits::kBlueprint.copy_threads % kRunsPerRow == 0);

 public:
  __device__ Iterator(const IteratorContext& context, const GatheredRows& a)
      : a_(a), first_row_(context.thread / kRunsPerRow), first_k_(context.thread % kRunsPerRow * kRun) {}

  /// Looks the thread's rows up once for the whole of K. Rows outside the matrix may hold anything.
  __device__ void seek(const Work& work) {
    k_ = work.k_begin + first_k_;
    k_end_ = work.k_end;
    KUKRI_UNROLL
    for (int pass = 0; pass < kPasses; ++pass) {
      const int row = work.row + first_row_ + pass * kRowsAtOnce;
      indices_[pass] = a_.indices[row < work.row_end ? row : 0];
    }
  }

  __device__ void start(SharedAddress stage, int part, int /*parts*/) const {
    constexpr OperandTile tile = Traits::kBlueprint.a;
    if (part > 0) return;
    KUKRI_UNROLL
    for (int pass = 0; pass < kPasses; ++pass) {
      const int row = first_row_ + pass * kRowsAtOnce;
      if (row < tile.extent())
        copy(stage + tile.stage_offset + tile.offset(row, first_k_), a_.source + indices_[pass] * a_.ld + k_);
    }
  }

  __device__ void finish(SharedAddress /*stage*/) { k_ += kDepth; }

 private:
  __device__ void copy(SharedAddress target, const bf16* source) const {
    if (k_ + kRun <= k_end_ && reinterpret_cast<u64>(source) % 16 == 0) return arch::copy_async(target, source);
    // One element at a time, and zeros past the end of K.
    KUKRI_UNROLL_BY(1)
    for (int i = 0; i < kRun; ++i)
      arch::store_shared(target + i * sizeof(bf16), k_ + i < k_end_ ? arch::load_global<bf16>(source + i) : bf16{});
  }

  const GatheredRows& a_;
  int first_row_;
  int first_k_;
  int k_ = 0;
  int k_end_ = 0;
  Array<int, kPasses> indices_{};
};

using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;
constexpr Config kConfig{.mainloop = Loop::WarpSpecialized, .instruction = Instruction::Wgmma, .tile = {128, 128, 64}};

int main() {
  constexpr int kRows = 150;
  constexpr int kSourceRows = 400;
  const int* const indices = random_values<int>(kRows, 0, kSourceRows - 1);
  for (const int k : {200, 203}) {
    const auto source = random_matrix<bf16>(kSourceRows, k);
    const GatheredRows a{source.data, source.ld, indices, kRows, k};
    const B b = random_matrix<bf16, ColumnMajor>(k, 100);
    const D d = random_matrix<bf16>(kRows, 100);
    check(Gemm<GatheredRows, B, D, kConfig>{}(a, b, d), d,
          [&](s64 i, s64 j, s64) { return dot(source, b, indices[i], j); });
  }
}
