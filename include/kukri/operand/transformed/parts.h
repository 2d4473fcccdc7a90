/// @file
/// The device side of a `Transformed` operand.
#pragma once

#include <kukri/iterator/element_iterator.h>
#include <kukri/operand/parts.h>
#include <kukri/operand/transformed/transformed.h>

namespace kukri::detail {

template <class T, class View, class Functor, class Traits, Operand kOperand>
struct OperandParts<Transformed<T, View, Functor>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand> {
  using Iterator = ElementIterator<Traits, kOperand, ElementOf<View::kType.element>, Functor>;
};

}  // namespace kukri::detail
