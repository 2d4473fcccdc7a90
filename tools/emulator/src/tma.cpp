#include <kukri/arch/tma.h>
#include <kukri/arch/tma_pixels.h>
#include <kukri/core/math.h>

#include <algorithm>
#include <cstring>

#include "global_memory.h"
#include "machine.h"
#include "pixel_map.h"

namespace kukri::emulator {
namespace {

/// One box of a tensor and its place in shared memory.
class Transfer {
 public:
  Transfer(const char* instruction, const TensorMap& map, std::array<int, 3> origin, SharedAddress shared)
      : Transfer(instruction, TiledMap::open(instruction, map), origin, shared) {}

  /// `lines` are where the box's start in the tensor, or null for those outside it. They have `length` elements.
  Transfer(const char* instruction, const MapBase& map, std::vector<char*> lines, s64 length, int position,
           SharedAddress shared)
      : map_(map), lines_(std::move(lines)), length_(length), position_(position), shared_(shared) {
    require_arch(instruction, 90);
    this_thread().block->shared.check(instruction, shared, bytes(), 128);
    if (s64{position} * map_.element_bytes % 16 != 0) {
      fail("illegal instruction: {} starts at element {} of a line, which is not a multiple of 16 bytes", instruction,
           position);
    }
  }

  bool rounds_to_tf32() const { return map_.rounds_to_tf32; }
  int bytes() const { return map_.line_bytes() * static_cast<int>(lines_.size()); }

  /// Calls `visit(shared, global, bytes)` for each 16 bytes of the box, of which the first `bytes` are in the tensor.
  template <class Visit>
  void for_each_unit(Visit visit) const {
    const s64 line_end = length_ * map_.element_bytes;
    SharedAddress plain = shared_;
    for (char* const line : lines_) {
      for (int along = 0; along < map_.line_bytes(); along += 16, plain += 16) {
        const s64 byte = position_ * map_.element_bytes + along;
        const int inside = line != nullptr && byte >= 0 ? static_cast<int>(std::clamp<s64>(line_end - byte, 0, 16)) : 0;
        visit(swizzled(plain, map_.swizzle_bytes), inside > 0 ? line + byte : nullptr, inside);
      }
    }
  }

 private:
  Transfer(const char* instruction, const TiledMap& map, std::array<int, 3> origin, SharedAddress shared)
      : Transfer(instruction, map, map.find_lines(origin[1], origin[2]), map.extents[0], origin[0], shared) {}

  MapBase map_;
  std::vector<char*> lines_;
  s64 length_;
  s64 position_;
  SharedAddress shared_;
};

void load_into(int rank, const Transfer& transfer, SharedAddress barrier) {
  SharedMemory& shared = this_cluster().block("tma_load", rank).shared;
  transfer.for_each_unit(
      [&](SharedAddress unit, const char* /*global*/, int /*bytes*/) { shared.begin_write("tma_load", unit, 16); });
  this_cluster().defer([rank, transfer, barrier] {
    Block& block = this_cluster().block("tma_load", rank);
    transfer.for_each_unit([&](SharedAddress unit, const char* global, int bytes) {
      std::array<f32, 4> data{};
      if (bytes > 0) {
        check_global("tma_load", global, bytes, 16);
        std::memcpy(data.data(), global, bytes);
      }
      if (transfer.rounds_to_tf32()) std::ranges::transform(data, data.begin(), detail::round_to_tf32);
      block.shared.end_write(unit, data.data(), 16);
    });
    complete_bytes(block, barrier, transfer.bytes());
  });
}

/// With `ranks` of 0, into the thread's own block.
void load(const Transfer& transfer, SharedAddress barrier, u16 ranks = 0) {
  if (ranks == 0) load_into(this_thread().block->index % this_cluster().launch().cluster_size, transfer, barrier);
  for (int rank = 0; rank < 16; ++rank) {
    if ((ranks >> rank & 1) != 0) load_into(rank, transfer, barrier);
  }
}

}  // namespace

void tma_load_pixels(SharedAddress destination, const TensorMap& map, int dimensions, const int* first,
                     const u16* offsets, SharedAddress barrier, u16 ranks) {
  const PixelMap opened = PixelMap::open("tma_load_pixels", map);
  const std::size_t count = dimensions;
  load({"tma_load_pixels", opened, opened.find_pixels({first + 1, count + 1}, offsets), opened.extents[0], first[0],
        destination},
       barrier, ranks);
}

void tma_store_wait(int pending) {
  require_arch("tma_store_wait", 90);
  this_thread().tma_stores.finish_all_but(pending);
}

}  // namespace kukri::emulator

namespace kukri::arch {

using namespace emulator;

void prefetch_tensor_map(const TensorMap& map) {
  if (PixelMap::is_one(map)) {
    PixelMap::open("prefetch_tensor_map", map);
  } else {
    TiledMap::open("prefetch_tensor_map", map);
  }
}

void tma_load(SharedAddress destination, const TensorMap& map, int position, int line, int batch, SharedAddress barrier,
              bool /*last_use*/) {
  load({"tma_load", map, {position, line, batch}, destination}, barrier);
}

void tma_multicast(SharedAddress destination, const TensorMap& map, int position, int line, int batch,
                   SharedAddress barrier, u16 ranks) {
  if (ranks != 0) load({"tma_multicast", map, {position, line, batch}, destination}, barrier, ranks);
}

void fence_async_proxy() {
  require_arch("fence_async_proxy", 90);
  this_thread().block->shared.fence(this_thread().index);
}

void tma_store(const TensorMap& map, int position, int line, int batch, SharedAddress source, bool /*last_use*/) {
  if (position < 0 || line < 0 || batch < 0) fail("illegal instruction: tma_store at a negative coordinate");
  const Transfer transfer("tma_store", map, {position, line, batch}, source);
  SharedMemory& shared = this_thread().block->shared;
  transfer.for_each_unit(
      [&](SharedAddress unit, const char* /*global*/, int /*bytes*/) { shared.begin_read("tma_store", unit, 16); });
  this_thread().tma_stores.add([&shared, transfer] {
    transfer.for_each_unit([&](SharedAddress unit, char* global, int bytes) {
      std::array<char, 16> data{};
      shared.end_read(data.data(), unit, 16);
      if (bytes == 0) return;
      // The hardware writes whole units. What it puts past the end of the line is unspecified.
      std::fill(data.begin() + bytes, data.end(), '\xFF');
      check_global("tma_store", global, 16, 16);
      std::memcpy(global, data.data(), 16);
    });
  });
}

void prefetch_bytes(const void* address, int bytes) {
  require_arch("prefetch_bytes", 90);
  if (bytes <= 0 || bytes % 16 != 0) fail("misaligned: prefetch_bytes of {} bytes", bytes);
  check_global("prefetch_bytes", address, bytes, 16);
}

void tma_store_commit() {
  require_arch("tma_store_commit", 90);
  this_thread().tma_stores.commit();
}

}  // namespace kukri::arch
