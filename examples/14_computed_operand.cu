// An operand that is in no memory: the matrix of the discrete Fourier transform, computed from its indices.
#include <numbers>

#include "support.h"

using namespace example;

/// A `GemmOperand` whose element (j, k) is exp(-2 pi i j k / n). It is symmetric, and can be A or B.
struct Fourier {
  static constexpr MatrixType kType{DataType::CF32, RowMajor};
  int rows;
  int columns;

  __device__ cf32 at(int j, int k) const {
    cf32 value;
    sincospif(-2 * static_cast<float>(s64{j} * k % rows) / static_cast<float>(rows), &value.y, &value.x);
    return value;
  }

  /// A `BlockTileIterator`.
  template <class Traits, Operand kOperand>
  class Iterator {
   public:
    __device__ Iterator(const IteratorContext& context, const Fourier& matrix)
        : matrix_(matrix), thread_(context.thread) {}

    __device__ void seek(const Work& work) { work_ = work; }

    /// The mainloop spreads the parts over its multiplications.
    __device__ void start(SharedAddress stage, int part, int parts) const {
      constexpr OperandTile tile = Traits::kBlueprint.tile(kOperand);
      constexpr int kThreads = Traits::kBlueprint.copy_threads;
      const int first = kOperand == Operand::A ? work_.row : work_.column;
      for (int i = part * kThreads + thread_; i < tile.extent() * tile.depth(); i += parts * kThreads) {
        const int index = i / tile.depth();
        const int k = i % tile.depth();
        const cf32 value = work_.k_begin + k < work_.k_end ? matrix_.at(first + index, work_.k_begin + k) : cf32{};
        arch::store_shared(stage + tile.stage_offset + tile.offset(index, k), value);
      }
    }

    __device__ void finish(SharedAddress /*stage*/) {
      constexpr int kDepth = Traits::kBlueprint.tile(kOperand).depth();
      work_.k_begin += kDepth;
    }

   private:
    const Fourier& matrix_;
    int thread_;
    Work work_;
  };
};

int main() {
  // Signal s is a tone of frequency 3 s, so its transform is one spike.
  constexpr int kLength = 100;
  constexpr int kSignals = 20;
  using Signals = MatrixView<cf32, ColumnMajor>;
  const Signals tones{allocate<cf32>(s64{kLength} * kSignals), kLength, kSignals};
  const Signals spectra{allocate<cf32>(s64{kLength} * kSignals), kLength, kSignals};
  for (int i = 0; i < kLength * kSignals; ++i) {
    const int signal = i / kLength;
    const double angle = 2 * std::numbers::pi * 3 * signal * (i % kLength) / kLength;
    tones.data[i] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
  }

  finish(Gemm<Fourier, Signals, Signals, Config{.tile = {64, 32, 16}}>{}({kLength, kLength}, tones, spectra));
  for (int i = 0; i < kLength * kSignals; ++i) {
    const float wanted = i % kLength == 3 * (i / kLength) ? kLength : 0;
    require(std::hypot(spectra.data[i].x - wanted, spectra.data[i].y) < 1e-3, "the spectrum is wrong");
  }
  std::puts("The result is right.");
}
