/// @file
/// Packs quantised weights for `Quantized`.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/packed_weights.h>
#include <kukri/kernel/pack_weights.h>

namespace kukri {

/// Fills the buffer of `weights`, on `options.stream`. The result may be stored, and later releases will read it.
template <class T, WeightFormat kFormat>
KUKRI_HIDDEN Status pack_weights(const PlainWeights& plain, const Quantized<T, kFormat>& weights,
                                 const Options& options = {}) {
  using namespace detail;
  static_assert(kSame<T, f16> || kSame<T, bf16>, "kukri: pack_weights() fills a Quantized of non-const f16 or bf16");
  static KernelHandle kernel(arch::kernel_entry<pack_kernel<T>>(), PackJob::kThreads, 0);
  KUKRI_TRY(check_packing(plain, weights));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  return enqueue_packing(kernel, plain, weights, options, device);
}

}  // namespace kukri
