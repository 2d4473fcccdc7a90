/// @file
/// The figures of the GPUs that have been measured, and guesses for the others.
#pragma once

#include <kukri/choice/gpu_figures.h>

namespace kukri::detail {

inline constexpr GpuFigures kKnownGpus[] = {
#include <kukri/choice/gpus/all.inc>
};

/// An unknown GPU is taken for a known one, of its own architecture if possible, with its clocks, memory and SMs.
constexpr GpuFigures figures_of(const GpuProperties& gpu) {
  GpuFigures figures = kKnownGpus[0];
  for (const GpuFigures& known : kKnownGpus) {
    if (known.properties == gpu) return known;
    if (known.properties.arch == gpu.arch && figures.properties.arch != gpu.arch) figures = known;
  }
  const GpuProperties model = figures.properties;
  const auto ratio = [](double own, double other) { return own > 0 ? own / other : 1; };
  const double clock = ratio(gpu.megahertz, model.megahertz);
  const double memory = ratio(gpu.memory_rate, model.memory_rate);
  figures.properties = gpu;
  if (gpu.megahertz <= 0) figures.properties.megahertz = model.megahertz;
  figures.dram_rate *= memory;
  figures.l2_rate *= clock * ratio(gpu.sm_count, model.sm_count);
  figures.pass_rate *= memory;
  figures.store_rate *= clock;
  figures.cluster_rate *= clock;
  return figures;
}

}  // namespace kukri::detail
