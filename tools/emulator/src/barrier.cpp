#include <kukri/arch/barrier.h>

#include "machine.h"

namespace kukri::emulator {
namespace {

constexpr int kMostCounted = (1 << 20) - 1;

Barrier& barrier_at(const char* instruction, Block& block, SharedAddress address) {
  const auto found = block.barriers.find(address);
  if (found == block.barriers.end()) {
    fail("uninitialised barrier: {} at shared offset {} of block {}", instruction,
         static_cast<int>(address - SharedMemory::kBase), block.index);
  }
  return found->second;
}

void update(Barrier& barrier, int arrivals, int bytes) {
  barrier.missing_arrivals -= arrivals;
  barrier.missing_bytes -= bytes;
  if (barrier.missing_arrivals < 0) fail("barrier overflow: more than {} arrivals in one phase", barrier.arrivals);
  if (std::abs(barrier.missing_bytes) > kMostCounted) {
    fail("barrier overflow: {} bytes are outstanding", barrier.missing_bytes);
  }
  if (barrier.missing_arrivals == 0 && barrier.missing_bytes == 0) {
    ++barrier.phase;
    barrier.missing_arrivals = barrier.arrivals;
    this_cluster().wake(barrier.waiting);
  }
}

}  // namespace

void complete_bytes(Block& block, SharedAddress barrier, int bytes) {
  update(barrier_at("an asynchronous copy", block, barrier), 0, bytes);
}

}  // namespace kukri::emulator

namespace kukri::arch {

using namespace emulator;

void barrier_init(SharedAddress barrier, int arrivals) {
  require_arch("barrier_init", 90);
  Block& block = *this_thread().block;
  block.shared.check("barrier_init", barrier, 8, 8);
  if (arrivals < 1 || arrivals > kMostCounted) fail("illegal instruction: barrier_init for {} arrivals", arrivals);
  block.barriers[barrier] = {.arrivals = arrivals, .missing_arrivals = arrivals};
}

void fence_barrier_init() { require_arch("fence_barrier_init", 90); }

void barrier_arrive(SharedAddress barrier) {
  update(barrier_at("barrier_arrive", *this_thread().block, barrier), 1, 0);
}

void barrier_arrive_at(SharedAddress barrier, int rank) {
  // A remote arrival travels, so its target may exit before it lands.
  this_cluster().defer([barrier, rank] {
    update(barrier_at("barrier_arrive_at", this_cluster().block("barrier_arrive_at", rank), barrier), 1, 0);
  });
}

void barrier_arrive_after_copies(SharedAddress barrier) {
  Thread& thread = this_thread();
  this_cluster().defer([&thread, barrier, count = thread.copies.started()] {
    thread.copies.finish_first(count);
    update(barrier_at("barrier_arrive_after_copies", *thread.block, barrier), 1, 0);
  });
}

void barrier_arrive_expecting(SharedAddress barrier, int bytes) {
  update(barrier_at("barrier_arrive_expecting", *this_thread().block, barrier), 1, -bytes);
}

void barrier_waive_bytes(SharedAddress barrier, int bytes) {
  update(barrier_at("barrier_waive_bytes", *this_thread().block, barrier), 0, bytes);
}

void barrier_wait(SharedAddress barrier, u32 parity) {
  Barrier& state = barrier_at("barrier_wait", *this_thread().block, barrier);
  while (state.phase % 2 == parity) this_cluster().wait(state.waiting, "barrier_wait");
}

void send_to(int rank, SharedAddress address, const Vector<u32, 4>& value, SharedAddress barrier) {
  SharedMemory& shared = this_cluster().block("send_to", rank).shared;
  shared.check("send_to", address, 16, 16);
  shared.begin_write("send_to", address, 16);
  this_cluster().defer([=] {
    Block& block = this_cluster().block("send_to", rank);
    block.shared.end_write(address, &value, 16);
    complete_bytes(block, barrier, 16);
  });
}

}  // namespace kukri::arch
