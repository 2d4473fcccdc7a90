/// @file
/// The parameters of the kernel that writes zeros to the rows after the last group.
#pragma once

#include <kukri/core/operand.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

struct ClearJob {
  static constexpr int kThreads = 256;

  Slot target;
  Groups groups;
  int rows;
  int columns;
  int element_bytes;
  bool row_major;
};

}  // namespace kukri::detail
