"""nvcc takes every part. NVRTC and the emulator, on which the other tests run them, let device code call more."""

import pytest

PROLOGUE = """
#include <kukri/conv.h>
using namespace kukri;
template <class T> using Rows = MatrixView<T, RowMajor>;
template <class T> using Columns = MatrixView<T, ColumnMajor>;
Rows<bf16> rows;
Columns<bf16> columns;
Rows<e4m3> bytes;
Rows<float> scales;
IndexList list;
Groups groups;
const float* factors;
Quantized<bf16, WeightFormat{WeightType::U4, 128, true}> weights;
constexpr Config config{%s};
"""

CALLS = [
    "GroupedAlongK{columns, groups}, GatheredAlongK{rows, list}, rows",
    "GatheredAlongK{columns, list}, rows, Scatter{rows, list}",
    "GroupedAlongM{Gathered{rows, list}, groups}, Gated{columns, columns}, fuse(op::SwiGlu{}, Store{rows})",
    "scaled_along_k(rows, factors), Gathered{columns, list}, rows",
    "converted<bf16>(scales), weights, rows",
    "Gathered{Scaled{bytes, scales}, list}, Scaled{bytes.transposed(), scales.transposed()}, rows",
]


@pytest.mark.parametrize("config", ["", ".mainloop = Loop::Multistage, "])
def test_operands_that_no_example_has(nvcc, config):
    bodies = "".join(f"Status run_{i}() {{ return gemm<config>({call}); }}\n" for i, call in enumerate(CALLS))
    result = nvcc(PROLOGUE % (config + ".tile = {128, 128}") + bodies, "-ptx", "-Werror=all-warnings")
    assert result.returncode == 0, result.stdout


def test_convolutions_in_other_dimensions(nvcc):
    body = """
    ImageView<bf16, 1> line;
    ImageView<bf16, 3> volume;
    Status run() {
      KUKRI_TRY(conv_data_gradient<config>(line, line, {}, line));
      KUKRI_TRY(conv_weight_gradient<config>(volume, volume, {}, volume));
      return conv_data_gradient<Config{.mainloop = Loop::Multistage, .tile = {64, 64}}>(volume, volume, {}, volume);
    }
    """
    result = nvcc(PROLOGUE % ".tile = {128, 128}, .cluster = {2, 2}" + body, "-cubin", "-Werror=all-warnings")
    assert result.returncode == 0, result.stdout
