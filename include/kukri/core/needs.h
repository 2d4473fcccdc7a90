/// @file
/// What an operand asks of a kernel. The kernel adds up needs without knowing who asked.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/utility.h>

/// States, inside a class, the rule that its `allows()` checks. One text serves `static_assert`, which takes only
/// literals, and Status.
#define KUKRI_RULE(text)                                  \
  static constexpr const char* kRule = text;              \
  template <bool kKept>                                   \
  struct Require {                                        \
    static_assert(kKept, "kukri: illegal Config: " text); \
  }

namespace kukri {

struct Blueprint;
struct Signature;

/// Who fills an operand's tile in a stage.
enum class Filler {
  Library,         ///< The iterator that the Config selects, from a matrix in memory.
  Threads,         ///< The operand's own `BlockTileIterator`, in either mainloop.
  Tma,             ///< The operand's own `BulkTileIterator`, in the warp-specialised mainloop.
  LibraryThreads,  ///< A `BlockTileIterator` of the library's, from a matrix in memory, in either mainloop.
  Derived,         ///< An iterator of the library's for each mainloop, from a second tensor that has other extents.
};

namespace detail {

/// The dimension of an operand along which its indices in memory are known only to the device.
enum class Picked { None, Extent, Depth };

/// The needs that depend on the Config.
struct StepNeeds {
  int stage_bytes = 0;   ///< Of *extras*: data that travels in each stage beside the tiles.
  int registers = 0;     ///< Of each thread that multiplies.
  int shared_loads = 0;  ///< That such a thread makes of the extras in each step.
};

/// One thing that an operand is besides a matrix. Aspects nest, as the wrappers that bring them do.
struct Aspect {
  u32 id = 0;  ///< A digest of the rule. Addresses cannot always be compared in constant expressions.
  const char* rule = "";
  bool (*allows)(const Aspect& self, const Config& config, const Signature& signature, Operand operand) = nullptr;
  /// The blueprint has its layouts.
  StepNeeds (*needs)(const Aspect& self, const Blueprint& blueprint, Operand operand) = nullptr;
  int setting = 0;

  constexpr bool operator==(const Aspect& other) const { return id == other.id && setting == other.setting; }
};

constexpr u32 rule_id(const char* rule) {
  u32 digest = 0;
  for (int i = 0; i < 32 && rule[i] != '\0'; ++i) digest = 31 * digest + rule[i];
  return digest;
}

/// An operand that is stored as *records*, each of which stands for a block of its elements. It cannot be repacked, and
/// reaches the instruction through registers, as its first operand.
struct Encoding {
  static constexpr int kWordBytes = 8;  ///< The unit in which records are copied.
  int extent = 0;                       ///< Along M or N. 0 if the operand is stored as elements.
  int depth = 0;
  int bytes = 0;
  int header_bytes = 0;  ///< Before the first record.
  int effort = 0;        ///< Of decoding an element, in percent of the least.
  bool sparse = false;   ///< Whether the instruction's sparse form takes it as it is.

  bool operator==(const Encoding&) const = default;
};

}  // namespace detail

/// What an operand asks of any kernel. One of your own sets at most the first two fields.
struct OperandNeeds {
  Filler filler = Filler::Library;
  int producer_registers = 0;  ///< For each thread of the warp-specialised mainloop's producer, in multiples of 8.

  /// @cond
  int matrices = 1;        // That take turns to fill the tile. The functor gets a sum from each.
  int tensors = 1;         // Of each matrix. Those after the first hold extras.
  detail::Axis divided{};  // What the problems of the set divide among them, at places that only the device knows.
  int shares_extras = 0;   // A bit for each `Operand` as which several rows or columns have the same extras.
  detail::Picked picked{};
  bool whole_steps = false;  // Whether each step must start on a multiple of tile.k, wherever its problem does.
  // Whether only the device knows each problem's extents. The slot of each matrix then points to leading dimensions.
  bool unknown_extents = false;
  bool deep = false;    // Whether K is mostly so much longer than M and N that even the largest tiles should split it.
  bool steady = false;  // Whether the largest kernel gains more from a fixed width than from one that fits.
  detail::Encoding encoding{};
  int aspect_count = 0;
  detail::Aspect aspects[6]{};

  constexpr bool encoded() const { return encoding.extent > 0; }
  constexpr bool decoded() const { return encoding.effort > 0; }

  // Whether the planner may copy it into another layout.
  constexpr bool repackable() const {
    return (filler == Filler::Library || filler == Filler::LibraryThreads) && !encoded();
  }

  constexpr bool own() const { return filler == Filler::Threads || filler == Filler::Tma; }
  constexpr bool by_threads() const { return filler == Filler::Threads || filler == Filler::LibraryThreads; }

  // `Rules` has a `KUKRI_RULE`, and the functions of an `Aspect`, of which `needs` may be missing.
  template <class Rules>
  constexpr OperandNeeds with(int setting = 0) const {
    OperandNeeds more = *this;
    detail::Aspect& aspect = more.aspects[more.aspect_count++] = {detail::rule_id(Rules::kRule), Rules::kRule,
                                                                  Rules::allows, needs_nothing, setting};
    if constexpr (requires { Rules::needs; }) aspect.needs = Rules::needs;
    return more;
  }

  constexpr const detail::Aspect* begin() const { return aspects; }
  constexpr const detail::Aspect* end() const { return aspects + aspect_count; }

  static constexpr detail::StepNeeds needs_nothing(const detail::Aspect& /*self*/, const Blueprint& /*blueprint*/,
                                                   Operand /*operand*/) {
    return {};
  }
  /// @endcond

  bool operator==(const OperandNeeds&) const = default;
};

}  // namespace kukri
