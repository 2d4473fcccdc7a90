#include <kukri/library/gemm.h>

#include <deque>
#include <future>

#include "support/matrix.h"
#include "support/platform.h"

namespace kukri::test::streams_test {

struct Shape {
  s64 m;
  s64 n;
  s64 k;
  Config request{};
};

/// A problem with the bytes that its first run gave.
class Repeat {
 public:
  explicit Repeat(const Shape& shape)
      : request_(shape.request),
        a_({DataType::BF16, RowMajor}, shape.m, shape.k, normal(1)),
        b_({DataType::BF16, ColumnMajor}, shape.k, shape.n, normal(2)),
        d_({DataType::BF16, RowMajor}, shape.m, shape.n) {
    EXPECT_TRUE(succeeded(enqueue(d_.view(), nullptr)));
    d_.download();
    first_.resize(shape.m * shape.n * sizeof(bf16));
    util::throw_if_failed(cudaMemcpy(first_.data(), d_.view().data, first_.size(), cudaMemcpyDeviceToHost));
  }

  const std::vector<u8>& first() const { return first_; }

  Status enqueue(void* target, cudaStream_t stream) const {
    AnyView d = d_.view();
    d.data = target;
    return enqueue(d, stream);
  }

 private:
  Status enqueue(const AnyView& d, cudaStream_t stream) const {
    return library::gemm(library::make_operation(a_.view(), b_.view(), d), {.stream = stream}, request_);
  }

  Config request_;
  Matrix a_;
  Matrix b_;
  Matrix d_;
  std::vector<u8> first_;
};

/// Launches all of the problems back to back, over and over. Returns how many results differed from the first.
int count_changes(const std::deque<Repeat>& problems, int rounds, std::size_t start) {
  cudaStream_t stream = nullptr;
  util::throw_if_failed(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::deque<util::DeviceBuffer<u8>> targets;
  for (const Repeat& problem : problems) targets.emplace_back(problem.first().size());
  int changes = 0;
  std::vector<u8> bytes;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < problems.size(); ++i) {
      const std::size_t next = (i + start + round) % problems.size();
      EXPECT_TRUE(succeeded(problems[next].enqueue(targets[next].data(), stream)));
    }
    for (std::size_t i = 0; i < problems.size(); ++i) {
      bytes.resize(problems[i].first().size());
      util::throw_if_failed(
          cudaMemcpyAsync(bytes.data(), targets[i].data(), bytes.size(), cudaMemcpyDeviceToHost, stream));
      util::throw_if_failed(cudaMemsetAsync(targets[i].data(), 0xFF, bytes.size(), stream));
      util::throw_if_failed(cudaStreamSynchronize(stream));
      changes += bytes != problems[i].first() ? 1 : 0;
    }
  }
  util::throw_if_failed(cudaStreamDestroy(stream));
  return changes;
}

TEST(Streams, TenThousandMixedLaunchesOnFourStreamsGiveTheSameBits) {
  if (emulated()) GTEST_SKIP() << "the emulator's kernels never overlap";
  const Config multicast{.tile = {128, 256}, .cluster = {2, 1}};
  std::deque<Repeat> problems;
  for (const Shape& shape : {Shape{1, 4096, 2048},
                             {16, 1024, 4096},
                             {128, 128, 32768},
                             {37, 91, 53},
                             {501, 1003, 777},
                             {1024, 1024, 1024},
                             {1024, 2048, 512, multicast},
                             {520, 1024, 4096, {.tile = {128, 128}, .partition = Partition::StreamK}},
                             {2048, 1024, 256, {.tile = {64, 128}, .teams = 2}},
                             {64, 512, 4096, {.tile = {64, 64}, .cluster = {1, 1, 4}}}})
    problems.emplace_back(shape);
  std::array<std::future<int>, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::async(std::launch::async, count_changes, std::cref(problems), 250, 3 * i);
  for (std::future<int>& changes : threads) EXPECT_EQ(changes.get(), 0);
}

}  // namespace kukri::test::streams_test
