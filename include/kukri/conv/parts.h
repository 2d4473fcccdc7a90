/// @file
/// The device side of a convolution's operands.
#pragma once

#include <kukri/conv/box_iterators.h>
#include <kukri/conv/operand.h>
#include <kukri/conv/thread_iterator.h>
#include <kukri/operand/parts.h>

namespace kukri::detail {

template <class T, int kDimensions, ConvPass kPass, Operand kOwn, class Traits, Operand kOperand>
struct OperandParts<ConvOperand<T, kDimensions, kPass, kOwn>, Traits, kOperand, 0> : MatrixParts<Traits, kOperand, 0> {
  static_assert(kOwn == kOperand, "kukri: the operands of a convolution are in the wrong order");
  static constexpr bool kPatches = role_of(kPass, kOperand) == ConvRole::Patches;
  static constexpr bool kTurned = kPass == ConvPass::DataGradient;

  using Boxes = Select<kPatches, PatchBoxes<Traits, kOperand, kDimensions, kTurned>,
                       Select<kTurned, TurnedFilterBoxes<Traits, kDimensions>, MatrixBoxes<Traits, kOperand>>>;
  using Source = Select<kPatches, PatchSource<kDimensions, kTurned>, MatrixSource<kDimensions, kTurned>>;
  using Iterator = Select<Traits::kBlueprint.specialized(), Boxes, ConvThreadIterator<Traits, kOperand, Source>>;
};

}  // namespace kukri::detail
