/// @file
/// The few kernels that `gemm()` compiles for a signature.
#pragma once

#include <kukri/config/complete.h>

namespace kukri::detail {

/// Lays a preset under the fields that the caller has set.
constexpr Config merged(const Config& request, Config preset) {
  // Saturating sums depend on their order, so only the caller may split them.
  if (request.math == Math::Saturating) {
    preset.cluster.k = 0;
    preset.partition = Partition::Auto;
  }
  return laid_over(request, preset);
}

/// Threads cannot multicast.
constexpr Config unshared(Config preset, const Signature& signature) {
  if (signature.a_needs.by_threads()) preset.cluster.n = 0;
  if (signature.b_needs.by_threads()) preset.cluster.m = 0;
  return preset;
}

/// The Config that computes the transposed product in the same way.
constexpr Config mirrored(Config config) {
  config.tile = {config.tile.n, config.tile.m, config.tile.k};
  config.cluster = {config.cluster.n, config.cluster.m, config.cluster.k};
  config.warps = {config.warps.n, config.warps.m};
  if (config.swap != Toggle::Auto) config.swap = config.swap == Toggle::On ? Toggle::Off : Toggle::On;
  return config;
}

/// Whether the large tiles of a signature run best swapped; see `default_swap()`.
constexpr bool prefers_swap(const Config& request, const Signature& signature) {
  Config config{.math = request.math};
  config.instruction = default_instruction(config, signature);
  return default_swap(config, signature) == Toggle::On;
}

/// Makes the lines of both operands run across K, as the fastest FMA kernels read them.
constexpr Transpose across_k(const Signature& signature) {
  return transposing(signature.k_major(Operand::A), signature.k_major(Operand::B));
}

/// Whether a kernel of a short list is left out where the warp-specialised ones before it run.
constexpr bool is_for_older_gpus(const Config& config) { return config.copy == Copy::Async; }

/// Complete, legal and distinct Configs: first those for sm_90a, then those for older GPUs, then those for any.
class ShortList {
 public:
  static constexpr int kCapacity = 12;

  /// Those presets that agree with the fields that `request` sets. If none does, the request itself, legal or not.
  constexpr ShortList(const Config& request, const Signature& signature)
      : request_(request), signature_(signature), swaps_(prefers_swap(request, signature)) {
    if (request.tile.m == 0 && request.tile.n == 0) {
      const Instruction best = default_instruction({.math = request.math}, signature);
      if (signature.a_needs.unknown_extents && signature.row_block() == 1) {
        add_for_threads(Partition::Whole);
      } else if (signature.row_block() > 1) {
        add_for_row_blocks(best);
      } else {
        if (signature.b_needs.decoded()) {
          add_for_decoded();
        } else {
          best == Instruction::Wgmma ? add_for_wgmma() : add_for_registers(best);
        }
        signature.a_needs.filler == Filler::Derived ? add_for_threads(Partition::SplitK) : add_portable();
      }
    }
    if (size_ == 0) configs_[size_++] = complete(request, signature);
  }

  constexpr int size() const { return size_; }
  constexpr const Config& operator[](int i) const { return configs_[i]; }

 private:
  constexpr bool add(const Config& preset) {
    const Config config = complete(merged(request_, unshared(preset, signature_)), signature_);
    for (int i = 0; i < size_; ++i) {
      if (configs_[i] == config) return true;
    }
    const bool legal = check(config, signature_).legal();
    if (legal) configs_[size_++] = config;
    return legal;
  }

  /// For a preset that is written unswapped.
  constexpr bool add_oriented(Config preset) {
    preset.swap = Toggle::Off;
    return add(swaps_ ? mirrored(preset) : preset);
  }

  /// Whether the tokens are A's rows. They are in an operand whose lines run along K, or else make D's lines.
  constexpr bool narrows_m() const {
    const bool a = signature_.k_major(Operand::A);
    if (signature_.a_needs.encoded()) return false;
    if (signature_.b_needs.encoded() || signature_.sums() > 1 || signature_.divided() == Axis::M) return true;
    return a != signature_.k_major(Operand::B) ? a : signature_.d().layout == RowMajor;
  }

  /// For a preset that is written unswapped, and narrows along N. Where that cannot be, or the caller has set what each
  /// launch would pick, it is fixed at the width `otherwise`, unless that is 0.
  constexpr bool add_elastic(Config preset, bool mirrors, int otherwise = 0) {
    const auto add_turned = [&] { return add(mirrors ? mirrored(preset) : preset); };
    preset.swap = Toggle::Off;
    preset.width_step = larger(preset.width_step, is_integer(signature_.a.element) ? 16 : 8);
    if (request_.cluster == TileShape{} && request_.stages == 0 && add_turned()) return true;
    preset.width_step = 0;
    preset.cluster = {};
    preset.tile.n = otherwise;
    return otherwise > 0 && default_instruction(request_, signature_) == Instruction::Wgmma && add_turned();
  }

  /// A cluster along M would waste twice the rows at the end of each problem that divides it.
  constexpr int sides() const { return signature_.divided() == Axis::M ? 1 : 2; }

  /// A reduction is slow at a width that varies, and too long for one team to hide behind the other.
  constexpr bool only_reduces() const { return signature_.reduces() && signature_.find(PortKind::Store) < 0; }

  /// The steps of a sparse kernel are so short that it wants the largest tiles that the registers allow.
  constexpr bool is_lean_and_sparse() const {
    return signature_.is_lean() && (signature_.a_needs.encoding.sparse || signature_.b_needs.encoding.sparse);
  }

  constexpr void add_for_wgmma() {
    constexpr Partition kSplit = Partition::SplitK;
    const bool tokens = narrows_m();
    const int sums = signature_.sums();
    const bool promoted =
        arithmetic_of({.math = request_.math, .instruction = Instruction::Wgmma}, signature_.a.element).promoted;
    if (promoted) {
      // A second set of sums leaves no registers for a width that varies.
      add_oriented({.tile = {256, 128}, .cluster = {1, 2}});
      add_oriented({.tile = {128, 192}, .cluster = {sides(), 1}});
      add_oriented({.tile = {128, 128}});
    } else {
      add_large();
    }
    const int width = promoted || sums > 1 ? 128 : is_lean_and_sparse() ? 256 : 160;
    add_elastic({.tile = {128, width}, .cluster = {2, sides(), 4}, .partition = kSplit}, tokens, 128);
    const TileShape narrow{64 * sums, promoted || sums > 1 ? 64 : 128};
    add_elastic({.tile = narrow, .cluster = {2, sides(), 8}, .blocks_per_sm = 2, .partition = kSplit}, tokens, 32);
  }

  constexpr void add_large() {
    const int sums = signature_.sums();
    const bool ragged = signature_.divided() == Axis::M;
    const bool lying = ragged && !swaps_;
    const bool steady = signature_.a_needs.steady || signature_.b_needs.steady;
    const Partition partition = signature_.a_needs.deep ? Partition::SplitK : Partition::Auto;
    const Config widest{.tile = {128, 256}, .cluster = {2, 2}, .partition = partition, .width_step = 16};
    if (ragged || only_reduces() || steady || !add_elastic(widest, swaps_))
      add_oriented({.tile = {128, 256}, .cluster = {lying ? 1 : 2, lying ? 2 : 1}});
    add_elastic({.tile = {128 * sums, sums > 1 ? 192 : 256}, .cluster = {2, sides()}}, narrows_m());
    if (signature_.divided() != Axis::None) {
      // The others leave their producer too few registers to walk groups.
      if (!only_reduces()) add_oriented({.tile = {128, 128}, .teams = 2});
      return;
    }
    if (is_lean_and_sparse()) {
      add_oriented({.tile = {256, 176}, .cluster = {1, 2}});
    } else if (!only_reduces()) {
      add_two_teams();
    }
    // The buffers of an input would leave it three stages.
    if (signature_.stages_inputs()) return;
    add_elastic({.tile = {192, 192}, .cluster = {signature_.is_lean() ? 2 : 1, 2}, .partition = partition},
                narrows_m());
  }

  constexpr void add_two_teams() {
    // A matrix among the epilogue's inputs leaves few widths to choose from, and a fixed one is faster.
    if (signature_.stages_inputs() && add_oriented({.tile = {128, 128}, .cluster = {2, 1}, .teams = 2})) return;
    // Turning an operand of 32 bits takes registers from the sums, and so does reducing beside a producer that needs
    // many.
    const bool is_pressed = signature_.reduces() && signature_.a_needs.producer_registers > kRoomyRegisters;
    const bool along_k = signature_.k_major(Operand::A) && signature_.k_major(Operand::B);
    const bool turns = size_of(signature_.a.element) == 4 && !along_k;
    const int width = 192 - (is_pressed ? 32 : 0) - (turns ? 32 : 0);
    if (!add_elastic({.tile = {128, width}, .cluster = {2, 1}, .teams = 2, .width_step = 32}, swaps_))
      add_oriented({.tile = {128, 128}, .teams = 2});
  }

  /// Each element of B is decoded once for all rows of a tile, so tiles are as high as the problem.
  constexpr void add_for_decoded() {
    constexpr Partition kSplit = Partition::SplitK;
    add_elastic({.tile = {128, 256}, .cluster = {2, 1}, .partition = kSplit, .width_step = 16}, true, 256);
    add_elastic({.tile = {128, 64}, .cluster = {1, 1, 4}, .blocks_per_sm = 2, .partition = kSplit}, true, 32);
    add({.tile = {128, 256}, .warps = {1, 8}, .partition = kSplit});
    // More stages would fit, but are slower.
    for (const int rows : {8, 16}) add({.tile = {rows, 64}, .stages = 4, .blocks_per_sm = 4});
  }

  /// A block of a row lies in one warp, so nothing is swapped and only a cluster splits K.
  constexpr void add_for_row_blocks(Instruction best) {
    const int least = signature_.row_block() * signature_.sums();
    const int n = larger(128, least);
    if (best == Instruction::Wgmma) {
      const bool ragged = signature_.divided() == Axis::M;
      add({.tile = {128, 256}, .cluster = {ragged ? 1 : 2, ragged ? 2 : 1}});
      if (!add({.tile = {128, n}, .teams = 2})) add({.tile = {128, n}});
      for (int layers = 1; layers <= 4; layers *= 2) add({.tile = {64, n}, .cluster = {1, 1, layers}});
    }
    // A warp's share of the rows is as small as its instruction allows.
    const int rows = best == Instruction::Fma ? 8 : 16;
    const int columns = larger(64, least);
    add({.mainloop = Loop::Multistage, .tile = {8 * rows, columns}, .warps = {8, 1}});
    add({.copy = Copy::Registers, .tile = {4 * rows, columns}, .warps = {4, 1}});
  }

  /// For the instructions that take their operands from registers.
  constexpr void add_for_registers(Instruction instruction) {
    constexpr Loop kLoop = Loop::WarpSpecialized;
    constexpr Partition kStream = Partition::StreamK;
    const int bytes = size_of(sum_type(signature_.a.element));
    const int sums = instruction == Instruction::Fma && request_.math == Math::Saturating ? 8192 : 131072 / bytes;
    const int rows = sums >= 16384 ? 128 : 64;
    const bool turns = instruction == Instruction::Fma && signature_.a_needs.filler != Filler::Derived;
    const Transpose across = turns ? across_k(signature_) : Transpose::Auto;
    const bool complex_fma = signature_.a.element == DataType::CF32;
    const bool has_largest =
        !complex_fma &&
        add_oriented({.mainloop = kLoop, .tile = {rows, sums / rows}, .transpose = across, .partition = kStream});
    // In the other arrangement, ptxas 13.0 lets the factors of complex FMAs meet in the same register banks.
    const GridShape warps = complex_fma ? GridShape{2, 4} : GridShape{4, 2};
    // For f32, two blocks with a quarter of the sums each are faster than one with half.
    if (!has_largest || instruction != Instruction::Fma || signature_.a.element != DataType::F32) {
      const TileShape half{rows, sums / rows / 2};
      add_oriented({.mainloop = kLoop, .tile = half, .warps = warps, .transpose = across, .partition = kStream});
    }
    add_oriented({.mainloop = kLoop, .tile = {64, sums / 128}, .warps = {2, 4}, .partition = kStream});
    add_small(sums / 256, kStream);
    add_small(sums / 512, Partition::SplitK);
  }

  constexpr void add_small(int n, Partition partition) {
    // Complex products give even so small a tile work for eight warps.
    const bool alone = n == 32 && is_complex(signature_.a.element);
    add_oriented({.mainloop = Loop::WarpSpecialized,
                  .tile = {64, n},
                  .warps = alone ? GridShape{4, 2} : GridShape{},
                  .blocks_per_sm = alone ? 1 : 2,
                  .partition = alone ? Partition::SplitK : partition});
  }

  /// For any GPU, and the last of them for any operands with no workspace.
  constexpr void add_portable() {
    const int bytes = size_of(signature_.a.element);
    const bool crowded = size_ >= 6;
    const bool has_extras = signature_.a_needs.tensors > 1;
    const bool busy = signature_.a_needs.encoded() || signature_.b_needs.encoded() || has_extras;
    if (bytes <= 2 && !busy && signature_.sums() == 1) add_oriented({.mainloop = Loop::Multistage, .tile = {128, 256}});
    add({.mainloop = Loop::Multistage,
         .tile = {busy ? 64 : 0, has_extras ? 64 : 0},
         .blocks_per_sm = bytes <= 8 ? 2 : 1});
    if (size_ > 0) add({.mainloop = Loop::Direct});
    // With a very short K, it takes many small blocks to keep the stores going.
    const Config shallow{.copy = Copy::Registers,
                         .tile = {64, 64, 32 / bytes},
                         .stages = 1,
                         .warps = {bytes < 4 ? 4 : 2, 2},
                         .blocks_per_sm = 4};
    if (size_ > 0 && !busy && bytes <= 4 && add_oriented(shallow) && crowded) return;
    const int side = bytes <= 8 ? 64 : 32;
    add({.copy = Copy::Registers,
         .tile = {signature_.b_needs.encoded() ? 32 : side, signature_.a_needs.encoded() ? 32 : side},
         .blocks_per_sm = 2,
         .partition = Partition::SplitK});
  }

  /// For operands that cannot be repacked, these also serve sm_90a, wherever TMA cannot read them.
  constexpr void add_for_threads(Partition partition) {
    const auto add_tile = [&](TileShape tile, GridShape warps, int blocks) {
      add({.copy = Copy::Registers,
           .tile = tile,
           .stages = blocks > 2 ? 2 : 3,
           .warps = warps,
           .blocks_per_sm = blocks,
           .partition = partition});
    };
    const bool narrow = size_of(signature_.a.element) <= 2;
    const bool along_k = signature_.k_major(Operand::A);
    add_tile({128, 128}, {4, 2}, narrow ? 2 : 1);
    // Threads wait for the elements of a patch that they gather, so it takes many to keep the loads going.
    if (narrow && signature_.a_needs.filler == Filler::Derived) {
      along_k ? add_tile({128, 64}, {4, 2}, signature_.is_lean() ? 3 : 2) : add_tile({64, 32, 64}, {2, 2}, 4);
    } else {
      add_tile({64, 64}, {}, 2);
    }
    add_tile(along_k ? TileShape{128, 16} : TileShape{32, 32}, {}, 2);
  }

  Config request_;
  Signature signature_;
  bool swaps_;
  int size_ = 0;
  Config configs_[kCapacity]{};
};

}  // namespace kukri::detail
