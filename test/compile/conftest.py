"""Compiles snippets as a user would: with nvcc, the include folder and an architecture."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PROGRAM = """
#include <kukri/gemm.h>
using namespace kukri;
{declarations}
Status multiply(const bf16* in, bf16* out, int size) {{
  MatrixView<const bf16, RowMajor> a{{in, size, size}};
  MatrixView<const bf16, ColumnMajor> b{{in, size, size}};
  MatrixView<bf16, RowMajor> d{{out, size, size}};
  auto epilogue = {epilogue};
  constexpr Config config{{{config}}};
  return Gemm<decltype(a), decltype(b), decltype(epilogue), config>{{}}(a, b, epilogue);
}}
"""


class Compiler:
    root = ROOT

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def program(config=".tile = {128, 256, 64}, .cluster = {2, 1}", epilogue="d", declarations=""):
        return PROGRAM.format(config=config, epilogue=epilogue, declarations=declarations)

    def __call__(self, source, *flags, arch="-gencode=arch=compute_90a,code=sm_90a", std="c++20", launcher=()):
        path = self.folder / "source.cu"
        path.write_text(source)
        command = [*launcher, os.environ["KUKRI_NVCC"], f"-std={std}", f"-I{ROOT}/include", *arch.split(), path]
        return subprocess.run(
            [*command, *(flags or ["-c"])],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )


@pytest.fixture
def nvcc(tmp_path):
    return Compiler(tmp_path)
