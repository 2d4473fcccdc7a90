#include "input/row_reader.h"

#include <algorithm>
#include <utility>

#include "input/words.h"

namespace kukri::profiler {

RowReader::RowReader(std::string_view text, char separator) : rest_(text) {
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_space_func(&parser_, [](unsigned char letter) -> int { return letter == ' '; });
}

bool RowReader::next() {
  while (ready_.empty() && !rest_.empty() && fault_.empty()) parse_more();
  if (ready_.empty()) {
    row_.line = open_.line;
    return false;
  }
  row_ = std::move(ready_.front());
  ready_.pop_front();
  return true;
}

void RowReader::parse_more() {
  const auto on_cell = [](void* cell, std::size_t size, void* self) {
    static_cast<RowReader*>(self)->end_cell({static_cast<const char*>(cell), size});
  };
  const auto on_row = [](int ending, void* self) { static_cast<RowReader*>(self)->end_row(ending); };
  const std::string_view piece = rest_.substr(0, 4096);
  rest_.remove_prefix(piece.size());
  open_bytes_ += piece.size();
  const bool parsed = csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_row, this) == piece.size() &&
                      (!rest_.empty() || csv_fini(&parser_, on_cell, on_row, this) == 0);
  if (open_bytes_ > kMostRowBytes)
    refuse(parser_.quoted != 0 || open_lines_ > 1
               ? "a quotation mark is not closed, or the row exceeds the limit of 1 MiB"
               : "the row exceeds the limit of 1 MiB");
  if (!parsed && fault_.empty()) fault_ = "a quotation mark is out of place or not closed";
}

void RowReader::end_cell(std::string_view cell) {
  open_.cells.emplace_back(trim(cell));
  open_lines_ += static_cast<int>(std::ranges::count(cell, '\n'));
}

void RowReader::end_row(int ending) {
  constexpr int kMostLines = 1 << 20;
  // The parser ends a row at each half of a CRLF.
  const bool is_second_half = std::exchange(last_ending_, ending) == '\r' && ending == '\n' && open_.cells.empty();
  if (open_.line > kMostLines && !is_second_half)
    refuse(fmt::format("the table exceeds the limit of {} lines", kMostLines));
  if (is_second_half || !fault_.empty()) return;
  TableRow whole = std::exchange(open_, {open_.line + std::exchange(open_lines_, 1)});
  open_bytes_ = 0;
  if (!std::ranges::all_of(whole.cells, &std::string::empty)) ready_.push_back(std::move(whole));
}

void RowReader::refuse(std::string limit) {
  is_past_limit_ = true;
  if (fault_.empty()) fault_ = std::move(limit);
}

}  // namespace kukri::profiler
