/// @file
/// The ports of a product `OnTriangle`. Their slots have the `Triangle` as their value.
#pragma once

#include <kukri/epilogue/port_parts.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

/// A chunk inside the triangle leaves as any does. One on the diagonal leaves in *runs* of 16 bytes, and a run that the
/// diagonal cuts element by element. Not even what the other half held may be written back: it may be another kernel's.
template <class Traits, int kPort>
class TriangleStore : public StorePort<Traits, kPort> {
  using Base = StorePort<Traits, kPort>;
  using Element = typename Base::Element;
  static constexpr bool kRowMajor = Traits::kBlueprint.signature.ports[kPort].matrix.layout == RowMajor;
  static constexpr TileLayout kLayout = Base::Target::kLayout;
  static constexpr int kLines = kLayout.lines;
  static constexpr int kLength = kLayout.length;
  static constexpr int kFullRun = 16 / sizeof(Element);

 public:
  using Base::Base;

  KUKRI_DEVICE void drain(const TileChunk& chunk) const {
    const auto [row, column] = chunk.origin;
    const auto [rows, columns] = chunk.extent;
    const int below = depth_in(triangle().uplo, row + rows - 1, column);
    const int beside = depth_in(triangle().uplo, row, column + columns - 1);
    if (rows <= 0 || columns <= 0 || larger(below, beside) < 0) return;
    const bool inside = smaller(below, beside) > 0;
    if (triangle().mirrored) mirror(chunk, inside);
    inside ? Base::drain(chunk) : drain_part(chunk);
  }

 private:
  KUKRI_DEVICE Triangle triangle() const { return this->slot_.template own<Triangle>(); }

  /// From a row and a column to a line and a position, or back.
  KUKRI_DEVICE static Coord in_lines(Coord at) { return kRowMajor ? at : Coord{at.n, at.m}; }

  KUKRI_DEVICE char* place(const TileChunk& chunk, int line, int position) const {
    return this->slot_.matrix(chunk.batch) + line * this->slot_.line_stride + position * s64{sizeof(Element)};
  }

  KUKRI_DEVICE SharedAddress staged(const TileChunk& chunk, int line, int position) const {
    constexpr TileLayout layout = kLayout;
    return typename Base::Target(this->slot_, chunk).buffer() + layout.offset(line, position);
  }

  /// Stores what the matrix has of a run that starts at `first` in the buffer. With `kMirrors`, it runs across lines.
  template <bool kMirrors, int kRun>
  KUKRI_DEVICE void store_run(const TileChunk& chunk, Coord first, Vector<Element, kRun> run, char* global) const {
    const Coord at = in_lines(first);
    const Coord step = in_lines(kMirrors ? Coord{1, 0} : Coord{0, 1});
    const int depth = depth_in(triangle().uplo, chunk.origin.m + at.m, chunk.origin.n + at.n);
    const int slope = depth_in(triangle().uplo, step.m, step.n);
    const Coord left{chunk.extent.m - at.m, chunk.extent.n - at.n};
    const int count = smaller(left.m, left.n) <= 0 ? 0 : step.m > 0 ? left.m : left.n;
    const auto counts = [&](int j) { return j < count && depth + j * slope >= int{kMirrors}; };
    KUKRI_UNROLL
    for (int j = 0; j < kRun; ++j) {
      if (triangle().hermitian) run[j] = as_hermitian(run[j], kMirrors ? -1 : depth + j * slope);
    }
    if (counts(0) && counts(kRun - 1) && (kRun == 1 || reinterpret_cast<u64>(global) % 16 == 0))
      return arch::store_global(global, run);
    if (kRun == 1 || larger(depth, depth + (kRun - 1) * slope) < 0) return;
    KUKRI_UNROLL
    for (int j = 0; j < kRun; ++j) {
      if (counts(j)) arch::store_global(global + j * sizeof(Element), run[j]);
    }
  }

  KUKRI_DEVICE void drain_part(const TileChunk& chunk) const {
    constexpr int kRun = kLength % kFullRun == 0 ? kFullRun : 1;
    constexpr u32 kRuns = kLength / kRun;
    const Coord start = in_lines(chunk.origin);
    KUKRI_UNROLL_BY(1)
    for (u32 i = chunk.lane; i < kLines * kRuns; i += 32) {
      const Coord at{static_cast<int>(i / kRuns), static_cast<int>(i % kRuns * kRun)};
      store_run<false>(chunk, at, arch::load_shared<Vector<Element, kRun>>(staged(chunk, at.m, at.n)),
                       place(chunk, start.m + at.m, start.n + at.n));
    }
  }

  /// A lane takes one position of some lines of the buffer, which are neighbours in the other half.
  KUKRI_DEVICE void mirror(const TileChunk& chunk, [[maybe_unused]] bool inside) const {
    constexpr int kRun = kLines % kFullRun == 0 ? kFullRun : 1;
    const Coord start = in_lines(chunk.origin);
    char* const corner = place(chunk, start.n, start.m);
    const auto target = [&](Coord at) { return corner + at.n * this->slot_.line_stride + at.m * sizeof(Element); };
    if constexpr (Base::Target::kInMatrices && kLines % 16 == 0 && kLength % 16 == 0) {
      const Coord size = in_lines({chunk.extent.m, chunk.extent.n});
      const bool whole = inside && size.m >= kLines && size.n >= kLength &&
                         (reinterpret_cast<u64>(corner) | this->slot_.line_stride) % 16 == 0;
      // Each square of 16 x 16 is read as four matrices, whose lines are picked so that a lane gets a run.
      const int lane = chunk.lane;
      const Coord from{(lane & 2) * 4 + lane / 8 * 2 + (lane & 1), (lane & 4) * 2};
      const Coord to{(lane & 1) * 8, (lane & 2) * 4 + lane / 4};
      const auto for_each_run = [&](auto store) {
        KUKRI_UNROLL_BY(2)
        for (u32 i = 0; i < kLines / 16 * (kLength / 16); ++i) {
          const Coord square{static_cast<int>(i % (kLines / 16) * 16), static_cast<int>(i / (kLines / 16) * 16)};
          const auto words = arch::load_matrices<true>(staged(chunk, square.m + from.m, square.n + from.n));
          store(Coord{square.m + to.m, square.n + to.n}, reinterpret_bits<Vector<Element, kRun>>(words));
        }
      };
      if (whole) return for_each_run([&](Coord at, const auto& run) { arch::store_global(target(at), run); });
      for_each_run([&](Coord at, const auto& run) { store_run<true>(chunk, at, run, target(at)); });
    } else {
      constexpr u32 kRuns = kLines / kRun;
      KUKRI_UNROLL_BY(1)
      for (u32 i = chunk.lane; i < kRuns * kLength; i += 32) {
        const Coord at{static_cast<int>(i % kRuns * kRun), static_cast<int>(i / kRuns)};
        Vector<Element, kRun> run;
        KUKRI_UNROLL
        for (int j = 0; j < kRun; ++j) run[j] = arch::load_shared<Element>(staged(chunk, at.m + j, at.n));
        store_run<true>(chunk, at, run, target(at));
      }
    }
  }
};

/// The diagonal of a Hermitian input is real, whatever is stored there.
template <class Traits, int kPort>
class TriangleInput : public MatrixInput<Traits, kPort> {
  using Base = MatrixInput<Traits, kPort>;

 public:
  using Base::Base;

  KUKRI_DEVICE auto read(const TileChunk& chunk) const {
    auto values = Base::read(chunk);
    if constexpr (Complex<typename Base::Value>) {
      for_each_inside<Traits>(chunk, [&](int i, ElementIndex at) {
        if (at.row == at.column && this->slot_.template own<Triangle>().hermitian) values[i].y = 0;
      });
    }
    return values;
  }
};

template <class View>
struct PortParts<OnTriangle<View>> {
  template <class Traits, int kPort>
  using Store = TriangleStore<Traits, kPort>;
  template <class Traits, int kPort>
  using Input = TriangleInput<Traits, kPort>;
};

template <class View>
struct PortParts<Conjugate<View>> : PortParts<View> {};

}  // namespace kukri::detail
