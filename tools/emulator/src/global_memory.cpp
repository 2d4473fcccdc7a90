#include "global_memory.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

#include "fault.h"

namespace kukri::emulator {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kCapacity = std::size_t{80} << 30;

/// Larger allocations are left untouched, so that a test of huge strides costs only the pages that it uses.
constexpr std::size_t kMostPoisoned = std::size_t{256} << 20;

/// Sizes by address, highest first. It outlives the static objects that may free device memory.
std::map<std::uintptr_t, std::size_t, std::greater<>>& allocations() {
  static auto* const sizes = new std::map<std::uintptr_t, std::size_t, std::greater<>>;
  return *sizes;
}

}  // namespace

void* allocate_global(std::size_t bytes) {
  void* address = nullptr;
  if (bytes > kCapacity || posix_memalign(&address, kAlignment, bytes) != 0) return nullptr;
  if (bytes <= kMostPoisoned) std::memset(address, 0xFF, bytes);
  allocations()[reinterpret_cast<std::uintptr_t>(address)] = bytes;
  return address;
}

bool free_global(void* address) {
  if (allocations().erase(reinterpret_cast<std::uintptr_t>(address)) == 0) return false;
  std::free(address);
  return true;
}

bool is_global(const void* address, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  const auto below = allocations().lower_bound(first);
  static const bool kTrustsHost = std::getenv("KUKRI_EMULATOR_HOST_MEMORY") != nullptr;
  return (kTrustsHost && address != nullptr) ||
         (below != allocations().end() && first - below->first + bytes <= below->second);
}

void check_global(const char* instruction, const void* address, std::size_t bytes, int alignment) {
  if (!is_global(address, bytes)) {
    fail("out of bounds: {} of {} bytes at {}, which no device allocation holds", instruction, bytes, address);
  }
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0) {
    fail("misaligned address: {} at {} needs a multiple of {}", instruction, address, alignment);
  }
}

}  // namespace kukri::emulator
