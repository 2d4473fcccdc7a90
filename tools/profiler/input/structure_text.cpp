#include "input/structure_text.h"

#include "input/settings_reader.h"

namespace kukri::profiler {
namespace {

// Each list is in the order of its values.
const std::vector<std::string> kSides{"left", "right"};
const std::vector<std::string> kFills{"lower", "upper"};
const std::vector<std::string> kDiagonals{"nonunit", "unit"};
const std::vector<std::string> kBlasModes{"symmetric", "hermitian"};

/// For TRMM and SYMM, the field A is always the square matrix.
bool trades_operands(OperationKind kind, const Structuring& structure) {
  return structure.side == Operand::B && kind != OperationKind::Sparse;
}

class StructureReader : SettingsReader {
 public:
  using SettingsReader::SettingsReader;

  Problem read(OperationKind kind) const {
    const Structuring structure{static_cast<Operand>(word("side_mode", kSides)),
                                static_cast<Uplo>(word("fill_mode", kFills)),
                                static_cast<Diag>(word("diag_type", kDiagonals)), word("blas_mode", kBlasModes) == 1,
                                parse_switch(prefix_ + "mirror", text("mirror", "false"))};
    Settings product{{"suite", text("suite")}, {"name", text("name")}};
    for (const ProblemField& field : structure_fields(kind)) product[field.name] = text(field.name);
    if (kind != OperationKind::Sparse) add_blas_defaults(kind, structure, product);
    if (trades_operands(kind, structure)) std::swap(product["A"], product["B"]);
    Problem problem = make_problem(product, prefix_);
    problem.operation = kind;
    problem.structure = structure;
    if (problem.quantized()) throw UsageError("{}B: {} takes no quantised weights", prefix_, word_for(kind));
    if (kind == OperationKind::Sparse) check_sparse(problem);
    if (is_rank_update(kind)) problem.b = turned(problem);
    return problem;
  }

 private:
  /// Matrices are column-major f32, or have the type and the layout that A or else B is given.
  void add_blas_defaults(OperationKind kind, const Structuring& structure, Settings& product) const {
    const TypeName a(prefix_ + "A", text("A"));
    const TypeName b(prefix_ + "B", text("B"));
    const DataType unnamed =
        a.element.value_or(b.element.value_or(structure.hermitian ? DataType::CF32 : DataType::F32));
    for (const char* name : {"A", "B", "C"}) {
      const TypeName given(prefix_ + name, text(name, name[0] == 'C' ? text("D").c_str() : ""));
      const MatrixType type = given.over({name[0] == 'C' ? usual_output(unnamed) : unnamed, ColumnMajor});
      product[name] = given.is_tf32 ? print_type("tf32", type) : print_type(name_of(type.element), type);
    }
    if (is_rank_update(kind)) {
      if (a.over({unnamed, ColumnMajor}) != b.over(a.over({unnamed, ColumnMajor})))
        throw UsageError("{}B: it has the type and the layout of A", prefix_);
      product["m"] = product["n"];
    } else {
      product["k"] = product[structure.side == Operand::A ? "m" : "n"];
    }
  }

  void check_sparse(const Problem& problem) const {
    if (!detail::can_be_sparse(problem.a.element))
      throw UsageError("{}A: a sparse product has f16, bf16, fp8, s8 or u8 operands", prefix_);
    if (problem.steps.gated) throw UsageError("{}epilogue: the profiler has no gated sparse weights", prefix_);
  }

  static MatrixType turned(const Problem& problem) {
    MatrixType type = AnyView{problem.a}.transposed().type;
    type.conjugate = is_complex(type.element) && type.conjugate != problem.structure.hermitian;
    return type;
  }
};

}  // namespace

std::span<const ProblemField> structure_fields(OperationKind kind) {
  static const auto kFields = [] {
    constexpr ProblemField kOwn[] = {
        {"side_mode", "left|right", "Where the sparse, triangular or symmetric matrix stands (left)"},
        {"fill_mode", "lower|upper", "The half that is read, or in a rank update written (lower)"},
        {"diag_type", "nonunit|unit", "The diagonal of a triangular matrix (nonunit)"},
        {"blas_mode", "symmetric|hermitian", "Whether the other half is conjugated (symmetric)"},
        {"mirror", "BOOL", "Whether a rank update writes both halves"}};
    std::vector<ProblemField> all(std::begin(kOwn), std::end(kOwn));
    std::ranges::copy(problem_fields(), std::back_inserter(all));
    std::vector<std::vector<ProblemField>> fields;
    for (const std::string own : {"m n k A B C D side_mode epilogue", "n k A C fill_mode blas_mode mirror",
                                  "n k A B C fill_mode blas_mode mirror", "m n A side_mode fill_mode diag_type B D",
                                  "m n A B C side_mode fill_mode blas_mode"}) {
      fields.emplace_back();
      for (const std::string& name : split(own + " alpha beta batch_count accum math", ' '))
        fields.back().push_back(*std::ranges::find(all, name, &ProblemField::name));
    }
    return fields;
  }();
  return kFields.at(static_cast<int>(kind) - static_cast<int>(OperationKind::Sparse));
}

Problem make_structured_problem(OperationKind kind, const Settings& settings, const std::string& prefix) {
  return StructureReader(settings, prefix).read(kind);
}

Settings print_structured(const Problem& problem) {
  const auto [side, uplo, diag, hermitian, mirrored] = problem.structure;
  Settings texts{{"side_mode", kSides[static_cast<int>(side)]},
                 {"fill_mode", kFills[static_cast<int>(uplo)]},
                 {"diag_type", kDiagonals[static_cast<int>(diag)]},
                 {"blas_mode", kBlasModes[hermitian ? 1 : 0]},
                 {"mirror", fmt::format("{}", mirrored)}};
  for (const ProblemField& field : problem_fields()) texts[field.name] = print_field(problem, field.name);
  if (trades_operands(problem.operation, problem.structure)) std::swap(texts["A"], texts["B"]);
  if (is_rank_update(problem.operation)) texts["B"] = texts["A"];
  return texts;
}

}  // namespace kukri::profiler
