/// @file
/// Spares repeated calls the cost model.
#pragma once

#include <kukri/choice/choose.h>

namespace kukri::detail {

/// Recent choices of the calling thread. A choice costs as much as dozens of launches, and programs repeat their calls.
/// Calls whose hashes meet share a set of entries, so that they do not push each other out in turns.
class ChoiceMemo {
 public:
  /// `list` stands for the candidates, and lives as long as the program.
  ChoiceMemo(const void* list, const Call& call, const Options& options, const DeviceInfo& device) {
    const auto [m, n, k, batch_count] = call.shape();
    const auto traits = [](const AnyView& view) {
      return u64{async_can_reach(view)} | u64{tma_can_reach(view)} << 1 | u64{view.indirect} << 2 |
             u64{view.batch_count > 1} << 3 | u64{view.batch_stride != 0} << 4 |
             static_cast<u64>(line_alignment(view)) << 5;
    };
    const auto pair = [](u64 high, u64 low) { return high << 32 | low; };
    // It holds all that estimates depend on, so that a choice never depends on earlier calls.
    u64 views = 0;
    for (int i = 0; i < call.matrix_count() && k > 0; ++i) views = views << 13 | traits(call.stored(i));
    for (int i = kMaxMatrices; i < Call::kFirstPort; ++i) views = views << 1 | u64{call.tensors[i].view.indirect};
    u64 ports = 0;
    for (int i = 0; i < call.signature->port_count; ++i) {
      const auto& port = call.port(i);
      const bool aligned = call.signature->ports[i].is_matrix() && port.touched && is_aligned(port.view);
      ports = ports << 3 | u64{aligned} << 2 | u64{port.view.indirect} << 1 | u64{port.touched};
    }
    u64 problems = 0;
    if (call.signature->divided() == Axis::None) {
      for (const u64 word : reinterpret_bits<Array<u64, 6>>(call.problem_params).values) problems = mix(problems, word);
    }
    for (int i = 0; i < 2; ++i) problems = mix(problems, call.tensors[i].picked_among);
    key_ = {{reinterpret_cast<u64>(list), pair(m, n), pair(k, batch_count),
             pair(options.max_sms, u64{call.has_known_parts} << 1 | u64{options.batch_invariant}), views, ports,
             pair(device.context->id, call.most_repacked_bytes), allowed_workspace(options), problems}};
    u64 hash = 0;
    for (const u64 word : key_.values) hash = mix(hash, word);
    set_ = &entries()[(hash >> (64 - kBits)) * kWays];
  }

  /// Gives the choice that is remembered, or else remembers the one that `choose()` leaves in `choice`.
  template <class Choose>
  KUKRI_HIDDEN Status recall(Choice& choice, Choose choose) const {
    for (const Entry* entry = set_; entry < set_ + kWays; ++entry) {
      if (__builtin_memcmp(&entry->key, &key_, sizeof key_) != 0) continue;
      choice = entry->choice;
      return {};
    }
    KUKRI_TRY(choose());
    for (int i = kWays - 1; i > 0; --i) set_[i] = set_[i - 1];
    set_[0] = {key_, choice};
    return {};
  }

 private:
  static constexpr int kBits = 5;
  static constexpr int kWays = 8;

  struct Entry {
    Array<u64, 9> key;
    Choice choice;
  };

  KUKRI_HIDDEN static Entry* entries() {
    thread_local Entry table[kWays << kBits]{};
    return table;
  }

  Array<u64, 9> key_{};
  Entry* set_;
};

}  // namespace kukri::detail
