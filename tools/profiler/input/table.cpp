#include "input/table.h"

#include <csv.h>
#include <iconv.h>

#include <algorithm>

#include "input/words.h"

namespace kukri::profiler {
namespace {

struct TableRow {
  int line = 1;  ///< On which it starts.
  std::vector<std::string> cells;
};

/// The rows of a text, up to the first quotation mark that is out of place.
struct ParsedTable {
  std::vector<TableRow> rows{1};
  int line = 1;
  bool broken = false;

  ParsedTable(std::string_view text, char separator) {
    const auto end_cell = [](void* cell, std::size_t size, void* self) {
      auto& table = *static_cast<ParsedTable*>(self);
      table.rows.back().cells.push_back(split({static_cast<const char*>(cell), size}, '\0')[0]);
    };
    const auto end_row = [](int /*ending*/, void* self) { static_cast<ParsedTable*>(self)->rows.emplace_back(); };
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_space_func(&parser, [](unsigned char letter) -> int { return letter == ' '; });
    for (; !text.empty() && !broken; ++line) {
      std::size_t size = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
      if (text.substr(size - 1).starts_with("\r\n")) ++size;
      const std::size_t before = rows.size();
      broken = csv_parse(&parser, text.data(), size, end_cell, end_row, this) != size;
      if (rows.size() > before) rows.back().line = line + 1;
      text.remove_prefix(size);
    }
    broken = broken || csv_fini(&parser, end_cell, end_row, this) != 0;
    csv_free(&parser);
    line = rows.back().line;
    rows.pop_back();
    std::erase_if(rows, [](const TableRow& row) { return std::ranges::all_of(row.cells, &std::string::empty); });
  }
};

std::string plain_heading(const std::string& cell) {
  std::string heading = lower_case(cell);
  std::ranges::replace_if(heading, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return heading;
}

bool is_header(const TableRow& row) {
  return std::ranges::all_of(std::array{"m", "n", "k"},
                             [&](const char* name) { return std::ranges::count(row.cells, name, plain_heading) > 0; });
}

bool is_utf8(std::string text) {
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  std::string copy = text;
  char* from = text.data();
  char* to = copy.data();
  std::size_t left = text.size();
  std::size_t room = left;
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  return left == 0;
}

Settings settings_of(const TableRow& row, const std::vector<std::string>& keys) {
  Settings settings;
  for (std::size_t i = 0; i < std::max(keys.size(), row.cells.size()); ++i) {
    if (i >= keys.size() && !row.cells[i].empty())
      throw UsageError("it has {} cells, but the header has {}", row.cells.size(), keys.size());
    if (i >= keys.size() || keys[i].empty()) continue;
    if (i >= row.cells.size()) throw UsageError("it ends before the column {}", keys[i]);
    if (!is_utf8(row.cells[i])) throw UsageError("its {} is not UTF-8; save the table as UTF-8", keys[i]);
    if (row.cells[i].empty() && keys[i].size() == 1 && std::string_view("mnk").find(keys[i]) != std::string_view::npos)
      throw UsageError("its {} is empty", keys[i]);
    // Data frames write whole numbers so. Three zeros might be thousands.
    settings[keys[i]] = row.cells[i].substr(
        0, row.cells[i].size() - (keys[i] != "name" && keys[i] != "suite" && row.cells[i].ends_with(".0") ? 2 : 0));
  }
  return settings;
}

}  // namespace

void read_table(const std::string& path, const std::function<std::string(const std::string&)>& name_of,
                const std::function<void(const Settings&)>& visit) {
  const std::string text = read_text(path);
  for (const char separator : {',', ';', '\t'}) {
    const ParsedTable table(text, separator);
    const auto header = std::ranges::find_if(table.rows, is_header);
    if (header == table.rows.end()) continue;
    if (table.broken) throw UsageError("{}, line {}: a quotation mark is out of place or not closed", path, table.line);
    std::vector<std::string> keys;
    for (const std::string& cell : header->cells) {
      const std::string& key = keys.emplace_back(name_of(plain_heading(cell)));
      if (!key.empty() && std::ranges::count(keys, key) > 1)
        throw UsageError("{}, line {}: there are two columns for {}", path, header->line, key);
    }
    for (const TableRow& row : std::span(header + 1, table.rows.end())) {
      try {
        if (row.cells != header->cells) visit(settings_of(row, keys));
      } catch (const UsageError& error) {
        throw UsageError("{}, line {}: {}", path, row.line, error.what());
      }
    }
    return;
  }
  throw UsageError("{}: no line has the headings m, n and k, between commas, semicolons or tabs", path);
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
