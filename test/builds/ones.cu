// Compiled several times with different architecture flags, each time into a shared library of its own.
#include <kukri/gemm.h>
#include <kukri/util/device_buffer.h>

#include <algorithm>
#include <cstdio>

using namespace kukri;

/// Writes to `report` which mainloop ran and whether it was right, or else why none did.
extern "C" void multiply_ones(bool named, char (&report)[600]) {
  constexpr int kSide = 2048;
  const util::DeviceBuffer<f16> ones(std::vector<f16>(std::size_t{kSide} * kSide, convert<f16>(1)));
  const util::DeviceBuffer<f32> sums(std::vector<f32>(ones.size(), 7));
  const MatrixView<f16, RowMajor> a{ones.data(), kSide, kSide};
  const MatrixView<f32, RowMajor> d{sums.data(), kSide, kSide};
  constexpr Config kNamed{.tile = {128, 128}};
  Plan plan;
  Status status = named ? plan_gemm<kNamed>(a, a, d, {}, plan) : plan_gemm(a, a, d, {}, plan);
  if (status.ok()) status = named ? gemm<kNamed>(a, a, d) : gemm(a, a, d);
  const bool right = std::ranges::count(sums.to_host(), status.ok() ? kSide : 7) == std::ssize(sums);
  const char* const mainloop = plan.config.mainloop == Loop::Multistage ? "multistage" : "specialized";
  std::snprintf(report, sizeof report, "%s: %s", right ? "right" : "wrong", status.ok() ? mainloop : status.message());
}
