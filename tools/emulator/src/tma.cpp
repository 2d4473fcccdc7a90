#include <kukri/arch/tma.h>
#include <kukri/core/math.h>

#include <algorithm>
#include <cstring>

#include "global_memory.h"
#include "machine.h"
#include "tensor_map.h"

namespace kukri::emulator {
namespace {

/// One box of a tensor and its place in shared memory.
class Transfer {
 public:
  Transfer(const char* instruction, const TensorMap& map, std::array<int, 3> origin, SharedAddress shared)
      : map_(TiledMap::open(instruction, map)), origin_(origin), shared_(shared) {
    require_arch(instruction, 90);
    this_thread().block->shared.check(instruction, shared, bytes(), 128);
    if (s64{origin[0]} * map_.element_bytes % 16 != 0) {
      fail("illegal instruction: {} starts at element {} of a line, which is not a multiple of 16 bytes", instruction,
           origin[0]);
    }
  }

  bool rounds_to_tf32() const { return map_.rounds_to_tf32; }
  int bytes() const { return map_.box_bytes(); }

  /// Calls `visit(shared, global, bytes)` for each 16 bytes of the box, of which the first `bytes` are in the tensor.
  template <class Visit>
  void for_each_unit(Visit visit) const {
    const s64 line_end = map_.extents[0] * map_.element_bytes;
    SharedAddress plain = shared_;
    for (s64 batch = origin_[2]; batch < s64{origin_[2]} + map_.box[2]; ++batch) {
      for (s64 line = origin_[1]; line < s64{origin_[1]} + map_.box[1]; ++line) {
        const bool line_inside = batch >= 0 && batch < map_.extents[2] && line >= 0 && line < map_.extents[1];
        for (int along = 0; along < map_.line_bytes(); along += 16, plain += 16) {
          const s64 byte = s64{origin_[0]} * map_.element_bytes + along;
          const int inside = line_inside && byte >= 0 ? static_cast<int>(std::clamp<s64>(line_end - byte, 0, 16)) : 0;
          char* const global =
              inside > 0 ? map_.base + (batch * map_.strides[1] + line * map_.strides[0] + byte) : nullptr;
          visit(swizzled(plain, map_.swizzle_bytes), global, inside);
        }
      }
    }
  }

 private:
  TiledMap map_;
  std::array<int, 3> origin_;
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

}  // namespace

void tma_store_wait(int pending) {
  require_arch("tma_store_wait", 90);
  this_thread().tma_stores.finish_all_but(pending);
}

}  // namespace kukri::emulator

namespace kukri::arch {

using namespace emulator;

void prefetch_tensor_map(const TensorMap& map) { TiledMap::open("prefetch_tensor_map", map); }

void tma_load(SharedAddress destination, const TensorMap& map, int position, int line, int batch, SharedAddress barrier,
              bool /*last_use*/) {
  const int rank = this_thread().block->index % this_cluster().launch().cluster_size;
  load_into(rank, Transfer("tma_load", map, {position, line, batch}, destination), barrier);
}

void tma_multicast(SharedAddress destination, const TensorMap& map, int position, int line, int batch,
                   SharedAddress barrier, u16 ranks) {
  const Transfer transfer("tma_multicast", map, {position, line, batch}, destination);
  for (int rank = 0; rank < 16; ++rank) {
    if ((ranks >> rank & 1) != 0) load_into(rank, transfer, barrier);
  }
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
