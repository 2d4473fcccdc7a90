/// @file
/// The Config and the blueprint of the direct kernel, and the ways in which its threads can share a problem.
#pragma once

#include <kukri/config/verdict.h>
#include <kukri/core/blueprint.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

struct DirectRules {
  static constexpr int kThreads = 256;

  /// By the outputs of a thread, the order of the digits, and the threads along K.
  static constexpr int kSpreads = 4 * 4 * 9;

  /// The terms of each sum that a thread has on their way at once.
  KUKRI_HOST_DEVICE static constexpr int depth(GridShape each) { return each.m > 1 && each.n > 1 ? 2 : 4; }

  static constexpr Config complete(const Config& config, const Signature& signature) {
    const int bytes = size_of(sum_type(signature.a.element));
    const int side = bytes > 8 ? 2 : 4;
    return laid_over(config, {.mainloop = Loop::Direct,
                              .instruction = Instruction::Fma,
                              .copy = Copy::Registers,
                              .tile = {side * kThreads, side * kThreads, depth({1, 1}) * kThreads},
                              .cluster = {1, 1, 1},
                              .stages = 1,
                              .warps = {kThreads / 32, 1},
                              .thread_tile = {side, side},
                              .unroll = depth({1, 1}),
                              .teams = 1,
                              .swap = Toggle::Off,
                              .transpose = Transpose::None,
                              .blocks_per_sm = bytes > 4 || signature.port_count > 4 ? 2 : 3,
                              .partition = Partition::SplitK,
                              .swizzle = Swizzle::Linear});
  }

  static constexpr Verdict check(const Config& config, const Signature& signature) {
    const Config only = complete({.math = config.math}, signature);
    bool legal = signature.a_needs == OperandNeeds() && signature.b_needs == OperandNeeds() &&
                 signature.row_block() == 1 && config.math != Math::Saturating && config.spread >= 0 &&
                 config.spread <= kSpreads && config.slices >= 0 && config.slices <= 4096 && config.width == 0 &&
                 config.launch_stages == 0 && config.launch_cluster == TileShape{};
#define KUKRI_X(Type, name, flag, meaning) legal = legal && config.name == only.name;
    KUKRI_KERNEL_FIELDS(KUKRI_X)
#undef KUKRI_X
    for (const PortType& port : signature.ports)
      legal = legal && !port.own && !port.reduces() && port.kind != PortKind::Seed;
    return legal ? Verdict{} : Verdict{Rule::Direct};
  }

  /// Shared memory is for adding up the sums of the threads along K.
  static constexpr Blueprint blueprint(const Config& config, const Signature& signature) {
    const Arithmetic arithmetic = arithmetic_of(config, signature.a.element);
    return {.config = config,
            .signature = signature,
            .threads = kThreads,
            .team_warps = 1,
            .shared_bytes = kThreads * config.thread_tile.m * config.thread_tile.n * size_of(arithmetic.sum),
            .arithmetic = arithmetic};
  }

  /// Spread `number`, which counts from 1. A warp's threads go along the first digit, and threads that the problem has
  /// no room for take further matrices of the batch.
  static constexpr Spread spread(int number, int side, const ProblemShape& problem) {
    const int code = number - 1;
    const bool m_first = (code & 4) != 0;
    const bool k_first = (code & 8) != 0;
    Spread spread{
        .each = {(code & 1) != 0 ? side : 1, (code & 2) != 0 ? side : 1}, .k = {1 << code / 16}, .k_bits = code / 16};
    const GridShape needed{(problem.m - 1) / spread.each.m + 1, (problem.n - 1) / spread.each.n + 1};
    const auto [along, across] = m_first ? needed : GridShape{needed.n, needed.m};
    Spread::Digit& first = m_first ? spread.m : spread.n;
    Spread::Digit& second = m_first ? spread.n : spread.m;
    const int room = kThreads / spread.k.count;
    second.count = smaller(across, room / smaller(along, smaller(room, 32)));
    first = {smaller(along, room / second.count), k_first ? spread.k.count : 1};
    second.stride = first.stride * first.count;
    spread.k.stride = k_first ? 1 : first.count * second.count;
    spread.batch.stride = first.count * second.count * spread.k.count;
    spread.batch.count = smaller(problem.batch_count, kThreads / spread.batch.stride);
    return spread;
  }

  /// The blueprint that the planner works with, whose tile is what a block covers with this spread.
  static constexpr Blueprint fitted(Blueprint blueprint, const Spread& spread) {
    TileShape& tile = blueprint.config.tile;
    tile = {spread.each.m * spread.m.count, spread.each.n * spread.n.count, depth(spread.each) * spread.k.count};
    blueprint.spread = spread;
    blueprint.warp_partial_bytes = tile.m * tile.n * spread.batch.count * size_of(blueprint.arithmetic.sum);
    return blueprint;
  }
};

}  // namespace kukri::detail
