/// @file
/// How many threads are worth starting.
#pragma once

#include <sched.h>

namespace kukri::util {

/// The cores that the process may run on.
inline int count_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace kukri::util
