/// @file
/// The result of a host call.
#pragma once

#include <kukri/core/macros.h>

#include <cstdarg>
#include <cstdio>

namespace kukri {

/// The kind of a failure.
enum class StatusCode {
  Success,
  InvalidArgument,  ///< The operands or options contradict each other or break a limit.
  IllegalConfig,    ///< No kernel has this Config for these types.
  NotSupported,     ///< A valid request that this kernel, build or GPU cannot serve.
  CompileError,     ///< The run-time library could not build a kernel.
  CudaError,        ///< A CUDA call failed.
};

/// Success, or a code and a sentence that names the operand, its value and the rule it breaks.
/// A call that fails has written nothing.
class [[nodiscard]] Status {
 public:
  Status() { message_[0] = '\0'; }

  /// A failure, with a message formatted as by `printf`.
  __attribute__((format(printf, 3, 4))) Status(StatusCode code, const char* format, ...) : code_(code) {
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message_, sizeof message_, format, arguments);
    va_end(arguments);
  }

  /// Whether the call succeeded. Its kernels may still be running.
  bool ok() const { return code_ == StatusCode::Success; }

  /// The kind of failure, or `Success`.
  StatusCode code() const { return code_; }

  /// Valid as long as this Status is.
  const char* message() const { return ok() ? "success" : message_; }

 private:
  StatusCode code_ = StatusCode::Success;
  char message_[508];
};

/// Returns from the enclosing function if the expression gives a failed Status.
#define KUKRI_TRY(...)                                                                         \
  do {                                                                                         \
    if (::kukri::Status kukri_status = (__VA_ARGS__); !kukri_status.ok()) return kukri_status; \
  } while (false)

}  // namespace kukri
