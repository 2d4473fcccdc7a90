"""Each architecture compiles, and the code holds the instructions that the documentation promises."""

import os
import re
import subprocess

import pytest
from wgmma_hazards import find_hazards

KERNEL = """
Status run_{number}(const {a}* a, const {b}* b, {d}* d) {{
  return gemm<Config{{{config}}}>(MatrixView<const {a}, RowMajor>{{a, 9, 9}},
                                  MatrixView<const {b}, ColumnMajor>{{b, 9, 9}}, MatrixView<{d}, RowMajor>{{d, 9, 9}});
}}
"""
SMALL = ".tile = {64, 64}"
MULTISTAGE = ".mainloop = Loop::Multistage, " + SMALL


def program(*kernels):
    bodies = (KERNEL.format(number=i, a=a, b=b, d=d, config=config) for i, (a, b, d, config) in enumerate(kernels))
    return "#include <kukri/gemm.h>\nusing namespace kukri;\n" + "".join(bodies)


def disassemble(nvcc, source, arch):
    launcher = [nvcc.root / "cmake" / "refuse_slow_code.sh"]
    result = nvcc(source, "-cubin", "-o", "out.cubin", arch=f"-arch=sm_{arch}", launcher=launcher)
    assert result.returncode == 0, result.stdout
    return subprocess.check_output([os.environ["KUKRI_NVDISASM"], nvcc.folder / "out.cubin"], text=True)


def test_hopper_instructions(nvcc):
    promised = {
        r"HGMMA.64x64x16.F32.BF16": ("bf16", "bf16", "bf16", SMALL),
        r"HGMMA.64x64x16.F16": ("f16", "f16", "f16", ".math = Math::F16Accumulation, " + SMALL),
        r"HGMMA.64x64x8.F32.TF32": ("f32", "f32", "f32", ".math = Math::SplitF32, " + SMALL),
        r"QGMMA.64x64x32.F32.E4M3.E5M2": ("e4m3", "e5m2", "f32", SMALL),
        r"IGMMA.64x64x32.U8.S8.SAT": ("u8", "s8", "s32", ".math = Math::Saturating, " + SMALL),
        r"IMMA.16832.S8.S8.SAT": ("s8", "s8", "s32", ".math = Math::Saturating, " + MULTISTAGE),
        r"DMMA.16x8x8": ("f64", "f64", "f64", SMALL),
    }
    code = disassemble(nvcc, program(*promised.values()), "90a")
    for instruction in [*promised, "UTMALDG", "UTMASTG", "STSM", "LDGSTS", "LDSM"]:
        assert re.search(instruction, code), instruction
    assert find_hazards(code) == []


def test_sums_are_read_only_after_their_wait(nvcc):
    source = """
    #include <kukri/gemm.h>
    using namespace kukri;
    Status run(MatrixView<bf16, RowMajor> a, Quantized<bf16, WeightFormat{WeightType::U4, 128, true}> w) {
      KUKRI_TRY(gemm<Config{.tile = {8, 128}, .blocks_per_sm = 2}>(a, w, a));
      KUKRI_TRY(gemm<Config{.tile = {128, 256}}>(a, w, a));
      return gemm<Config{.tile = {8, 64}}>(a, a.transposed(), a);
    }
    """
    code = disassemble(nvcc, source, "90a")
    assert find_hazards(code) == []
    assert find_hazards(code.replace("gsb0, 0x0", "gsb0, 0x1")) != []


def test_a_chunk_is_stored_while_the_next_input_is_on_its_way(nvcc):
    source = nvcc.program(
        ".tile = {128, 128}, .teams = 2", "Fused{op::Add{}, inputs(PerElement{d}), outputs(Store{d})}"
    )
    order = " ".join(re.findall(r"\b(LDGSTS|LDGDEPBAR|DEPBAR|LDSM|STSM)\b", disassemble(nvcc, source, "90a")))
    assert "LDGSTS LDGDEPBAR STSM" in order
    assert "LDGSTS LDGDEPBAR DEPBAR STSM" not in order


def test_the_largest_promoted_tiles_do_not_spill(nvcc):
    large = ".tile = {256, 128}, .cluster = {1, 2}"
    kernels = [("f32", "f32", "f32", ".math = Math::SplitF32, " + large), ("e4m3", "e4m3", "bf16", large)]
    assert find_hazards(disassemble(nvcc, program(*kernels), "90a")) == []


@pytest.mark.parametrize("arch", [80, 86, 89, 100, 120])
def test_other_architectures(nvcc, arch):
    kernels = [("bf16", "bf16", "bf16", ""), ("e4m3", "e4m3", "f32", MULTISTAGE), ("f64", "f64", "f64", SMALL)]
    code = disassemble(nvcc, program(*kernels), arch)
    assert "HMMA.16816.F32.BF16" in code
    assert "DMMA" in code
    assert "GMMA" not in code


@pytest.mark.parametrize(("unroll", "steps"), [(1, 1), (4, 4), (0, 16)])
def test_unrolling(nvcc, unroll, steps):
    config = f".tile = {{64, 32, 16}}, .thread_tile = {{4, 2}}, .unroll = {unroll}"
    code = disassemble(nvcc, program(("f32", "f32", "f32", config)), 80)
    assert len(re.findall(r"\bFFMA\b", code)) == 4 * 2 * steps
    assert "MMA." not in code
