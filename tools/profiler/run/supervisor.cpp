#include "run/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstring>
#include <system_error>

namespace kukri::profiler {
namespace {

static_assert(sizeof(Message) <= PIPE_BUF, "a message must arrive whole");

std::atomic<int> interruption;
std::atomic<pid_t> running_child;

void handle_interruptions(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, handler);
}

/// A child that works on the job.
class Worker {
 public:
  Worker(const Job& job, const Progress& progress) {
    std::array<int, 2> ends{};
    std::fflush(nullptr);
    running_child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (running_child < 0) throw std::system_error(errno, std::generic_category(), "could not start a process");
    close(ends[running_child == 0 ? 0 : 1]);
    if (running_child == 0) live(job, progress, ends[1]);
    pipe_ = ends[0];
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (running_child > 0) kill(running_child, SIGKILL);
    static_cast<void>(await_end());
    close(pipe_);
  }

  bool read(Message& message) const { return ::read(pipe_, &message, sizeof message) == sizeof message; }

  /// Says how it ended.
  static Status await_end() {
    int status = 0;
    if (const pid_t child = running_child.exchange(0); child > 0) waitpid(child, &status, 0);
    return {StatusCode::CudaError, "the process that ran it ended: %s",
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited"};
  }

 private:
  [[noreturn]] static void live(const Job& job, const Progress& progress, int pipe) {
    handle_interruptions(SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const Send send = [pipe](const Message& message) {
      if (write(pipe, &message, sizeof message) != sizeof message) _exit(1);
    };
    try {
      work(job, progress, send);
    } catch (const std::exception& error) {
      send(LastWords{{StatusCode::CudaError, "%s", error.what()}});
    }
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): profilers of the process write their reports at exit.
  }

  int pipe_;
};

/// Follows one worker to its end. Returns false if no other is to follow it.
bool follow(const Job& job, Progress& progress, const Send& receive) {
  const Worker worker(job, progress);
  std::optional<Row> suspect;
  Status cause;
  bool started = false;
  for (Message message; worker.read(message);) {
    if (const auto* attempt = std::get_if<Attempt>(&message)) {
      suspect = attempt->row;
    } else if (const auto* last = std::get_if<LastWords>(&message)) {
      cause = last->cause;
    } else {
      receive(message);
    }
    if (const auto* row = std::get_if<Row>(&message)) {
      progress.rows.push_back(*row);
      if (row->role != Role::Peer) suspect.reset();
    }
    if (std::holds_alternative<CaseDone>(message)) progress = {progress.case_index + 1};
    if (std::holds_alternative<Fatal>(message) || std::holds_alternative<NoGpu>(message)) return false;
    started = started || std::holds_alternative<Machine>(message);
  }
  const Status end = Worker::await_end();
  if (cause.ok()) cause = end;
  if (interruption != 0 || (started && progress.case_index == job.cases.size())) return false;
  if (!started) {
    receive(Fatal{{cause.code(), "could not open device %d: %s", job.method.device, cause.message()}});
    return false;
  }
  Row failed = suspect.value_or(Row{.case_index = static_cast<int>(progress.case_index)});
  failed.reject(cause);
  receive(progress.rows.emplace_back(failed));
  if (suspect) return true;
  receive(CaseDone{});
  progress = {progress.case_index + 1};
  return progress.case_index < job.cases.size();
}

}  // namespace

int supervise(const Job& job, const Send& receive) {
  handle_interruptions([](int signal) {
    interruption = signal;
    if (running_child > 0) kill(running_child, SIGKILL);
  });
  for (Progress progress; interruption == 0 && follow(job, progress, receive);) continue;
  return interruption;
}

}  // namespace kukri::profiler
