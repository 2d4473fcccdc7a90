/// @file
/// The ports of a product `OnTriangle`. Their slots have the `Triangle` as their value.
#pragma once

#include <kukri/epilogue/port_parts.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

/// A chunk inside the triangle leaves as any does. One on the diagonal leaves element by element, since not even what
/// the other half held may be written back: it may be another kernel's.
template <class Traits, int kPort>
class TriangleStore : public StorePort<Traits, kPort> {
  using Base = StorePort<Traits, kPort>;
  using Element = typename Base::Element;
  static constexpr bool kRowMajor = Traits::kBlueprint.signature.ports[kPort].matrix.layout == RowMajor;
  static constexpr TileLayout kLayout = Base::Target::kLayout;

 public:
  using Base::Base;

  KUKRI_DEVICE void drain(const TileChunk& chunk) const {
    const auto [row, column] = chunk.origin;
    const auto [rows, columns] = chunk.extent;
    const int below = depth_in(triangle().uplo, row + rows - 1, column);
    const int beside = depth_in(triangle().uplo, row, column + columns - 1);
    if (rows <= 0 || columns <= 0 || larger(below, beside) < 0) return;
    const bool inside = smaller(below, beside) > 0;
    if (triangle().mirrored) {
      constexpr int kRun = 16 / sizeof(Element);
      const Coord start = in_lines(chunk.origin);
      const bool in_vectors =
          kLayout.lines % kRun == 0 && inside && in_lines({rows, columns}).m % kRun == 0 &&
          (reinterpret_cast<u64>(place(chunk, start.n, start.m)) | this->slot_.line_stride) % 16 == 0;
      in_vectors ? mirror<kLayout.lines % kRun == 0 ? kRun : 1>(chunk) : mirror<1>(chunk);
    }
    inside ? Base::drain(chunk) : drain_part(chunk);
  }

 private:
  KUKRI_DEVICE Triangle triangle() const { return this->slot_.template own<Triangle>(); }

  /// From a row and a column to a line and a position, or back.
  KUKRI_DEVICE static Coord in_lines(Coord at) { return kRowMajor ? at : Coord{at.n, at.m}; }

  KUKRI_DEVICE char* place(const TileChunk& chunk, int line, int position) const {
    return this->slot_.matrix(chunk.batch) + line * this->slot_.line_stride + position * s64{sizeof(Element)};
  }

  /// `depth_in()` the triangle of a place in the buffer, or -1 if that lies outside the matrix.
  KUKRI_DEVICE int depth(const TileChunk& chunk, int line, int position) const {
    const Coord at = in_lines({line, position});
    if (at.m >= chunk.extent.m || at.n >= chunk.extent.n) return -1;
    return depth_in(triangle().uplo, chunk.origin.m + at.m, chunk.origin.n + at.n);
  }

  /// As the matrix has it at this depth.
  KUKRI_DEVICE Element staged(const TileChunk& chunk, int line, int position, int depth) const {
    constexpr TileLayout layout = kLayout;
    const typename Base::Target window(this->slot_, chunk);
    const auto element = arch::load_shared<Element>(window.buffer() + layout.offset(line, position));
    return triangle().hermitian ? as_hermitian(element, depth) : element;
  }

  KUKRI_DEVICE void drain_part(const TileChunk& chunk) const {
    constexpr u32 kLength = kLayout.length;
    constexpr u32 kCount = kLayout.lines * kLength;
    const Coord start = in_lines(chunk.origin);
    KUKRI_UNROLL_BY(1)
    for (u32 i = chunk.lane; i < kCount; i += 32) {
      const auto line = static_cast<int>(i / kLength);
      const auto position = static_cast<int>(i % kLength);
      if (const int at = depth(chunk, line, position); at >= 0)
        arch::store_global(place(chunk, start.m + line, start.n + position), staged(chunk, line, position, at));
    }
  }

  /// A lane takes one position of `kRun` lines of the buffer, which are neighbours in the other half.
  template <int kRun>
  KUKRI_DEVICE void mirror(const TileChunk& chunk) const {
    constexpr u32 kRuns = kLayout.lines / kRun;
    constexpr u32 kCount = kRuns * kLayout.length;
    const Coord start = in_lines(chunk.origin);
    KUKRI_UNROLL_BY(1)
    for (u32 i = chunk.lane; i < kCount; i += 32) {
      const auto line = static_cast<int>(i % kRuns * kRun);
      const auto position = static_cast<int>(i / kRuns);
      if (depth(chunk, line, position) <= 0) continue;
      Vector<Element, kRun> run;
      KUKRI_UNROLL
      for (int j = 0; j < kRun; ++j) run[j] = staged(chunk, line + j, position, -1);
      arch::store_global(place(chunk, start.n + position, start.m + line), run);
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
