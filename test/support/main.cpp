#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdio>

#include "support/platform.h"

namespace kukri::emulator {
[[gnu::weak]] void set_seed(unsigned long long seed);
}  // namespace kukri::emulator

bool kukri::test::emulated() { return &emulator::set_seed != nullptr; }

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  int devices = 0;
  if (!GTEST_FLAG_GET(list_tests) && cudaGetDeviceCount(&devices) != cudaSuccess) {
    std::puts("Skipped: there is no GPU.");
    return KUKRI_SKIPPED;
  }
  return RUN_ALL_TESTS();
}
