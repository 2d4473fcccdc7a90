/// @file
/// Brings matrices into the forms that GEMMs read, and back. Each function enqueues its kernels on `options.stream`.
#pragma once

#include <kukri/operand/quantized/pack.h>
#include <kukri/sparse/compress.h>

namespace kukri::library {

/// As `kukri::pack_weights()`, for a format that is a run-time value.
Status pack_weights(const PlainWeights& plain, const AnyOperand& weights, const Options& options = {});

/// The same for `kukri::unpack_weights()`.
Status unpack_weights(const AnyOperand& weights, const AnyView& dense, const Options& options = {});

/// As `kukri::compress()`, for a type that is a run-time value.
Status compress(const AnyView& dense, const AnyOperand& sparse, const Options& options = {});

/// The same for `kukri::prune()`.
Status prune(const AnyView& dense, const AnyOperand& sparse, const Options& options = {});

/// The same for `kukri::decompress()`.
Status decompress(const AnyOperand& sparse, const AnyView& dense, const Options& options = {});

/// Copies a matrix to one whose lines start on multiples of 16 bytes, in either layout. A GEMM does that for an operand
/// that TMA cannot read, so do it first if several share one. Each line of `target` is padded with zeros to a multiple
/// of 16 bytes, the last one too.
Status repack(const AnyView& source, const AnyView& target, const Options& options = {});

/// Rounds a row-major f16, bf16 or f32 matrix to fp8 or s8, so that `target` x `scales` stands for it. The f32 `scales`
/// have one column, or one for each 128. The largest magnitude under each becomes the largest that the type holds.
Status quantize(const AnyView& source, const AnyView& target, const AnyView& scales, const Options& options = {});

}  // namespace kukri::library
