"""Measures what nvcc takes over one named Gemm, gemm() and a 2.x Gemm, beside an empty file. It needs no GPU."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

INCLUDE = Path(__file__).resolve().parents[2] / "include"

PROGRAM = """
#include <kukri/gemm.h>
using namespace kukri;
Status multiply(const bf16* in, bf16* out, int size) {{
  MatrixView<const bf16, RowMajor> a{{in, size, size}};
  MatrixView<const bf16, ColumnMajor> b{{in, size, size}};
  MatrixView<bf16, RowMajor> d{{out, size, size}};
  return {function}(a, b, d);
}}
"""

FOR_CUTLASS = """
#include <cutlass/gemm/device/gemm.h>
using namespace cutlass;
using Gemm = gemm::device::Gemm<bfloat16_t, layout::RowMajor, bfloat16_t, layout::ColumnMajor, bfloat16_t,
                                layout::RowMajor, float, arch::OpClassTensorOp, arch::Sm80>;
Status multiply(const bfloat16_t* in, bfloat16_t* out, int size) {
  return Gemm{}({{size, size, size}, {in, size}, {in, size}, {out, size}, {out, size}, {1, 0}});
}
"""

NAMED = "Gemm<decltype(a), decltype(b), decltype(d), Config{.tile = {128, 256, 64}, .cluster = {2, 1}}>{}"
SOURCES = {
    "One named Gemm": PROGRAM.format(function=NAMED),
    "gemm()": PROGRAM.format(function="gemm"),
    "One 2.x Gemm": FOR_CUTLASS,
}


class Cost(NamedTuple):
    seconds: float  # Of the processor.
    megabytes: float  # At the peak.


def cost(nvcc: str, source: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "time.txt")
        Path(folder, "source.cu").write_text(source)
        command = ["/usr/bin/time", "--format=%U %S %M", f"--output={report}", nvcc, "-std=c++20", f"-I{INCLUDE}"]
        command += [f"-I{INCLUDE / 'compat'}", "-gencode=arch=compute_90a,code=sm_90a", "-c", "source.cu"]
        subprocess.run(command, cwd=folder, check=True)
        user, system, kilobytes = map(float, report.read_text().split())
    return Cost(user + system, kilobytes / 1000)


def mean(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.mean, zip(*costs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvcc", default="nvcc", help="its name on PATH, or its absolute path")
    parser.add_argument("--runs", type=int, default=8)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    # The speed of a shared machine drifts within seconds, so each source lies between two empty files.
    empty = [cost(options.nvcc, "")]
    costs: dict[str, list[Cost]] = {name: [] for name in SOURCES}
    for _ in range(options.runs):
        for name, source in SOURCES.items():
            costs[name].append(cost(options.nvcc, source))
            empty.append(cost(options.nvcc, ""))

    base = mean(empty)
    print(f"{'Source':16}{'Seconds':>8}{'Ratio':>7}{'Megabytes':>11}{'Ratio':>7}")
    for name, runs in ({"An empty file": empty} | costs).items():
        seconds, megabytes = mean(runs)
        print(f"{name:16}{seconds:8.1f}{seconds / base.seconds:7.2f}{megabytes:11.0f}{megabytes / base.megabytes:7.2f}")


if __name__ == "__main__":
    main()
