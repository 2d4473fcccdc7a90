/// @file
/// What the profiler has found out about one kernel on one problem. These values pass between processes as bytes.
#pragma once

#include <kukri/library/gemm.h>

namespace kukri::profiler {

enum class Disposition {
  NotRun,
  NotVerified,
  Passed,
  Incorrect,     ///< It ran and gave a wrong result.
  Failed,        ///< It did not compile, or did not run to its end.
  NotSupported,  ///< The library or the platform refused it.
};

enum class Role {
  Plain,
  Peer,      ///< cuBLAS or cuDNN.
  Screened,  ///< In a search. If it is timed in full later, that makes another row.
  Choice,    ///< The library's own, among the finalists of a search.
  Finalist,
};

struct Row {
  int case_index = 0;
  int request_index = -1;  ///< -1 if the row is for the whole case.
  Role role = Role::Plain;
  bool wins = false;  ///< A search.
  Config request{};
  Plan plan{};  ///< Its Config is the complete one that ran, or unset if it came to none.
  Disposition disposition = Disposition::NotRun;
  Status reason;  ///< Why it did not pass.
  library::Resources resources{};
  int resident_warps = 0;  ///< On an SM.
  int operand_sets = 0;
  double screened_microseconds = 0;
  double microseconds = 0;  ///< 0 if it was not timed in full.
  double peer_microseconds = 0;

  bool planned() const { return plan.resident_clusters > 0; }
  bool is_sound() const { return disposition <= Disposition::Passed; }

  /// Above 1, we are faster. 0 if there is no peer or no full timing.
  double ratio() const { return microseconds > 0 ? peer_microseconds / microseconds : 0; }

  void reject(const Status& status) {
    const bool broke = status.code() == StatusCode::CompileError || status.code() == StatusCode::CudaError;
    disposition = broke ? Disposition::Failed : Disposition::NotSupported;
    reason = status;
  }
};

/// What the kernels run on.
struct Machine {
  char name[256]{};
  int arch = 0;
  int sm_count = 0;
  int l2_bytes = 0;
  int warps_per_sm = 0;
  double memory_bytes = 0;
  double hertz = 0;  ///< 0 for the emulator.
  double bytes_per_second = 0;

  bool is_emulated() const { return hertz == 0; }
};

}  // namespace kukri::profiler
