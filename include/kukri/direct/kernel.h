/// @file
/// The kernel for degenerate shapes, which would fill a tile of `GemmPipelined` mostly with padding.
#pragma once

#include <kukri/direct/element_epilogue.h>
#include <kukri/direct/rules.h>
#include <kukri/kernel/gemm_pipelined.h>

namespace kukri::detail {

/// Each thread loads the factors of a few outputs through L1 and multiplies them. The launch's `Spread` deals a block's
/// threads out along M, N, K and the batch, so that none is idle and neighbours read neighbouring memory.
///
/// Slices of K leave their sums side by side in the workspace, for `direct_finish_kernel`.
template <class KernelTraits>
struct DirectKernel {
  using Traits = KernelTraits;
  using Join = detail::Join<Traits, void>;
  using Sum = typename Join::Sum;

  // What launching asks of any kernel.
  using Scheduler = kukri::Scheduler<LinearSwizzle, SplitK, BatchSet>;
  struct Mainloop {
    using Params = MainloopParams<NoParams, NoParams>;
    static constexpr bool kAvailable = true;
  };
  static constexpr bool fits() { return true; }

  KUKRI_DEVICE static void run(const Operands<Traits>& operands, const typename Mainloop::Params& /*params*/,
                               const Schedule& schedule, const LinearSwizzle& /*swizzle*/,
                               const typename Traits::Ports& ports, const typename Traits::Fused::Functor& functor) {
    constexpr int kSide = Traits::kBlueprint.config.thread_tile.m;
    const DirectKernel kernel{operands, operands.given_fit.spread, schedule, {ports, functor}};
    if (arch::thread_index() == kOperandMapThread) preload(operands.slots);
    if (arch::thread_index() == kOutputMapThread) preload(ports.values);
    const auto [rows, columns] = kernel.spread.each;
    if (rows > 1) return columns > 1 ? kernel.run_items<kSide, kSide>() : kernel.run_items<kSide, 1>();
    return columns > 1 ? kernel.run_items<1, kSide>() : kernel.run_items<1, 1>();
  }

  /// Where the sum of an output's first slice is.
  KUKRI_DEVICE static char* partial(const Schedule& schedule, u32 output) {
    return schedule.partials + s64{output} * schedule.slices * sizeof(Sum);
  }

  const Operands<Traits>& operands;
  const Spread& spread;
  const Schedule& schedule;
  ElementEpilogue<Traits> epilogue;

 private:
  /// A thread's first output, and its part of K.
  struct Share {
    u32 row;
    u32 column;
    u32 batch;
    u32 k;
    u32 k_end = 0;
    u32 slice = 0;
  };

  KUKRI_DEVICE static u32 digit(const Spread::Digit& of) {
    u32 shifted = arch::quotient(arch::thread_index(), of.stride);
    return arch::take_digit(shifted, of.count);
  }

  KUKRI_DEVICE static u32 take(u32& number, u32 count) { return count == 1 ? 0 : arch::take_digit(number, count); }

  KUKRI_DEVICE Share share_of(u32 item, Share share) const {
    const Schedule& s = schedule;
    share.k_end = s.problem.k;
    if (s.slices > 1) {
      share.slice = take(item, s.slices);
      const EvenCut steps(s.k_steps, s.slices, arch::quotient(s.k_steps, s.slices));
      share.k += steps.begin(share.slice) * s.tile.k;
      share.k_end = smaller(share.k_end, steps.begin(share.slice + 1) * s.tile.k);
    }
    const bool m_first = spread.m.stride < spread.n.stride;
    const u32 first = take(item, m_first ? s.grid.m : s.grid.n);
    const u32 second = take(item, m_first ? s.grid.n : s.grid.m);
    share.row += (m_first ? first : second) * s.tile.m;
    share.column += (m_first ? second : first) * s.tile.n;
    share.batch += item * spread.batch.count;
    return share;
  }

  template <int kRows, int kColumns>
  KUKRI_DEVICE void run_items() const {
    const Share own{digit(spread.m), digit(spread.n), arch::quotient(arch::thread_index(), spread.batch.stride),
                    digit(spread.k)};
    const bool is_used = own.batch < static_cast<u32>(spread.batch.count);
    KUKRI_UNROLL_BY(1)
    for (u32 item = arch::block_index(); item < static_cast<u32>(schedule.items()); item += arch::block_count()) {
      const Share share = share_of(item, own);
      const bool works = is_used && share.batch < static_cast<u32>(schedule.problem.batch_count);
      if (item == static_cast<u32>(arch::block_index())) {
        arch::wait_for_earlier_kernels();
        arch::admit_next_kernel();
      }
      Array<Sum, kRows * kColumns> sums{};
      if (works) multiply<kRows, kColumns>(share, sums);
      add_along_k(is_used ? own.k : ~0U, sums);
      if (works && own.k == 0) finish<kRows, kColumns>(share, sums);
    }
  }

  /// Reads `kCount` rows of A or columns of B. Past the edge of the matrix, its last one stands in.
  template <Operand kOperand, int kCount>
  struct Reader {
    static constexpr MatrixType kType = Traits::kBlueprint.type(kOperand);
    static constexpr bool kAlongK = Traits::kBlueprint.signature.k_major(kOperand);
    static constexpr bool kConjugate = kType.conjugate;
    using Element = ElementOf<kType.element>;
    static constexpr s64 kBytes = sizeof(Element);

    Array<const char*, kCount> next;
    s64 stride;  ///< From one of the thread's terms to its next.

    KUKRI_DEVICE Reader(const Slot& slot, const Share& share, const Spread& spread, u32 extent) {
      const s64 along_k = kAlongK ? kBytes : slot.line_stride;
      const char* const start = slot.matrix(static_cast<int>(share.batch)) + share.k * along_k;
      stride = spread.k.count * along_k;
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const u32 index = kOperand == Operand::A ? share.row + i * spread.m.count : share.column + i * spread.n.count;
        next[i] = start + smaller(index, extent - 1) * (kAlongK ? slot.line_stride : kBytes);
      }
    }

    KUKRI_DEVICE Array<Element, kCount> load(bool inside) {
      Array<Element, kCount> elements{};
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) {
        if (inside) elements[i] = arch::load_global<Element>(next[i]);
        next[i] += stride;
      }
      return elements;
    }

    KUKRI_DEVICE static Sum value_of(Element element) {
      if constexpr (kConjugate) element.y = -element.y;
      return widen(element);
    }
  };

  template <int kRows, int kColumns>
  KUKRI_DEVICE void multiply(const Share& share, Array<Sum, kRows * kColumns>& sums) const {
    constexpr int kDepth = DirectRules::depth({kRows, kColumns});
    if (share.k >= share.k_end) return;
    Reader<Operand::A, kRows> a(operands.slot(Operand::A), share, spread, schedule.problem.m);
    Reader<Operand::B, kColumns> b(operands.slot(Operand::B), share, spread, schedule.problem.n);
    const auto step = [&](u32 terms) {
      Array<decltype(a.load(true)), kDepth> of_a;
      Array<decltype(b.load(true)), kDepth> of_b;
      KUKRI_UNROLL
      for (u32 x = 0; x < kDepth; ++x) {
        of_a[x] = a.load(x == 0 || x < terms);
        of_b[x] = b.load(x == 0 || x < terms);
      }
      KUKRI_UNROLL
      for (int i = 0; i < kDepth * kRows * kColumns; ++i) {
        const int x = i / (kRows * kColumns);
        Sum& sum = sums[i % (kRows * kColumns)];
        sum = multiply_add(a.value_of(of_a[x][i / kColumns % kRows]), b.value_of(of_b[x][i % kColumns]), sum);
      }
    };
    u32 terms = ((share.k_end - share.k - 1) >> spread.k_bits) + 1;
    KUKRI_UNROLL_BY(1)
    for (; terms >= kDepth; terms -= kDepth) step(kDepth);
    if (terms > 0) step(terms);
  }

  /// Gives the first thread along K the total. In each round, the upper half hands its sums to the lower.
  template <int kCount>
  KUKRI_DEVICE void add_along_k(u32 own_k, Array<Sum, kCount>& sums) const {
    if (spread.k.count == 1) return;
    constexpr int kStride = DirectRules::kThreads * sizeof(Sum);
    const SharedAddress own = arch::shared_base() + arch::thread_index() * sizeof(Sum);
    KUKRI_UNROLL_BY(1)
    for (u32 half = spread.k.count / 2; half > 0; half /= 2) {
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) {
        if (own_k - half < half) arch::store_shared(own + i * kStride, sums[i]);
      }
      arch::sync_block();
      const SharedAddress other = own + half * spread.k.stride * sizeof(Sum);
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) {
        if (own_k < half) Join::add(sums[i], arch::load_shared<Sum>(other + i * kStride));
      }
    }
    arch::sync_block();
  }

  template <int kRows, int kColumns>
  KUKRI_DEVICE void finish(const Share& share, const Array<Sum, kRows * kColumns>& sums) const {
    const auto [m, n, k, batch_count] = schedule.problem;
    Array<int, kRows> rows;
    Array<int, kColumns> columns;
    KUKRI_UNROLL
    for (int i = 0; i < kRows; ++i) rows[i] = static_cast<int>(smaller<u32>(share.row + i * spread.m.count, m));
    KUKRI_UNROLL
    for (int i = 0; i < kColumns; ++i)
      columns[i] = static_cast<int>(smaller<u32>(share.column + i * spread.n.count, n));
    if (rows[0] == m || columns[0] == n) return;
    if (schedule.slices == 1) return epilogue.apply(rows, columns, {m, n}, static_cast<int>(share.batch), sums);
    KUKRI_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i) {
      const u32 output = (share.batch * m + rows[i / kColumns]) * n + columns[i % kColumns];
      if (rows[i / kColumns] < m && columns[i % kColumns] < n)
        arch::store_global(partial(schedule, output) + share.slice * sizeof(Sum), sums[i]);
    }
  }
};

/// Adds up the slices of each output with `lanes` neighbouring threads, and runs the epilogue on it.
template <class Kernel>
KUKRI_HIDDEN __global__ void __launch_bounds__(DirectRules::kThreads, 2)
    direct_finish_kernel(const int lanes, const __grid_constant__ Schedule schedule,
                         const __grid_constant__ typename Kernel::Traits::Ports ports,
                         const __grid_constant__ typename Kernel::Traits::Fused::Functor functor) {
  using Sum = typename Kernel::Sum;
  const auto [rows, columns, depth, batch_count] = schedule.problem;
  const u32 outputs = rows * columns * batch_count;
  const u32 per_block = DirectRules::kThreads / lanes;
  const int lane = arch::thread_index() % lanes;
  arch::admit_next_kernel();
  preload(ports.values);
  for (u32 first = arch::block_index() * per_block; first < outputs; first += arch::block_count() * per_block) {
    const u32 output = first + arch::thread_index() / lanes;
    const auto at = static_cast<int>(output);
    const ElementIndex place{at / columns % rows, at % columns, at / columns / rows};
    const char* const slices = Kernel::partial(schedule, output);
    arch::demand(place.row + place.column + place.batch + static_cast<u32>(reinterpret_cast<u64>(slices)));
    arch::wait_for_earlier_kernels();
    Sum sum{};
    KUKRI_UNROLL_BY(8)
    for (int slice = lane; slice < (output < outputs ? schedule.slices : 0); slice += lanes)
      Kernel::Join::add(sum, arch::load_global<Sum>(slices + slice * sizeof(Sum)));
    for (int bit = 1; bit < lanes; bit *= 2)
      Kernel::Join::add(sum, shuffle_value(sum, (arch::thread_index() & 31) ^ bit));
    if (lane == 0 && output < outputs) {
      ElementEpilogue<typename Kernel::Traits>{ports, functor}.template apply<1, 1>(
          {place.row}, {place.column}, {rows, columns}, place.batch, {sum});
    }
  }
}

}  // namespace kukri::detail
