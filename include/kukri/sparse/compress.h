/// @file
/// Checks and launches what compresses and decompresses, and tells what a compressed matrix holds.
#pragma once

#include <kukri/device/check_call.h>
#include <kukri/device/workspace.h>
#include <kukri/kernel/fill_job.h>
#include <kukri/operand/any_operand.h>
#include <kukri/sparse/jobs.h>
#include <kukri/sparse/plan.h>

namespace kukri {
namespace detail {

inline Status check_sparse(const AnyOperand& sparse) {
  const AnyView& view = sparse.view;
  if (!sparse.form.sparse || !can_be_sparse(view.type.element))
    return {StatusCode::InvalidArgument, "a sparse matrix is a Sparse of f16, bf16, fp8, s8 or u8"};
  KUKRI_TRY(check_extents("the sparse matrix", view));
  if (static_cast<__int128>(view.lines() + 16) * (view.line_length() + 128) * view.batch_count >= kMaxSpanBytes / 2)
    return {StatusCode::InvalidArgument, "the sparse matrix has 2^39 elements or more, which is the limit"};
  return {};
}

}  // namespace detail

/// The size of the buffer for a `Sparse` matrix of these extents, or 0 if they are past the limits.
inline size_t compressed_bytes(const AnyOperand& sparse) {
  using namespace detail;
  if (!check_sparse(sparse).ok()) return 0;
  const AnyView words = records_of(sparse.view, Sparsity::of(sparse.view.type.element).encoding);
  return sizeof(SparseHeader) + words.batch_count * words.batch_stride * Encoding::kWordBytes;
}

/// Tells what a host copy of a compressed matrix holds, such as a file, if it is whole and of a version that this
/// release reads. `sparse` becomes a row-major matrix without `data`.
inline Status describe_compressed(const void* bytes, size_t size, AnyOperand& sparse) {
  using namespace detail;
  SparseHeader header{.magic = 0};
  if (size >= sizeof header) __builtin_memcpy(&header, bytes, sizeof header);
  KUKRI_TRY(check_version("the buffer", header));
  const auto element = names_a_type(header) ? static_cast<DataType>(header.type - 1) : DataType::F32;
  const AnyOperand found{{{element}, nullptr, header.lines, header.depth, 0, header.batch_count}, {.sparse = true}};
  if (const Status status = check_sparse(found); !status.ok())
    return {StatusCode::InvalidArgument, "the header of the compressed matrix is damaged: %s", status.message()};
  if (compressed_bytes(found) != size) {
    return {StatusCode::InvalidArgument, "the compressed matrix has %zu bytes, but its header says %zu", size,
            compressed_bytes(found)};
  }
  sparse = found;
  return {};
}

namespace detail {

/// A sparse matrix and the dense one that it stands for. Each launch follows `check()`.
class Compression {
 public:
  Compression(const AnyView& dense, const AnyOperand& sparse, const Options& options)
      : dense_(dense), sparse_(sparse), options_(options) {}

  Status check(bool writes_dense) const {
    constexpr const char* kDense = "the dense matrix";
    constexpr const char* kSparse = "the sparse one";
    const AnyView& view = sparse_.view;
    KUKRI_TRY(check_options(options_));
    KUKRI_TRY(check_sparse(sparse_));
    if (view.data == nullptr || reinterpret_cast<u64>(view.data) % 16 != 0)
      return {StatusCode::InvalidArgument, "the sparse matrix is at %p; it must be aligned to 16 bytes", view.data};
    if (dense_.type.element != view.type.element) {
      return {
          StatusCode::InvalidArgument, "%s holds %s, but %s holds %s", kDense, name_of(dense_.type.element), kSparse,
          name_of(view.type.element)};
    }
    KUKRI_TRY(check_match(kDense, dense_.rows, "rows", kSparse, view.rows, "rows"));
    KUKRI_TRY(check_match(kDense, dense_.columns, "columns", kSparse, view.columns, "columns"));
    KUKRI_TRY(check_match(kDense, dense_.batch_count, "matrices", kSparse, view.batch_count, "matrices"));
    if (dense_.indirect) return {StatusCode::NotSupported, "%s must not be a pointer array", kDense};
    KUKRI_TRY(check_memory(kDense, dense_));
    const auto size = static_cast<s64>(compressed_bytes(sparse_));
    if (share_elements(dense_, {{DataType::U8}, view.data, 1, size, size}))
      return {StatusCode::InvalidArgument, "%s shares memory with %s", kDense, kSparse};
    return writes_dense ? check_distinct(kDense, dense_) : Status{};
  }

  /// Waits for the stream.
  KUKRI_HIDDEN Status find_crowding(KernelHandle& kernel, const DeviceInfo& device) const {
    constexpr const char* kAction = "check that a matrix is 2:4";
    const DenseGroups dense = groups();
    if (dense.view.empty()) return {};
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    KUKRI_TRY(cuda_status(cudaStreamIsCapturing(options_.stream, &capture), kAction));
    if (capture != cudaStreamCaptureStatusNone)
      return {StatusCode::NotSupported, "compress() waits for its check, so a graph can capture only prune()"};

    // The caller's workspace is for GEMMs, whose sizes can be asked for.
    const Options pooled{.stream = options_.stream};
    Workspace workspace(pooled);
    Scratch scratch;
    s64 firsts[CrowdingJob::kMostBlocks];
    KUKRI_TRY(load_portable(kernel, device));
    KUKRI_TRY(workspace.reserve(sizeof firsts + kWorkspaceAlignment, device, scratch));
    const s64 most =
        smaller(options_.max_sms > 0 ? options_.max_sms : CrowdingJob::kMostBlocks, CrowdingJob::kMostBlocks);
    const s64 blocks = smaller(most, ceil_div<s64>(dense.count(), CrowdingJob::kThreads));
    const CrowdingJob job{dense, reinterpret_cast<s64*>(scratch.next)};
    KUKRI_TRY(Launcher{device, options_}(kernel, blocks, 1, &job));
    KUKRI_TRY(cuda_status(cudaMemcpyAsync(firsts, job.firsts, blocks * sizeof(s64), cudaMemcpyDefault, options_.stream),
                          kAction));
    KUKRI_TRY(cuda_status(cudaStreamSynchronize(options_.stream), kAction));
    s64 first = dense.count();
    for (s64 block = 0; block < blocks; ++block) first = smaller(first, firsts[block]);
    return first < dense.count() ? crowded(dense, first) : Status{};
  }

  KUKRI_HIDDEN Status fill(KernelHandle& kernel, const DeviceInfo& device) const {
    const RelaxedCapture relaxed;
    KUKRI_TRY(load_portable(kernel, device));
    const FillJob<Compressor> job{{SparseHeader::of(sparse_.view), groups()},
                                  static_cast<u32*>(const_cast<void*>(sparse_.view.data)),
                                  static_cast<s64>(compressed_bytes(sparse_) / 4)};
    KUKRI_TRY(Launcher{device, options_}(kernel, ceil_div<s64>(job.words, job.kThreads), 1, &job));
    HeaderMemo(sparse_.view.data, job.source.header).note_packing();
    return {};
  }

  KUKRI_HIDDEN Status expand(KernelHandle& kernel, const DeviceInfo& device) const {
    if (dense_.empty()) return {};
    const RelaxedCapture relaxed;
    KUKRI_TRY(load_portable(kernel, device));
    KUKRI_TRY(check_sparse_header("the sparse matrix", sparse_.view, options_.stream));
    const RecordGrid grid(groups());
    const DecompressJob job{
        static_cast<const char*>(sparse_.view.data), groups(),
        dense_.batch_count * grid.lines * grid.per_line * SparseRecord::kLines * grid.record.groups()};
    return Launcher{device, options_}(kernel, ceil_div<s64>(job.pairs, job.kThreads), 1, &job);
  }

 private:
  bool by_rows() const { return sparse_.view.type.layout == RowMajor; }
  DenseGroups groups() const { return {by_rows() ? dense_ : dense_.transposed()}; }

  Status crowded(const DenseGroups& dense, s64 group) const {
    const s64 line = group / dense.per_line();
    const s64 k = group % dense.per_line() * 4;
    char matrix[40] = "the matrix";
    if (dense_.batch_count > 1) std::snprintf(matrix, sizeof matrix, "matrix %lld", line / dense.view.rows);
    return {StatusCode::InvalidArgument,
            "%s is not 2:4: %s %lld has more than two elements other than zero in %s %lld to %lld; prune it instead",
            matrix,
            by_rows() ? "row" : "column",
            line % dense.view.rows,
            by_rows() ? "columns" : "rows",
            k,
            smaller(k + 3, dense.view.columns - 1)};
  }

  AnyView dense_;
  AnyOperand sparse_;
  Options options_;
};

}  // namespace detail
}  // namespace kukri
