/// @file
/// What the GEMM classes share.
#pragma once

#include <cutlass/detail/indexed.h>
#include <cutlass/detail/translation.h>
#include <cutlass/gemm/device/default_gemm_configuration.h>
#include <cutlass/gemm/threadblock/threadblock_swizzle.h>

// Programs count on getting these from the GEMM classes' headers.
#include <cmath>
#include <iostream>
#include <mutex>
#include <set>
#include <vector>

/// Fields of a `kukri::Config` after `math`, which every kernel must have. With a tile, each class compiles one kernel
/// in place of the short list. All source files of a program must agree on it.
#ifndef KUKRI_CUTLASS_CONFIG
#define KUKRI_CUTLASS_CONFIG
#endif

// The classes' template parameters. Those of `GemmSplitKParallel` stand between the two lists.
#define KUKRI_CUTLASS_DEFAULTS DefaultGemmConfiguration<Class, Arch, A, B, C, Accumulator>
#define KUKRI_CUTLASS_FIRST_PARAMETERS                                                 \
  class A, class OrderA, class B, class OrderB, class C, class OrderC,                 \
      class Accumulator = C, class Class = arch::OpClassSimt, class Arch = arch::Sm70, \
            class Tile = typename KUKRI_CUTLASS_DEFAULTS::ThreadblockShape,            \
            class Warp = typename KUKRI_CUTLASS_DEFAULTS::WarpShape,                   \
            class Instruction = typename KUKRI_CUTLASS_DEFAULTS::InstructionShape,     \
            class Op = typename KUKRI_CUTLASS_DEFAULTS::EpilogueOutputOp
#define KUKRI_CUTLASS_HINTS(DefaultSwizzle)                                                       \
  class Swizzle = threadblock::DefaultSwizzle, int kStageCount = KUKRI_CUTLASS_DEFAULTS::kStages, \
        int kRunA = KUKRI_CUTLASS_DEFAULTS::kAlignmentA, int kRunB = KUKRI_CUTLASS_DEFAULTS::kAlignmentB
#define KUKRI_CUTLASS_TRANSFORMED(kOfA, kOfB)                                                                        \
  detail::GemmTypes<A, OrderA, B, OrderB, C, OrderC, Accumulator, Class, Arch, Tile, Warp, Instruction, Op, Swizzle, \
                    kStageCount, kRunA, kRunB, Math, kOfA, kOfB>
#define KUKRI_CUTLASS_TYPES KUKRI_CUTLASS_TRANSFORMED(ComplexTransform::kNone, ComplexTransform::kNone)

namespace cutlass::detail {

template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Accumulator, class Class,
          class Arch, class Tile, class Warp, class Instruction, class Op, class Swizzle, int kStageCount, int kRunA,
          int kRunB, class Math, ComplexTransform kOfA, ComplexTransform kOfB>
struct GemmTypes {
  using ElementA = A;
  using LayoutA = OrderA;
  using ElementB = B;
  using LayoutB = OrderB;
  using ElementC = C;
  using LayoutC = OrderC;
  using TensorRefA = TensorRef<const A, OrderA>;
  using TensorRefB = TensorRef<const B, OrderB>;
  using TensorRefC = TensorRef<const C, OrderC>;
  using TensorRefD = TensorRef<C, OrderC>;
  using ElementAccumulator = Accumulator;
  using OperatorClass = Class;
  using ArchTag = Arch;
  using ThreadblockShape = Tile;
  using WarpShape = Warp;
  using InstructionShape = Instruction;
  using EpilogueOutputOp = Op;
  using ThreadblockSwizzle = Swizzle;
  using Operator = Math;
  static constexpr int kStages = kStageCount;
  static constexpr int kAlignmentA = kRunA;
  static constexpr int kAlignmentB = kRunB;
  static constexpr int kAlignmentC = Op::kCount;
  static constexpr ComplexTransform kTransformA = kOfA;
  static constexpr ComplexTransform kTransformB = kOfB;
  using MathOperator = Math;

  struct GemmKernel {
    struct Epilogue {
      using OutputOp = Op;
    };
  };
};

/// The sizes that `get_workspace_size()` has given. A workspace comes with no size, and a program that sized it for
/// another problem, or for CUTLASS's needs, may have less than Kukri would fill. So only these sizes are trusted.
class QuotedSizes {
 public:
  void add(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    sizes_.insert(bytes);
  }

  bool contains(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return sizes_.contains(bytes);
  }

 private:
  std::mutex mutex_;
  std::set<std::size_t> sizes_;
};

/// `ArgumentsType` has the member `epilogue` or `output_op`, and these functions:
///
/// - `product()`;
/// - `slices()`, the parts of K that are asked for, which are only a hint;
/// - `needs_workspace()`, as CUTLASS would. Otherwise a null workspace leaves scratch memory to Kukri's pool;
/// - optionally `check()`, which gives a `kukri::Status`;
/// - optionally `slices_bytes()`. Unless that is 0, the workspace is the program's own place for partial products.
template <class Types, class ArgumentsType>
class DeviceGemm : public Types {
 public:
  using Arguments = ArgumentsType;

  /// Any alignment will do.
  static Status can_implement(const Arguments& arguments) {
    if constexpr (requires { arguments.check(); }) {
      if (const kukri::Status status = arguments.check(); !status.ok())
        return translate(status) == Status::kErrorInvalidProblem ? Status::kErrorInvalidProblem
                                                                 : Status::kErrorNotSupported;
    }
    const Product product = arguments.product();
    const auto [m, n, k] = product.size.idx;
    const bool valid = m >= 0 && n >= 0 && k >= 0 && product.batch_count >= 0 && arguments.slices() > 0;
    return valid ? Status::kSuccess : Status::kErrorInvalidProblem;
  }

  KUKRI_HIDDEN static std::size_t get_workspace_size(const Arguments& arguments) {
    if (slices_bytes(arguments) > 0) return slices_bytes(arguments);
    const std::size_t bytes = workspace_bytes(arguments);
    quoted_sizes().add(bytes);
    return bytes == 0 && arguments.needs_workspace() ? 256 : bytes;
  }

  /// After a failure, `run()` fails too, and does not repeat an earlier GEMM.
  KUKRI_HIDDEN Status initialize(const Arguments& arguments, void* workspace = nullptr,
                                 cudaStream_t /*stream*/ = nullptr) {
    workspace_ = nullptr;
    if (update(arguments, workspace) == Status::kSuccess && arguments.needs_workspace() && workspace == nullptr)
      status_ = Status::kErrorWorkspaceNull;
    return status_;
  }

  /// With no workspace, the earlier one stays.
  KUKRI_HIDDEN Status update(const Arguments& arguments, void* workspace = nullptr) {
    arguments_ = arguments;
    status_ = can_implement(arguments);
    needed_bytes_ = workspace != nullptr || workspace_ != nullptr ? workspace_bytes(arguments) : 0;
    if (workspace != nullptr) {
      workspace_ = workspace;
      known_bytes_ = quoted_sizes().contains(needed_bytes_) ? needed_bytes_ : 0;
    }
    return status_;
  }

  KUKRI_HIDDEN Status run(cudaStream_t stream = nullptr) const {
    if (status_ != Status::kSuccess) return status_;
    auto product = arguments_.product();
    Status status = launch(product, stream);
    if constexpr (requires { arguments_.empty_slices(product); }) {
      if (status == Status::kSuccess && arguments_.empty_slices(product)) status = launch(product, stream);
    }
    return status;
  }

  KUKRI_HIDDEN Status operator()(cudaStream_t stream = nullptr) const { return run(stream); }

  KUKRI_HIDDEN Status operator()(const Arguments& arguments, void* workspace = nullptr, cudaStream_t stream = nullptr) {
    const Status status = initialize(arguments, workspace, stream);
    return status == Status::kSuccess ? run(stream) : status;
  }

  /// @private
  template <class ProductType>
  KUKRI_HIDDEN Status launch(const ProductType& product, cudaStream_t stream) const {
    const bool fits = workspace_ != nullptr && slices_bytes(arguments_) == 0 && needed_bytes_ <= known_bytes_;
    return translate(translated(arguments_, product)
                         .enqueue({.stream = stream,
                                   .workspace = fits ? workspace_ : nullptr,
                                   .workspace_bytes = fits ? needed_bytes_ : 0}));
  }

 private:
  static const auto& scalars_of(const Arguments& arguments) {
    if constexpr (requires { arguments.output_op; }) {
      return arguments.output_op;
    } else {
      return arguments.epilogue;
    }
  }

  static std::size_t slices_bytes([[maybe_unused]] const Arguments& arguments) {
    if constexpr (requires { arguments.slices_bytes(); }) return arguments.slices_bytes();
    return 0;
  }

  template <class ProductType>
  KUKRI_HIDDEN static auto translated(const Arguments& arguments, const ProductType& product) {
    constexpr kukri::Math kMath =
        math_for<typename Types::ElementA, typename Types::OperatorClass, typename Types::Operator>();
    return translation<Types, kukri::Config{.math = kMath, KUKRI_CUTLASS_CONFIG}>(
        product, output_step<typename Types::EpilogueOutputOp>(scalars_of(arguments), product.c.data));
  }

  KUKRI_HIDDEN static std::size_t workspace_bytes(const Arguments& arguments) {
    return can_implement(arguments) == Status::kSuccess ? translated(arguments, arguments.product()).workspace_bytes()
                                                        : 0;
  }

  static QuotedSizes& quoted_sizes() {
    static QuotedSizes sizes;
    return sizes;
  }

  Arguments arguments_{};
  Status status_ = Status::kErrorInvalidProblem;
  void* workspace_ = nullptr;
  std::size_t known_bytes_ = 0;  ///< What it is known to have.
  std::size_t needed_bytes_ = 0;
};

template <class T>
const int* as_indices([[maybe_unused]] T argument) {
  if constexpr (std::is_convertible_v<T, const int*>) return argument;
  return nullptr;
}

/// The arguments of a single GEMM.
template <class Types>
struct SingleArguments {
  using Params = typename Types::EpilogueOutputOp::Params;

  gemm::GemmCoord problem_size;
  typename Types::TensorRefA ref_A;
  typename Types::TensorRefB ref_B;
  typename Types::TensorRefC ref_C;
  typename Types::TensorRefD ref_D;
  Params epilogue;
  int split_k_slices = 1;
  const int* gather_A_indices = nullptr;
  const int* gather_B_indices = nullptr;
  const int* scatter_D_indices = nullptr;

  SingleArguments() = default;

  /// In the place of indices, `GemmSplitKParallel` has arguments with no effect.
  template <class OfA = const int*, class OfB = const int*>
  SingleArguments(gemm::GemmCoord size, typename Types::TensorRefA a, typename Types::TensorRefB b,
                  typename Types::TensorRefC c, typename Types::TensorRefD d, Params epilogue = {}, int slices = 1,
                  OfA of_a = {}, OfB of_b = {}, const int* of_d = nullptr)
      : problem_size(size),
        ref_A(a),
        ref_B(b),
        ref_C(c),
        ref_D(d),
        epilogue(epilogue),
        split_k_slices(slices),
        gather_A_indices(as_indices(of_a)),
        gather_B_indices(as_indices(of_b)),
        scatter_D_indices(of_d) {}

  Product product() const { return {problem_size, place_of(ref_A), place_of(ref_B), place_of(ref_C), place_of(ref_D)}; }
};

}  // namespace cutlass::detail
