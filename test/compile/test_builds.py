"""What must compile, and how fast."""

import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PYTORCH_MACROS = [
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
]


def test_the_first_example_under_pytorchs_macros(nvcc):
    result = nvcc(
        (nvcc.root / "examples" / "01_first_gemm.cu").read_text(), "-c", "-Werror=all-warnings", *PYTORCH_MACROS
    )
    assert result.returncode == 0, result.stdout


def test_each_header_compiles_alone(nvcc):
    # The host compiler is several times quicker than nvcc. The headers of arch/ go through it with the toolkit's
    # keywords left in, so those alone need nvcc.
    include = nvcc.root / "include"
    host = [os.environ["KUKRI_CXX"], "-std=c++20", "-fsyntax-only", f"-I{nvcc.root}/tools/emulator/include"]
    host += [f"-I{include}", "-isystem", os.environ["KUKRI_TOOLKIT_INCLUDE_DIR"], "-xc++", "-"]
    device = [os.environ["KUKRI_NVCC"], "-std=c++20", f"-I{include}", "-arch=sm_90a", "-ptx", "-o", os.devnull]

    def errors(header):
        source = nvcc.folder / f"{header.parent.name}_{header.stem}.cu"
        source.write_text(f"#include <{header.relative_to(include)}>\n")
        command = [*device, source] if header.parent.name == "arch" else host
        result = subprocess.run(command, input=source.read_text(), capture_output=True, text=True, check=False)
        return result.stderr if result.returncode != 0 else ""

    headers = sorted((include / "kukri").rglob("*.h"))
    assert headers
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert "".join(pool.map(errors, headers)) == ""


def test_one_gemm_costs_at_most_four_empty_files(nvcc):
    def cost(source):
        """Processor seconds and peak megabytes."""
        result = nvcc(source, launcher=["/usr/bin/time", "--format=%U %S %M"])
        assert result.returncode == 0, result.stdout
        user, system, kilobytes = map(float, result.stdout.split()[-3:])
        return user + system, kilobytes / 1000

    # The speed of a shared machine drifts within seconds, so each Gemm lies between two empty files.
    runs = [(cost("")[0], *cost(nvcc.program()), cost("")[0]) for _ in range(16)]
    before, seconds, megabytes, after = map(statistics.mean, zip(*runs, strict=True))
    empty = (before + after) / 2
    report = f"One Gemm compiles in {seconds:.1f} s ({seconds / empty:.2f}x an empty file) and {megabytes:.0f} MB.\n"
    Path(os.environ["KUKRI_COMPILE_TIME_REPORT"]).write_text(report)
    assert seconds <= 4 * empty
    assert megabytes < 600
    # nvcc 13.0 can take hundreds of megabytes over one constant; docs/contributing.md names the kind.
    assert megabytes < 1.5 * cost("")[1]
