/// @file
/// The shared memory of one block, and the asynchronous operations that are using it.
#pragma once

#include <kukri/core/tile_layout.h>

#include <cstddef>
#include <vector>

namespace kukri::emulator {

/// Starts full of bytes that are NaN in every floating type. Every access names its instruction, for messages.
class SharedMemory {
 public:
  /// As on the GPU, the system has the first kilobyte.
  static constexpr SharedAddress kBase = 1024;

  SharedMemory(int bytes, int threads);

  void check(const char* instruction, SharedAddress address, int bytes, int alignment) const;

  /// An ordinary access. It must not touch what an asynchronous operation is writing, nor write what one is reading.
  void read(const char* instruction, void* value, SharedAddress address, int bytes) const;
  void write(const char* instruction, SharedAddress address, const void* value, int bytes, int thread);

  /// The write of a `copy_async`, whose thread need not wait for it, and so cannot always fence it.
  void land(SharedAddress address, const void* value, int bytes, int thread);

  /// Makes the thread's writes so far visible to TMA and wgmma, and to its own instructions the copies that have
  /// landed.
  void fence(int thread) { fences_[thread] = ++fence_count_; }

  /// An asynchronous access holds its bytes from its beginning, and moves them at its end.
  void begin_read(const char* instruction, SharedAddress address, int bytes);
  void end_read(void* value, SharedAddress address, int bytes);
  void begin_write(const char* instruction, SharedAddress address, int bytes);
  void end_write(SharedAddress address, const void* value, int bytes);

 private:
  static constexpr int kWordBytes = 4;

  struct Word {
    u32 written_at = 0;  ///< How many fences the block had made by then.
    s16 writer = -1;     ///< The thread, if the last write was an ordinary one.
    u16 readers : 14 = 0;
    u16 landed : 1 = 0;
    u16 arriving : 1 = 0;
  };

  static std::size_t first_word(SharedAddress address) { return (address - kBase) / kWordBytes; }
  static std::size_t end_word(SharedAddress address, int bytes) { return first_word(address + bytes - 1) + 1; }

  void check_readable(const char* instruction, SharedAddress address, int bytes) const;
  void check_writable(const char* instruction, SharedAddress address, int bytes) const;

  std::vector<std::byte> bytes_;
  std::vector<Word> words_;
  std::vector<u32> fences_;  ///< The number of each thread's last.
  u32 fence_count_ = 0;
};

/// Where TMA and wgmma put the byte that would be at `address`, under a swizzle `width` bytes wide.
constexpr SharedAddress swizzled(SharedAddress address, int width) {
  return address ^ 16 * (address / 128 % (width / 16));
}

}  // namespace kukri::emulator
