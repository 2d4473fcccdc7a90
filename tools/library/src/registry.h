/// @file
/// The library's memory of what it has worked out.
#pragma once

#include <kukri/core/status.h>

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

namespace kukri::library::internal {

/// Values that are made once and then stay where they are. There are few, so a list serves.
template <class Key, class Value>
class Registry {
 public:
  /// Finds the value of `key`, or has `make(std::unique_ptr<Value>&)` make it. Different keys are made in parallel.
  template <class Lookup, class Make>
  Status get(const Lookup& key, Value*& value, Make make) {
    Entry& entry = find(key);
    const std::scoped_lock lock(entry.mutex);
    if (!entry.value) KUKRI_TRY(make(entry.value));
    value = entry.value.get();
    return {};
  }

 private:
  struct Entry {
    Key key;
    std::mutex mutex;
    std::unique_ptr<Value> value;
  };

  template <class Lookup>
  Entry& find(const Lookup& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.key == key; });
    // The latest comes first, since programs repeat their calls.
    if (found == entries_.end()) return entries_.emplace_front(Key(key));
    entries_.splice(entries_.begin(), entries_, found);
    return *found;
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace kukri::library::internal
