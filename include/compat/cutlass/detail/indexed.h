/// @file
/// Gathers and scatters. An index names a line of its matrix, and nothing tells how many lines there are.
#pragma once

#include <cutlass/detail/product.h>

namespace cutlass::detail {

/// A gathered operand whose source has no known end.
template <class Gathered>
struct Unbounded {
  using Inner = Gathered;
  using Kind = kukri::detail::KindOf<Gathered>;
  static constexpr kukri::MatrixType kType = Gathered::kType;
  Gathered view;

  friend void describe(const Unbounded& operand, kukri::detail::Place place, kukri::detail::Call& call) {
    describe(operand.view, place, call);
    call.tensors[place.index].picked_among = kukri::kMaxExtent;
    call.tensors[place.index].owner = &operand;
  }
};

/// C or D, of which line i is the matrix's line `indices[i]`.
template <class View, kukri::PortKind kKind>
struct IndexedPort {
  static constexpr kukri::PortType kType{kKind, View::kType};
  View matrix;
  const int* indices;

  /// The slot of a single line would not have its stride.
  kukri::AnyPort any() const {
    return {.view = matrix, .value = {{reinterpret_cast<kukri::u64>(indices), matrix.ld * sizeof(*matrix.data)}}};
  }

  template <class Traits>
  class Device {
    using Element = typename View::Element;

   public:
    using Value = kukri::Widened<Element>;

    KUKRI_DEVICE Device(const kukri::Slot& slot, const kukri::WarpShare<Traits>& /*share*/) : slot_(slot) {}

    KUKRI_DEVICE auto read(const kukri::TileChunk& chunk) const {
      kukri::Array<Value, kukri::kChunkValues<Traits>> values{};
      if (slot_.data == nullptr) return values;
      kukri::for_each_inside<Traits>(chunk, [&](int i, kukri::ElementIndex at) {
        values[i] = kukri::widen(kukri::arch::load_global<Element>(place(at)));
      });
      return values;
    }

    template <class Results>
    KUKRI_DEVICE void take(const kukri::TileChunk& chunk, const Results& results) const {
      kukri::for_each_inside<Traits>(chunk, [&](int i, kukri::ElementIndex at) {
        kukri::arch::store_global(place(at), kukri::convert<Element>(results[i]));
      });
    }

   private:
    KUKRI_DEVICE char* place(kukri::ElementIndex at) const {
      constexpr bool kByRows = View::kType.layout == kukri::RowMajor;
      const std::int64_t line = slot_.own<const int*>()[kByRows ? at.row : at.column];
      return slot_.matrix(at.batch) + line * static_cast<std::int64_t>(slot_.value[1]) +
             (kByRows ? at.column : at.row) * sizeof(Element);
    }

    const kukri::Slot& slot_;
  };
};

struct Indices {
  const int* a = nullptr;
  const int* b = nullptr;
  const int* d = nullptr;
};

template <bool kGathersA, bool kGathersB, bool kScattersD>
struct IndexedProduct : Product {
  Indices indices;

  /// A source with no known end cannot be repacked, or weighed.
  static constexpr kukri::Config kNeeds =
      kGathersA || kGathersB ? kukri::Config{.copy = kukri::Copy::Registers, .tile = {64, 64}} : kukri::Config{};

  template <class A, class B, class Use>
  KUKRI_HIDDEN kukri::Status with_operands(const A& left, const B& right, Use use) const {
    if (kScattersD && indices.d == nullptr) return {kukri::StatusCode::InvalidArgument, "the indices of D are null"};
    return use(gathered<kGathersA, kukri::RowMajor>(left, indices.a, size.m()),
               gathered<kGathersB, kukri::ColumnMajor>(right, indices.b, size.n()));
  }

  template <class View>
  auto source(const View& view) const {
    if constexpr (kScattersD) {
      return IndexedPort<View, kukri::PortKind::PerElement>{view, indices.d};
    } else {
      return Product::source(view);
    }
  }

  template <class View>
  auto target(const View& view) const {
    if constexpr (kScattersD) {
      return IndexedPort<View, kukri::PortKind::Store>{view, indices.d};
    } else {
      return Product::target(view);
    }
  }

 private:
  /// In the layout `kAlongK`, an operand has a line for each of its `extent` rows or columns of D.
  template <bool kGathers, kukri::Layout kAlongK, class View>
  auto gathered(const View& view, [[maybe_unused]] const int* list, [[maybe_unused]] int extent) const {
    if constexpr (!kGathers) {
      return view;
    } else if constexpr (View::kType.layout == kAlongK) {
      return Unbounded<kukri::Gathered<View>>{{view, {list, extent}}};
    } else {
      return Unbounded<kukri::GatheredAlongK<View>>{{view, {list, size.k()}}};
    }
  }
};

/// The product of arguments that have `indices`.
template <class Types, bool kGathersA, bool kGathersB, bool kScattersD>
auto indexed(const Product& product, [[maybe_unused]] const Indices& indices) {
  if constexpr (kGathersA || kGathersB || kScattersD) {
    static_assert(!kIsNibble<typename Types::ElementA> && !kIsNibble<typename Types::ElementC>,
                  "kukri: the CUTLASS 2.x layer does not cover gathers and scatters of 4-bit elements");
    return IndexedProduct<kGathersA, kGathersB, kScattersD>{product, indices};
  } else {
    return product;
  }
}

}  // namespace cutlass::detail
