#include <kukri/arch/memory.h>

#include <cstring>

#include "global_memory.h"
#include "machine.h"

namespace kukri::emulator {
namespace {

/// Where a warp holds element `index` of the matrix line whose address `lane` gives.
template <class Lanes>
u16& held_element(const Lanes& lanes, int lane, int index, bool transpose) {
  const int row = transpose ? index : lane % 8;
  const int column = transpose ? lane % 8 : index;
  return lanes[4 * row + column / 2]->pairs[lane / 8][column % 2];
}

}  // namespace

void load_shared(void* value, SharedAddress address, Access access) {
  const SharedMemory& shared = this_thread().block->shared;
  shared.check("load_shared", address, access.bytes, access.alignment);
  shared.read("load_shared", value, address, access.bytes);
}

void store_shared(SharedAddress address, const void* value, Access access) {
  SharedMemory& shared = this_thread().block->shared;
  shared.check("store_shared", address, access.bytes, access.alignment);
  shared.write("store_shared", address, value, access.bytes, this_thread().index);
}

void load_global(void* value, const void* address, Access access) {
  check_global("load_global", address, access.bytes, access.alignment);
  std::memcpy(value, address, access.bytes);
}

void store_global(void* address, const void* value, Access access) {
  check_global("store_global", address, access.bytes, access.alignment);
  std::memcpy(address, value, access.bytes);
}

void copy_async(SharedAddress destination, const void* source, int bytes, bool inside) {
  Thread& thread = this_thread();
  SharedMemory& shared = thread.block->shared;
  if (inside) check_global("copy_async", source, bytes, bytes);
  shared.check("copy_async", destination, bytes, bytes);
  shared.begin_write("copy_async", destination, bytes);
  thread.copies.add([=, &shared, index = thread.index] {
    std::array<char, 16> data{};
    std::copy_n(static_cast<const char*>(source), inside ? bytes : 0, data.begin());
    shared.land(destination, data.data(), bytes, index);
  });
}

void copy_async_wait(int pending) { this_thread().copies.finish_all_but(pending); }

Array<u32, 4> load_matrices(SharedAddress line, bool transpose) {
  struct {
    SharedAddress line;
    Array<Array<u16, 2>, 4> pairs;
  } operand{line, {}};
  warp_collective("load_matrices", operand, [transpose](const auto& lanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      std::array<u16, 8> elements{};
      load_shared(elements.data(), lanes[lane]->line, {16, 16});
      for (int i = 0; i < 8; ++i) held_element(lanes, lane, i, transpose) = elements[i];
    }
  });
  return detail::reinterpret_bits<Array<u32, 4>>(operand.pairs);
}

void store_matrices(SharedAddress line, const Array<u32, 4>& registers, bool transpose) {
  require_arch("store_matrices", 90);
  struct {
    SharedAddress line;
    Array<Array<u16, 2>, 4> pairs;
  } operand{line, detail::reinterpret_bits<Array<Array<u16, 2>, 4>>(registers)};
  warp_collective("store_matrices", operand, [transpose](const auto& lanes) {
    const Thread& thread = this_thread();
    for (int lane = 0; lane < kLanes; ++lane) {
      std::array<u16, 8> elements{};
      for (int i = 0; i < 8; ++i) elements[i] = held_element(lanes, lane, i, transpose);
      thread.block->shared.check("store_matrices", lanes[lane]->line, 16, 16);
      thread.block->shared.write("store_matrices", lanes[lane]->line, elements.data(), 16,
                                 thread.index - thread.lane() + lane);
    }
  });
}

}  // namespace kukri::emulator

namespace kukri::arch {

using namespace emulator;

SharedAddress shared_base() { return SharedMemory::kBase; }

void copy_async_commit() { this_thread().copies.commit(); }

}  // namespace kukri::arch
