#include "c_api/boundary.h"

namespace kukri::library::c_api {
namespace {

thread_local Status last_failure;

static_assert(KUKRI_CUDA_ERROR == static_cast<int>(StatusCode::CudaError));
static_assert(KUKRI_CF64 == 1 + static_cast<int>(DataType::CF64));

}  // namespace

kukri_status report(const Status& status) noexcept {
  if (!status.ok()) last_failure = status;
  return static_cast<kukri_status>(status.code());
}

Status read_tensor(const char* name, const kukri_tensor& tensor, Extents extents, Role role, AnyView& view) {
  Status status = check_enum("type", tensor.type, KUKRI_F16, KUKRI_CF64);
  const int last_layout = role == Role::EpilogueInput ? KUKRI_PER_COLUMN : KUKRI_COLUMN_MAJOR;
  if (status.ok()) status = check_enum("layout", tensor.layout, KUKRI_ROW_MAJOR, last_layout);
  if (status.ok()) status = check_enum("flags", tensor.flags, 0, 2 * KUKRI_REPEATED_LINE - 1);
  if (!status.ok()) return {status.code(), "%s.%s", name, status.message()};

  const DataType element = element_of(tensor.type);
  const bool indirect = (tensor.flags & KUKRI_POINTER_ARRAY) != 0;
  const bool serves_all = role != Role::Output && tensor.batch_stride == 0 && !indirect;
  view = {{element, tensor.layout == KUKRI_COLUMN_MAJOR ? ColumnMajor : RowMajor,
           (tensor.flags & KUKRI_CONJUGATE) != 0 && is_complex(element)},
          tensor.data,
          extents.rows,
          extents.columns,
          tensor.ld,
          serves_all ? 1 : extents.batch_count,
          indirect ? 0 : tensor.batch_stride,
          indirect};
  if (view.ld == 0 && (tensor.flags & KUKRI_REPEATED_LINE) == 0) view.ld = view.line_length();
  return {};
}

}  // namespace kukri::library::c_api

const char* kukri_last_error() { return kukri::library::c_api::last_failure.message(); }
const char* kukri_version() { return KUKRI_VERSION; }
