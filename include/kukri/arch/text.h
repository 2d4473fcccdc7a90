/// @file
/// Instruction names that are put together at compile time, for inline assembly's "C" constraint.
#pragma once

#include <kukri/core/mma_operation.h>

namespace kukri::arch::detail {

struct Text {
  char characters[160]{};
  int size = 0;

  constexpr Text operator+(const char* tail) const {
    Text text = *this;
    while (*tail != '\0') text.characters[text.size++] = *tail++;
    return text;
  }

  constexpr Text operator+(int number) const {
    Text text = number >= 10 ? *this + number / 10 : *this;
    text.characters[text.size++] = static_cast<char>('0' + number % 10);
    return text;
  }

  constexpr Text operator+(const Text& tail) const { return *this + tail.characters; }
  constexpr Text operator+(DataType type) const { return *this + "." + name_of(type); }
};

/// The types of a tensor-core instruction's D, A and B.
constexpr Text type_suffixes(const MmaOperation& operation) {
  const Text text = Text{} + (operation.saturating ? ".satfinite" : "") + operation.accumulator;
  return operation.a == DataType::F32 ? text + ".tf32.tf32" : text + operation.a + operation.b;
}

/// `Source::kText` as an array of exactly its length, which is what the constraint takes.
template <class Source, class = kukri::detail::IndicesBelow<Source::kText.size>>
struct Literal;

template <class Source, int... kIndices>
struct Literal<Source, kukri::detail::Indices<kIndices...>> {
  static constexpr char kValue[] = {Source::kText.characters[kIndices]..., '\0'};
};

}  // namespace kukri::arch::detail
