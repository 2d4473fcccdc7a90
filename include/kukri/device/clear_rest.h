/// @file
/// Serves `Groups::zeroes_rest`.
#pragma once

#include <kukri/core/clear_job.h>
#include <kukri/device/call.h>
#include <kukri/device/kernel_handle.h>
#include <kukri/device/make_slot.h>

namespace kukri::detail {

inline Status clear_rest(const Call& call, const KernelSet& kernels, const Launcher& launch) {
  for (int port = 0; call.zeroes_rest() && port < call.signature.port_count; ++port) {
    const AnyView& view = call.ports[port].view;
    if (call.signature.ports[port].kind != PortKind::Store || view.empty()) continue;
    const ClearJob job{make_slot(view),
                       call.groups,
                       static_cast<int>(view.rows),
                       static_cast<int>(view.columns),
                       size_of(view.type.element),
                       view.type.layout == RowMajor};
    KUKRI_TRY(launch(*kernels.clear, launch.device.sm_count, 1, &job));
  }
  return {};
}

}  // namespace kukri::detail
