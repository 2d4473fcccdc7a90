#include "run/worker.h"

#include "run/case_runner.h"

namespace kukri::profiler {
namespace {

/// Says why the job cannot be done, if it cannot.
Status prepare_method(Method& method, const Machine& machine, const char* peer) {
  if (!method.tuning_file.empty())
    KUKRI_TRY((method.stores_tuning() ? library::check_tuning_file : library::use_tuning_file)(method.tuning_file));
  if (!machine.is_emulated()) return {};
  method.times = false;
  if (!method.search && method.runs_kukri) return {};
  return {StatusCode::NotSupported, "%s needs a GPU; --mode=enumerate lists kernels without one",
          method.search ? "a search" : peer};
}

}  // namespace

void work(const Job& job, const Progress& progress, const Send& send) {
  if (const char* const reason = missing_gpu()) return send(NoGpu{{StatusCode::CudaError, "%s", reason}});
  const Machine machine = open_machine(job.method.device);
  Method method = job.method;
  if (const Status status = prepare_method(method, machine, peer_name(job.outputs.operation)); !status.ok())
    return send(Fatal{status, true});
  send(machine);

  const auto check = [&](std::size_t index) {
    const bool runs = method.mode == Mode::Profile || method.mode == Mode::Trace;
    return runs ? check_size(job.cases[index].problem, method, machine) : Status{};
  };
  // Calls `use(runner)`, unless the case is refused.
  const auto with_runner = [&](std::size_t index, auto use) -> Status {
    KUKRI_TRY(check(index));
    try {
      const auto earlier = index == progress.case_index ? std::span(progress.rows) : std::span<const Row>{};
      CaseRunner runner(job, method, machine, static_cast<int>(index), earlier, send);
      use(runner);
    } catch (const std::invalid_argument& error) {
      return {StatusCode::NotSupported, "%s", error.what()};
    }
    return {};
  };
  for (std::size_t index = progress.case_index; index < job.cases.size(); ++index) {
    const std::size_t ahead = std::min(batch_size(), job.cases.size() - index);
    if ((index - progress.case_index) % batch_size() == 0 && ahead > 1 && method.runs_kukri) {
      in_parallel(ahead,
                  [&](std::size_t i) { static_cast<void>(with_runner(index + i, std::mem_fn(&CaseRunner::warm_up))); });
    }
    if (const Status status = with_runner(index, std::mem_fn(&CaseRunner::run)); !status.ok())
      send(Row{.case_index = static_cast<int>(index), .disposition = Disposition::NotSupported, .reason = status});
    send(CaseDone{});
  }
}

}  // namespace kukri::profiler
