#pragma once

#include <cutlass/detail/fills.h>

namespace cutlass::reference::device {
KUKRI_CUTLASS_FILLS(true)
}
