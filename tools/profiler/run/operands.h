/// @file
/// The tensors of a problem in device memory.
#pragma once

#include <kukri/library/gemm.h>

#include "run/ending.h"
#include "run/ending_jobs.h"
#include "run/listing.h"
#include "run/prologue.h"
#include "run/structured.h"

namespace kukri::profiler {

/// The plain product that the peer computes: of both halves of a gated B, and of weights that are not quantised.
struct PeerViews {
  AnyView a;
  AnyView b;
  AnyView c;
  AnyView d;
};

/// Several *sets* of random operands. Timing takes them in turn, so that each call finds its operands outside L2. With
/// no sets, they serve only for planning. Failures are thrown.
class Operands {
 public:
  Operands(const Problem& problem, int sets, const Distribution& distribution = {});

  const Problem& problem() const { return problem_; }
  int sets() const { return sets_; }
  const std::vector<int>& group_ends() const { return ends_on_host_; }

  /// Any number names a set.
  library::Operation operation(int set) const;
  PeerViews peer_views(int set) const;
  const Listing& listing() const { return listing_; }

  /// The pointer arrays of A, B and D, if the batch is made of them.
  std::array<AnyView, 3> pointer_arrays(int set) const {
    return {a_.as_argument(set), b_.as_argument(set), d_.as_argument(set)};
  }
  const StructuredOperands& structured() const { return structured_; }

  // For verification, which uses set 0. A part is the gate or the other half of a gated B.
  AnyView d() const { return d_.view(); }
  Factors factors(int part) const;
  AddTerms terms(int part) const;
  const Ending& ending() const { return ending_; }

  /// The operation that takes given values through the steps that follow the bias.
  library::Operation later_steps(const std::array<AnyView, 2>& values, const AnyView& target) const;

 private:
  struct Part {
    Tensor scales;
    Tensor bias;
    Tensor packed;
  };

  /// A tensor that is filled with values of its own.
  Tensor make(MatrixType type, s64 rows, s64 columns, s64 count, Distribution distribution);
  void make_part(int part);
  void make_weights(int part);
  void make_groups();

  bool has_peer_d() const;
  MatrixType peer_type() const;
  AnyView whole_b(int set) const;
  AnyView dense_b(int part, int set) const;
  AnyOperand operand_a(const AnyView& view) const;
  AnyOperand operand_b(int set) const;
  library::Recipe later_recipe(int set) const;

  Problem problem_;
  int sets_;
  u64 next_seed_;
  Tensor a_;
  Tensor b_;
  Tensor c_;
  Tensor d_;
  Tensor peer_d_;
  Tensor a_scales_;
  Tensor residual_;
  Tensor d_scale_;
  Tensor abs_max_;
  std::array<Part, 2> parts_;
  std::vector<Tensor> inputs_;
  std::vector<int> ends_on_host_;
  Tensor ends_;
  std::array<Prologue, 2> prologues_;
  StructuredOperands structured_;
  Listing listing_;
  Ending ending_;
};

}  // namespace kukri::profiler
