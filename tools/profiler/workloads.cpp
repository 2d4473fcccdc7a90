#include "workloads.h"

#include <fmt/core.h>
#include <libfccp/csv.h>

namespace kukri::profiler {
namespace {

using Reader = io::CSVReader<10, io::trim_chars<' ', '\t'>, io::double_quote_escape<',', '"'>, io::throw_on_overflow,
                             io::empty_line_comment>;

void read_rows(Reader& reader, std::vector<Problem>& problems) {
  reader.read_header(io::ignore_extra_column, "suite", "name", "m", "n", "k", "batch", "A", "B", "D", "accumulator");
  Problem problem;
  TypeNames types;
  std::string m;
  std::string n;
  std::string k;
  std::string batch;
  while (reader.read_row(problem.suite, problem.name, m, n, k, batch, types.a, types.b, types.d, types.accumulator)) {
    problem.m = parse_integer("m", m, 1);
    problem.n = parse_integer("n", n, 1);
    problem.k = parse_integer("k", k);
    problem.batch_count = parse_integer("batch", batch, 1);
    set_types(problem, types);
    problems.push_back(problem);
  }
}

}  // namespace

std::vector<Problem> read_workloads(const std::string& path) {
  std::vector<Problem> problems;
  try {
    Reader reader(path);
    try {
      read_rows(reader, problems);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}, line {}: {}", path, reader.get_file_line(), error.what()));
    }
  } catch (const io::error::base& error) {
    throw UsageError(error.what());
  }
  return problems;
}

}  // namespace kukri::profiler
