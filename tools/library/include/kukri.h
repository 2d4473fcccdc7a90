/// @file
/// The C API of the run-time library. Link libkukri.
///
/// Calls are thread-safe, enqueue their work on a stream of the current device, and can be captured in CUDA graphs.
/// A call that fails has written nothing. Pointers to tensors are device pointers, and strides count elements.
#ifndef KUKRI_H
#define KUKRI_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KUKRI_API __attribute__((visibility("default")))

/// The toolkit's `cudaStream_t`.
typedef struct CUstream_st* kukri_stream;

/// What a call returns. `kukri_last_error()` tells more of a failure.
typedef enum kukri_status {
  KUKRI_SUCCESS = 0,
  KUKRI_INVALID_ARGUMENT = 1,  ///< The arguments contradict each other or break a limit.
  KUKRI_ILLEGAL_CONFIG = 2,    ///< No kernel has this Config for these types.
  KUKRI_NOT_SUPPORTED = 3,     ///< A valid request that this release or GPU cannot serve.
  KUKRI_COMPILE_ERROR = 4,     ///< NVRTC is missing, or rejects the epilogue.
  KUKRI_CUDA_ERROR = 5         ///< The driver is missing, or a CUDA call failed.
} kukri_status;

/// Why the calling thread's last failed call failed. Valid until its next call.
KUKRI_API const char* kukri_last_error(void);

/// Such as "0.1.0".
KUKRI_API const char* kukri_version(void);

/// Element types.
typedef enum kukri_type {
  KUKRI_ABSENT = 0,  ///< Marks a tensor that is not given.
  KUKRI_F16 = 1,
  KUKRI_BF16 = 2,
  KUKRI_F32 = 3,
  KUKRI_F64 = 4,
  KUKRI_E4M3 = 5,
  KUKRI_E5M2 = 6,
  KUKRI_S8 = 7,
  KUKRI_U8 = 8,
  KUKRI_S16 = 9,
  KUKRI_S32 = 10,
  KUKRI_CF32 = 11,
  KUKRI_CF64 = 12
} kukri_type;

/// The first two have the values of CBLAS. The others are for inputs of an epilogue.
typedef enum kukri_layout {
  KUKRI_ROW_MAJOR = 101,
  KUKRI_COLUMN_MAJOR = 102,
  KUKRI_PER_MATRIX = 103,  ///< One value.
  KUKRI_PER_ROW = 104,     ///< M adjacent values.
  KUKRI_PER_COLUMN = 105   ///< N adjacent values.
} kukri_layout;

/// What a tensor is besides a strided matrix.
typedef enum kukri_flag {
  KUKRI_CONJUGATE = 1,      ///< For a complex A or B.
  KUKRI_POINTER_ARRAY = 2,  ///< `data` points to the addresses of the batch's matrices.
  KUKRI_REPEATED_LINE = 4,  ///< An input's `ld` of 0 means 0: all of its rows or columns are the same one.

  // The others are for `a`, `b` and `d` of a `kukri_gemm_args`.
  /// `data` is what `kukri_compress()` wrote. The layout and `ld` are not read. A `batch_stride` other than 0 says that
  /// it holds the whole batch.
  KUKRI_SPARSE = 8,
  KUKRI_LOWER_HALF = 16,     ///< Only this half of `d` is computed, or only this half of `a` or `b` counts.
  KUKRI_UPPER_HALF = 32,     ///< The same. With no further flag, `a` or `b` is triangular.
  KUKRI_UNIT_DIAGONAL = 64,  ///< A triangular matrix has ones there.
  KUKRI_MIRRORED = 128,      ///< The half stands for the other too, in `a` or `b`, or is also written there, in `d`.
  KUKRI_HERMITIAN = 256,     ///< The diagonal is real, and a mirrored half is conjugated.
  KUKRI_CROSSED = 512        ///< On both `a` and `b`: the sums are those of A B + B^T A^T.
} kukri_flag;

/// A tensor, whose extents follow from its role. All zeros means that there is none.
typedef struct kukri_tensor {
  const void* data;
  int32_t type;          ///< A `kukri_type`.
  int32_t layout;        ///< A `kukri_layout`.
  int64_t ld;            ///< From one row or column to the next. 0 means packed.
  int64_t batch_stride;  ///< From one matrix or group to the next. With 0, an input serves them all.
  int64_t flags;         ///< A sum of `kukri_flag`s.
} kukri_tensor;

/// An input of an expression, and the C++ identifier by which that knows it.
typedef struct kukri_named_input {
  const char* name;
  kukri_tensor tensor;
} kukri_named_input;

/// See `kukri::Math`.
typedef enum kukri_math {
  KUKRI_MATH_DEFAULT = 0,
  KUKRI_MATH_TF32 = 1,
  KUKRI_MATH_SPLIT_F32 = 2,
  KUKRI_MATH_F16_ACCUMULATION = 3,
  KUKRI_MATH_FAST_ACCUMULATION = 4,
  KUKRI_MATH_SATURATING = 5
} kukri_math;

/// The dimension that `groups` divide.
typedef enum kukri_grouping {
  KUKRI_NO_GROUPS = 0,
  KUKRI_GROUPS_ALONG_M = 1,  ///< Each group of rows of A is multiplied by its own B into the same rows of D.
  KUKRI_GROUPS_ALONG_K = 2   ///< Each group of columns of A is multiplied by the same rows of B into its own D.
} kukri_grouping;

/// See kukri/epilogue/activation.h.
typedef enum kukri_activation {
  KUKRI_NO_ACTIVATION = 0,
  KUKRI_RELU = 1,
  KUKRI_GELU = 2,
  KUKRI_GELU_TANH = 3,
  KUKRI_SILU = 4,
  KUKRI_SIGMOID = 5
} kukri_activation;

/// See `kukri::WeightType`.
typedef enum kukri_weight_type {
  KUKRI_NO_WEIGHTS = 0,
  KUKRI_WEIGHTS_S4 = 1,
  KUKRI_WEIGHTS_U4 = 2,
  KUKRI_WEIGHTS_S8 = 3,
  KUKRI_WEIGHTS_U8 = 4,
  KUKRI_WEIGHTS_E4M3 = 5,
  KUKRI_WEIGHTS_E5M2 = 6,
  KUKRI_WEIGHTS_E2M1 = 7,
  KUKRI_WEIGHTS_NF4 = 8
} kukri_weight_type;

/// See `kukri::WeightFormat`.
typedef struct kukri_weight_format {
  int32_t type;  ///< A `kukri_weight_type`.
  int32_t group;
  int32_t zero_points;
} kukri_weight_format;

/// Row or column numbers, as many as their role calls for; see `kukri::IndexList`. All zeros means that there are none.
typedef struct kukri_indices {
  const void* data;
  int64_t bytes;  ///< Of each: 4 or 8.
} kukri_indices;

/// What happens to A or B on its way in. All zeros means nothing.
typedef struct kukri_operand_steps {
  /// Picks the rows of A or columns of B, with their block scales; see `kukri::Gathered`.
  kukri_indices gather;
  int64_t gather_extent;   ///< How many the tensor has to pick from.
  int32_t gather_along_k;  ///< Unless it is 0, the indices pick along K, and block scales belong to the result.
  int32_t type;            ///< The `kukri_type` that the elements are rounded to, unless it is `KUKRI_ABSENT`.
  kukri_tensor k_scale;    ///< K adjacent factors, of which only `data` and `type` are read.
} kukri_operand_steps;

/// See `kukri::Reduce`.
typedef enum kukri_reduce {
  KUKRI_SUM = 1,
  KUKRI_MAX = 2,
  KUKRI_ABS_MAX = 3,
  KUKRI_MIN = 4,
  KUKRI_ARG_MAX = 5,  ///< Gives an s32, or for a matrix three: the row, the column and the batch.
  KUKRI_ARG_MIN = 6,
  KUKRI_LOG_SUM_EXP = 7,
  KUKRI_PICK = 8
} kukri_reduce;

/// An output that reduces the epilogue's values.
typedef struct kukri_reduction {
  int64_t reduce;         ///< A `kukri_reduce`.
  kukri_tensor results;   ///< Its layout is one of the last three. With a `batch_stride` of 0, it covers the batch.
  kukri_indices columns;  ///< For `KUKRI_PICK`.
} kukri_reduction;

/// Which tensor of a convolution `d` is, and with it what `a` and `b` are.
typedef enum kukri_conv_pass {
  KUKRI_NO_CONVOLUTION = 0,
  KUKRI_FORWARD = 1,         ///< `a` is the input and `b` the filters. `d` has a row for each pixel of the output.
  KUKRI_DATA_GRADIENT = 2,   ///< `a` is the output's gradient and `b` the filters. `d` has a row for each input pixel.
  KUKRI_WEIGHT_GRADIENT = 3  ///< `a` is the output's gradient and `b` the input. `d` has a row for each filter.
} kukri_conv_pass;

/// One spatial axis of a convolution; see `kukri::ConvGeometry`.
typedef struct kukri_conv_axis {
  int64_t input;
  int64_t filter;
  int64_t stride;
  int64_t dilation;
  int64_t padding;
  int64_t padding_after;
} kukri_conv_axis;

/// A convolution of channels-last tensors. All zeros means that there is none.
typedef struct kukri_convolution {
  int32_t pass;        ///< A `kukri_conv_pass`.
  int32_t dimensions;  ///< From 1 to 3.
  int64_t images;
  int64_t channels;  ///< Of the input.
  int64_t filters;
  int64_t groups;
  kukri_conv_axis axes[3];  ///< The first `dimensions` of them, from the slowest on.
} kukri_convolution;

/// The output's extent along an axis, or 0 if the filter does not fit or the axis makes no sense.
KUKRI_API int64_t kukri_conv_output(const kukri_conv_axis* axis);

/// Arrays in device memory that give each product of a batch its own extents; see `kukri::ProblemList`. All zeros means
/// that there are none.
typedef struct kukri_problem_list {
  const int32_t* sizes;  ///< M, N and K of each.
  const int64_t* lda;
  const int64_t* ldb;
  const int64_t* ldc;  ///< Of every input of the epilogue that is a matrix.
  const int64_t* ldd;  ///< Of every output.
} kukri_problem_list;

/// The arguments of `kukri_gemm()`. Start from `kukri_gemm_defaults()`, and set at least the extents, `a`, `b` and `d`.
/// Later releases add fields at the end, whose default is zero.
typedef struct kukri_gemm_args {
  size_t size;  ///< Of this struct, as the caller knows it.

  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch_count;  ///< Of matrices or groups.
  kukri_tensor a;       ///< M x K.
  kukri_tensor b;       ///< K x N.
  kukri_tensor d;       ///< M x N.

  // See `kukri::Options`.
  kukri_stream stream;
  void* workspace;
  size_t workspace_bytes;
  size_t max_workspace_bytes;
  int32_t max_sms;
  int32_t batch_invariant;

  int32_t math;        ///< A `kukri_math`.
  const char* config;  ///< Null, or fields that the kernel must have, as in "Config{.tile = {128, 256}}".

  int32_t grouping;          ///< A `kukri_grouping`.
  int32_t groups_are_sizes;  ///< If 0, they are the groups' ends.
  const int32_t* groups;

  kukri_tensor up;              ///< A second B, which makes the first a gate.
  kukri_weight_format weights;  ///< If set, `b` and `up` are packed weights, and have the type of A.

  /// f32 block scales of fp8 operands; see `kukri::Scaled`.
  kukri_tensor a_block_scales;
  kukri_tensor b_block_scales;
  kukri_tensor up_block_scales;
  int32_t a_block;  ///< The rows of A that share a scale. 0 means 1.
  int32_t b_block;  ///< The columns of B that share one. 0 means 128.

  // The epilogue; see `kukri::library::Recipe`.
  double alpha[2];  ///< The real and the imaginary part.
  double beta[2];
  kukri_tensor c;
  kukri_tensor a_scale;
  kukri_tensor b_scale;
  kukri_tensor up_scale;
  kukri_tensor bias;
  kukri_tensor up_bias;
  kukri_tensor before_activation;
  kukri_tensor up_before_activation;
  int32_t activation;  ///< A `kukri_activation`.
  int32_t input_count;
  const kukri_named_input* inputs;
  const char* expression;
  const char* definitions;
  double least;
  double most;
  kukri_tensor residual;
  float* abs_max;
  kukri_tensor d_scale;

  int64_t zeroes_rest;  ///< Unless it is 0, the rows after the last group along M get zeros.

  kukri_operand_steps a_steps;
  kukri_operand_steps b_steps;

  /// Adds row i into row `scatter[i]` of `d`, which then has `scatter_extent` rows; see `kukri::Scatter`.
  kukri_indices scatter;
  int64_t scatter_extent;
  int64_t scatter_term;  ///< The `kukri_type` of what is added, or `KUKRI_ABSENT` for the default.

  /// A rotary embedding, after the residual; see `kukri::op::rotary()`.
  kukri_tensor rotary_positions;
  const float* rotary_frequencies;
  int32_t rotary_head;
  int32_t rotary_columns;
  int32_t rotary_neighbours;  ///< Unless it is 0, neighbouring columns pair up.

  int32_t reduction_count;  ///< Unless it is 0, `d` may be left out.
  const kukri_reduction* reductions;

  /// An f32 output for each 128 columns of a row of an fp8 `d`; see `kukri::store_scaled()`.
  kukri_tensor d_block_scales;

  int64_t no_early_start;  ///< Unless it is 0, `kukri::Options::early_start` is off.

  /// If it is set, `m`, `n` and `k` follow from it. `a` and `b` are row-major, with a row for each pixel or tap.
  kukri_convolution convolution;

  /// If it is set, `m`, `n` and `k` only say what is typical.
  kukri_problem_list problems;
} kukri_gemm_args;

/// One product, with no limits and no epilogue.
static inline kukri_gemm_args kukri_gemm_defaults(void) {
  kukri_gemm_args args;
  memset(&args, 0, sizeof args);
  args.size = sizeof args;
  args.batch_count = 1;
  args.max_workspace_bytes = SIZE_MAX;
  args.alpha[0] = 1;
  args.least = -HUGE_VAL;
  args.most = HUGE_VAL;
  return args;
}

/// Enqueues a GEMM. The first call of its kind compiles its kernel, unless that is in the cache on disk.
KUKRI_API kukri_status kukri_gemm(const kukri_gemm_args* args);

/// Compiles and loads what `kukri_gemm()` would run, and launches nothing. Only the alignment of the tensors matters.
/// Unless it is null, `workspace_bytes` receives what the call needs.
KUKRI_API kukri_status kukri_prepare(const kukri_gemm_args* args, size_t* workspace_bytes);

/// Compiles every kernel that a GEMM with these types and this epilogue may need, whatever its extents, and loads them
/// on the current device. With an `arch` other than 0, such as 90, it needs no GPU and only fills the cache on disk.
KUKRI_API kukri_status kukri_prepare_all(const kukri_gemm_args* args, int arch);

/// A GEMM whose kernel has been chosen and compiled, for any tensors of the same extents, types and strides.
typedef struct kukri_plan kukri_plan;

/// Where the tensors of one launch of a plan are. The fields are those of `kukri_gemm_args`, and the plan ignores those
/// that it has no tensor for. Later releases add fields at the end.
typedef struct kukri_launch_args {
  size_t size;  ///< `sizeof(kukri_launch_args)`.
  kukri_stream stream;
  void* workspace;  ///< If it is null, scratch memory comes from a stream-ordered pool.
  size_t workspace_bytes;
  const void* a;
  const void* b;
  void* d;
  const int32_t* groups;
  const void* up;
  const void* a_block_scales;
  const void* b_block_scales;
  const void* up_block_scales;
  const void* c;
  const void* a_scale;
  const void* b_scale;
  const void* up_scale;
  const void* bias;
  const void* up_bias;
  void* before_activation;
  void* up_before_activation;
  const void* const* inputs;  ///< One address for each named input, in host memory.
  const void* residual;
  float* abs_max;
  const void* d_scale;
  const void* a_gather;
  const void* a_k_scale;
  const void* b_gather;
  const void* b_k_scale;
  const void* scatter;
  const void* rotary_positions;
  const float* rotary_frequencies;
  void* const* reductions;               ///< The results of each, in host memory.
  const void* const* reduction_columns;  ///< The same for their `columns`. It may be null if none has any.
  void* d_block_scales;
  int64_t no_early_start;
  kukri_problem_list problems;
} kukri_launch_args;

/// Does as `kukri_prepare()`, and keeps the result, with its own copy of `args`. The plan is for the context of their
/// stream.
KUKRI_API kukri_status kukri_plan_create(const kukri_gemm_args* args, kukri_plan** plan, size_t* workspace_bytes);

/// Enqueues a plan's GEMM. Tensors that are less aligned than the plan's may need more workspace. Many threads may
/// launch one plan at once.
KUKRI_API kukri_status kukri_plan_launch(const kukri_plan* plan, const kukri_launch_args* args);

/// Frees a plan, or does nothing with null. Its launches may still be running.
KUKRI_API void kukri_plan_destroy(kukri_plan* plan);

/// Gives the Config of the kernel that comes `rank` places after the library's choice, as `config` takes it. The text
/// is valid until the thread's next call.
KUKRI_API kukri_status kukri_ranked_config(const kukri_gemm_args* args, int rank, const char** config);

/// See `kukri::library::use_tuning_file()`. Null turns tuning off.
KUKRI_API kukri_status kukri_use_tuning_file(const char* path);

/// Quantised weights and their packed form; see `kukri::PlainWeights`.
typedef struct kukri_pack_args {
  size_t size;  ///< `sizeof(kukri_pack_args)`.
  int64_t k;
  int64_t n;
  int64_t batch_count;
  kukri_weight_format format;
  kukri_tensor values;
  kukri_tensor scales;  ///< Of the type of A.
  kukri_tensor zero_points;
  void* packed;
  kukri_stream stream;
} kukri_pack_args;

/// Tells how large `packed` must be. It reads the extents, the format and the type of the scales.
KUKRI_API kukri_status kukri_packed_bytes(const kukri_pack_args* args, size_t* bytes);

/// Enqueues the kernel that fills `packed`.
KUKRI_API kukri_status kukri_pack_weights(const kukri_pack_args* args);

/// Checks packed weights of `bytes` bytes, and sets the extents, the format and the type of the scales in `args`.
/// `packed` is a host copy of them, or of just their first 128 bytes.
KUKRI_API kukri_status kukri_describe_weights(const void* packed, size_t bytes, kukri_pack_args* args);

/// Enqueues the kernel that writes what `packed` stands for to `dense`: K x N, column-major, of the type of the scales.
/// It reads the extents, the format and that type.
KUKRI_API kukri_status kukri_unpack_weights(const kukri_pack_args* args, const kukri_tensor* dense);

/// A matrix whose rows are 2:4, and its compressed form; see `kukri::Sparse`. That serves as an A, and as a B that is
/// the transpose.
typedef struct kukri_sparse_args {
  size_t size;  ///< `sizeof(kukri_sparse_args)`.
  int64_t rows;
  int64_t k;
  int64_t batch_count;
  kukri_tensor dense;
  void* compressed;
  kukri_stream stream;
} kukri_sparse_args;

/// Tells how large `compressed` must be. It reads the extents and the type.
KUKRI_API kukri_status kukri_compressed_bytes(const kukri_sparse_args* args, size_t* bytes);

/// Fills `compressed`, or names the first place where `dense` is not 2:4. It waits for the stream, to find that out.
KUKRI_API kukri_status kukri_compress(const kukri_sparse_args* args);

/// Enqueues the kernel that fills `compressed` with the two largest in magnitude of every four elements.
KUKRI_API kukri_status kukri_prune(const kukri_sparse_args* args);

/// Enqueues the kernel that writes what `compressed` stands for to `dense`.
KUKRI_API kukri_status kukri_decompress(const kukri_sparse_args* args);

/// Checks a compressed matrix of `bytes` bytes, and sets the extents and the type in `args`. `compressed` is a host
/// copy of it, or of just its first 128 bytes.
KUKRI_API kukri_status kukri_describe_compressed(const void* compressed, size_t bytes, kukri_sparse_args* args);

/// One matrix, and where it goes in another form.
typedef struct kukri_copy_args {
  size_t size;  ///< `sizeof(kukri_copy_args)`.
  int64_t rows;
  int64_t columns;
  kukri_tensor source;
  kukri_tensor target;
  kukri_tensor scales;  ///< For `kukri_quantize()`.
  int64_t block;        ///< The same: the columns that share a scale, which is 128, or 0 for a whole row.
  kukri_stream stream;
} kukri_copy_args;

/// See `kukri::library::repack()`.
KUKRI_API kukri_status kukri_repack(const kukri_copy_args* args);

/// See `kukri::library::quantize()`.
KUKRI_API kukri_status kukri_quantize(const kukri_copy_args* args);

/// The values of CBLAS.
typedef enum kukri_transpose { KUKRI_NO_TRANS = 111, KUKRI_TRANS = 112, KUKRI_CONJ_TRANS = 113 } kukri_transpose;

/// Declares `kukri_NAME()` and `kukri_NAME_strided_batched()`, which compute C = alpha op(A) op(B) + beta C and check
/// their arguments as reference BLAS does. `order` is `KUKRI_ROW_MAJOR` or `KUKRI_COLUMN_MAJOR`.
#define KUKRI_BLAS_GEMM(name, Scalar, Element)                                                                    \
  KUKRI_API kukri_status kukri_##name(int order, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k,       \
                                      Scalar alpha, const Element* a, int64_t lda, const Element* b, int64_t ldb, \
                                      Scalar beta, Element* c, int64_t ldc, kukri_stream stream); /* NOLINT */    \
  KUKRI_API kukri_status kukri_##name##_strided_batched(                                                          \
      int order, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k, Scalar alpha, const Element* a,       \
      int64_t lda, int64_t stride_a, const Element* b, int64_t ldb, int64_t stride_b, Scalar beta,                \
      Element* c, /* NOLINT */                                                                                    \
      int64_t ldc, int64_t stride_c, int64_t batch_count, kukri_stream stream)

/// True f32.
KUKRI_BLAS_GEMM(sgemm, float, float);

/// f64.
KUKRI_BLAS_GEMM(dgemm, double, double);

/// f16 matrices, with sums in f32.
KUKRI_BLAS_GEMM(hgemm, float, void);

/// The scalars are pairs of `float`, in host memory.
KUKRI_BLAS_GEMM(cgemm, const void*, void);

/// The scalars are pairs of `double`, in host memory.
KUKRI_BLAS_GEMM(zgemm, const void*, void);

/// The values of CBLAS.
typedef enum kukri_uplo { KUKRI_UPPER = 121, KUKRI_LOWER = 122 } kukri_uplo;

/// The values of CBLAS.
typedef enum kukri_diag { KUKRI_NON_UNIT = 131, KUKRI_UNIT = 132 } kukri_diag;

/// The values of CBLAS.
typedef enum kukri_side { KUKRI_LEFT = 141, KUKRI_RIGHT = 142 } kukri_side;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

/// Declares `kukri_Xsyrk()`, `kukri_Xsyr2k()` and `kukri_Xsymm()`, or their Hermitian forms. They take and check the
/// arguments of CBLAS, and then a stream. Where those have a real scalar, it is a `Real`.
#define KUKRI_BLAS_SYMMETRIC(rank_k, rank_2k, product, Scalar, Real, Element)                                       \
  KUKRI_API kukri_status kukri_##rank_k(int order, int uplo, int trans, int64_t n, int64_t k, Real alpha,           \
                                        const Element* a, int64_t lda, Real beta, Element* c, int64_t ldc,          \
                                        kukri_stream stream);                                                       \
  KUKRI_API kukri_status kukri_##rank_2k(int order, int uplo, int trans, int64_t n, int64_t k, Scalar alpha,        \
                                         const Element* a, int64_t lda, const Element* b, int64_t ldb, Real beta,   \
                                         Element* c, int64_t ldc, kukri_stream stream);                             \
  KUKRI_API kukri_status kukri_##product(int order, int side, int uplo, int64_t m, int64_t n, Scalar alpha,         \
                                         const Element* a, int64_t lda, const Element* b, int64_t ldb, Scalar beta, \
                                         Element* c, int64_t ldc, kukri_stream stream)

/// Declares those three for one type, and `kukri_Xgemmt()` and `kukri_Xtrmm()`. The last overwrites B.
#define KUKRI_BLAS_STRUCTURED(x, Scalar, Element)                                                                     \
  KUKRI_API kukri_status kukri_##x##gemmt(int order, int uplo, int trans_a, int trans_b, int64_t n, int64_t k,        \
                                          Scalar alpha, const Element* a, int64_t lda, const Element* b, int64_t ldb, \
                                          Scalar beta, Element* c, int64_t ldc, kukri_stream stream);                 \
  KUKRI_API kukri_status kukri_##x##trmm(int order, int side, int uplo, int trans, int diag, int64_t m, int64_t n,    \
                                         Scalar alpha, const Element* a, int64_t lda, Element* b, int64_t ldb,        \
                                         kukri_stream stream);                                                        \
  KUKRI_BLAS_SYMMETRIC(x##syrk, x##syr2k, x##symm, Scalar, Scalar, Element)

// NOLINTEND(bugprone-macro-parentheses)

/// True f32.
KUKRI_BLAS_STRUCTURED(s, float, float);

/// f64.
KUKRI_BLAS_STRUCTURED(d, double, double);

/// f16 matrices, with sums in f32.
KUKRI_BLAS_STRUCTURED(h, float, void);

/// The scalars are pairs of `float`, in host memory.
KUKRI_BLAS_STRUCTURED(c, const void*, void);

/// The scalars are pairs of `double`, in host memory.
KUKRI_BLAS_STRUCTURED(z, const void*, void);

/// The Hermitian forms, of pairs of `float`.
KUKRI_BLAS_SYMMETRIC(cherk, cher2k, chemm, const void*, float, void);

/// The Hermitian forms, of pairs of `double`.
KUKRI_BLAS_SYMMETRIC(zherk, zher2k, zhemm, const void*, double, void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
