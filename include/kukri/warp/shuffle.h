/// @file
/// Passes values between the lanes of a warp.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/reduction/lanes.h>

namespace kukri::detail {

/// `arch::shuffle()` for a value of any size. The host may look at the type of a functor that calls it.
template <class T>
KUKRI_HOST_DEVICE T shuffle_value(const T& value, [[maybe_unused]] int source) {
  auto words = reinterpret_bits<Array<u32, sizeof(Padded<T>) / 4>>(Padded<T>{value});
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
  KUKRI_UNROLL
  for (u32& word : words.values) word = arch::shuffle(word, source);
#endif
  return reinterpret_bits<Padded<T>>(words).value;
}

}  // namespace kukri::detail
