#include "run/tensor.h"

#include <atomic>

#include "platform.h"

namespace kukri::profiler {
namespace {

const void* displaced(const void* data, s64 bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie in no allocation.
  return reinterpret_cast<const void*>(reinterpret_cast<u64>(data) + bytes);
}

const void* element_at(const AnyView& view, s64 row, s64 column, s64 batch) {
  return view.data != nullptr ? displaced(view.data, view.offset(row, column, batch) * size_of(view.type.element))
                              : nullptr;
}

}  // namespace

Tensor::Tensor(MatrixType type, s64 rows, s64 columns, s64 batch_count, int sets)
    : first_{type, nullptr, rows, columns, type.layout == RowMajor ? columns : rows, batch_count, rows * columns} {
  if (sets == 0) {
    static std::atomic<s64> count;
    first_.data = displaced(nullptr, (1 + count++ % 4096) << 41);
    return;
  }
  sets_ = sets;
  set_bytes_ = detail::round_up<s64>(rows * columns * batch_count * size_of(type.element), 256);
  memory_ = util::DeviceBuffer<char>(set_bytes_ * sets);
  first_.data = memory_.data();
}

void Tensor::fill(const Distribution& distribution) const {
  for_each_index(static_cast<s64>(memory_.size()) / size_of(first_.type.element), Fill{first_, distribution});
}

void Tensor::make_pointer_array() {
  indirect_ = true;
  if (memory_.size() == 0) return;
  std::vector<const void*> addresses;
  for (int set = 0; set < sets_; ++set) {
    for (s64 batch = 0; batch < first_.batch_count; ++batch) addresses.push_back(matrix_of(view(set), batch).data);
  }
  addresses_ = util::DeviceBuffer<const void*>(addresses);
}

AnyView Tensor::view(int set) const {
  AnyView view = first_;
  view.data = displaced(first_.data, set % sets_ * set_bytes_);
  return view;
}

AnyView Tensor::as_argument(int set) const {
  AnyView argument = view(set);
  argument.indirect = indirect_;
  if (indirect_) argument.batch_stride = 0;
  if (addresses_.size() > 0)
    argument.data = static_cast<const void*>(addresses_.data() + set % sets_ * first_.batch_count);
  return argument;
}

AnyView block_of(AnyView view, s64 row, s64 column, s64 rows, s64 columns) {
  view.data = element_at(view, row, column, 0);
  view.rows = rows;
  view.columns = columns;
  return view;
}

AnyView matrix_of(AnyView view, s64 batch) {
  view.data = element_at(view, 0, 0, view.batch_count > 1 ? batch : 0);
  view.batch_count = 1;
  return view;
}

}  // namespace kukri::profiler
