/// @file
/// Spares repeated calls the cost model.
#pragma once

#include <kukri/choice/choose.h>

namespace kukri::detail {

/// Recent choices of the calling thread. A choice costs more than a launch, and programs repeat their calls.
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
    key_ = {{reinterpret_cast<u64>(list), pair(m, n), pair(k, batch_count),
             pair(options.max_sms, u64{call.can_be_cut} << 1 | u64{options.batch_invariant}), views, ports,
             pair(device.context->id, call.most_repacked_bytes), allowed_workspace(options), problems}};
    u64 hash = 0;
    for (const u64 word : key_.values) hash = mix(hash, word);
    entry_ = &entries()[hash >> (64 - kBits)];
  }

  /// Gives the choice that is remembered, or else remembers the one that `choose()` leaves in `choice`.
  template <class Choose>
  KUKRI_HIDDEN Status recall(Choice& choice, Choose choose) const {
    if (__builtin_memcmp(&entry_->key, &key_, sizeof key_) != 0) {
      KUKRI_TRY(choose());
      *entry_ = {key_, choice};
    }
    choice = entry_->choice;
    return {};
  }

 private:
  static constexpr int kBits = 7;

  struct Entry {
    Array<u64, 9> key;
    Choice choice;
  };

  KUKRI_HIDDEN static Entry* entries() {
    thread_local Entry table[1 << kBits]{};
    return table;
  }

  Array<u64, 9> key_{};
  Entry* entry_;
};

}  // namespace kukri::detail
