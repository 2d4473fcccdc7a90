#pragma once

#include <cutlass/detail/fills.h>

namespace cutlass::reference::host {
KUKRI_CUTLASS_FILLS(false)
}
