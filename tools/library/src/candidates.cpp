#include "candidates.h"

#include <kukri/choice/short_list.h>

#include <algorithm>

namespace kukri::library::internal {
namespace {

using namespace detail;

/// Tiles of every size that suits the instruction, with the clusters and partitions that can pay at that size.
class Space {
 public:
  Space(const Config& request, const Signature& signature, std::vector<Config>& configs)
      : request_(request), signature_(signature), configs_(configs), swaps_(prefers_swap(request, signature)) {
    const Instruction best = default_instruction({.math = request.math}, signature);
    if (signature.b_needs.decoded()) {
      add_for_weights();
    } else if (best == Instruction::Wgmma) {
      add_large();
      add_medium();
      add_sharing();
      add_narrow();
    } else {
      add_for_registers(best == Instruction::Fma ? across_k(signature) : Transpose::Auto);
    }
    add_brief();
    add_in_place();
  }

 private:
  void add(const Config& preset) {
    const Config config = complete(merged(request_, unshared(preset, signature_)), signature_);
    if (std::ranges::count(configs_, config) > 0 || !check(config, signature_).legal() || is_too_tall(config)) return;
    if (config.copy != Copy::Tma || keeps_up(make_blueprint(config, signature_))) configs_.push_back(config);
  }

  /// At the end of each group, half of a cluster's rows go to waste. Only ping-pong on short sums makes up for that.
  bool is_too_tall(const Config& config) const {
    return signature_.divided() == Axis::M && config.tile.m * config.cluster.m > 128 && config.teams == 1;
  }

  /// Two stages cannot hide the latency of memory, and a producer with the fewest registers spills if it has many
  /// boxes to load or groups to walk.
  bool keeps_up(const Blueprint& blueprint) const {
    const int boxes = blueprint.a.layout.panels() + blueprint.b.layout.panels();
    const bool spills = blueprint.lean_producer && (boxes > 8 || signature_.divided() != Axis::None);
    return (blueprint.config.stages > 2 || request_.stages != 0) && !spills;
  }

  void add_oriented(Config preset) {
    preset.swap = Toggle::Off;
    add(swaps_ ? mirrored(preset) : preset);
  }

  void add_both_ways(Config preset) {
    preset.swap = Toggle::Off;
    add(preset);
    add(mirrored(preset));
  }

  int depth(int bytes) const { return bytes / size_of(signature_.a.element); }

  /// For problems of many waves. Odd widths fill the last wave, and ping-pong hides the epilogue of short sums.
  void add_large() {
    for (const Partition partition : {Partition::Whole, Partition::StreamK}) {
      add_oriented({.tile = {128, 256}, .cluster = {2, 1}, .partition = partition});
      add_oriented({.tile = {256, 128}, .cluster = {1, 2}, .partition = partition});
      add_oriented({.tile = {128, 256}, .partition = partition});
      add_oriented({.tile = {128, 128}, .partition = partition});
    }
    for (const int width : {144, 160, 176, 192, 208}) add_oriented({.tile = {256, width}, .cluster = {1, 2}});
    for (const int width : {128, 192}) add_oriented({.tile = {192, width}, .cluster = {1, 2}});
    add_oriented({.tile = {192, 192}});
    for (const int width : {96, 128, 144, 160, 176, 192, 208, 224}) {
      add_oriented({.tile = {128, width}, .cluster = {2, 1}});
      add_oriented({.tile = {128, width}});
    }
    add_oriented({.tile = {128, 256}, .cluster = {1, 2}});
    // Short sums gain more from buffers for the whole tile's output than from one more stage.
    for (const int rows : {1, 2}) {
      add_oriented({.tile = {128, 256}, .cluster = {rows, 1}, .stages = 3});
      add_oriented({.tile = {128, 192}, .cluster = {rows, 1}, .stages = 4});
      add_oriented({.tile = {128, 192}, .cluster = {rows, 1}, .stages = 4, .teams = 2});
      add_oriented({.tile = {128, 128}, .cluster = {rows, 1}, .stages = 5, .teams = 2});
    }
    for (const GridShape tile : {GridShape{128, 192}, {128, 160}, {128, 128}, {64, 256}, {128, 64}, {64, 128}}) {
      add_oriented({.tile = {tile.m, tile.n}, .teams = 2});
      if (tile.m * tile.n >= 128 * 128) add_oriented({.tile = {tile.m, tile.n}, .cluster = {2, 1}, .teams = 2});
    }
  }

  /// For problems of about one wave or less.
  void add_medium() {
    for (const int layers : {1, 2, 4}) {
      for (const GridShape tile :
           {GridShape{128, 128}, {128, 96}, {128, 64}, {64, 128}, {64, 96}, {64, 64}, {128, 192}}) {
        add_oriented({.tile = {tile.m, tile.n}, .cluster = {1, 1, layers}, .partition = Partition::SplitK});
      }
      add({.tile = {64, 64}, .cluster = {1, 1, layers}, .blocks_per_sm = 2, .partition = Partition::SplitK});
    }
    add_oriented({.tile = {128, 128}, .cluster = {2, 1, 2}});
    add_oriented({.tile = {128, 256}, .cluster = {2, 1}, .partition = Partition::SplitK});
    add_oriented({.tile = {192, 192}, .partition = Partition::SplitK});
    add_oriented({.tile = {128, 128}, .cluster = {2, 1}, .partition = Partition::SplitK});
    // With room for two blocks on an SM, the next kernel sets itself up beside this one.
    add_oriented({.tile = {64, 128}, .cluster = {1, 2}, .blocks_per_sm = 2});
    for (const int blocks : {1, 2}) {
      add_oriented({.tile = {64, 128}, .blocks_per_sm = blocks, .partition = Partition::SplitK});
      add_oriented({.tile = {64, 64}, .blocks_per_sm = blocks});
    }
    add_oriented({.tile = {128, 64}, .cluster = {1, 2}, .blocks_per_sm = 2});
    add_oriented({.tile = {64, 128}, .cluster = {2, 1}, .blocks_per_sm = 2});
    for (const GridShape tile : {GridShape{256, 48}, {256, 64}, {128, 32}, {128, 48}})
      add_both_ways({.tile = {tile.m, tile.n}, .cluster = {1, 2}});
    for (const int width : {80, 88, 96, 104, 112}) {
      add_both_ways({.tile = {192, width}, .partition = Partition::SplitK});
      add_both_ways({.tile = {192, width}, .cluster = {1, 2}});
    }
    add_oriented({.tile = {64, 32}});
    add_oriented({.tile = {64, 256}, .partition = Partition::SplitK});
    add_oriented({.tile = {64, 64}, .cluster = {1, 1, 8}, .blocks_per_sm = 2, .partition = Partition::SplitK});
    // One side that is a little over a multiple of 64 goes along the instruction's width.
    for (const int width : {80, 104, 120, 136, 176}) {
      add_both_ways({.tile = {128, width}, .partition = Partition::SplitK});
      add_both_ways({.tile = {128, width}, .cluster = {1, 2}});
    }
  }

  /// For long sums on few tiles. Tiles small enough to fill the GPU would ask too much of L2 without multicast.
  void add_sharing() {
    constexpr Partition kSplit = Partition::SplitK;
    for (const TileShape cluster :
         {TileShape{1, 2, 1}, {4, 1, 1}, {1, 4, 1}, {2, 2, 1}, {2, 2, 2}, {1, 2, 4}, {2, 1, 4}}) {
      for (const GridShape tile : {GridShape{64, 64}, {64, 96}, {64, 128}, {128, 64}, {128, 96}, {128, 128}})
        add_oriented({.tile = {tile.m, tile.n}, .cluster = cluster, .partition = kSplit});
    }
    for (const int layers : {1, 2}) {
      for (const int width : {80, 88, 96, 104, 112, 120, 136, 144, 160, 176})
        add_both_ways({.tile = {128, width}, .cluster = {1, 2, layers}, .partition = kSplit});
    }
    for (const int width : {128, 192}) add_oriented({.tile = {192, width}, .cluster = {1, 2}, .partition = kSplit});
    add_oriented({.tile = {64, 192}, .cluster = {4, 1}, .partition = kSplit});
  }

  /// For problems with a short side, which stream the other operand.
  void add_narrow() {
    for (const int width : {8, 16, 32, 48}) {
      for (const int layers : {1, 2, 4}) {
        add_both_ways(
            {.tile = {64, width}, .cluster = {1, 1, layers}, .blocks_per_sm = 2, .partition = Partition::SplitK});
      }
      add_both_ways({.tile = {64, width, depth(256)}, .blocks_per_sm = 2, .partition = Partition::SplitK});
      add_both_ways({.tile = {128, width}, .blocks_per_sm = 2, .partition = Partition::SplitK});
      // A gated B needs two strips in each warp.
      for (int layers = 2; layers <= 4 && signature_.sums() > 1; layers *= 2)
        add({.tile = {width, 128}, .cluster = {1, 1, layers}, .blocks_per_sm = 2});
    }
    add_both_ways({.tile = {64, 16}, .blocks_per_sm = 2});
    add_both_ways({.tile = {64, 16}, .cluster = {1, 1, 8}, .blocks_per_sm = 2, .partition = Partition::SplitK});
  }

  /// For quantised weights, whose dequantisation more warpgroups hide better.
  void add_for_weights() {
    for (const Partition partition : {Partition::SplitK, Partition::StreamK}) {
      for (const int rows : {8, 16, 32, 48, 64, 96, 128, 192, 256}) {
        for (const int warps : {8, 16}) add({.tile = {rows, 256}, .warps = {1, warps}, .partition = partition});
        add({.tile = {rows, 192}, .partition = partition});
        add({.tile = {rows, 128}, .blocks_per_sm = rows <= 64 ? 2 : 1, .partition = partition});
      }
    }
    for (const int rows : {8, 16, 32}) {
      for (const int layers : {1, 2, 4}) {
        add({.tile = {rows, 64}, .cluster = {1, 1, layers}, .blocks_per_sm = 3, .partition = Partition::SplitK});
        add({.tile = {rows, 128}, .cluster = {1, 1, layers}, .blocks_per_sm = 2});
      }
      add({.tile = {rows, 64}, .blocks_per_sm = 4});
      add({.tile = {rows, 64}, .stages = 4, .blocks_per_sm = 4});
    }
    for (const GridShape tile : {GridShape{128, 256}, {256, 128}, {128, 128}})
      add({.tile = {tile.m, tile.n}, .cluster = {1, 2}});
  }

  /// For FMA and `mma.sync`, whose tiles the registers limit.
  void add_for_registers(Transpose fastest) {
    constexpr Loop kLoop = Loop::WarpSpecialized;
    for (const GridShape tile : {GridShape{128, 256}, {128, 128}, {128, 64}, {64, 64}, {32, 64}}) {
      for (const Partition partition : {Partition::Whole, Partition::StreamK}) {
        add_oriented({.mainloop = kLoop, .tile = {tile.m, tile.n}, .partition = partition});
        add_oriented({.mainloop = kLoop, .tile = {tile.m, tile.n}, .transpose = fastest, .partition = partition});
      }
    }
    add_oriented({.mainloop = kLoop, .tile = {128, 64}, .warps = {4, 2}});
    add_oriented({.mainloop = kLoop, .tile = {128, 64}, .warps = {4, 2}, .transpose = fastest});
    add_oriented({.mainloop = kLoop, .tile = {64, 64}, .warps = {4, 2}});
    add_oriented({.mainloop = kLoop, .tile = {64, 128}, .warps = {4, 2}, .partition = Partition::StreamK});
    for (const GridShape tile : {GridShape{128, 16}, {64, 16}, {64, 32}}) {
      add_both_ways({.mainloop = kLoop, .tile = {tile.m, tile.n}, .blocks_per_sm = 2, .partition = Partition::SplitK});
    }
  }

  /// `tile.k` is in bytes.
  void add_staged(TileShape tile, GridShape warps, int blocks, Config preset) {
    set_default(preset.copy, Copy::Registers);
    preset.tile = {tile.m, tile.n, depth(tile.k)};
    preset.warps = warps;
    preset.blocks_per_sm = size_of(signature_.a.element) > 4 ? 1 : blocks;
    add_both_ways(preset);
  }

  /// For unaligned problems of a few microseconds. Such a kernel takes as long as one thread's instructions and its
  /// trips to memory, so a thread gets few pieces of each operand, and a block as few steps as can be.
  void add_brief() {
    constexpr Config kAtOnce{.stages = 1};
    for (const int bytes : {32, 64}) {
      add_staged({64, 64, bytes}, {4, 2}, 4, kAtOnce);
      add_staged({128, 64, bytes}, {4, 2}, bytes == 32 ? 3 : 2, kAtOnce);
    }
    add_staged({128, 16, 32}, {8, 1}, 3, kAtOnce);
    add_staged({32, 128, 32}, {2, 4}, 3, kAtOnce);
    add_staged({32, 32, 64}, {2, 2}, 4, kAtOnce);
    for (const int layers : {1, 4, 8}) add_staged({32, 32, 128}, {2, 2}, 4, {.cluster = {1, 1, layers}, .stages = 1});
    add_staged({32, 32, 256}, {2, 2}, 3, kAtOnce);
    add_staged({64, 16, 128}, {4, 1}, 4, kAtOnce);
    add_staged({64, 64, 128}, {4, 2}, 2, kAtOnce);
    add_staged({64, 32, 384}, {4, 2}, 1, kAtOnce);
  }

  /// For operands that would take longer to repack than to multiply, and for GPUs without TMA.
  void add_in_place() {
    constexpr Config kSplit{.partition = Partition::SplitK};
    add_staged({128, 16, 128}, {8, 1}, 2, kSplit);
    add_staged({128, 48, 128}, {8, 1}, 2, kSplit);
    add_staged({64, 32, 128}, {4, 2}, 2, kSplit);
    add_staged({64, 64, 128}, {4, 2}, 2, kSplit);
    if (size_of(signature_.a.element) <= 4) add_staged({128, 64, 128}, {}, 2, kSplit);
    for (const GridShape tile : {GridShape{128, 64}, {64, 64}, {128, 16}}) {
      add_both_ways(
          {.copy = Copy::Async, .tile = {tile.m, tile.n}, .blocks_per_sm = 2, .partition = Partition::SplitK});
    }
    if (size_of(signature_.a.element) <= 2) add_staged({64, 64, 128}, {2, 2}, 4, {.copy = Copy::Async, .stages = 1});
  }

  const Config& request_;
  const Signature& signature_;
  std::vector<Config>& configs_;
  bool swaps_;
};

}  // namespace

Status list_candidates(const Config& request, const Signature& signature, Breadth breadth,
                       std::vector<Config>& candidates) {
  const ShortList list(request, signature);
  const Verdict verdict = check(list[0], signature);
  if (!verdict.legal()) return {StatusCode::IllegalConfig, "%s (got %d)", verdict.message(), verdict.value};
  for (int i = 0; i < list.size(); ++i) candidates.push_back(list[i]);
  if (breadth == Breadth::All && request.tile.m == 0 && request.tile.n == 0)
    static_cast<void>(Space(request, signature, candidates));
  return {};
}

}  // namespace kukri::library::internal
