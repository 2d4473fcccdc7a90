// Replaces two parts of GemmPipelined: the problem set, so that only a band of tiles is computed, and the swizzle.
#include "support.h"

using namespace example;

/// A `ThreadblockSwizzle` that goes through the tiles from the last to the first.
struct Backwards {
  __host__ __device__ Coord operator()(int index, GridShape grid) const {
    return LinearSwizzle{}(grid.m * grid.n - 1 - index, grid);
  }
};

/// A `ProblemSetPolicy` with a problem for each row of tiles: `width` of them, from the diagonal on.
struct Band {
  struct Params {
    int width;
  };

  static int count_units(const Schedule& schedule) { return schedule.grid.m * schedule.params<Params>().width; }

  __host__ __device__ static bool locate(const Schedule& schedule, u32 unit, Region& region) {
    const int width = schedule.params<Params>().width;
    const int row = static_cast<int>(unit / width);
    region = {.index = static_cast<int>(unit % width),
              .grid = {1, width},
              .row_begin = row * schedule.tile.m,
              .row_end = schedule.problem.m,
              .k_end = schedule.problem.k,
              .k_steps = schedule.k_steps,
              .column_begin = row * schedule.tile.n};
    return row < schedule.grid.m;
  }
};

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;

// The Config fixes the layouts in shared memory and in registers, through which the parts agree.
constexpr int kSide = 64;
using Traits = KernelTraits<A, B, D, Config{.tile = {kSide, kSide, 64}}>;
using Kernel = KernelFor<Traits>::WithProblemSet<Band>::WithSwizzle<Backwards>;

int main() {
  const A a = random_matrix<bf16>(250, 72);
  const B b = random_matrix<bf16, ColumnMajor>(72, 250);
  const D d = random_matrix<bf16>(250, 250, 1, 0, 0);
  check(GemmFor<Kernel>{.problems = {.width = 2}}(a, b, d), d, [&](s64 i, s64 j, s64) {
    const s64 distance = j / kSide - i / kSide;
    return distance == 0 || distance == 1 ? dot(a, b, i, j) : 0;
  });
}
