/// @file
/// Packs and unpacks quantised weights, and tells what packed ones hold.
#pragma once

#include <kukri/device/check_call.h>
#include <kukri/kernel/fill_job.h>
#include <kukri/operand/any_operand.h>

namespace kukri {

/// Quantised weights as models store them, in device memory. Each view has either layout.
struct PlainWeights {
  /// K x N of the format's type. For 4 bits it is ceil(K / 2) x N of u8 or s8, with the even row in the low bits.
  AnyView values{};
  AnyView scales{};       ///< ceil(K / group) x N, of A's type.
  AnyView zero_points{};  ///< The same, of s8 or u8 as the weights are signed or not, and within their range.
};

namespace detail {

inline Status check_weights(const AnyOperand& weights) {
  const DataType type = weights.view.type.element;
  if (!is_valid(weights.form.weights) || (type != DataType::F16 && type != DataType::BF16)) {
    return {StatusCode::InvalidArgument,
            "quantised weights stand for f16 or bf16, and need a type, a group of 0, 32, 64 or a multiple of 128, and "
            "integers if they have zero points"};
  }
  const AnyView& view = weights.view;
  KUKRI_TRY(check_extents("the weight matrix", view));
  if (static_cast<__int128>(view.rows + 128) * (view.columns + 16) * view.batch_count >= kMaxSpanBytes)
    return {StatusCode::InvalidArgument, "there are 2^40 weights or more, which is the limit"};
  return {};
}

}  // namespace detail

/// The size of the buffer for `Quantized` weights of these extents, or 0 if they are past the limits.
inline size_t packed_bytes(const AnyOperand& weights) {
  if (!detail::check_weights(weights).ok()) return 0;
  const AnyView words = detail::records_of(weights.view, detail::WeightRecord(weights.form.weights).encoding());
  return detail::kWeightHeaderBytes + words.batch_count * words.batch_stride * detail::Encoding::kWordBytes;
}

/// Tells what a host copy of packed weights holds, such as a file, if it is whole and of a version that this release
/// reads. Point `weights.view.data` at its copy on the device, or compare the rest with the `Quantized` that you
/// expect.
inline Status describe_weights(const void* bytes, size_t size, AnyOperand& weights) {
  detail::WeightHeader header{.magic = 0};
  if (size >= sizeof header) __builtin_memcpy(&header, bytes, sizeof header);
  if (header.magic != header.kMagic)
    return {StatusCode::InvalidArgument, "these %zu bytes do not start with the header of packed weights", size};
  if (header.version != header.kVersion) {
    return {StatusCode::NotSupported,
            "the packed weights have format version %u, but this release reads only version %u", header.version,
            header.kVersion};
  }
  const int group = header.group == static_cast<int>(header.group) ? static_cast<int>(header.group) : -1;
  const AnyOperand found{{{header.is_bf16 != 0 ? DataType::BF16 : DataType::F16, ColumnMajor},
                          nullptr,
                          header.rows,
                          header.columns,
                          0,
                          header.batch_count},
                         {.weights = {static_cast<WeightType>(header.type), group, header.zero_points != 0}}};
  if (const Status status = detail::check_weights(found); !status.ok())
    return {StatusCode::InvalidArgument, "the header of the packed weights is damaged: %s", status.message()};
  if (packed_bytes(found) != size)
    return {StatusCode::InvalidArgument, "the packed weights have %zu bytes, but their header says %zu", size,
            packed_bytes(found)};
  weights = found;
  return {};
}

namespace detail {

inline Status check_plain(const char* name, const AnyView& view, DataType type, s64 rows, const AnyOperand& weights) {
  if (view.type.element != type)
    return {StatusCode::InvalidArgument, "%s holds %s; it must hold %s", name, name_of(view.type.element),
            name_of(type)};
  if (view.rows != rows || view.columns != weights.view.columns) {
    return {
        StatusCode::InvalidArgument, "%s is %lld x %lld; it must be %lld x %lld", name, view.rows, view.columns, rows,
        weights.view.columns};
  }
  if (view.batch_count != 1)
    KUKRI_TRY(check_match(name, view.batch_count, "matrices", "the target", weights.view.batch_count, "matrices"));
  if (view.indirect) return {StatusCode::NotSupported, "%s must not be a pointer array", name};
  KUKRI_TRY(check_memory(name, view));
  const auto size = static_cast<s64>(packed_bytes(weights));
  if (share_elements(view, {{DataType::U8}, weights.view.data, 1, size, size}))
    return {StatusCode::InvalidArgument, "%s shares memory with the packed weights", name};
  return {};
}

inline Status check_buffer(const AnyOperand& weights) {
  if (weights.view.data != nullptr && reinterpret_cast<u64>(weights.view.data) % 16 == 0) return {};
  return {StatusCode::InvalidArgument, "the buffer for packed weights is at %p; it must be aligned to 16 bytes",
          weights.view.data};
}

inline Status check_packing(const PlainWeights& plain, const AnyOperand& weights) {
  KUKRI_TRY(check_weights(weights));
  KUKRI_TRY(check_buffer(weights));
  const WeightFormat& format = weights.form.weights;
  const WeightRecord record(format);
  const s64 k = weights.view.rows;
  const s64 groups = format.group > 0 ? ceil_div<s64>(k, format.group) : 1;
  const DataType integer = record.offset > 0 ? DataType::S8 : DataType::U8;
  DataType type = !record.floating ? integer : format.type == WeightType::E4M3 ? DataType::E4M3 : DataType::E5M2;
  if (record.bits == 4) type = plain.values.type.element == DataType::S8 ? DataType::S8 : DataType::U8;
  KUKRI_TRY(check_plain("the matrix of values", plain.values, type, ceil_div<s64>(k * record.bits, 8), weights));
  KUKRI_TRY(check_plain("the matrix of scales", plain.scales, weights.view.type.element, groups, weights));
  if (format.zero_points) return check_plain("the matrix of zero points", plain.zero_points, integer, groups, weights);
  if (plain.zero_points.data != nullptr)
    return {StatusCode::InvalidArgument, "zero points were given, but the WeightFormat has none"};
  return {};
}

/// The call has passed `check_packing()`.
template <class T>
KUKRI_HIDDEN Status enqueue_packing(KernelHandle& kernel, const PlainWeights& plain, const AnyOperand& weights,
                                    const Options& options, const DeviceInfo& device) {
  const RelaxedCapture relaxed;
  KUKRI_TRY(load_portable(kernel, device));
  const AnyView& view = weights.view;
  const WeightFormat& format = weights.form.weights;
  using Job = FillJob<WeightPacker<T>>;
  const Job job{{WeightHeader::of(format, view.type.element, view.rows, view.columns, view.batch_count), format,
                 plain.values, plain.scales, plain.zero_points},
                static_cast<u32*>(const_cast<void*>(view.data)),
                static_cast<s64>(packed_bytes(weights) / 4)};
  KUKRI_TRY(Launcher{device, options}(kernel, ceil_div<s64>(job.words, Job::kThreads), 1, &job));
  HeaderMemo(view.data, job.source.header).note_packing();
  return {};
}

inline Status check_unpacking(const AnyOperand& weights, const AnyView& dense) {
  constexpr const char* kName = "the dense matrix";
  KUKRI_TRY(check_weights(weights));
  KUKRI_TRY(check_buffer(weights));
  KUKRI_TRY(check_match(kName, dense.batch_count, "matrices", "the source", weights.view.batch_count, "matrices"));
  KUKRI_TRY(check_plain(kName, dense, weights.view.type.element, weights.view.rows, weights));
  if (dense.type.layout != ColumnMajor) return {StatusCode::InvalidArgument, "%s must be column-major", kName};
  return check_distinct(kName, dense);
}

/// The call has passed `check_unpacking()`.
KUKRI_HIDDEN inline Status enqueue_unpacking(KernelHandle& kernel, const AnyOperand& weights, const AnyView& dense,
                                             const Options& options, const DeviceInfo& device) {
  if (dense.empty()) return {};
  const RelaxedCapture relaxed;
  KUKRI_TRY(load_portable(kernel, device));
  const WeightFormat& format = weights.form.weights;
  const auto expected = WeightHeader::of(format, dense.type.element, dense.rows, dense.columns, dense.batch_count);
  KUKRI_TRY(check_stored_header(weights.view.data, expected, options.stream, [&](const WeightHeader& found) {
    return compare_headers("the source", found, expected);
  }));
  const UnpackJob job{static_cast<const char*>(weights.view.data), dense,
                      ceil_div<s64>(dense.rows, WeightRecord(format).depth),
                      ceil_div<s64>(dense.columns, WeightRecord::kColumns)};
  return Launcher{device, options}(kernel, ceil_div<s64>(job.records(), UnpackJob::kThreads / 32), 1, &job);
}

}  // namespace detail

/// Fills the buffer of `weights`, on `options.stream`. The result may be stored, and later releases will read it.
template <class T, WeightFormat kFormat>
KUKRI_HIDDEN Status pack_weights(const PlainWeights& plain, const Quantized<T, kFormat>& weights,
                                 const Options& options = {}) {
  using namespace detail;
  static_assert(kSame<T, f16> || kSame<T, bf16>, "kukri: pack_weights() fills a Quantized of non-const f16 or bf16");
  KUKRI_TRY(check_packing(plain, weights));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  return enqueue_packing<T>(job_handle<FillKernel<WeightPacker<T>>>(), plain, weights, options, device);
}

/// Writes the weights to `dense`, on `options.stream`, with the very values that a GEMM multiplies by.
template <class T, WeightFormat kFormat>
KUKRI_HIDDEN Status unpack_weights(const Quantized<T, kFormat>& weights,
                                   const MatrixView<detail::Mutable<T>, ColumnMajor>& dense,
                                   const Options& options = {}) {
  using namespace detail;
  KUKRI_TRY(check_unpacking(weights, dense));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  return enqueue_unpacking(job_handle<UnpackKernel<Mutable<T>, kFormat>>(), weights, dense, options, device);
}

}  // namespace kukri
