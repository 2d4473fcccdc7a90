#include "machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <string_view>

namespace kukri::emulator {
namespace {

// One kernel runs at a time: the runtime holds a lock around it.
Cluster* running_cluster = nullptr;
Thread* running_thread = nullptr;

/// Unwinds a thread after another has faulted.
struct Abandoned {};

}  // namespace

void AsyncGroups::finish_all_but(std::size_t newest_groups) {
  for (; group_ends_.size() > newest_groups; group_ends_.pop_front()) finish_first(group_ends_.front());
}

void AsyncGroups::finish_first(std::size_t count) {
  for (; finished_ < count; ++finished_, unfinished_.pop_front()) unfinished_.front()();
}

Cluster::Cluster(const Launch& launch, int index, std::mt19937_64& random) : launch_(launch), random_(random) {
  rendezvous_.running = launch.cluster_size * launch.threads;
  for (int rank = 0; rank < launch.cluster_size; ++rank) {
    Block& block =
        blocks_.emplace_back(index * launch.cluster_size + rank, SharedMemory(launch.shared_bytes, launch.threads));
    block.rendezvous.running = launch.threads;
    for (int i = 0; i < launch.threads; ++i) {
      if (i % kLanes == 0) block.warps.emplace_back();
      Thread& thread = block.threads.emplace_back();
      thread.block = &block;
      thread.warp = &block.warps.back();
      thread.index = i;
      thread.fiber = std::make_unique<Fiber>([this, &thread] { run_thread(thread); });
      runnable_.push_back(&thread);
    }
  }
}

void Cluster::run_thread(Thread& thread) {
  if (fault_) return;
  try {
    launch_.kernel();
    if (!thread.tma_stores.idle()) fail("early exit: a TMA store has yet to read shared memory");
    for (Rendezvous* rendezvous : {&thread.block->rendezvous, &rendezvous_}) {
      if (--rendezvous->running == std::ssize(rendezvous->waiting)) wake(rendezvous->waiting);
    }
  } catch (const Fault& fault) {
    fault_ = fmt::format("{} (block {}, thread {})", fault.what(), thread.block->index, thread.index);
  } catch (const Abandoned&) {
    return;
  }
}

template <class T>
T Cluster::take_any(std::vector<T>& items) {
  std::swap(items[random_() % items.size()], items.back());
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

void Cluster::resume(Thread& thread) {
  running_thread = &thread;
  thread.fiber->resume();
  running_thread = nullptr;
}

std::optional<std::string> Cluster::run() {
  running_cluster = this;
  try {
    while (!fault_ && !(runnable_.empty() && deferred_.empty())) {
      if (runnable_.empty()) {
        take_any(deferred_)();
      } else {
        resume(*take_any(runnable_));
      }
    }
    if (!fault_ && rendezvous_.running > 0) fault_ = describe_deadlock();
  } catch (const Fault& fault) {
    fault_ = fault.what();
  }
  for (Block& block : blocks_) {
    for (Thread& thread : block.threads) {
      if (!thread.fiber->finished()) resume(thread);
    }
  }
  running_cluster = nullptr;
  return fault_;
}

std::string Cluster::describe_deadlock() const {
  std::string text = "deadlock";
  for (const Block& block : blocks_) {
    std::map<std::string_view, std::set<int>> warps;
    for (const Thread& thread : block.threads) {
      if (!thread.fiber->finished()) warps[thread.waits_at].insert(thread.index / kLanes);
    }
    for (const auto& [instruction, numbers] : warps) {
      text += fmt::format("; in block {}, warps {} wait at {}", block.index, fmt::join(numbers, ", "), instruction);
    }
  }
  return text;
}

Block& Cluster::block(const char* instruction, int rank) {
  if (rank < 0 || rank >= std::ssize(blocks_)) {
    fail("out of bounds: {} names rank {} of a cluster of {}", instruction, rank, blocks_.size());
  }
  if (blocks_[rank].rendezvous.running == 0) {
    fail("early exit: {} reaches block {}, which has exited", instruction, blocks_[rank].index);
  }
  return blocks_[rank];
}

void Cluster::wait(WaitList& list, const char* instruction) {
  Thread& thread = this_thread();
  thread.waits_at = instruction;
  list.push_back(&thread);
  thread.fiber->suspend();
  if (fault_) throw Abandoned{};
}

void Cluster::wake(WaitList& list) {
  runnable_.insert(runnable_.end(), list.begin(), list.end());
  list.clear();
}

bool Cluster::completes(Rendezvous& rendezvous) {
  if (std::ssize(rendezvous.waiting) + rendezvous.passed + 1 != rendezvous.running) return false;
  rendezvous.passed = 0;
  wake(rendezvous.waiting);
  return true;
}

void Cluster::meet(Rendezvous& rendezvous, const char* instruction) {
  if (!completes(rendezvous)) wait(rendezvous.waiting, instruction);
}

Cluster& this_cluster() {
  if (running_cluster == nullptr) fail("device code was called outside a kernel");
  return *running_cluster;
}

Thread& this_thread() {
  if (running_thread == nullptr) fail("device code was called outside a kernel");
  return *running_thread;
}

void require_arch(const char* instruction, int arch) {
  const int actual = this_cluster().launch().device.arch;
  if (actual < arch) fail("illegal instruction: {} needs sm_{} but the device is sm_{}", instruction, arch, actual);
}

bool gather_warp(const char* instruction, void* operand) {
  Thread& thread = this_thread();
  Warp& warp = *thread.warp;
  if (!warp.waiting.empty() && std::string_view(warp.instruction) != instruction) {
    fail("divergence: some lanes of a warp are at {} and others at {}", warp.instruction, instruction);
  }
  warp.instruction = instruction;
  warp.operands[thread.lane()] = operand;
  if (warp.waiting.size() + 1 == kLanes) return true;
  this_cluster().wait(warp.waiting, instruction);
  return false;
}

std::optional<std::string> run_grid(const Launch& launch, u64 seed) {
  std::mt19937_64 random(seed);
  std::vector<int> order(launch.blocks / launch.cluster_size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  for (const int index : order) {
    if (auto fault = Cluster(launch, index, random).run()) return fault;
  }
  return std::nullopt;
}

}  // namespace kukri::emulator
