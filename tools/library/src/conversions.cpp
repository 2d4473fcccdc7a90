#include <kukri/kernel/narrow_job.h>
#include <kukri/library/conversions.h>

#include <functional>

#include "guarded.h"
#include "kernel_family.h"

namespace kukri::library {
namespace {

using namespace internal;
using namespace detail;

/// Calls `enqueue(kernel, device)` once the kernel is ready.
template <class Job, class Enqueue>
Status with_job_kernel(const Source& source, const Options& options, Enqueue enqueue) {
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  const RelaxedCapture relaxed;
  KernelHandle* kernel = nullptr;
  KUKRI_TRY(find_kernel(source, Job::kThreads, Job::kSharedBytes, device.arch, kernel));
  return enqueue(*kernel, device);
}

template <class Job>
Status launch_job(const Source& source, const Job& job, s64 blocks, const Options& options) {
  return with_job_kernel<Job>(source, options, [&](KernelHandle& kernel, const DeviceInfo& device) {
    KUKRI_TRY(load_portable(kernel, device));
    return Launcher{device, options}(kernel, blocks, 1, &job);
  });
}

Status check_single(const char* name, const AnyView& view) {
  KUKRI_TRY(check_extents(name, view));
  if (view.batch_count != 1 || view.indirect || view.type.conjugate)
    return {StatusCode::InvalidArgument, "%s must be one plain matrix", name};
  return check_memory(name, view);
}

Status check_result(const char* name, const AnyView& result, const AnyView& source) {
  KUKRI_TRY(check_single(name, result));
  KUKRI_TRY(check_match(name, result.rows, "rows", "the source", source.rows, "rows"));
  KUKRI_TRY(check_distinct(name, result));
  if (share_elements(result, source)) return {StatusCode::InvalidArgument, "%s shares memory with the source", name};
  return {};
}

Status check_copy(const AnyView& source, const AnyView& target) {
  KUKRI_TRY(check_single("the source", source));
  KUKRI_TRY(check_match("the target", target.columns, "columns", "the source", source.columns, "columns"));
  return check_result("the target", target, source);
}

Status check_quantizing(const AnyView& source, const AnyView& target, const AnyView& scales) {
  using enum DataType;
  KUKRI_TRY(check_copy(source, target));
  KUKRI_TRY(check_result("the matrix of scales", scales, source));
  if (share_elements(scales, target)) return {StatusCode::InvalidArgument, "the scales share memory with the target"};
  const DataType from = source.type.element;
  const DataType to = target.type.element;
  if ((from != F16 && from != BF16 && from != F32) || (!is_fp8(to) && to != S8) || scales.type.element != F32) {
    return {StatusCode::InvalidArgument, "f16, bf16 or f32 become fp8 or s8 with f32 scales, but not %s %s with %s",
            name_of(from), name_of(to), name_of(scales.type.element)};
  }
  if (source.type.layout != RowMajor || target.type.layout != RowMajor)
    return {StatusCode::InvalidArgument, "the source and the target must be row-major"};
  if (scales.columns == 1 || scales.columns == ceil_div<s64>(source.columns, NarrowJob::kBlock)) return {};
  return {StatusCode::InvalidArgument, "%lld scales fit neither a row of %lld nor its blocks of 128", scales.columns,
          source.columns};
}

}  // namespace

Status pack_weights(const PlainWeights& plain, const AnyOperand& weights, const Options& options) {
  return guarded([&] {
    KUKRI_TRY(check_packing(plain, weights));
    const DataType element = weights.view.type.element;
    const auto enqueue = element == DataType::F16 ? enqueue_packing<f16> : enqueue_packing<bf16>;
    return with_job_kernel<FillJob<WeightPacker<f16>>>(pack_source(element), options,
                                                       [&](KernelHandle& kernel, const DeviceInfo& device) {
                                                         return enqueue(kernel, plain, weights, options, device);
                                                       });
  });
}

Status unpack_weights(const AnyOperand& weights, const AnyView& dense, const Options& options) {
  return guarded([&] {
    KUKRI_TRY(check_unpacking(weights, dense));
    return with_job_kernel<UnpackJob>(unpack_source(dense.type.element, weights.form.weights), options,
                                      [&](KernelHandle& kernel, const DeviceInfo& device) {
                                        return enqueue_unpacking(kernel, weights, dense, options, device);
                                      });
  });
}

Status compress(const AnyView& dense, const AnyOperand& sparse, const Options& options) {
  return guarded([&] {
    const Compression compression(dense, sparse, options);
    KUKRI_TRY(compression.check(false));
    KUKRI_TRY(with_job_kernel<CrowdingJob>(sparse_source("CrowdingKernel"), options,
                                           std::bind_front(&Compression::find_crowding, &compression)));
    return library::prune(dense, sparse, options);
  });
}

Status prune(const AnyView& dense, const AnyOperand& sparse, const Options& options) {
  return guarded([&] {
    const Compression compression(dense, sparse, options);
    KUKRI_TRY(compression.check(false));
    return with_job_kernel<FillJob<Compressor>>(sparse_source("FillKernel<Compressor>"), options,
                                                std::bind_front(&Compression::fill, &compression));
  });
}

Status decompress(const AnyOperand& sparse, const AnyView& dense, const Options& options) {
  return guarded([&] {
    const Compression compression(dense, sparse, options);
    KUKRI_TRY(compression.check(true));
    return with_job_kernel<DecompressJob>(sparse_source("DecompressKernel"), options,
                                          std::bind_front(&Compression::expand, &compression));
  });
}

Status repack(const AnyView& source, const AnyView& target, const Options& options) {
  return guarded([&]() -> Status {
    KUKRI_TRY(check_copy(source, target));
    const DataType element = source.type.element;
    if (target.type.element != element)
      return {StatusCode::InvalidArgument, "the target holds %s, not %s", name_of(target.type.element),
              name_of(element)};
    if (target.empty()) return {};
    if (!is_aligned(target))
      return {StatusCode::InvalidArgument, "the lines of the target must start on multiples of 16 bytes"};
    const RepackParams job{{repack_job({.view = target, .packed_bytes = 1}, source)}};
    return launch_job(repack_source(size_of(element), false), job, job.tiles(), options);
  });
}

Status quantize(const AnyView& source, const AnyView& target, const AnyView& scales, const Options& options) {
  return guarded([&]() -> Status {
    KUKRI_TRY(check_quantizing(source, target, scales));
    if (scales.empty()) return {};
    const NarrowJob job{source, target, scales};
    return launch_job(narrow_source(source.type.element, target.type.element), job,
                      ceil_div<s64>(job.threads(), NarrowJob::kThreads), options);
  });
}

}  // namespace kukri::library
