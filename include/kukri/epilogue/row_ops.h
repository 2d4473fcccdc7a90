/// @file
/// Ready steps that look along a row.
#pragma once

#include <kukri/epilogue/ops.h>

namespace kukri {

/// Which two columns of a head a rotary embedding turns together.
enum class Pairing {
  Halves,     ///< Column i of its first half and column i of its second, as in Llama.
  Neighbours  ///< Columns 2i and 2i + 1, as in GPT-J.
};

namespace op {

/// A rotary embedding of heads that are `kHead` columns wide. `rotary()` makes the step.
template <int kHead, Pairing kPairing>
struct Rotary {
  static constexpr bool kHalves = kPairing == Pairing::Halves;
  static constexpr bool kFits = 256 % kHead == 0;
  static constexpr int kColumns = kFits ? kHead : 2;
  static constexpr int kCost = 12;
  static_assert(kHead % 2 == 0 && (kFits || !kHalves),
                "kukri: a rotary head is a power of two up to 256 wide, or any even width if neighbours pair up");
  int columns;

  template <class Row, class Positions, class Tables, class Places>
  KUKRI_HOST_DEVICE auto operator()(const Row& x, const Positions& position, const Tables& frequencies,
                                    const Places& at) const {
    using Share = decltype(x.share);
    const auto offset = block_offsets<kColumns>(x);
    // A head that the matrix's end cuts is not turned, so nothing need stand in for what lies beyond.
    using Whole = detail::RowShare<Share::kLanes, Share::kRun, Share::kCount, true>;
    const auto other = partner<kHalves ? kHead / 2 : 1>(RowBlock<decltype(x.first()), Whole>{x.values, {x.share.lane}});
    auto result = x * 1.0F;
    // The lane's values in one head, or in one pair.
    constexpr int kOwn = detail::larger(detail::smaller(kColumns, Share::kRun), kColumns / Share::kLanes);
    KUKRI_UNROLL
    for (int first = 0; first < Share::kCount; first += kOwn) {
      const int start = Share::column(first) + static_cast<int>(x.share.first()) - offset.values[first];
      const int column = at.values[first].column - offset.values[first];
      const u32 within = kFits ? 0 : static_cast<u32>(column) % kHead;
      if (start + kColumns > x.share.inside || column - static_cast<int>(within) > columns - kHead) continue;
      KUKRI_UNROLL
      for (int i = first; i < first + kOwn; ++i) {
        const u32 place = within + offset.values[i];
        const f32 frequency = frequencies.first()[kHalves ? place % (kHead / 2) : place / 2];
        const f32 angle = wrapped(static_cast<f32>(position.first()) * frequency);
        const bool second = (place & (kHalves ? kHead / 2 : 1)) != 0;
        result.values[i] =
            x.values[i] * arch::cosine(angle) + (second ? other.values[i] : -other.values[i]) * arch::sine(angle);
      }
    }
    return result;
  }

 private:
  /// The same angle from -pi to pi. Adding 1.5 x 2^23 rounds to an integer, and 2 pi comes in two parts.
  KUKRI_HOST_DEVICE static f32 wrapped(f32 angle) {
    const f32 turns = multiply_add(angle, 0.159154943F, 0x1.8p23F) - 0x1.8p23F;
    return multiply_add(turns, 1.74845553e-7F, multiply_add(turns, -6.28318548F, angle));
  }
};

/// Turns each pair of columns in the heads that lie within the first `columns`, which are the queries and keys of a QKV
/// product. In row i, pair j of a head turns by `positions[i] * frequencies[j]`, which is computed in f32.
template <int kHead, Pairing kPairing = Pairing::Halves, class Position>
constexpr auto rotary(const PerRow<Position>& positions, const f32* frequencies, int columns) {
  return Step{Rotary<kHead, kPairing>{columns}, inputs(positions, Lookup<f32>{frequencies, kHead / 2}, Coordinates{})};
}

/// Gives the first of two outputs a value over its block's scale, and the second that scale. The largest magnitude of
/// each `kBlock` columns becomes the largest that `T` holds.
template <class T, int kBlock = 128>
struct QuantizeBlocks {
  static constexpr int kColumns = kBlock;
  static constexpr int kCost = 6;
  static_assert(size_of(kDataTypeOf<T>) == 1 && !detail::kSame<T, u8>, "kukri: blocks are quantised to fp8 or s8");

  /// For a block whose largest magnitude is `largest`. The least normal number keeps the reciprocal finite.
  KUKRI_HOST_DEVICE static f32 scale_for(f32 largest) {
    constexpr f32 kMost = detail::kSame<T, e4m3> ? 448 : detail::kSame<T, e5m2> ? 57344 : 127;
    return detail::larger(largest * (1 / kMost), 0x1p-126F);
  }

  template <class Row>
  KUKRI_HOST_DEVICE auto operator()(const Row& x) const {
    const auto scale = each([](f32 largest) { return scale_for(largest); }, reduce<kBlock>(x, monoid::AbsMax<f32>{}));
    return Results{each([](auto value, f32 by) { return value * arch::reciprocal(by); }, x, scale), scale};
  }
};

}  // namespace op

/// The end of a `fuse()` that stores `d` with an f32 scale for each 128 columns of a row. `Scaled{d, scales}` is then
/// the A of the next product.
template <class T, Layout kLayout, Layout kScaleLayout>
constexpr auto store_scaled(const MatrixView<T, kLayout>& d, const MatrixView<f32, kScaleLayout>& scales) {
  return Fused{op::QuantizeBlocks<T>{}, inputs(), outputs(Store{d}, per_block<128>(scales))};
}

}  // namespace kukri
