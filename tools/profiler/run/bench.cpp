#include "run/bench.h"

#include <kukri/config/budget.h>
#include <kukri/util/cores.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "kernel_names.h"

namespace kukri::profiler {
namespace {

int count_sets(const Problem& problem, const Method& method, const Machine& machine) {
  if (!method.times) return 1;
  if (method.pace.operand_sets > 0) return method.pace.operand_sets;
  return static_cast<int>(std::min(std::ceil(3.0 * machine.l2_bytes / problem.bytes()), 1000.0));
}

/// Names a stretch of time for Nsight.
struct NamedRange {
  explicit NamedRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange() { nvtxRangePop(); }
};

}  // namespace

Status check_size(const Problem& p, const Method& method, const Machine& machine) {
  const auto padded = [](s64 extent) { return static_cast<double>(detail::round_up<s64>(std::max(extent, 1LL), 64)); };
  const auto count = static_cast<double>(p.count_of_d());
  if (machine.is_emulated()) {
    const double depth = p.batching == Batching::GroupsAlongK ? padded(p.k / p.batch_count) : padded(p.k);
    const double rows = p.batching == Batching::GroupsAlongM ? padded(p.m / p.batch_count) : padded(p.m);
    if (rows * padded(p.n) * depth * static_cast<double>(p.batch_count) <= 0x1p30) return {};
    return {StatusCode::NotSupported,
            "too large for the emulator, whose limit is 1024 x 1024 x 1024 multiply-adds with each extent rounded up "
            "to 64; --mode=dry_run takes any size"};
  }
  const double needed = p.bytes() + static_cast<double>(p.m * p.n) * count * (method.verifies ? sizeof(Expected) : 0);
  if (needed <= machine.memory_bytes) return {};
  return {StatusCode::NotSupported, "the operands and the reference need %.0f GiB, but the GPU has %.0f",
          needed / 0x1p30, machine.memory_bytes / 0x1p30};
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  int device = 0;
  util::throw_if_failed(cudaGetDevice(&device));
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::min<std::size_t>(util::count_cores(), count));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      static_cast<void>(cudaSetDevice(device));
      for (std::size_t i = next++; i < count; i = next++) work(i);
    });
  }
}

std::size_t batch_size() { return std::size_t{2} * util::count_cores(); }

void compile(const library::Operation& operation, const Method& method, const Machine& machine, Row& row) {
  Config request = row.request;
  Status status;
  if (method.uses_short_list && !method.search)
    status = library::choose_from_short_list(operation, method.options, row.request, request);
  if (status.ok()) status = library::plan_gemm(operation, method.options, request, row.plan);
  // NVRTC comes first, so that its errors are the ones that users see, on the emulator too.
  if (status.ok()) status = library::inspect(operation, row.plan.config, row.resources, machine.arch);
  const bool runs = method.mode == Mode::Profile || method.mode == Mode::Trace;
  if (Plan same; status.ok() && runs) status = library::prepare(operation, method.options, row.plan.config, same);
  if (!status.ok()) return row.reject(status);
  const Blueprint blueprint = make_blueprint(row.plan.config, operation.signature());
  const auto [m, n, k] = detail::launched_cluster(blueprint.config);
  const int blocks = detail::ceil_div(row.plan.resident_clusters * m * n * k, machine.sm_count);
  row.resident_warps = blocks * blueprint.threads / 32;
}

Bench::Bench(const Problem& problem, const Method& method, const Machine& machine)
    : method_(method), sets_(count_sets(problem, method, machine)), operands_(problem, sets_, method.distribution) {
  if (method.verifies) verifier_.emplace(operands_, method);
}

Contender Bench::contender(const Row& row) {
  if (row.plan.workspace_bytes > workspace_.size()) workspace_ = util::DeviceBuffer<char>(row.plan.workspace_bytes);
  return [this, config = row.plan.config](int set, cudaStream_t stream) {
    Options options = method_.options;
    options.stream = stream;
    options.workspace = workspace_.data();
    options.workspace_bytes = workspace_.size();
    return library::gemm(operands_.operation(set), options, config);
  };
}

void Bench::check(const Contender& contender, Row& row) const {
  const bool checks = verifier_ && (row.role != Role::Peer ||
                                    (operands_.problem().is_plain() && operands_.problem().math != Math::Saturating));
  row.operand_sets = sets_;
  if (checks) verifier_->spoil_output();
  if (const Status status = contender(0, nullptr); !status.ok()) return row.reject(status);
  util::throw_if_failed(cudaDeviceSynchronize());
  if (checks) row.reason = verifier_->check();
  row.disposition = !checks ? Disposition::NotVerified : row.reason.ok() ? Disposition::Passed : Disposition::Incorrect;
}

void Bench::verify(Row& row) {
  const NamedRange range("run " + kernel_name(operands_.problem(), row.plan.config));
  check(contender(row), row);
}

void Bench::screen(Row& row) {
  const NamedRange range("screen " + kernel_name(operands_.problem(), row.plan.config));
  // The first screening on a problem comes out a few percent slow, whatever the kernel.
  if (!std::exchange(has_screened_, true)) profiler::screen(contender(row));
  row.screened_microseconds = profiler::screen(contender(row)).microseconds;
}

std::vector<Screened> Bench::screen_peers() const {
  constexpr std::size_t kFinalists = 3;
  const NamedRange range(std::string("screen ") + peer_name(operands_.problem().operation));
  std::vector<Screened> peers;
  for (const Contender& peer : method_.runs_peer ? peer_contenders(operands_) : std::vector<Contender>{}) {
    if (peer(0, nullptr).ok() && cudaDeviceSynchronize() == cudaSuccess) peers.push_back(profiler::screen(peer));
  }
  std::ranges::sort(peers, {}, &Screened::microseconds);
  peers.resize(std::min(peers.size(), kFinalists));
  return peers;
}

std::optional<Row> Bench::time(std::span<Row> rows) {
  const bool is_first = !peers_;
  if (is_first) peers_ = screen_peers();
  const NamedRange range("time " +
                         (rows.size() == 1 ? kernel_name(operands_.problem(), rows[0].plan.config) : "finalists"));
  std::vector<Screened> field = *peers_;
  const auto peers = std::ssize(field);
  for (const Row& row : rows) field.push_back({contender(row), row.screened_microseconds});
  const std::vector<double> times = time_in_turns(field, method_.pace);
  const auto fastest = std::min_element(times.begin(), times.begin() + peers);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].microseconds = times[peers + i];
    rows[i].peer_microseconds = peers > 0 ? *fastest : 0;
  }
  if (!is_first || peers == 0) return std::nullopt;
  peers_ = {{field[fastest - times.begin()]}};
  Row peer{.role = Role::Peer, .microseconds = *fastest};
  check(peers_->front().contender, peer);
  return peer;
}

}  // namespace kukri::profiler
