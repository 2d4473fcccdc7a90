"""What must compile, and in how much memory."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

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


def test_no_exported_function_gives_a_kernel_to_the_runtime():
    # Another shared library's copy may run in its place, with a CUDA runtime that does not know the kernel.
    library = os.environ["KUKRI_BUILD_DIR"] + "/bin/libones_hopper.so"
    exported = set(subprocess.check_output(["nm", "-D", "--defined-only", library], text=True).split())
    code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", library], text=True)
    takes_kernel = re.compile(r"<cuda(LaunchKernel|Func|Occupancy)\w*>$", re.MULTILINE)
    functions = [text for text in code.split("\n\n") if takes_kernel.search(text)]
    users = {re.search(r"<([^>.]+)", text)[1] for text in functions}
    assert users
    assert users & exported == set()


def test_one_gemm_takes_little_more_memory_than_an_empty_file(nvcc):
    def peak_megabytes(source):
        result = nvcc(source, launcher=["/usr/bin/time", "--format=%M"])
        assert result.returncode == 0, result.stdout
        return int(result.stdout.split()[-1]) / 1000

    # nvcc 13.0 can take hundreds of megabytes over one constant; docs/contributing.md names the kind.
    assert peak_megabytes(nvcc.program()) < min(600, 1.5 * peak_megabytes(""))
