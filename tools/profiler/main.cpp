#include <kukri.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <span>

#include "input/command_line.h"
#include "input/named_files.h"
#include "input/words.h"
#include "report/reporter.h"
#include "run/supervisor.h"

namespace kukri::profiler {
namespace {

/// A program has either the CUDA runtime or the emulator's.
[[noreturn]] void become_emulated(char** arguments) {
  const auto emulated = std::filesystem::read_symlink("/proc/self/exe").replace_filename("cutlass_profiler_emulated");
  execv(emulated.c_str(), arguments);
  throw std::system_error(errno, std::generic_category(), "no GPU was found, and there is no " + emulated.string());
}

bool finds_no_gpu() {
  bool lacks_gpu = false;
  const int signal = supervise({}, [&](const Message& message) { lacks_gpu = std::holds_alternative<NoGpu>(message); });
  // Waiting for a pipe can be interrupted.
  for (const int handled : {SIGINT, SIGTERM, SIGHUP}) std::signal(handled, SIG_DFL);
  if (signal != 0) std::raise(signal);
  return lacks_gpu;
}

/// The words as a shell reads them back.
std::string quote_command(std::span<char*> words) {
  std::string command = "cutlass_profiler";
  for (const std::string_view word : words.subspan(1)) {
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) || std::string_view("-_=+:,./").find(letter) != std::string_view::npos;
    };
    command += " " + (!word.empty() && std::ranges::all_of(word, is_plain) ? std::string(word) : quoted + "'");
  }
  return command;
}

void print_warnings(std::vector<std::string>& warnings) {
  for (const std::string& warning : std::exchange(warnings, {}))
    std::fprintf(stderr, "cutlass_profiler: warning: %s\n", printable(warning).c_str());
}

/// `warnings` are printed only by the program that does the job. Returns the exit status.
int run(const Job& job, std::vector<std::string>& warnings, char** arguments) {
  std::optional<Reporter> reporter;
  std::optional<Fatal> fatal;
  bool lacks_gpu = false;
  const int signal = supervise(job, [&](const Message& message) {
    lacks_gpu = std::holds_alternative<NoGpu>(message);
    if (!lacks_gpu) print_warnings(warnings);
    if (const auto* end = std::get_if<Fatal>(&message)) fatal = *end;
    const auto* const machine = std::get_if<Machine>(&message);
    if (machine != nullptr && job.describes_device) return fmt::print("{}\n", describe(*machine));
    if (machine != nullptr && !reporter) reporter.emplace(job, *machine);
    if (reporter) reporter->receive(message);
  });
  if (lacks_gpu && signal == 0) become_emulated(arguments);
  const std::string failure = reporter ? reporter->finish() : "";
  if (signal != 0) return 128 + signal;
  if (fatal && fatal->is_usage_error) throw UsageError("{}", fatal->reason.message());
  if (fatal || !failure.empty()) throw std::runtime_error(fatal ? fatal->reason.message() : failure);
  return 0;
}

}  // namespace
}  // namespace kukri::profiler

int main(int count, char** arguments) {
  using namespace kukri::profiler;
  std::vector<std::string> warnings;
  try {
    const Flags flags(count, arguments);
    if (flags.is_on("help") || flags.is_on("help-all") || flags.is_on("version")) {
      fmt::print("{}",
                 flags.is_on("version") ? fmt::format("Kukri {}\n", kukri_version()) : help_text(!flags.is_on("help")));
      return 0;
    }
    warnings = flags.warnings();
    // Only the program that does the job may empty a pipe.
    if (reads_a_pipe(flags) && finds_no_gpu()) become_emulated(arguments);
    Job job = make_job(flags, warnings);
    job.command = quote_command({arguments, arguments + count});
    return run(job, warnings, arguments);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    print_warnings(warnings);
    // A usage error may quote a cell, and any other the lines of a compiler.
    const bool is_usage_error = dynamic_cast<const UsageError*>(&error) != nullptr;
    std::fprintf(stderr, "cutlass_profiler: %s\n", is_usage_error ? printable(error.what()).c_str() : error.what());
    return is_usage_error ? 2 : 1;
  }
}
