/// @file
/// The names that the manual's C++ takes for granted.
#pragma once

#include <kukri/block.h>
#include <kukri/conv.h>
#include <kukri/gemm.h>
#include <kukri/library/gemm.h>
#include <kukri/list.h>
#include <kukri/sparse.h>
#include <kukri/structured.h>

using namespace kukri;

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;
constexpr Config config{.tile = {128, 256, 64}};

extern A a, c, skip;
extern B b, gate, up;
extern D d;
extern MatrixView<const e4m3, RowMajor> fp8_a;
extern MatrixView<const e4m3, ColumnMajor> fp8_b;
extern MatrixView<e4m3, RowMajor> fp8_d;
extern MatrixView<const f32, RowMajor> a_scales, b_scales;
extern bf16 *a_ptr, *b_ptr, *d_ptr;
extern f32 *amax, *bias, *column_scales, *row_scales, *squares, *totals, *picked;
extern int *ends, *labels, *tokens;
extern int m, n, k, count, *sizes;
extern bf16 **a_list, **b_list, **d_list;
extern s64 *lda, *ldb, *ldd;
extern cudaStream_t stream;
