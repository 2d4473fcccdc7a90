// A user's program, which knows only the kukri.h beside it. On the emulator, its own arrays serve as device memory.
#include <complex.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kukri.h"

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define RUN(call) REQUIRE((call) == KUKRI_SUCCESS && cudaDeviceSynchronize() == cudaSuccess)

static void require(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "Line %d: %s is false. The last error: %s\n", line, text, kukri_last_error());
  exit(1);
}

// A copy that ends at a protected page, so that the library can neither read nor write past it.
static void* fenced(const void* data, size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  return memcpy(pages + page - bytes, data, bytes);
}

static kukri_tensor tensor(const void* data, int type, int layout) {
  return (kukri_tensor){.data = data, .type = type, .layout = layout};
}

static void real_blas(void) {
  const float a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, 2, 1, 0, 3};
  float c[] = {1, 2, 3, 4};
  RUN(kukri_sgemm(KUKRI_ROW_MAJOR, KUKRI_NO_TRANS, KUKRI_NO_TRANS, 2, 2, 3, 2, a, 3, b, 2, -1, c, 2, NULL));
  REQUIRE(c[0] == 9 && c[1] == 20 && c[2] == 25 && c[3] == 42);
  REQUIRE(kukri_sgemm(KUKRI_ROW_MAJOR, KUKRI_NO_TRANS, KUKRI_NO_TRANS, 2, 2, 3, 2, a, 2, b, 2, -1, c, 2, NULL) ==
          KUKRI_INVALID_ARGUMENT);

  const double x[] = {1, 2, 3, 4}, y[] = {5, 6};
  double z[2];
  RUN(kukri_dgemm_strided_batched(KUKRI_COLUMN_MAJOR, KUKRI_TRANS, KUKRI_NO_TRANS, 1, 1, 2, 1, x, 2, 2, y, 2, 0, 0, z,
                                  1, 1, 2, NULL));
  REQUIRE(z[0] == 17 && z[1] == 39);

  // The bits of 1 and 2, and of 5.
  const uint16_t halves[] = {0x3C00, 0x4000};
  uint16_t sum;
  RUN(kukri_hgemm(KUKRI_COLUMN_MAJOR, KUKRI_TRANS, KUKRI_NO_TRANS, 1, 1, 2, 1, halves, 2, halves, 2, 0, &sum, 1, NULL));
  REQUIRE(sum == 0x4500);
}

static void complex_blas(void) {
  _Alignas(16) float complex a[] = {1 + 2 * I, I}, b[] = {3 + I, 2}, c = 10, alpha = I, beta = 1;
  RUN(kukri_cgemm(KUKRI_COLUMN_MAJOR, KUKRI_CONJ_TRANS, KUKRI_NO_TRANS, 1, 1, 2, &alpha, a, 2, b, 2, &beta, &c, 1,
                  NULL));
  REQUIRE(c == 17 + 5 * I);

  _Alignas(16) double complex x[] = {1 + 2 * I, I}, y[] = {3 + I, 2}, z = 10, i = I, one = 1;
  RUN(kukri_zgemm(KUKRI_COLUMN_MAJOR, KUKRI_CONJ_TRANS, KUKRI_NO_TRANS, 1, 1, 2, &i, x, 2, y, 2, &one, &z, 1, NULL));
  REQUIRE(z == 17 + 5 * I);
}

// It sets fields from the first to the last.
static void general_call(void) {
  const float a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, 2, 1, 0, 3}, bias[] = {-11, 1}, shift[] = {1, 2}, half = 0.5F;
  float d[4], largest = 0;
  const kukri_named_input input = {"shift", tensor(shift, KUKRI_F32, KUKRI_PER_ROW)};
  kukri_gemm_args args = kukri_gemm_defaults();
  args.m = 2, args.n = 2, args.k = 3;
  args.a = tensor(a, KUKRI_F32, KUKRI_ROW_MAJOR);
  args.b = tensor(b, KUKRI_F32, KUKRI_ROW_MAJOR);
  args.d = tensor(d, KUKRI_F32, KUKRI_ROW_MAJOR);
  args.config = "Config{.tile = {64, 32}}";
  args.alpha[0] = 2;
  args.bias = tensor(bias, KUKRI_F32, KUKRI_PER_COLUMN);
  args.activation = KUKRI_RELU;
  args.input_count = 1, args.inputs = &input, args.expression = "x + shift";
  args.most = 40;
  args.abs_max = &largest;
  args.d_scale = tensor(&half, KUKRI_F32, KUKRI_PER_MATRIX);

  const kukri_gemm_args* given = fenced(&args, sizeof args);
  const char* config = NULL;
  RUN(kukri_prepare(given, NULL));
  RUN(kukri_ranked_config(given, 0, &config));
  REQUIRE(strstr(config, ".tile = {64, 32") != NULL);
  RUN(kukri_gemm(given));
  REQUIRE(d[0] == 0.5F && d[1] == 12 && d[2] == 9.5F && d[3] == 20 && largest == 40);
}

static void packed_weights(void) {
  // Two columns of eight weights, 0 to 7 and 8 to 15, with bf16 scales of 1 and 2.
  const uint8_t values[] = {0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE}, zero_points[] = {1, 9};
  const uint16_t scales[] = {0x3F80, 0x4000};
  kukri_pack_args pack = {.size = sizeof pack, .k = 8, .n = 2, .batch_count = 1, .format = {KUKRI_WEIGHTS_U4, 128, 1}};
  pack.values = tensor(values, KUKRI_U8, KUKRI_COLUMN_MAJOR);
  pack.scales = tensor(scales, KUKRI_BF16, KUKRI_COLUMN_MAJOR);
  pack.zero_points = tensor(zero_points, KUKRI_U8, KUKRI_COLUMN_MAJOR);
  size_t bytes = 0;
  RUN(kukri_packed_bytes(fenced(&pack, sizeof pack), &bytes));
  REQUIRE(cudaMalloc(&pack.packed, bytes) == cudaSuccess);
  RUN(kukri_pack_weights(fenced(&pack, sizeof pack)));

  kukri_pack_args* found = fenced(&(kukri_pack_args){.size = sizeof pack}, sizeof pack);
  RUN(kukri_describe_weights(pack.packed, bytes, found));
  REQUIRE(found->size == sizeof pack && found->k == 8 && found->n == 2 && found->batch_count == 1);
  REQUIRE(found->scales.type == KUKRI_BF16 && memcmp(&found->format, &pack.format, sizeof pack.format) == 0);

  _Alignas(16) const uint16_t ones[] = {0x3F80, 0x3F80, 0x3F80, 0x3F80, 0x3F80, 0x3F80, 0x3F80, 0x3F80};
  float d[2];
  kukri_gemm_args args = kukri_gemm_defaults();
  args.m = 1, args.n = 2, args.k = 8;
  args.a = tensor(ones, KUKRI_BF16, KUKRI_ROW_MAJOR);
  args.b = tensor(pack.packed, KUKRI_BF16, KUKRI_COLUMN_MAJOR);
  args.d = tensor(d, KUKRI_F32, KUKRI_ROW_MAJOR);
  args.weights = pack.format;
  args.config = "Config{.tile = {16, 64}, .stages = 3}";
  RUN(kukri_gemm(fenced(&args, sizeof args)));
  REQUIRE(d[0] == 20 && d[1] == 40);
}

int main(void) {
  RUN(kukri_use_tuning_file(NULL));
  real_blas();
  complex_blas();
  general_call();
  packed_weights();
  printf("Kukri %s serves a program of 0.1.0.\n", kukri_version());
  return 0;
}
