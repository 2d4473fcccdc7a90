"""The CUTLASS 2.x layer says what it does not cover, and stays out of the way unless it is asked for."""

import pytest

GEMM = """
#include <cutlass/gemm/device/gemm.h>
using namespace cutlass;
using Rows = layout::RowMajor;
Status run() {{ return gemm::device::Gemm<{}>{{}}(); }}
"""


@pytest.mark.parametrize(
    "source",
    [
        "#include <cutlass/gemm/device/gemv.h>\ncutlass::gemm::device::Gemv<float> gemv;",
        GEMM.format("float, layout::ColumnMajorInterleaved<32>, float, Rows, float, Rows"),
        GEMM.format("half_t, Rows, int8_t, Rows, float, Rows"),
        GEMM.format("float, Rows, float, Rows, float, Rows, double"),
    ],
    ids=["class", "layout", "mixed types", "wider sums"],
)
def test_what_is_not_covered_says_so(nvcc, source):
    result = nvcc(source, "-c", f"-I{nvcc.root}/include/compat", "-DKUKRI_CUTLASS_CONFIG=.tile={32}")
    assert result.returncode != 0
    assert "the CUTLASS 2.x layer" in next(line for line in result.stdout.splitlines() if "error" in line)


def test_every_header_can_be_included(nvcc):
    folder = nvcc.root / "include" / "compat"
    source = "".join(f"#include <{path.relative_to(folder)}>\n" for path in sorted(folder.rglob("*.h")))
    result = nvcc(source, "-c", f"-I{folder}")
    assert (result.returncode, result.stdout) == (0, "")


def test_kukri_itself_takes_no_name_of_cutlass(nvcc):
    """So NVIDIA's headers can share a source file with it."""
    result = nvcc("#include <kukri/gemm.h>", "-E", "-Xcompiler=-dD,-P")
    assert result.returncode == 0
    assert "cutlass" not in result.stdout.lower()
    assert "namespace kukri" in result.stdout
