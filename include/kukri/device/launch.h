/// @file
/// Plans and launches one call. Nothing here is a template, so the run-time library shares it.
#pragma once

#include <kukri/device/check_call.h>
#include <kukri/device/kernel_handle.h>
#include <kukri/device/make_slot.h>
#include <kukri/schedule/scheduler.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

inline Status check_alignment(const char* name, const AnyView& view) {
  if (tma_can_reach(view)) return {};
  return {StatusCode::NotSupported,
          "%s is at %p with a leading dimension of %lld and a batch stride of %lld; its address and strides must be "
          "multiples of 16 bytes, and its lines must not overlap",
          name,
          view.data,
          view.ld,
          view.batch_stride};
}

/// Stands in for an operand that is not read, since a tensor map needs an address even for boxes that lie outside it.
inline AnyView placeholder(const AnyView& operand, const Call& call) {
  const char* const d = static_cast<const char*>(call.d().data);
  return {.type = operand.type, .data = d - reinterpret_cast<u64>(d) % 16, .rows = 1, .columns = 1};
}

KUKRI_HIDDEN inline Status bind_operand(Slot& slot, const char* name, const AnyView& view, const OperandTile& tile) {
  KUKRI_TRY(check_alignment(name, view));
  slot = make_slot(view);
  return add_tensor_map(slot, view, tile.layout, tile.lines_per_sharer());
}

KUKRI_HIDDEN inline Status bind_port(Slot& slot, const Call& call, int port, const Blueprint& blueprint) {
  if (is_unread(call, port)) return {};
  const AnyView view = port_view(call, port);
  const TileLayout& layout = blueprint.epilogue.buffers[port].layout;
  slot = make_slot(view);
  const bool by_tma = call.signature.ports[port].kind == PortKind::Store && layout.panel_bytes >= 16 &&
                      view.lines() >= layout.lines && view.line_length() >= layout.length && tma_can_reach(view);
  return by_tma ? add_tensor_map(slot, view, layout, layout.lines) : Status{};
}

/// Settles the choices that a Config leaves to the problem.
inline BandedSwizzle choose_order(const Config& config, const ProblemShape& problem) {
  // Bands cut the shorter side. The operand along the longer side is then read once per band, of which there are few.
  const bool along_m = config.raster == Raster::Auto ? problem.m <= problem.n : config.raster == Raster::AlongM;
  const int cluster = along_m ? config.cluster.m : config.cluster.n;
  if (config.band != 0) return {along_m, larger(1, config.band / cluster)};
  // One wave of large tiles covers about 2048 x 2048 elements, so this makes it square.
  constexpr int kBandElements = 2048;
  return {along_m, larger(1, kBandElements / (cluster * (along_m ? config.tile.m : config.tile.n)))};
}

/// The fewest clusters that need no more waves than all would. SMs that are left idle leave their power to the rest.
inline int balanced_clusters(int units, int available) { return ceil_div<s64>(units, ceil_div<s64>(units, available)); }

/// Launches a call that has passed `check_call()` and is not empty. `config` is the kernel's own, or differs from it
/// only in `raster` and `band`.
KUKRI_HIDDEN inline Status launch(KernelHandle& kernel, const Config& config, const Call& call, const Options& options,
                                  const DeviceInfo& device) {
  KUKRI_TRY(kernel.prepare(device));
  const Blueprint& blueprint = kernel.blueprint();
  const ProblemShape problem = call.shape();

  const s64 per_matrix = ceil_div<s64>(problem.m, config.tile.m) * ceil_div<s64>(problem.n, config.tile.n);
  if (per_matrix > kMaxExtent / problem.batch_count) {
    return {StatusCode::NotSupported, "the output has more than %lld tiles of %d x %d", kMaxExtent, config.tile.m,
            config.tile.n};
  }
  const int cluster_size = config.cluster.m * config.cluster.n;
  int available = kernel.resident_clusters(device);
  if (options.max_sms > 0) available = smaller(available, options.max_sms / cluster_size);
  if (available == 0) {
    return {StatusCode::InvalidArgument, "max_sms is %d but one cluster of this Config takes %d", options.max_sms,
            cluster_size};
  }

  Operands operands{};
  KUKRI_TRY(bind_operand(operands.a, "A", problem.k > 0 ? call.a : placeholder(call.a, call), blueprint.a));
  KUKRI_TRY(bind_operand(operands.b, "B", problem.k > 0 ? call.b : placeholder(call.b, call), blueprint.b));
  Slot ports[kMaxPorts]{};
  for (int port = 0; port < call.signature.port_count; ++port) KUKRI_TRY(bind_port(ports[port], call, port, blueprint));

  const Schedule schedule = Schedule::make(problem, config);
  const BandedSwizzle banded = choose_order(config, problem);
  const LinearSwizzle linear{banded.along_m};
  const void* swizzle = config.swizzle == Swizzle::Linear ? static_cast<const void*>(&linear) : &banded;
  const Array<NoParams, 2> no_params{};
  const void* iterators = call.iterators != nullptr ? call.iterators : &no_params;
  const void* arguments[] = {&operands, iterators,   &schedule, call.swizzle != nullptr ? call.swizzle : swizzle,
                             ports,     call.functor};

  LaunchShape shape(blueprint, balanced_clusters(schedule.units, available), options.stream);
  shape.start_early();
  return kernel.launch(device, shape, const_cast<void**>(arguments));
}

}  // namespace kukri::detail
