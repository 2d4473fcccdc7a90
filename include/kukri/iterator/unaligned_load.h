/// @file
/// Reads 16 bytes at any address with aligned vector loads.
#pragma once

#include <kukri/iterator/element_load.h>

namespace kukri::detail {

/// Fetches the two aligned pieces that hold the bytes, and shifts them into place only in `get()`, so that nothing
/// waits for the loads before then. At the two ends of a matrix, it reads element by element instead.
template <int kElementBytes>
class UnalignedLoad {
 public:
  /// Starts reading `bytes` bytes, up to 16. It reads nothing outside the `size` bytes at `matrix`.
  KUKRI_DEVICE void start(const char* source, int bytes, const char* matrix, s64 size) {
    const int shift = shift_of(source);
    const char* const aligned = source - shift;
    if (bytes == 0) return;
    at_an_end_ = aligned < matrix || aligned + 32 > matrix + size;
    if (at_an_end_) return arch::prefetch_global(source);
    pieces_[0] = arch::load_global<Piece>(aligned);
    if (shift != 0) pieces_[1] = arch::load_global<Piece>(aligned + 16);
  }

  /// The bytes that `start()` was given, and then zeros.
  KUKRI_DEVICE Piece get(const char* source, int bytes) const {
    if (at_an_end_) return gather(source, bytes);
    const int shift = shift_of(source);
    Array<u32, 6> near;
    KUKRI_UNROLL
    for (int j = 0; j < 6; ++j) near[j] = (shift & 8) != 0 ? word(j + 2) : word(j);
    KUKRI_UNROLL
    for (int j = 0; j < 5; ++j) near[j] = (shift & 4) != 0 ? near[j + 1] : near[j];
    Piece piece;
    KUKRI_UNROLL
    for (int j = 0; j < 4; ++j) piece[j] = static_cast<u32>((u64{near[j + 1]} << 32 | near[j]) >> 8 * (shift & 3));
    if (bytes < 16) {
      KUKRI_UNROLL
      for (int j = 0; j < 4; ++j)
        piece[j] &= static_cast<u32>(u64{0xFFFFFFFF} >> 8 * smaller(4, larger(0, 4 * j + 4 - bytes)));
    }
    return piece;
  }

 private:
  KUKRI_DEVICE static int shift_of(const char* source) { return static_cast<int>(reinterpret_cast<u64>(source) % 16); }
  KUKRI_DEVICE u32 word(int j) const { return pieces_[j / 4][j % 4]; }

  KUKRI_DEVICE static Piece gather(const char* source, int bytes) {
    ElementLoad<kElementBytes> load;
    load.start(source, bytes);
    return load.get();
  }

  Array<Piece, 2> pieces_{};
  bool at_an_end_ = false;
};

}  // namespace kukri::detail
