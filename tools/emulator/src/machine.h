/// @file
/// The state of the running cluster, and the order in which its threads and asynchronous operations proceed.
#pragma once

#include <kukri/emulator/settings.h>

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "fault.h"
#include "fiber.h"
#include "shared_memory.h"
#include "wgmma.h"

namespace kukri::emulator {

inline constexpr int kLanes = 32;

struct Thread;
struct Block;

/// Threads that are waiting for the same thing.
using WaitList = std::vector<Thread*>;

/// Operations that a thread starts, closes into groups and later waits for. They happen at that wait.
class AsyncGroups {
 public:
  void add(std::function<void()> operation) { unfinished_.push_back(std::move(operation)); }
  void commit() { group_ends_.push_back(started()); }
  void finish_all_but(std::size_t newest_groups);

  /// Counts operations since the thread began.
  std::size_t started() const { return finished_ + unfinished_.size(); }
  void finish_first(std::size_t count);
  bool idle() const { return unfinished_.empty(); }

 private:
  std::list<std::function<void()>> unfinished_;
  std::list<std::size_t> group_ends_;
  std::size_t finished_ = 0;
};

struct Warp {
  const char* instruction = nullptr;  ///< The collective at which `waiting` have arrived.
  std::array<void*, kLanes> operands{};
  WaitList waiting;
  WgmmaQueue wgmma;
};

struct Thread {
  Block* block = nullptr;
  Warp* warp = nullptr;
  int index = 0;
  const char* waits_at = nullptr;
  AsyncGroups copies;
  AsyncGroups tma_stores;
  std::unique_ptr<Fiber> fiber;

  int lane() const { return index % kLanes; }
};

/// An `mbarrier`.
struct Barrier {
  int arrivals = 0;
  int missing_arrivals = 0;
  int missing_bytes = 0;
  u32 phase = 0;
  WaitList waiting;
};

/// Lets threads pass once all that have not exited have come.
struct Rendezvous {
  int running = 0;
  int passed = 0;  ///< Have come, and gone on without waiting.
  WaitList waiting;
};

struct Block {
  int index = 0;
  SharedMemory shared;
  std::map<SharedAddress, Barrier> barriers;
  Rendezvous rendezvous;
  std::map<int, Rendezvous> numbered_rendezvous;
  std::deque<Warp> warps;
  std::deque<Thread> threads;
};

struct Launch {
  Device device;
  int blocks = 0;
  int threads = 0;
  int cluster_size = 1;
  int shared_bytes = 0;
  std::function<void()> kernel;
};

/// Runs one cluster to its end. A thread runs until it must wait, and then a random other one does. An asynchronous
/// operation completes only when no thread can run, which is as late as the rules allow.
class Cluster {
 public:
  Cluster(const Launch& launch, int index, std::mt19937_64& random);

  /// Returns the fault that stopped the cluster, if any.
  std::optional<std::string> run();

  const Launch& launch() const { return launch_; }
  Rendezvous& rendezvous() { return rendezvous_; }

  /// The block with a rank, which must not have exited.
  Block& block(const char* instruction, int rank);

  /// Suspends the calling thread until the list is woken.
  void wait(WaitList& list, const char* instruction);
  void wake(WaitList& list);
  /// Whether the calling thread is the last to come, in which case the others go on.
  bool completes(Rendezvous& rendezvous);
  void meet(Rendezvous& rendezvous, const char* instruction);

  /// Has the operation run when no thread can.
  void defer(std::function<void()> operation) { deferred_.push_back(std::move(operation)); }

 private:
  void run_thread(Thread& thread);
  void resume(Thread& thread);
  std::string describe_deadlock() const;

  template <class T>
  T take_any(std::vector<T>& items);

  const Launch& launch_;
  std::mt19937_64& random_;
  std::deque<Block> blocks_;
  Rendezvous rendezvous_;
  std::vector<Thread*> runnable_;
  std::vector<std::function<void()>> deferred_;
  std::optional<std::string> fault_;
};

Cluster& this_cluster();
Thread& this_thread();

/// Fails unless the device has at least this compute capability.
void require_arch(const char* instruction, int arch);

/// Brings the lanes of a warp together at an instruction. Returns true in the last to arrive, which finds every
/// lane's `operand` in `Warp::operands` and then wakes `Warp::waiting`.
bool gather_warp(const char* instruction, void* operand);

/// Calls `operation(operands)` once for the warp, when all lanes have come. `operands[i]` points to lane i's.
template <class Operand, class Operation>
void warp_collective(const char* instruction, Operand& operand, Operation operation) {
  if (!gather_warp(instruction, &operand)) return;
  Warp& warp = *this_thread().warp;
  std::array<Operand*, kLanes> operands{};
  for (int lane = 0; lane < kLanes; ++lane) operands[lane] = static_cast<Operand*>(warp.operands[lane]);
  operation(operands);
  this_cluster().wake(warp.waiting);
}

/// Counts bytes that TMA has delivered on a barrier.
void complete_bytes(Block& block, SharedAddress barrier, int bytes);

/// Runs the clusters of a grid one at a time, in random order. Returns the fault that stopped it, if any.
std::optional<std::string> run_grid(const Launch& launch, u64 seed);

}  // namespace kukri::emulator
