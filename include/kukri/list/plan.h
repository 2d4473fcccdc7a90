/// @file
/// The host side of `Listed` operands.
#pragma once

#include <kukri/list/operand.h>
#include <kukri/operand/matrix_plan.h>

namespace kukri::detail {

inline Status check_list(const Call& call) {
  const ProblemList& list = call.problem_params.as<ProblemList>();
  if (call.batch_count == 0) return {};
  if (call.extent(Axis::M) == 0 || call.extent(Axis::N) == 0 || call.extent(Axis::K) == 0)
    return {StatusCode::InvalidArgument, "the views of a list have typical extents, which must not be 0"};
  bool reads_matrix = false;
  for (int port = 0; port < call.signature->port_count; ++port)
    reads_matrix =
        reads_matrix || (call.signature->ports[port].kind == PortKind::PerElement && call.port(port).touched);
  const struct {
    const char* name;
    const void* array;
    int alignment;
  } arrays[] = {{"sizes", list.sizes, 4},
                {"lda", list.lda, 8},
                {"ldb", list.ldb, 8},
                {"ldd", list.ldd, 8},
                {"ldc", reads_matrix ? list.ldc : list.ldd, 8}};
  for (const auto& [name, array, alignment] : arrays) {
    if (array == nullptr || reinterpret_cast<u64>(array) % alignment != 0)
      return {StatusCode::InvalidArgument, "the list's %s is at %p, which is null or misaligned", name, array};
  }
  return {};
}

/// Gives each matrix its leading dimensions.
inline void arrange_list(Call& call) {
  const ProblemList& list = call.problem_params.as<ProblemList>();
  call.tensors[0].keep(list.lda);
  call.tensors[1].keep(list.ldb);
  for (int port = 0; port < call.signature->port_count; ++port) {
    const PortType& type = call.signature->ports[port];
    if (type.is_staged()) call.tensors[Call::kFirstPort + port].keep(type.is_output() ? list.ldd : list.ldc);
  }
}

KUKRI_HIDDEN inline void describe_list(const ProblemList& list, Place place, Call& call) {
  static constexpr ProblemPlanner kPlanner{
      .count_units = ListSet::count_units, .check = check_list, .arrange = arrange_list};
  if (place.operand() == Operand::A) call.set_problems(kPlanner, list);
}

template <class View>
void describe(const Listed<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_list(operand.list, place, call);
}

}  // namespace kukri::detail
