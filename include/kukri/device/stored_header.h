/// @file
/// Refuses a buffer whose header is not what a call says, where the host can tell without holding the call up. The
/// kernel must check every call again.
#pragma once

#include <kukri/device/device_info.h>

namespace kukri::detail {

/// Remembers with which headers buffers were packed or have been used. It may forget, and memory may have been
/// overwritten since, so it only tells when a header is worth reading.
class HeaderMemo {
 public:
  enum class History { Unknown, Alike, PackedOtherwise };

  template <class Header>
  HeaderMemo(const void* buffer, const Header& header) {
    const auto words = reinterpret_bits<Array<u64, sizeof header / 8>>(header);
    u64 digest = 0;
    for (const u64 word : words.values) digest = mix(digest, word);
    const u64 place = mix(mix(0, reinterpret_cast<u64>(buffer)), 0);
    entries_ = table() + (place >> 16) % kSets * kWays;
    entry_ = (place | u64{1} << 32) >> 32 << 32 | digest >> 33 << 1;
  }

  History history() const {
    History found = History::Unknown;
    for (int way = 0; way < kWays; ++way) {
      const u64 entry = __atomic_load_n(entries_ + way, __ATOMIC_RELAXED);
      if ((entry | kPacked) == (entry_ | kPacked)) return History::Alike;
      if (is_of_buffer(entry) && (entry & kPacked) != 0) found = History::PackedOtherwise;
    }
    return found;
  }

  void note_use() const { add(entry_); }

  void note_packing() const {
    forget();
    add(entry_ | kPacked);
  }

  void forget() const {
    for (int way = 0; way < kWays; ++way) {
      if (is_of_buffer(__atomic_load_n(entries_ + way, __ATOMIC_RELAXED)))
        __atomic_store_n(entries_ + way, 0, __ATOMIC_RELAXED);
    }
  }

 private:
  static constexpr int kSets = 2048;
  static constexpr int kWays = 8;
  static constexpr u64 kPacked = 1;

  KUKRI_HIDDEN static u64* table() {
    static u64 entries[kSets * kWays];
    return entries;
  }

  bool is_of_buffer(u64 entry) const { return entry >> 32 == entry_ >> 32; }

  /// The oldest entry makes way.
  void add(u64 entry) const {
    for (int way = 0; way < kWays && entry != 0; ++way)
      entry = __atomic_exchange_n(entries_ + way, entry, __ATOMIC_RELAXED);
  }

  u64* entries_;
  u64 entry_;  ///< A digest of the address, one of the header, and `kPacked`.
};

/// It reads a header that is new to it if the stream is idle. It waits for the stream only if the buffer was last
/// packed with another header, so that the call is all but sure to be refused. The caller holds a `RelaxedCapture`.
template <class Header, class Compare>
KUKRI_HIDDEN Status check_stored_header(const void* buffer, const Header& expected, cudaStream_t stream,
                                        Compare compare) {
  constexpr const char* kAction = "read the header of an operand";
  const HeaderMemo memo(buffer, expected);
  const HeaderMemo::History history = memo.history();
  if (history == HeaderMemo::History::Alike) return {};
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  KUKRI_TRY(cuda_status(cudaStreamIsCapturing(stream, &capture), kAction));
  if (capture != cudaStreamCaptureStatusNone) return {};
  const bool idle = cudaStreamQuery(stream) == cudaSuccess;
  if (cudaPeekAtLastError() == cudaErrorNotReady) static_cast<void>(cudaGetLastError());
  if (idle || history == HeaderMemo::History::PackedOtherwise) {
    Header found;
    KUKRI_TRY(cuda_status(cudaMemcpyAsync(&found, buffer, sizeof found, cudaMemcpyDefault, stream), kAction));
    KUKRI_TRY(cuda_status(cudaStreamSynchronize(stream), kAction));
    KUKRI_TRY(compare(found));
    if (history == HeaderMemo::History::PackedOtherwise) memo.forget();
  }
  memo.note_use();
  return {};
}

}  // namespace kukri::detail
