// An MMA of our own for the min-plus product, D(i, j) = min over k of A(i, k) + B(k, j) + toll: one step of the search
// for shortest paths.
#include <initializer_list>

#include "support.h"

using namespace example;

/// A `WarpMma`. The stages hold zeros past the end of K, which would win every minimum, so it stops there.
template <class Traits>
class MinPlus {
 public:
  struct Params {
    float toll;
  };

  static constexpr int kStagesInFlight = 0;

  // For the parts of a K that is split.
  __device__ static float none() { return INFINITY; }
  __device__ static float join(float x, float y) { return fminf(x, y); }

  __device__ MinPlus(const TeamMember& member, const Params& params)
      : thread_(32 * member.warp + member.lane), toll_(params.toll) {
    for (float& least : least_.values) least = none();
  }

  __device__ void seek(const Work& work) { left_ = work.k_end - work.k_begin; }

  template <class Meanwhile>
  __device__ void step(SharedAddress stage, bool /*first*/, Meanwhile meanwhile) {
    constexpr OperandTile a = Traits::kBlueprint.a;
    constexpr OperandTile b = Traits::kBlueprint.b;
    constexpr FragmentLayout sums = Traits::kBlueprint.accumulators;
    meanwhile(0, 1);
    for (int k = 0; k < a.depth() && k < left_; ++k) {
      KUKRI_UNROLL
      for (int i = 0; i < sums.size(); ++i) {
        const Coord at = sums.coord(thread_, i);
        least_[i] = join(least_[i], arch::load_shared<float>(stage + a.stage_offset + a.offset(at.m, k)) +
                                        arch::load_shared<float>(stage + b.stage_offset + b.offset(at.n, k)) + toll_);
      }
    }
    left_ -= a.depth();
  }

  __device__ Sums<Traits> finish() const { return least_; }

 private:
  int thread_;
  float toll_;
  int left_ = 0;
  Sums<Traits> least_;
};

using Matrix = MatrixView<float, RowMajor>;

template <Config kConfig>
void relax(int k) {
  using Traits = KernelTraits<Matrix, Matrix, Matrix, kConfig>;
  using Kernel = typename KernelFor<Traits>::template WithMma<MinPlus<Traits>>;
  constexpr float kToll = 0.5;
  const Matrix a = random_matrix<float>(70, k, 1, 1, 9);
  const Matrix b = random_matrix<float>(k, 50, 1, 1, 9);
  const Matrix d = random_matrix<float>(70, 50);
  const auto shortest = [&](s64 i, s64 j, s64) {
    double least = INFINITY;
    for (int via = 0; via < k; ++via) least = std::fmin(least, at(a, i, via) + at(b, via, j) + kToll);
    return least;
  };
  check(GemmFor<Kernel>{.mma = {kToll}}(a, b, d), d, shortest, 1e-6);
}

int main() {
  for (const int k : {1, 32, 77}) {
    relax<Config{.tile = {64, 32, 16}}>(k);
    relax<Config{.tile = {64, 32, 16}, .slices = 3}>(k);
  }
}
