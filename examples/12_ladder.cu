// Climbs from the textbook's tiled kernel to Hopper's fastest by changing only the Config, and prints a CSV table.
#include <chrono>

#include "support.h"

using namespace example;

#ifdef __CUDACC__
constexpr bool kTimed = true;
#else
constexpr bool kTimed = false;  // The emulator only checks the results.
#endif

struct Ladder {
  static constexpr s64 kSize = kTimed ? 4096 : 96;
  MatrixView<const bf16, RowMajor> a = random_matrix<bf16>(kSize, kSize);
  MatrixView<const bf16, RowMajor> b = random_matrix<bf16>(kSize, kSize);
  MatrixView<bf16, RowMajor> d = random_matrix<bf16>(kSize, kSize);

  template <Config kConfig>
  void climb(const char* rung) const {
    const auto seconds_for = [&](int calls) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 1; i < calls; ++i) require(gemm<kConfig>(a, b, d).ok(), "a launch failed");
      finish(gemm<kConfig>(a, b, d));
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    require(cudaMemset(d.data, 0, kSize * kSize * sizeof(bf16)) == cudaSuccess, "D could not be cleared");
    seconds_for(1);
    constexpr int kCalls = 20;
    const double seconds = kTimed ? seconds_for(kCalls) / kCalls : 0;

    for (s64 i = 0; i < kSize; i += 19) {
      const double wanted = dot(a, b, i, i * 7 % kSize);
      require(std::abs(at(d, i, i * 7 % kSize) - wanted) <= 0x1p-7 * (1 + std::abs(wanted)), rung);
    }
    kTimed ? std::printf("%s,%.1f\n", rung, 2e-12 * kSize * kSize * kSize / seconds) : std::printf("%s,\n", rung);
  }
};

int main() {
  const Ladder ladder;
  std::puts("rung,TFLOP/s");
  ladder.climb<Config{.tile = {32, 32, 32}, .stages = 1, .thread_tile = {1, 1}, .unroll = 1}>("Shared-memory tiles");
  ladder.climb<Config{.tile = {32, 32, 32}, .stages = 1, .thread_tile = {1, 1}, .unroll = 32}>("Unrolling");
  ladder.climb<Config{.tile = {128, 128, 32}, .stages = 1, .thread_tile = {8, 8}}>("Register tiles");
  ladder.climb<Config{.tile = {128, 128, 32}, .stages = 3, .thread_tile = {8, 8}}>("Pipelining");
  ladder.climb<Config{.mainloop = Loop::Multistage, .tile = {128, 256, 64}, .stages = 3}>("mma.sync");
  ladder.climb<Config{.tile = {128, 128, 64}}>("TMA and wgmma");
  ladder.climb<Config{.tile = {128, 256, 64}, .cluster = {2, 1}}>("Wide tiles and multicast");
}
