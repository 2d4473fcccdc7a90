#include "report/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include "input/conv_text.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

/// "not_run" gives "Not run".
std::string sentence(const Record& word) {
  std::string text = word;
  std::ranges::replace(text, '_', ' ');
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::string resources_of(const Row& row, const Machine& machine) {
  const auto [registers, spilled, shared, serialized] = row.resources;
  return fmt::format("{} registers, {} B shared, {} B spilled, occupancy {} of {} warps{}", registers, shared, spilled,
                     row.resident_warps, machine.warps_per_sm, serialized ? ", wgmma serialised" : "");
}

std::string title_of(const Problem& problem, const Record& record) {
  std::string title = problem.name.empty() ? "" : printable(problem.name) + ": ";
  title +=
      (problem.convolution ? conv_title(problem) : fmt::format("{} x {} x {}", problem.m, problem.n, problem.k)) + " ";
  for (const char* name : {"A", "B", "D", "Activation", "Filter", "Output"}) {
    if (record.contains(name)) title += fmt::format(" {}={}", name, to_text(record[name]));
  }
  static const Record kPlain = make_record({}, {}, {});
  for (const char* name : {"side_mode", "fill_mode", "diag_type", "blas_mode", "mirror"}) {
    if (record.contains(name) && !record[name].is_null()) title += fmt::format(" {}={}", name, to_text(record[name]));
  }
  for (const char* name : {"alpha", "beta", "batch_count", "math", "batching", "scaling", "prologue", "epilogue",
                           "index_range", "functor"}) {
    if (record.contains(name) && record[name] != kPlain[name])
      title += fmt::format(" {}={}", name, printable(to_text(record[name])));
  }
  return title;
}

std::string config_of(const Row& row) {
  const Config& config = row.planned() ? row.plan.config : row.request;
  return config != Config{} ? library::to_string(config) : "";
}

}  // namespace

Console::Console(const Job& job, const Machine& machine) : job_(job), machine_(machine) {
  const Method& method = job.method;
  if (job.outputs.verbosity == Verbosity::Silent) return;
  if (method.mode == Mode::DryRun || method.mode == Mode::Enumerate) {
    fmt::print("Kernels are compiled for sm_{} with {} SMs. Nothing is run.\n", machine.arch, machine.sm_count);
  } else if (machine.is_emulated()) {
    fmt::print("No GPU was found. Kernels are compiled for sm_90a, then run on the emulator. Nothing is timed.\n");
  } else {
    fmt::print("{}, {} SMs. The cache is {}. A ratio is the time of {}'s fastest kernel over ours.\n", machine.name,
               machine.sm_count,
               method.pace.operand_sets == 0   ? "cold"
               : method.pace.operand_sets == 1 ? "warm"
                                               : "as the operand sets leave it",
               peer_name(job.outputs.operation));
  }
}

void Console::print(const Row& row, const Record& record) {
  const Verbosity verbosity = job_.outputs.verbosity;
  const bool is_fault = row.disposition == Disposition::Incorrect || row.disposition == Disposition::Failed;
  if (row.role == Role::Screened && !is_fault &&
      (row.is_sound() || row.request != job_.cases[row.case_index].requests[row.request_index].config))
    return;
  clear_progress();
  if (verbosity == Verbosity::Full) print_block(row, record);
  if (verbosity == Verbosity::Brief) print_line(row, record);
  if (verbosity == Verbosity::Silent && !row.is_sound()) {
    fmt::print(stderr, "problem {}, {}: {}: {}\n", to_text(record["Problem"]), to_text(record["Operation"]),
               to_text(record["Disposition"]), row.reason.message());
  }
  std::fflush(stdout);
}

void Console::print_block(const Row& row, const Record& record) const {
  const auto line = [](const char* label, const std::string& value, const char* unit = "") {
    if (!value.empty()) fmt::print("{:>16}: {}{}\n", label, value, unit);
  };
  const auto field = [&](const char* label, const char* column, const char* unit = "") {
    line(label, to_text(record[column]), unit);
  };
  std::vector<std::string> tags;
  tags.reserve(job_.outputs.tags.size());
  for (const auto& [column, value] : job_.outputs.tags) tags.push_back(printable(fmt::format("{}:{}", column, value)));

  fmt::print("\n\n=============================\n  Problem ID: {}\n\n", to_text(record["Problem"]));
  line("Tags", fmt::format("{}", fmt::join(tags, ",")));
  line("Name", printable(record["Name"]));
  field("Provider", "Provider");
  field("OperationKind", "OperationKind");
  field("Operation", "Operation");
  fmt::print("\n");
  line("Status", record["Status"] == "success"    ? "Success"
                 : record["Status"] == "internal" ? "Error: internal"
                                                  : "Error: not supported");
  line("Verification", job_.method.verifies ? "ON" : "OFF");
  line("Disposition", sentence(record["Disposition"]));
  line("Reason", row.reason.ok() ? "" : row.reason.message());
  const bool compared = row.disposition == Disposition::Passed || row.disposition == Disposition::Incorrect;
  fmt::print("\n");
  line("reference_device", compared ? sentence(record["Disposition"]) : "Not run");
  line("cuBLAS", "Not run");
  line("cuDNN", "Not run");
  fmt::print("\n");
  line("Arguments", arguments_of(job_.outputs.operation, record));
  line("Config", config_of(row));
  line("Plan", row.planned() ? row.plan.explanation : "");
  line("Resources", row.resources.registers > 0 ? resources_of(row, machine_) : "");
  fmt::print("\n");
  field("Bytes", "Bytes", "  bytes");
  field("FLOPs", "Flops", "  flops");
  field("FLOPs/Byte", "Flops/Byte");
  if (row.microseconds == 0) return;
  fmt::print("\n");
  field("Runtime", "Runtime", "  ms");
  field("Memory", "GB/s", " GiB/s");
  fmt::print("\n");
  field("Math", "GFLOPs", " GFLOP/s");
  line("Ratio", row.ratio() > 0 ? fmt::format("{:.3f}x {}", row.ratio(), peer_name(job_.outputs.operation)) : "");
}

void Console::print_line(const Row& row, const Record& record) {
  const Problem& problem = job_.cases[row.case_index].problem;
  if (std::exchange(last_case_, row.case_index) != row.case_index) fmt::print("\n{}\n", title_of(problem, record));
  const char* const labels[] = {"", peer_name(problem.operation), "", "default", ""};
  std::string text =
      fmt::format("  {:<8}", row.wins && row.role != Role::Choice ? "best" : labels[static_cast<int>(row.role)]);
  if (row.microseconds > 0) {
    text += fmt::format("{:9.2f} us {:7.1f} TFLOP/s {:5.0f} GB/s  ", row.microseconds,
                        problem.flops() / row.microseconds * 1e-6, problem.bytes() / row.microseconds * 1e-3);
  }
  if (row.ratio() > 0) text += fmt::format("{:.3f}x  ", row.ratio());
  text += row.disposition == Disposition::NotSupported ? "skipped" : to_text(record["Disposition"]);
  if (!row.is_sound()) text += fmt::format(": {}", row.reason.message());
  if (row.role != Role::Peer) text += "  " + to_text(record["Operation"]);
  if (row.resources.registers > 0) text += "  " + resources_of(row, machine_);
  fmt::print("{}  {}\n", text, config_of(row));
}

void Console::print(const SearchProgress& progress) {
  constexpr int kWidth = 30;
  const double fraction = std::min(1.0, progress.fraction);
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const auto tenths = static_cast<int>(10 * fraction);
  // A log gets ten lines at most, and only from a search that takes its time.
  if (job_.outputs.verbosity == Verbosity::Silent || !job_.method.search) return;
  if (!is_terminal && (!job_.method.search->explores || std::exchange(tenths_shown_, tenths % 10) == tenths)) return;
  clear_progress();
  fmt::print(stderr, "[{:.<{}}] {} kernels, the best at {:.2f} us{}",
             std::string(static_cast<int>(kWidth * fraction), '#'), kWidth, progress.kernels,
             progress.least_microseconds, is_terminal ? "" : "\n");
  shows_progress_ = is_terminal;
}

void Console::clear_progress() {
  if (std::exchange(shows_progress_, false)) fmt::print(stderr, "\r\033[K");
}

void Console::print(const Winner& winner) const {
  if (job_.outputs.verbosity != Verbosity::Silent)
    fmt::print("\nThe fastest kernel{}:\n", winner.stored ? ", now in " + printable(job_.method.tuning_file) : "");
  fmt::print("{}\n", library::to_string(winner.config));
  std::fflush(stdout);
}

std::string describe(const Machine& machine) {
  std::string text = fmt::format("{}: sm_{}, {} SMs, {} MiB of L2", machine.name, machine.arch, machine.sm_count,
                                 machine.l2_bytes >> 20);
  if (machine.is_emulated()) return text;
  return text + fmt::format(", {:.0f} MHz, {:.0f} GiB at {:.0f} GB/s", machine.hertz / 1e6,
                            machine.memory_bytes / 0x1p30, machine.bytes_per_second / 1e9);
}

}  // namespace kukri::profiler
