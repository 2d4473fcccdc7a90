/// @file
/// The forward pass of attention, from block-level parts: O = softmax(Q K^T / sqrt(128)) V for each head.
///
/// A block keeps 128 queries, and walks the keys 128 at a time. The scores never leave its registers. The softmax of
/// each step runs while the tensor cores multiply the values of the step before, and then for the other half of the
/// block.
#pragma once

#include <kukri/block.h>

namespace example {

using namespace kukri;

/// Each is a batch of heads, with a row of 128 for each token.
using Heads = MatrixView<bf16, RowMajor>;

template <Instruction kInstruction = Instruction::Wgmma>
struct Attention {
  static constexpr int kWidth = 128;
  static constexpr int kQueries = 128;
  static constexpr int kKeys = kInstruction == Instruction::Wgmma ? 128 : 32;
  static constexpr int kStages = 3;

  using Scores = BlockMma<Heads, MatrixView<bf16, ColumnMajor>,
                          Config{.instruction = kInstruction, .tile = {kQueries, kKeys, kWidth}, .warps = {8, 1}}>;
  using Mixing =
      BlockMma<Heads, Heads, Config{.instruction = kInstruction, .tile = {kQueries, kWidth, kKeys}, .warps = {8, 1}}>;
  using Queries = TileStream<Scores, Operand::A>;
  using Keys = TileStream<Scores, Operand::B, kStages>;
  using Values = TileStream<Mixing, Operand::B, kStages>;
  static_assert(Mixing::kRows == 2, "a thread has a share in two rows");
  static constexpr int kSharedBytes = Queries::kBytes + Keys::kBytes + Values::kBytes;

  typename Queries::Source q;
  typename Keys::Source k;
  typename Values::Source v;
  Heads o;
  int keys;
  int blocks_per_head;
  bool causal;  ///< Whether a query sees only the keys up to its own place.

  /// The softmax of one row so far, in powers of two.
  struct Running {
    static constexpr float kScale = 1.44269504F * 0.08838835F;  // log2(e) / sqrt(128)
    float largest = -INFINITY;
    float sum = 0;

    /// Turns scores into weights. Returns the factor that brings the earlier weights to their scale.
    template <class Row>
    __device__ float weigh(Row& row) {
      const float before = largest;
      largest = fmaxf(largest, kScale * reduce<kKeys, Reduce::Max>(row).first());
      row = each([&](float score) { return arch::power_of_two(kScale * score - largest); }, row);
      const float factor = arch::power_of_two(before - largest);
      sum = sum * factor + reduce<kKeys, Reduce::Sum>(row).first();
      return factor;
    }
  };

  __device__ void run() const {
    Queries queries(q, 0);
    Keys key_tiles(k, Queries::kBytes);
    Values value_tiles(v, Queries::kBytes + Keys::kBytes);
    Scores scores;
    Mixing mixing;
    const Turns<Scores::kThreads> turns;

    // The last queries come first, since they have the most to do if attention is causal.
    const int head = arch::block_index() / blocks_per_head;
    const int first = (blocks_per_head - 1 - arch::block_index() % blocks_per_head) * kQueries;
    const int end = causal && first + kQueries < keys ? first + kQueries : keys;
    Array<Running, Scores::kRows> running;
    Array<float, Scores::kRows> factors;
    const auto weigh = [&](typename Scores::Rows rows, int key) {
      if (key + kKeys > (causal && first < keys ? first : keys)) {
        KUKRI_UNROLL
        for (int i = 0; i < Scores::kRows; ++i) {
          const int query = first + scores.origin(i).m;
          const int seen = (causal && query < keys ? query + 1 : keys) - key;
          rows[i] = each([&](float score, int j) { return j < seen ? score : -INFINITY; }, rows[i],
                         block_offsets<kKeys>(rows[i]));
        }
      }
      KUKRI_UNROLL
      for (int i = 0; i < Scores::kRows; ++i) factors[i] = running[i].weigh(rows[i]);
      return rows;
    };
    const auto fetch_after = [&](int key) {
      if (key + 2 * kKeys < end) key_tiles.fetch({0, key + 2 * kKeys, head});
      if (key + kKeys < end) value_tiles.fetch({key + kKeys, 0, head});
    };

    queries.fetch({first, 0, head});
    key_tiles.fetch({0, 0, head});
    fetch_after(-kKeys);
    fetch_after(0);
    const SharedAddress q_tile = queries.wait();
    scores.start(q_tile, key_tiles.wait());
    auto weights = Mixing::as_a(weigh(scores.finish(), 0));
    key_tiles.release();
    auto sums = mixing.zeros();
    const auto start_mixing = [&](SharedAddress v_tile) {
      // Most steps find no larger score in any of a warp's rows.
      if (arch::ballot(factors[0] != 1 || factors[1] != 1) != 0) sums = {sums[0] * factors[0], sums[1] * factors[1]};
      mixing.start(weights, v_tile, sums);
    };

    for (int key = kKeys; key < end; key += kKeys) {
      const SharedAddress k_tile = key_tiles.wait();
      const SharedAddress v_tile = value_tiles.wait();
      turns.take([&] {
        scores.start(q_tile, k_tile);
        start_mixing(v_tile);
      });
      const auto raw = scores.template finish<1>();
      key_tiles.release();
      const auto rows = weigh(raw, key);
      // Its branches also keep the assembler from moving the next wait before the softmax.
      fetch_after(key);
      sums = mixing.finish();
      value_tiles.release();
      weights = Mixing::as_a(rows);
    }

    start_mixing(value_tiles.wait());
    sums = mixing.finish();
    sums = {sums[0] * (1 / running[0].sum), sums[1] * (1 / running[1].sum)};
    mixing.store(sums, o, {first, 0, head});
  }
};

template <class Kernel>
__global__ void __launch_bounds__(Kernel::Scores::kThreads, 1) attention_kernel(const __grid_constant__ Kernel kernel) {
  kernel.run();
}

/// `Instruction::Wgmma` needs sm_90a, and `Instruction::MmaSync` runs on any GPU.
template <Instruction kInstruction = Instruction::Wgmma>
Status attend(const Heads& q, const Heads& k, const Heads& v, const Heads& o, bool causal,
              cudaStream_t stream = nullptr) {
  using Kernel = Attention<kInstruction>;
  const auto is_like = [](const Heads& x, const Heads& y) {
    return x.rows == y.rows && x.batch_count == y.batch_count && x.columns == Kernel::kWidth && y.columns == x.columns;
  };
  if (!is_like(q, o) || !is_like(k, v) || q.batch_count != k.batch_count)
    return {StatusCode::InvalidArgument, "Q and O, and K and V, must be alike, with as many heads of 128"};
  const auto blocks_per_head = static_cast<int>((q.rows + Kernel::kQueries - 1) / Kernel::kQueries);
  Kernel kernel{.o = o, .keys = static_cast<int>(k.rows), .blocks_per_head = blocks_per_head, .causal = causal};
  KUKRI_TRY(kernel.q.bind(q));
  KUKRI_TRY(kernel.k.bind(k.transposed()));
  KUKRI_TRY(kernel.v.bind(v));
  return launch_blocks<attention_kernel<Kernel>, Kernel::Scores::kThreads, Kernel::kSharedBytes>(
      q.batch_count * blocks_per_head, kernel, stream);
}

}  // namespace example
