#include "report/reporter.h"

namespace kukri::profiler {

Reporter::Reporter(const Job& job, const Machine& machine)
    : job_(job),
      machine_(machine),
      csv_(job.outputs),
      console_(job, machine_),
      documents_(job, machine_),
      summary_(job) {}

void Reporter::receive(const Message& message) {
  if (const auto* progress = std::get_if<SearchProgress>(&message)) console_.print(*progress);
  if (const auto* winner = std::get_if<Winner>(&message)) console_.print(*winner);
  const auto* const row = std::get_if<Row>(&message);
  if (row == nullptr) return;
  Record record = make_record(job_.cases[row->case_index], *row, machine_);
  const Outputs& outputs = job_.outputs;
  const bool is_listed = row->role == Role::Peer
                             ? outputs.lists_peer
                             : row->role != Role::Screened || outputs.lists_screened || !row->is_sound();
  // Scripts expect no row for a kernel that cannot run the problem.
  if (is_listed && row->disposition != Disposition::NotSupported) csv_.write(record);
  if (is_listed || outputs.verbosity != Verbosity::Full) console_.print(*row, record);
  summary_.add(*row);
  documents_.add(*row, std::move(record));
}

std::string Reporter::finish() {
  documents_.save();
  const Outputs& outputs = job_.outputs;
  if (outputs.verbosity != Verbosity::Silent) summary_.print();
  const bool wants_table =
      outputs.verbosity == Verbosity::Full || (outputs.verbosity == Verbosity::Brief && outputs.sorts);
  if (wants_table && outputs.csv.empty()) csv_.print();
  return summary_.failure();
}

}  // namespace kukri::profiler
