/// @file
/// What a mainloop is given to read.
#pragma once

#include <kukri/core/slot.h>

namespace kukri {

struct Operands {
  Slot a;
  Slot b;
};

/// The iterators' own parameters.
template <class IteratorA, class IteratorB>
struct IteratorParams {
  typename IteratorA::Params a{};
  typename IteratorB::Params b{};
};

}  // namespace kukri
