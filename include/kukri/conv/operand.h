/// @file
/// The operands that make a product a convolution.
#pragma once

#include <kukri/conv/phases.h>
#include <kukri/conv/shape.h>
#include <kukri/core/signature.h>

namespace kukri::detail {

struct Convolving {
  KUKRI_RULE("a convolution takes its own two operands, unwrapped, and real elements");

  static constexpr bool allows(const Aspect& self, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    const OperandNeeds& needs = signature.needs(operand);
    return signature.a_needs == signature.b_needs && needs.aspect_count == 1 && needs.divided == Axis::None &&
           !is_complex(signature.a.element) &&
           (operand == Operand::A ? signature.a : signature.b).layout == layout_of(ConvPass(self.setting / 4), operand);
  }

  /// The second tensor's slot holds the `Walk`.
  static constexpr OperandNeeds of(ConvPass pass, int dimensions) {
    const OperandNeeds needs{
        .filler = Filler::Derived, .producer_registers = 56, .tensors = 2, .deep = pass == ConvPass::WeightGradient};
    return needs.with<Convolving>(4 * static_cast<int>(pass) + dimensions);
  }
};

/// What an operand adds to the kernel besides its iterator.
template <ConvPass kPass, int kDimensions>
struct ConvExtras {};

template <int kDimensions>
struct ConvExtras<ConvPass::DataGradient, kDimensions> {
  using Problems = PhaseSet<kDimensions>;
  using Rows = PhaseRows<kDimensions>;
};

template <class T, int kDimensions, ConvPass kPass, Operand kOperand>
struct ConvOperand : ConvExtras<kPass, kDimensions> {
  using Kind = ConvOperand;
  using Rules = Convolving;
  static constexpr MatrixType kType{kDataTypeOf<T>, layout_of(kPass, kOperand)};
  static constexpr OperandNeeds kNeeds = Convolving::of(kPass, kDimensions);

  ConvShape shape;
  AnyView view;

  constexpr explicit ConvOperand(const Convolution& convolution)
      : shape(convolution), view(conv_view(convolution, shape, kOperand)) {}
};

}  // namespace kukri::detail
