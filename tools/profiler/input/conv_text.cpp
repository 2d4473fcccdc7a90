#include "input/conv_text.h"

#include <kukri/conv/checks.h>

#include "input/settings_reader.h"

namespace kukri::profiler {
namespace {

const std::vector<std::string> kPasses{"fprop", "dgrad", "wgrad"};

/// The letters that name an axis, and the extents of the filter and of the output along it.
struct AxisNames {
  std::string input;
  std::string filter;
  std::string output;
};

std::span<const AxisNames> axis_names(int dimensions) {
  static const AxisNames kNames[] = {{"d", "t", "z"}, {"h", "r", "p"}, {"w", "s", "q"}};
  return std::span(kNames).last(dimensions);
}

/// The fields that a GEMM has too.
constexpr const char* kCommonFields[] = {"alpha", "beta", "accum", "math", "epilogue"};

/// The fields that give the types of A, B and D in each pass.
constexpr const char* kRoles[][3] = {
    {"Activation", "Filter", "Output"}, {"Output", "Filter", "Activation"}, {"Output", "Activation", "Filter"}};

class ConvReader : SettingsReader {
 public:
  using SettingsReader::SettingsReader;

  Problem read(OperationKind kind) const {
    if (word("conv_mode", {"cross", "conv"}) != 0)
      throw UsageError("{}conv_mode: Kukri does not flip the filter; use cross", prefix_);
    const int pass = word("conv_kind", kPasses);
    Problem problem = make_problem(product_settings(pass), prefix_);
    const Steps& steps = problem.steps;
    if (problem.quantized() || is_complex(problem.a.element) || steps.gated || steps.rotary || steps.scatter ||
        steps.block_scales)
      throw UsageError(
          "the profiler's convolutions have real operands of one width, and no gated, rotary, scatter or block_scales");
    Convolution& convolution = problem.convolution.emplace(geometry(kind == OperationKind::Conv3d));
    convolution.pass = static_cast<ConvPass>(pass + 1);
    const detail::ConvShape shape(convolution);
    if (const Status status = detail::check_shape(shape); !status.ok()) throw UsageError("{}", status.message());
    const auto [m, n, k] = shape.product().values;
    std::tie(problem.m, problem.n, problem.k) = std::tuple(m, n, k);
    problem.a.layout = detail::layout_of(shape.pass, Operand::A);
    problem.b.layout = detail::layout_of(shape.pass, Operand::B);
    problem.operation = kind;
    problem.suite = text("suite").empty() ? kPasses[pass] : fmt::format("{} {}", text("suite"), kPasses[pass]);
    return problem;
  }

 private:
  /// In a table, a column "filter" may well hold its extent.
  bool filter_is_extent() const { return std::isdigit(static_cast<unsigned char>(text("Filter")[0])) != 0; }

  /// Without its layout. Nothing if it is not given.
  std::string element(const std::string& name) const {
    std::vector<std::string> parts = split(name == "Filter" && filter_is_extent() ? "" : text(name), ':');
    parts.resize(std::max<std::size_t>(2, parts.size()));
    if (!parts[1].empty())
      parse_word(prefix_ + name + "'s layout", parts[1], std::vector<std::string>{"nhwc", "ndhwc", "*"});
    return TypeName(prefix_ + name, parts[0]).element ? parts[0] : "";
  }

  /// An operand whose type is not given has that of the other, or else of the result.
  Settings product_settings(int pass) const {
    const auto [a, b, d] = kRoles[pass];
    Settings settings{{"name", text("name")}, {"A", element(a)}, {"B", element(b)}, {"D", element(d)}};
    if (settings["A"].empty() && settings["B"].empty()) settings["A"] = settings["D"];
    for (const char* name : kCommonFields) settings[name] = text(name);
    return settings;
  }

  Convolution geometry(bool is_3d) const {
    const int dimensions = is_3d || integer("d", 1, 1) > 1 ? 3 : 2;
    const s64 groups = integer("g", 1, 1);
    const auto images = [&](s64 count, s64 channels) {
      return AnyImages{.dimensions = dimensions, .count = count, .channels = channels, .ld = channels};
    };
    Convolution c{.x = images(integer("n", 1, 1), integer("c", is_3d ? 32 : 64, 1)), .geometry = {.groups = groups}};
    c.f = images(integer("k", is_3d ? 32 : 64, 1), c.x.channels / groups);
    c.y = images(c.x.count, c.f.count);
    ConvGeometry& g = c.geometry;
    for (PerAxis* each : {&c.x.extent, &c.f.extent, &g.padding, &g.padding_after, &g.stride, &g.dilation})
      each->count = dimensions;
    const s64 taps = integer(filter_is_extent() ? "Filter" : "filter_size", 3, 1);
    for (int i = 0; const auto& [axis, filter, output] : axis_names(dimensions)) {
      c.x.extent.values[i] = integer(axis, axis == "d" ? 8 : is_3d ? 14 : 16, 1);
      c.f.extent.values[i] = integer(filter, taps, 1);
      g.stride.values[i] = integer("stride_" + axis, integer("stride", 1, 1), 1);
      g.dilation.values[i] = integer("dilation_" + axis, integer("dilation", 1, 1), 1);
      g.padding.values[i] = g.padding_after.values[i] = integer("pad_" + axis, integer("padding", 1, 0), 0);
      if (!text(output).empty()) reach(c, i, output);
      ++i;
    }
    c.y.extent = output_extent(c.x, c.f, g);
    return c;
  }

  /// Pads the end of an axis so that the output has the extent that a field gives.
  void reach(Convolution& c, int i, const std::string& name) const {
    ConvGeometry& g = c.geometry;
    const s64 wanted = integer(name, 0, 1);
    const s64 last = (wanted - 1) * g.stride[i] + (c.f.extent[i] - 1) * g.dilation[i] - g.padding[i];
    g.padding_after.values[i] = std::max<s64>(0, last + 1 - c.x.extent[i]);
    if (const s64 least = output_extent(c.x, c.f, g)[i]; least > wanted)
      throw UsageError("{}{}: even with no padding at the end it is {}, not {}", prefix_, name, least, wanted);
  }
};

}  // namespace

std::span<const ProblemField> conv_fields() {
  static constexpr ProblemField kFields[] = {
      {"conv_kind", "fprop|dgrad|wgrad", "The pass (all three)"},
      {"n", "INT", "Images (1)"},
      {"d", "INT", "Their depth (8 for conv3d)"},
      {"h", "INT", "Their height (16; 14 for conv3d)"},
      {"w", "INT", "Their width (the same)"},
      {"c", "INT", "Their channels (64; 32 for conv3d)"},
      {"k", "INT", "Filters (the same)"},
      {"t", "INT", "Their depth"},
      {"r", "INT", "Their height"},
      {"s", "INT", "Their width"},
      {"z", "INT", "The output's depth, which sets the padding at the end"},
      {"p", "INT", "Its height"},
      {"q", "INT", "Its width"},
      {"g", "INT", "Groups (1)"},
      {"pad_d", "INT", ""},
      {"pad_h", "INT", ""},
      {"pad_w", "INT", ""},
      {"stride_d", "INT", ""},
      {"stride_h", "INT", ""},
      {"stride_w", "INT", ""},
      {"dilation_d", "INT", ""},
      {"dilation_h", "INT", ""},
      {"dilation_w", "INT", ""},
      {"filter_size", "INT", "The filters' extent along every axis that has none of its own (3)"},
      {"padding", "INT", "The same for the padding (1)"},
      {"stride", "INT", "The same for the stride (1)"},
      {"dilation", "INT", "The same for the dilation (1)"},
      {"Activation", "TYPE", "Of the input or its gradient; the only layouts are nhwc and ndhwc (bf16)"},
      {"Filter", "TYPE", "Of the filters or their gradient"},
      {"Output", "TYPE", "Of the output or its gradient"},
      {"conv_mode", "cross", "The only one"},
      {"alpha", "REAL", ""},
      {"beta", "REAL", ""},
      {"accum", "TYPE", ""},
      {"math", "WORD", ""},
      {"epilogue", "STEP+STEP", ""}};
  return kFields;
}

const std::map<std::string, std::string>& conv_aliases() {
  static const auto kAliases = [] {
    std::map<std::string, std::string> aliases{{"groups", "g"}, {"input_n", "n"}, {"input_c", "c"}, {"filter_k", "k"}};
    for (const auto& [input, filter, output] : axis_names(3))
      aliases.insert({{"input_" + input, input}, {"filter_" + filter, filter}, {"output_" + output, output}});
    return aliases;
  }();
  return kAliases;
}

std::string conv_column(const std::string& heading) {
  static const std::map<std::string, std::string> kWords{
      {"suite", "suite"},   {"name", "name"},      {"batch", "n"},
      {"depth", "d"},       {"height", "h"},       {"width", "w"},
      {"in_channels", "c"}, {"out_channels", "k"}, {"kernel_size", "filter_size"}};
  for (const auto* names : {&kWords, &conv_aliases()}) {
    if (names->contains(heading)) return names->at(heading);
  }
  for (const ProblemField& field : conv_fields()) {
    if (lower_case(field.name) == heading) return field.name;
  }
  return {};
}

Problem make_conv_problem(OperationKind kind, const Settings& settings, const std::string& prefix) {
  return ConvReader(settings, prefix).read(kind);
}

Settings print_conv(const Problem& problem) {
  const auto& [pass, x, f, y, g] = problem.convolution.value_or(Convolution{});
  const int number = static_cast<int>(pass) - 1;
  Settings texts{{"conv_kind", kPasses[number]}, {"conv_mode", "cross"}};
  const auto put = [&](const std::string& name, s64 value) { texts[name] = std::to_string(value); };
  put("n", x.count);
  put("c", x.channels);
  put("k", f.count);
  put("g", g.groups);
  for (int i = 0; const auto& [axis, filter, output] : axis_names(x.dimensions)) {
    put(axis, x.extent[i]);
    put(filter, f.extent[i]);
    put(output, y.extent[i]);
    put("pad_" + axis, g.padding[i]);
    put("stride_" + axis, g.stride[i]);
    put("dilation_" + axis, g.dilation[i++]);
  }
  for (int i = 0; const char* operand : {"A", "B", "D"}) {
    const std::string element = split(print_field(problem, operand), ':')[0];
    texts[kRoles[number][i++]] = element + (x.dimensions == 3 ? ":ndhwc" : ":nhwc");
  }
  for (const char* name : kCommonFields) texts[name] = print_field(problem, name);
  return texts;
}

std::string conv_title(const Problem& problem) {
  const auto& [pass, x, f, y, g] = problem.convolution.value_or(Convolution{});
  const auto sides = [&](const PerAxis& each) {
    return fmt::format("{}", fmt::join(std::span(each.values, each.count), "x"));
  };
  std::string title = fmt::format("{} {}x{}x{} -> {}x{} by {}", kPasses[static_cast<int>(pass) - 1], x.count,
                                  sides(x.extent), x.channels, sides(y.extent), y.channels, sides(f.extent));
  return g.groups > 1 ? fmt::format("{} in {} groups", title, g.groups) : title;
}

}  // namespace kukri::profiler
