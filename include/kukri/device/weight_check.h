/// @file
/// Refuses packed weights whose header is not what a call says, where the host can tell without holding the call up.
/// The kernel checks every call again.
#pragma once

#include <kukri/core/weight_header.h>
#include <kukri/device/check_call.h>
#include <kukri/device/device_info.h>

namespace kukri::detail {

/// Remembers with which headers buffers were packed or have been used. It may forget, and memory may have been
/// overwritten since, so it only tells when a header is worth reading.
class WeightMemo {
 public:
  enum class History { Unknown, Alike, PackedOtherwise };

  WeightMemo(const void* buffer, const WeightHeader& header) {
    const auto mix = [](u64 hash, u64 word) { return (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15ULL; };
    const auto words = reinterpret_bits<Array<u64, kWeightHeaderBytes / 8>>(header);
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

/// Such as "40 x 16 x 1 of u4 in groups of 128 with f16 scales".
struct HeaderText {
  char text[160];

  explicit HeaderText(const WeightHeader& header) {
    constexpr const char* kTypes[] = {"an unknown type", "s4", "u4", "s8", "u8", "e4m3", "e5m2"};
    std::snprintf(text, sizeof text, "%lld x %lld x %lld of %s in groups of %lld with %s scales%s", header.batch_count,
                  header.rows, header.columns, kTypes[header.type <= 6 ? header.type : 0], header.group,
                  header.is_bf16 != 0 ? "bf16" : "f16", header.zero_points != 0 ? " and zero points" : "");
  }
};

inline Status compare_headers(const char* name, const WeightHeader& found, const WeightHeader& expected) {
  if (found.magic != expected.magic)
    return {StatusCode::InvalidArgument, "%s does not start with the header of packed weights", name};
  if (found.version != expected.version) {
    return {StatusCode::NotSupported, "%s has format version %u, but this release reads only version %u", name,
            found.version, expected.version};
  }
  if (__builtin_memcmp(&found, &expected, sizeof(u64) * WeightHeader::kUsedWords) == 0) return {};
  return {StatusCode::InvalidArgument, "%s was packed as %s, but is used as %s", name, HeaderText(found).text,
          HeaderText(expected).text};
}

/// It reads a header that is new to it if the stream is idle. It waits for the stream only if the buffer was last
/// packed with another header, so that the call is all but sure to be refused. The caller holds a `RelaxedCapture`.
KUKRI_HIDDEN inline Status check_weight_header(const char* name, const void* buffer, const WeightHeader& expected,
                                               cudaStream_t stream) {
  constexpr const char* kAction = "read the header of the packed weights";
  const WeightMemo memo(buffer, expected);
  const WeightMemo::History history = memo.history();
  if (history == WeightMemo::History::Alike) return {};
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  KUKRI_TRY(cuda_status(cudaStreamIsCapturing(stream, &capture), kAction));
  if (capture != cudaStreamCaptureStatusNone) return {};
  const bool idle = cudaStreamQuery(stream) == cudaSuccess;
  if (cudaPeekAtLastError() == cudaErrorNotReady) static_cast<void>(cudaGetLastError());
  if (idle || history == WeightMemo::History::PackedOtherwise) {
    WeightHeader found;
    KUKRI_TRY(cuda_status(cudaMemcpyAsync(&found, buffer, sizeof found, cudaMemcpyDefault, stream), kAction));
    KUKRI_TRY(cuda_status(cudaStreamSynchronize(stream), kAction));
    KUKRI_TRY(compare_headers(name, found, expected));
    if (history == WeightMemo::History::PackedOtherwise) memo.forget();
  }
  memo.note_use();
  return {};
}

KUKRI_HIDDEN inline Status check_weight_headers(const Call& call, cudaStream_t stream) {
  for (int i = 1; i < call.operand_count() && call.signature.quantized() && call.shape().k > 0; ++i) {
    const AnyView& view = call.operand(static_cast<Operand>(i));
    const WeightHeader expected =
        WeightHeader::of(call.signature.b_form.weights, view.type.element, view.rows, view.columns, view.batch_count);
    KUKRI_TRY(check_weight_header(name_of(static_cast<Operand>(i), call), view.data, expected, stream));
  }
  return {};
}

}  // namespace kukri::detail
