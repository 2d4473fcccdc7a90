/// @file
/// The library's memory of what it has worked out.
#pragma once

#include <kukri/core/status.h>
#include <kukri/device/device_info.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>

namespace kukri::library::internal {

/// Hashes numbers, enumerators, addresses and texts.
template <class... Values>
u64 hash_of(const Values&... values) {
  u64 hash = 0;
  ((hash = detail::mix(hash, std::hash<Values>{}(values))), ...);
  return hash;
}

/// Values that are made once and stay for the life of the process. Finding one takes no lock.
template <class Key, class Value>
class Registry {
 public:
  /// Finds the value of `key`, or has `make(std::unique_ptr<Value>&)` make it. Different keys are made in parallel.
  template <class Lookup, class Make>
  Status get(u64 hash, const Lookup& key, Value*& value, Make make) {
    Entry& entry = find(hash, key);
    value = entry.value.load(std::memory_order_acquire);
    if (value != nullptr) return {};
    const std::scoped_lock lock(entry.mutex);
    if (entry.value == nullptr) {
      std::unique_ptr<Value> made;
      KUKRI_TRY(make(made));
      entry.value = made.release();
    }
    value = entry.value;
    return {};
  }

  /// The same for a `make()` that returns the value and cannot fail.
  template <class Lookup, class Make>
  Value& get(u64 hash, const Lookup& key, Make make) {
    Value* value = nullptr;
    static_cast<void>(get(hash, key, value, [&](std::unique_ptr<Value>& made) {
      made = std::make_unique<Value>(make());
      return Status{};
    }));
    return *value;
  }

 private:
  static constexpr int kBits = 10;

  struct Entry {
    u64 hash;
    Key key;
    Entry* older;
    std::mutex mutex{};
    std::atomic<Value*> value{};
  };

  template <class Lookup>
  Entry& find(u64 hash, const Lookup& key) {
    std::atomic<Entry*>& bucket = buckets_[hash >> (64 - kBits)];
    while (true) {
      Entry* newest = bucket.load(std::memory_order_acquire);
      for (Entry* entry = newest; entry != nullptr; entry = entry->older) {
        if (entry->hash == hash && entry->key == key) return *entry;
      }
      std::unique_ptr<Entry> added(new Entry{hash, Key(key), newest});
      if (bucket.compare_exchange_strong(newest, added.get())) return *added.release();
    }
  }

  std::array<std::atomic<Entry*>, 1 << kBits> buckets_{};
};

}  // namespace kukri::library::internal
