#include <gmock/gmock.h>
#include <kukri.h>
#include <sys/wait.h>
#include <unistd.h>

#include "c_api/boundary.h"
#include "support/graph.h"
#include "support/indices.h"
#include "support/matrix.h"

namespace kukri::test::c_api {

using testing::HasSubstr;

constexpr s64 kM = 19;
constexpr s64 kN = 10;
constexpr s64 kK = 7;

void* address(const Matrix& matrix) { return const_cast<void*>(matrix.view().data); }

kukri_tensor tensor(const Matrix& matrix) {
  const AnyView view = matrix.view();
  return {view.data,
          KUKRI_F16 + static_cast<int>(view.type.element),
          view.type.layout == RowMajor ? KUKRI_ROW_MAJOR : KUKRI_COLUMN_MAJOR,
          view.ld,
          view.batch_stride,
          0};
}

/// D = A B in f32, by either kind of call.
struct Product {
  Matrix a{{DataType::F32, RowMajor}, kM, kK, pattern_a};
  Matrix b{{DataType::F32, RowMajor}, kK, kN, pattern_b};
  Matrix d{{DataType::F32, RowMajor}, kM, kN, constant(7)};
  kukri_gemm_args args = kukri_gemm_defaults();

  Product() {
    args.m = kM;
    args.n = kN;
    args.k = kK;
    args.a = tensor(a);
    args.b = tensor(b);
    args.d = tensor(d);
  }

  /// The arguments are those that BLAS numbers 1 to 6, 9, 11 and 14.
  kukri_status sgemm(std::array<s64, 9> n, float alpha = 1, float beta = 0) const {
    return kukri_sgemm(static_cast<int>(n[0]), static_cast<int>(n[1]), static_cast<int>(n[2]), n[3], n[4], n[5], alpha,
                       static_cast<float*>(address(a)), n[6], static_cast<float*>(address(b)), n[7], beta,
                       static_cast<float*>(address(d)), n[8], nullptr);
  }
};

constexpr std::array<s64, 9> kGood{KUKRI_ROW_MAJOR, KUKRI_NO_TRANS, KUKRI_NO_TRANS, kM, kN, kK, kK, kN, kN};

TEST(CApi, BlasRefusesEachBadArgumentByName) {
  Product p;
  constexpr std::array kNames{"order", "trans_a", "trans_b", "m", "n", "k", "lda", "ldb", "ldc"};
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    std::array bad = kGood;
    bad[i] = i < 6 ? -1 : bad[i] - 1;
    EXPECT_EQ(p.sgemm(bad), KUKRI_INVALID_ARGUMENT);
    EXPECT_THAT(kukri_last_error(), HasSubstr(std::string(kNames[i]) + " is"));
  }
  EXPECT_TRUE(p.d.holds(constant(7)));
}

TEST(CApi, BlasScalarsAndEmptyProblems) {
  Product p;
  std::array no_terms = kGood;
  no_terms[5] = 0;
  EXPECT_EQ(p.sgemm(no_terms, 1, 2), KUKRI_SUCCESS);
  EXPECT_TRUE(p.d.holds(constant(14)));
  EXPECT_EQ(kukri_sgemm(KUKRI_ROW_MAJOR, KUKRI_NO_TRANS, KUKRI_NO_TRANS, 0, 0, 0, 1, nullptr, 1, nullptr, 1, 0, nullptr,
                        1, nullptr),
            KUKRI_SUCCESS);
  EXPECT_EQ(p.sgemm(kGood), KUKRI_SUCCESS);
  EXPECT_TRUE(p.d.holds(product(p.a, p.b)));
}

TEST(CApi, BatchedHalvesAndDoublesWithTransposes) {
  // In column-major order, a transposed operand is a row-major matrix.
  for (const DataType type : {DataType::F16, DataType::F64}) {
    const Matrix a({type, RowMajor}, kM, kK, pattern_a, {.padding = 1}, 2);
    const Matrix b({type, ColumnMajor}, kK, kN, pattern_b);
    Matrix c({type, ColumnMajor}, kM, kN, {}, {.gap = 3}, 2);
    const auto run = [&]<class Scalar, class T>(kukri_status (*gemm)(
                         int, int, int, int64_t, int64_t, int64_t, Scalar, const T*, int64_t, int64_t, const T*,
                         int64_t, int64_t, Scalar, T*, int64_t, int64_t, int64_t, kukri_stream)) {
      return gemm(KUKRI_COLUMN_MAJOR, KUKRI_TRANS, KUKRI_NO_TRANS, kM, kN, kK, 1, static_cast<T*>(address(a)), kK + 1,
                  a.view().batch_stride, static_cast<T*>(address(b)), kK, 0, 0, static_cast<T*>(address(c)), kM,
                  c.view().batch_stride, 2, nullptr);
    };
    ASSERT_EQ(type == DataType::F16 ? run(kukri_hgemm_strided_batched) : run(kukri_dgemm_strided_batched),
              KUKRI_SUCCESS)
        << kukri_last_error();
    EXPECT_TRUE(c.holds(product(a, b)));
  }
}

template <class T>
void check_conjugate_transpose(decltype(kukri_cgemm) gemm) {
  const Matrix a({kDataTypeOf<T>, RowMajor}, 1, 2, [](s64, s64 k, s64) { return k == 0 ? cf64{1, 2} : cf64{0, 1}; });
  const Matrix b({kDataTypeOf<T>, ColumnMajor}, 2, 1, [](s64 k, s64, s64) { return k == 0 ? cf64{3, 1} : cf64{2, 0}; });
  Matrix c({kDataTypeOf<T>, ColumnMajor}, 1, 1, constant(10));
  const T alpha{0, 1};
  const T beta{1, 0};
  ASSERT_EQ(gemm(KUKRI_COLUMN_MAJOR, KUKRI_CONJ_TRANS, KUKRI_NO_TRANS, 1, 1, 2, &alpha, address(a), 2, address(b), 2,
                 &beta, address(c), 1, nullptr),
            KUKRI_SUCCESS);
  // i ((1 - 2i)(3 + i) - 2i) + 10
  EXPECT_TRUE(c.holds([](s64, s64, s64) { return cf64{17, 5}; }));
  EXPECT_EQ(gemm(KUKRI_COLUMN_MAJOR, KUKRI_CONJ_TRANS, KUKRI_NO_TRANS, 1, 1, 2, nullptr, address(a), 2, address(b), 2,
                 &beta, address(c), 1, nullptr),
            KUKRI_INVALID_ARGUMENT);
}

TEST(CApi, ConjugateTransposes) {
  check_conjugate_transpose<cf32>(kukri_cgemm);
  check_conjugate_transpose<cf64>(kukri_zgemm);
}

TEST(CApi, AcceptsALongerStructOnlyIfItsNewFieldsAreZero) {
  Product p;
  struct {
    kukri_gemm_args known;
    s64 later;
  } longer{p.args, 1};
  longer.known.size = sizeof longer;
  EXPECT_EQ(kukri_gemm(&longer.known), KUKRI_NOT_SUPPORTED);
  p.args.size = 8;
  EXPECT_EQ(kukri_gemm(&p.args), KUKRI_INVALID_ARGUMENT);
  EXPECT_EQ(kukri_gemm(nullptr), KUKRI_INVALID_ARGUMENT);
  longer.later = 0;
  EXPECT_EQ(kukri_gemm(&longer.known), KUKRI_SUCCESS);
  EXPECT_TRUE(p.d.holds(product(p.a, p.b)));
}

/// Plays a later release, whose struct has one more field, against a caller of the first.
template <class Args>
void check_a_grown_struct(size_t first_size) {
  struct Grown : Args {
    s64 later;
  };
  Grown given;
  Grown read;
  std::memset(&given, 0x55, sizeof given);
  std::memset(&read, 0x77, sizeof read);
  for (const size_t size : {first_size - 8, first_size + 4}) {
    given.size = size;
    EXPECT_TRUE(refused(library::c_api::read_versioned(&given, read), StatusCode::InvalidArgument, "args->size"));
  }
  given.size = first_size;
  ASSERT_TRUE(succeeded(library::c_api::read_versioned(&given, read)));
  EXPECT_EQ(read.k, given.k);
  EXPECT_EQ(read.later, 0);
  read.k = 3;
  library::c_api::write_versioned(read, &given);
  EXPECT_EQ(given.k, 3);
  EXPECT_EQ(given.later, 0x5555555555555555);
}

TEST(CApi, AStructOfAnEarlierReleaseGetsDefaultsAndIsNotOverrun) {
  check_a_grown_struct<kukri_gemm_args>(904);
  check_a_grown_struct<kukri_pack_args>(184);
}

TEST(CApi, PrepareAndFailuresWriteNothing) {
  Product p;
  size_t bytes = 1;
  p.args.max_workspace_bytes = 0;
  EXPECT_EQ(kukri_prepare(&p.args, &bytes), KUKRI_SUCCESS);
  EXPECT_EQ(bytes, 0);
  p.args.expression = "x + no_such_name";
  EXPECT_EQ(kukri_gemm(&p.args), KUKRI_COMPILE_ERROR);
  EXPECT_THAT(kukri_last_error(), HasSubstr("no_such_name"));
  p.args.config = "Config{.tile = {100, 100}}";
  EXPECT_EQ(kukri_gemm(&p.args), KUKRI_ILLEGAL_CONFIG);
  p.args.a.type = 99;
  EXPECT_EQ(kukri_gemm(&p.args), KUKRI_INVALID_ARGUMENT);
  EXPECT_THAT(kukri_last_error(), HasSubstr("a.type is 99"));
  EXPECT_TRUE(p.d.holds(constant(7)));
}

TEST(CApi, CompilesAKernelDuringGraphCapture) {
  Product p;
  // No cache has seen this text.
  const std::string expression = "2 * x  // " + std::to_string(getpid()) + std::to_string(time(nullptr));
  p.args.expression = expression.c_str();
  p.args.config = "Config{.partition = Partition::SplitK, .slices = 2}";
  const Graph graph([&](cudaStream_t stream) {
    p.args.stream = stream;
    EXPECT_EQ(kukri_gemm(&p.args), KUKRI_SUCCESS) << kukri_last_error();
  });
  EXPECT_TRUE(p.d.holds(constant(7)));
  graph.launch();
  const Values sums = product(p.a, p.b);
  EXPECT_TRUE(p.d.holds([&](s64 i, s64 j, s64) { return cf64{2 * sums(i, j, 0).x, 0}; }));
}

TEST(CApi, AForkedChildGetsAnError) {
  const Product p;
  ASSERT_EQ(kukri_gemm(&p.args), KUKRI_SUCCESS);
  const pid_t child = fork();
  if (child == 0) _exit(kukri_gemm(&p.args));
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), KUKRI_CUDA_ERROR);
}

TEST(CApi, APlanOutlivesItsArgumentsAndTakesNewAddresses) {
  kukri_plan* plan = nullptr;
  {
    Product first;
    std::string expression = "x + 2 * shift";
    const kukri_named_input shift{"shift", tensor(first.d)};
    first.args.expression = expression.c_str();
    first.args.inputs = &shift;
    first.args.input_count = 1;
    ASSERT_EQ(kukri_plan_create(&first.args, &plan, nullptr), KUKRI_SUCCESS) << kukri_last_error();
    expression.assign(expression.size(), '?');
  }
  Product second;
  const Matrix shift({DataType::F32, RowMajor}, kM, kN, pattern_c);
  const void* const inputs[] = {address(shift)};
  kukri_launch_args at{.size = sizeof at, .a = address(second.a), .b = address(second.b), .d = address(second.d)};
  EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_INVALID_ARGUMENT);
  EXPECT_THAT(kukri_last_error(), HasSubstr("their addresses are null"));
  at.inputs = inputs;
  ASSERT_EQ(kukri_plan_launch(plan, &at), KUKRI_SUCCESS) << kukri_last_error();
  at.a = nullptr;
  EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_INVALID_ARGUMENT);
  EXPECT_THAT(kukri_last_error(), HasSubstr("A is null"));
  kukri_plan_destroy(plan);
  EXPECT_TRUE(second.d.holds(
      [&](s64 i, s64 j, s64) { return cf64{product(second.a, second.b)(i, j, 0).x + 2 * shift.at(i, j).x, 0}; }));
}

TEST(CApi, APlanMovesItsListsAndReductions) {
  Product p;
  const Indices rows = Indices::mixed(kM, kM, true);
  const Indices columns = Indices::mixed(kM, kN);
  const Matrix scales({DataType::F32}, 1, kK, constant(2));
  Matrix picked({DataType::F32}, 1, kM);
  const auto nowhere = [](kukri_tensor tensor, int layout) { return kukri_tensor{tensor.data, tensor.type, layout}; };
  const Matrix other({DataType::F32}, 1, kM);
  const kukri_reduction pick{KUKRI_PICK, nowhere(tensor(other), KUKRI_PER_ROW), {rows.list().data, 4}};
  p.args.a_steps = {.gather = {columns.list().data, 8}, .gather_extent = kM, .k_scale = tensor(p.b)};
  p.args.scatter = {rows.list().data, 4};
  p.args.scatter_extent = kM;
  p.args.reduction_count = 1;
  p.args.reductions = &pick;
  p.args.config = "Config{.copy = Copy::Registers, .tile = {32, 32}}";
  kukri_plan* plan = nullptr;
  ASSERT_EQ(kukri_plan_create(&p.args, &plan, nullptr), KUKRI_SUCCESS) << kukri_last_error();

  void* const results[] = {address(picked)};
  const void* const lists[] = {columns.list().data};
  kukri_launch_args at{.size = sizeof at,
                       .a = address(p.a),
                       .b = address(p.b),
                       .d = address(p.d),
                       .a_gather = rows.list().data,
                       .a_k_scale = address(scales),
                       .scatter = columns.list().data,
                       .reduction_columns = lists};
  EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_INVALID_ARGUMENT);
  EXPECT_THAT(kukri_last_error(), HasSubstr("the plan has reductions"));
  at.reductions = results;
  EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_SUCCESS) << kukri_last_error();
  kukri_plan_destroy(plan);

  const auto value = [&, plain = product(p.a, p.b)](s64 i, s64 j) {
    return rows.at(i, kM) < 0 || j < 0 ? 0 : 2 * plain(rows.at(i, kM), j, 0).x;
  };
  EXPECT_TRUE(picked.holds([&](s64, s64 i, s64) { return cf64{value(i, columns.at(i, kN)), 0}; }));
  EXPECT_TRUE(p.d.holds([&](s64 row, s64 j, s64) {
    cf64 sum{};
    for (s64 i = 0; i < kM; ++i) sum.x += columns.at(i, kM) == row ? value(i, j) : 0;
    return sum;
  }));
}

TEST(CApi, RefusesBadRoutesAndEndingsByName) {
  Product p;
  const auto refusal = [&](const std::function<void(kukri_gemm_args&)>& change) {
    kukri_gemm_args args = p.args;
    change(args);
    return kukri_gemm(&args) == KUKRI_INVALID_ARGUMENT ? kukri_last_error() : "it was not refused";
  };
  const kukri_tensor vector{address(p.a), KUKRI_F32, KUKRI_PER_ROW};
  const kukri_reduction best{KUKRI_ARG_MAX, vector};
  EXPECT_THAT(refusal([&](auto& x) { x.a_steps.gather = {vector.data, 2}; }), HasSubstr("a_steps.gather.bytes is 2"));
  EXPECT_THAT(refusal([&](auto& x) { x.scatter = {vector.data, 4}, x.scatter_extent = -1; }),
              HasSubstr("scatter_extent is -1"));
  EXPECT_THAT(refusal([&](auto& x) { x.reductions = &best, x.reduction_count = 1; }),
              HasSubstr("ArgMax and ArgMin give s32"));
  EXPECT_THAT(refusal([&](auto& x) { x.rotary_head = 8; }), HasSubstr("rotary_head needs rotary_positions"));
  EXPECT_THAT(refusal([&](auto& x) { x.rotary_positions = vector, x.rotary_head = 6; }),
              HasSubstr("a rotary head of 6"));
  EXPECT_THAT(refusal([&](auto& x) { x.rotary_positions = vector, x.rotary_head = 8; }), HasSubstr("is null"));
  EXPECT_THAT(refusal([&](auto& x) { x.d_block_scales = tensor(p.b); }), HasSubstr("D is fp8 or s8"));
  EXPECT_TRUE(p.d.holds(constant(7)));
}

}  // namespace kukri::test::c_api
