#include <kukri/arch/thread.h>

#include "machine.h"

namespace kukri::emulator {
namespace {

Rendezvous& numbered_rendezvous(const char* instruction, int barrier, int threads) {
  if (barrier < 1 || barrier > 15 || threads % kLanes != 0)
    fail("illegal instruction: {} of {} threads at barrier {}", instruction, threads, barrier);
  Rendezvous& rendezvous = this_thread().block->numbered_rendezvous[barrier];
  rendezvous.running = threads;
  return rendezvous;
}

}  // namespace

void set_registers(int count) {
  require_arch("setmaxnreg", 90);
  if (count < 24 || count > 256 || count % 8 != 0) fail("illegal instruction: setmaxnreg to {} registers", count);
  warp_collective("setmaxnreg", count, [](const auto& /*lanes*/) {});
}

}  // namespace kukri::emulator

namespace kukri::arch {

using namespace emulator;

int thread_index() { return this_thread().index; }
int block_index() { return this_thread().block->index; }
int block_count() { return this_cluster().launch().blocks; }
int cluster_index() { return block_index() / this_cluster().launch().cluster_size; }
int cluster_count() { return block_count() / this_cluster().launch().cluster_size; }
int cluster_rank() { return block_index() % this_cluster().launch().cluster_size; }

u32 shuffle(u32 value, int source) {
  struct {
    u32 value;
    int source;
    u32 result;
  } operand{value, source & (kLanes - 1), 0};
  warp_collective("shuffle", operand, [](const auto& lanes) {
    for (auto* lane : lanes) lane->result = lanes[lane->source]->value;
  });
  return operand.result;
}

u32 ballot(bool vote) {
  u32 bits = vote;
  warp_collective("ballot", bits, [](const auto& lanes) {
    u32 all = 0;
    for (int lane = 0; lane < kLanes; ++lane) all |= *lanes[lane] << lane;
    for (u32* lane : lanes) *lane = all;
  });
  return bits;
}

bool elect_one() {
  require_arch("elect_one", 90);
  bool elected = false;
  warp_collective("elect_one", elected, [](const auto& lanes) { *lanes[0] = true; });
  return elected;
}

void sync_warp() {
  if (gather_warp("sync_warp", nullptr)) this_cluster().wake(this_thread().warp->waiting);
}

void sync_block() { this_cluster().meet(this_thread().block->rendezvous, "sync_block"); }

void sync_threads(int barrier, int threads) {
  this_cluster().meet(numbered_rendezvous("sync_threads", barrier, threads), "sync_threads");
}

void pass_threads(int barrier, int threads) {
  Rendezvous& rendezvous = numbered_rendezvous("pass_threads", barrier, threads);
  if (!this_cluster().completes(rendezvous)) ++rendezvous.passed;
}

void trap(const char* reason) { fail("trap: {}", reason); }

void sync_cluster() {
  require_arch("sync_cluster", 90);
  this_cluster().meet(this_cluster().rendezvous(), "sync_cluster");
}

}  // namespace kukri::arch
