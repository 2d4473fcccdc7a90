#include "shared_memory.h"

#include <cstring>

#include "fault.h"
#include "machine.h"

namespace kukri::emulator {

SharedMemory::SharedMemory(int bytes, int threads)
    : bytes_(bytes, std::byte{0xFF}), words_(detail::ceil_div(bytes, kWordBytes)), fences_(threads) {}

void SharedMemory::check(const char* instruction, SharedAddress address, int bytes, int alignment) const {
  if (address < kBase || u64{address} - kBase + bytes > bytes_.size()) {
    fail("out of bounds: {} of {} bytes at offset {} of {} bytes of shared memory", instruction, bytes,
         static_cast<int>(address - kBase), bytes_.size());
  }
  if (address % alignment != 0) {
    fail("misaligned address: {} at shared offset {} needs a multiple of {}", instruction, address - kBase, alignment);
  }
}

void SharedMemory::check_readable(const char* instruction, SharedAddress address, int bytes) const {
  check(instruction, address, bytes, 1);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) {
    if (words_[i].arriving != 0) {
      fail("race: {} touches shared offset {}, which an asynchronous copy has yet to fill", instruction,
           i * kWordBytes);
    }
  }
}

void SharedMemory::check_writable(const char* instruction, SharedAddress address, int bytes) const {
  check_readable(instruction, address, bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) {
    if (words_[i].readers != 0) {
      fail("race: {} overwrites shared offset {}, which wgmma or a TMA store has yet to read", instruction,
           i * kWordBytes);
    }
  }
}

void SharedMemory::read(const char* instruction, void* value, SharedAddress address, int bytes) const {
  check_readable(instruction, address, bytes);
  std::memcpy(value, &bytes_[address - kBase], bytes);
}

void SharedMemory::write(const char* instruction, SharedAddress address, const void* value, int bytes, int thread) {
  check_writable(instruction, address, bytes);
  std::memcpy(&bytes_[address - kBase], value, bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) {
    words_[i] = {.written_at = fence_count_, .writer = static_cast<s16>(thread)};
  }
}

void SharedMemory::land(SharedAddress address, const void* value, int bytes, int thread) {
  end_write(address, value, bytes);
  write("copy_async", address, value, bytes, thread);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) words_[i].landed = 1;
}

void SharedMemory::begin_read(const char* instruction, SharedAddress address, int bytes) {
  check_readable(instruction, address, bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) {
    Word& word = words_[i];
    const auto has_fenced = [&](int thread) { return fences_[thread] > word.written_at; };
    if (word.writer >= 0 && !has_fenced(word.writer) && !(word.landed && has_fenced(this_thread().index))) {
      fail("missing fence: {} reads shared offset {}, which thread {} wrote with no fence_async_proxy() since",
           instruction, i * kWordBytes, word.writer);
    }
    ++word.readers;
  }
}

void SharedMemory::end_read(void* value, SharedAddress address, int bytes) {
  std::memcpy(value, &bytes_[address - kBase], bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) --words_[i].readers;
}

void SharedMemory::begin_write(const char* instruction, SharedAddress address, int bytes) {
  check_writable(instruction, address, bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) words_[i] = {.arriving = 1};
}

void SharedMemory::end_write(SharedAddress address, const void* value, int bytes) {
  std::memcpy(&bytes_[address - kBase], value, bytes);
  for (std::size_t i = first_word(address); i < end_word(address, bytes); ++i) words_[i] = {};
}

}  // namespace kukri::emulator
