#include "run/case_runner.h"

#include <algorithm>
#include <map>

#include "kernel_names.h"

namespace kukri::profiler {

CaseRunner::CaseRunner(const Job& job, const Method& method, const Machine& machine, int index,
                       std::span<const Row> earlier, const Send& send)
    : case_(job.cases[index]),
      method_(method),
      machine_(machine),
      index_(index),
      rows_(earlier.begin(), earlier.end()),
      send_(send),
      operation_(Operands(case_.problem, 0).operation(0)) {}

void CaseRunner::warm_up() const {
  Row row{.request = case_.requests[0].config};
  compile(operation_, method_, machine_, row);
  // The search reports any failure.
  if (method_.search && method_.uses_short_list) static_cast<void>(library::prepare_all(operation_, row.request));
}

void CaseRunner::run() {
  if (!method_.runs_kukri) return method_.times ? time({}) : void();
  if (method_.search) return search(*method_.search);
  const std::vector<Guess> guesses = list_guesses(case_.lists_candidates || method_.mode == Mode::Enumerate);
  for (auto first = guesses.begin(); first != guesses.end();) {
    const auto last = first + std::min<s64>(static_cast<s64>(batch_size()), guesses.end() - first);
    run_batch({std::exchange(first, last), last}, Role::Plain, [&](Row& row) {
      if (!method_.times) return;
      bench().screen(row);
      time({&row, 1});
    });
  }
}

Row CaseRunner::make_row(const Guess& guess, Role role) const {
  return {.case_index = index_, .request_index = guess.request, .role = role, .request = guess.config};
}

/// A request that the library refuses stays as it is, and gets its reason when it is compiled.
std::vector<Guess> CaseRunner::list_guesses(bool all_candidates) const {
  std::vector<Guess> guesses;
  for (int i = 0; i < std::ssize(case_.requests); ++i) {
    const Config& request = case_.requests[i].config;
    std::vector<Config> configs;
    const auto breadth = method_.uses_short_list ? library::Breadth::ShortList : library::Breadth::All;
    if (!all_candidates || !library::rank(operation_, method_.options, request, configs, breadth).ok()) {
      guesses.push_back({request, i});
      continue;
    }
    // Only a search launches a kernel in several ways. Each gives way to launches that differ more from those before.
    constexpr int kLostForKernel = 3;
    constexpr int kLostForCluster = 6;
    std::map<std::string, int> uses;
    std::map<std::tuple<std::string, int, int, int>, int> uses_of_cluster;
    std::multimap<int, Config> queue;
    for (int place = 0; place < std::ssize(configs); ++place) {
      const std::string name = kernel_name(case_.problem, configs[place]);
      const auto [m, n, k] = configs[place].launch_cluster;
      const int earlier = uses[name]++;
      const int lost = kLostForKernel * earlier + kLostForCluster * uses_of_cluster[{name, m, n, k}]++;
      if (case_.names.admits(name) && (earlier == 0 || method_.search)) queue.emplace(place + lost, configs[place]);
    }
    for (const auto& [place, config] : queue) guesses.push_back({config, i});
  }
  return guesses;
}

/// Sends a row for each guess that has none yet. `measure` is for those that have run well.
void CaseRunner::run_batch(const std::vector<Guess>& guesses, Role role, const std::function<void(Row&)>& measure) {
  std::vector<Row> batch;
  batch.reserve(guesses.size());
  for (const Guess& guess : guesses) batch.push_back(make_row(guess, role));
  in_parallel(batch.size(), [&](std::size_t i) { compile(operation_, method_, machine_, batch[i]); });
  for (Row& row : batch) {
    const auto is_same = [&](const Row& other) {
      if (other.request_index < 0 || case_.requests[other.request_index].name != case_.requests[row.request_index].name)
        return false;
      return other.request == row.request || (row.planned() && other.plan.config == row.plan.config);
    };
    if (std::ranges::any_of(rows_, is_same)) continue;
    if (row.is_sound() && (method_.mode == Mode::Profile || method_.mode == Mode::Trace)) {
      Bench& ready = bench();
      send_(Attempt{row});
      ready.verify(row);
      if (row.is_sound()) measure(row);
    }
    send_(rows_.emplace_back(row));
  }
}

void CaseRunner::time(std::span<Row> rows) {
  std::optional<Row> peer = bench().time(rows);
  if (!peer || std::ranges::count(rows_, Role::Peer, &Row::role) > 0) return;
  peer->case_index = index_;
  send_(rows_.emplace_back(*peer));
}

void CaseRunner::search(const Search& search) {
  std::vector<Config> requests;
  for (const Request& request : search.explores ? case_.requests : std::vector<Request>{})
    requests.push_back(request.config);
  const bool keeps_k_whole = method_.options.batch_invariant || case_.problem.math == Math::Saturating;
  Explorer explorer(operation_.signature(), list_guesses(true), requests, keeps_k_whole);

  const auto start = std::chrono::steady_clock::now();
  std::vector<Row> screened;
  SearchProgress progress;
  while (progress.fraction < 1) {
    const auto room = static_cast<std::size_t>(search.most_kernels - progress.kernels);
    const std::vector<Guess> guesses = explorer.next(std::min(batch_size(), room));
    run_batch(guesses, Role::Screened, [&](Row& row) { bench().screen(row); });
    for (const Row& row : rows_) {
      if (row.role != Role::Screened || row.screened_microseconds == 0 || explorer.has_timed(row.plan.config)) continue;
      explorer.record({row.plan.config, row.request_index}, row.screened_microseconds);
      if (screened.empty() || row.screened_microseconds < progress.least_microseconds)
        progress.least_microseconds = row.screened_microseconds;
      screened.push_back(row);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    progress.kernels += static_cast<int>(guesses.size());
    progress.fraction =
        guesses.empty() ? 1 : std::max(spent.count() / search.seconds, 1.0 * progress.kernels / search.most_kernels);
    send_(progress);
  }
  if (!screened.empty() && search.finalists > 0) hold_final(search, std::move(screened));
}

/// The first of the rows is the library's choice.
void CaseRunner::hold_final(const Search& search, std::vector<Row> rows) {
  std::ranges::sort(rows.begin() + 1, rows.end(), {}, &Row::screened_microseconds);
  rows.resize(std::min<std::size_t>(rows.size(), search.finalists));
  time(rows);
  Row& winner = *std::ranges::min_element(rows, {}, &Row::microseconds);
  winner.wins = true;
  for (Row& row : rows) {
    row.role = &row == rows.data() ? Role::Choice : Role::Finalist;
    row.screened_microseconds = 0;
    send_(row);
  }
  if (!search.explores) return;
  const Config config = shortest_form(winner.plan.config, operation_.signature());
  const bool stores = !method_.tuning_file.empty();
  const Status status = stores ? library::store_tuning(method_.tuning_file, operation_, winner.plan.config) : Status{};
  send_(Winner{config, stores && status.ok()});
  if (!status.ok()) send_(Fatal{status});
}

Bench& CaseRunner::bench() { return bench_ ? *bench_ : bench_.emplace(case_.problem, method_, machine_); }

}  // namespace kukri::profiler
