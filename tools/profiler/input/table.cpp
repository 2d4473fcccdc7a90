#include "input/table.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <set>

#include "input/words.h"

namespace kukri::profiler {
namespace {

constexpr std::size_t kMostColumns = 1000;

bool is_header(const TableRow& row, const ColumnNamer& name_of, const std::vector<std::string>& required) {
  const auto key_of = [&](const std::string& cell) { return name_of(plain_heading(cell)); };
  return std::ranges::all_of(required,
                             [&](const std::string& key) { return std::ranges::count(row.cells, key, key_of) > 0; });
}

}  // namespace

Table::Table(const std::string& path, const ColumnNamer& name_of, std::vector<std::string> required)
    : path_(path), text_(read_text(path)), required_(std::move(required)) {
  find_header(name_of);
  std::set<std::string> taken;
  for (std::size_t i = 0; i < header_.cells.size(); ++i) {
    if (header_.cells[i].empty()) continue;
    if (i >= kMostColumns)
      throw UsageError("{}, line {}: the header exceeds the limit of {} columns", path, header_.line, kMostColumns);
    const std::string key = name_of(plain_heading(header_.cells[i]));
    if (key.empty()) continue;
    if (!taken.insert(key).second) {
      throw UsageError("{}, line {}: there are two columns for {}{}", path, header_.line, key,
                       key == "B" ? "; call one batch if it counts the batch" : "");
    }
    keys_[i] = key;
  }
}

void Table::find_header(const ColumnNamer& name_of) {
  std::string fault = fmt::format("{}: no line has the headings {} and {}, between commas, semicolons or tabs", path_,
                                  fmt::join(required_.begin(), required_.end() - 1, ", "), required_.back());
  if (text_.size() > RowReader::kMostRowBytes) fault += ", within the limit of the first 1 MiB";
  for (const char separator : {',', ';', '\t'}) {
    RowReader reader(text_, separator);
    while (text_.size() - reader.bytes_left() < RowReader::kMostRowBytes && reader.next()) {
      if (!is_header(reader.row(), name_of, required_)) continue;
      separator_ = separator;
      header_ = reader.row();
      return;
    }
    if (reader.is_past_limit()) fault = fmt::format("{}, line {}: {}", path_, reader.row().line, reader.fault());
  }
  throw UsageError("{}", fault);
}

void Table::for_each_row(const std::function<void(const TableRow&)>& visit) const {
  RowReader reader(text_, separator_);
  try {
    while (reader.next()) {
      if (reader.row().line > header_.line && reader.row().cells != header_.cells) visit(reader.row());
    }
    if (!reader.fault().empty()) throw UsageError("{}", reader.fault());
  } catch (const UsageError& error) {
    throw UsageError("{}, line {}: {}", path_, reader.row().line, error.what());
  }
}

Settings Table::settings_of(const TableRow& row) const {
  for (std::size_t i = header_.cells.size(); i < row.cells.size(); ++i) {
    if (!row.cells[i].empty())
      throw UsageError("it has {} cells, but the header has {}", row.cells.size(), header_.cells.size());
  }
  Settings settings;
  for (const auto& [index, key] : keys_) {
    if (index >= row.cells.size()) throw UsageError("it ends before the column {}", key);
    const std::string& cell = row.cells[index];
    if (!utf8::is_valid(cell)) throw UsageError("its {} is not UTF-8; save the table as UTF-8", key);
    if (cell.empty() && std::ranges::count(required_, key) > 0) throw UsageError("its {} is empty", key);
    // Data frames write whole numbers so. Three zeros might be thousands.
    settings[key] = cell.substr(0, cell.size() - (key != "name" && key != "suite" && cell.ends_with(".0") ? 2 : 0));
  }
  return settings;
}

void read_table(const std::string& path, const ColumnNamer& name_of,
                const std::function<void(const Settings&)>& visit) {
  const Table table(path, name_of);
  table.for_each_row([&](const TableRow& row) { visit(table.settings_of(row)); });
}

std::string plain_heading(const std::string& cell) {
  std::string heading = lower_case(cell);
  std::ranges::replace_if(heading, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return heading;
}

std::string problem_column(const std::string& heading) {
  if (heading == "suite" || heading == "name") return heading;
  if (heading == "batch") return "batch_count";
  if (heading == "accumulator") return "accum";
  for (const ProblemField& field : problem_fields()) {
    if (lower_case(field.name) == heading) return field.name;
  }
  return {};
}

}  // namespace kukri::profiler
