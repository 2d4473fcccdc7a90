#include "run/listing.h"

#include "platform.h"

namespace kukri::profiler {

Listing::Listing(const Problem& problem, const Tensor& a, int sets) {
  const Problem& p = problem;
  if (p.batching != Batching::List) return;
  std::vector<s64> lds;
  for (const AnyView& view :
       {a.view(), AnyView{p.b, nullptr, p.k, p.n}, {p.c, nullptr, p.m, p.n}, {p.d, nullptr, p.m, p.n}})
    lds.insert(lds.end(), p.batch_count, view.line_length());
  sizes_ = util::DeviceBuffer<int>(p.listed_sizes());
  lds_ = util::DeviceBuffer<s64>(lds);
  const auto of = [&](int matrix) { return lds_.data() + matrix * p.batch_count; };
  list_ = {sizes_.data(), of(0), of(1), of(2), of(3)};
  if (sets > 0) for_each_index(p.m * p.k * p.batch_count, LeaveOut{a.view(), sizes()});
}

void Listing::apply(AnyOperand& a, AnyOperand& b) const {
  a.form.listed = b.form.listed = list_.sizes != nullptr;
  a.list = list_;
}

}  // namespace kukri::profiler
