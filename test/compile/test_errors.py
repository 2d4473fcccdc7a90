"""A mistake gives one error, which names it."""

import re

import pytest


def only_error(result):
    assert result.returncode != 0
    errors = re.findall(r"^.*error:.*$", result.stdout, re.MULTILINE)
    assert len(errors) == 1, result.stdout
    return errors[0]


@pytest.mark.parametrize(
    ("config", "rule"),
    [
        (".tile = {128, 100, 64}", "a multiple of 8, up to 256"),
        (".tile = {128, 256, 64}, .stages = 5", "do not fit in shared memory"),
        (".tile = {256, 256, 64}", "do not fit in a thread's registers"),
        (".cluster = {4, 4}", "a product of at most 8"),
    ],
)
def test_an_illegal_config(nvcc, config, rule):
    assert rule in only_error(nvcc(nvcc.program(config))).replace("\\'", "'")


def test_an_older_standard(nvcc):
    assert "-std=c++20" in only_error(nvcc("#include <kukri/gemm.h>", std="c++17"))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ('if (sum < 0) printf("negative"); return sum;', "serialized"),
        ("float v[200]; fill(v, sum); return mix(v);", "spill"),
    ],
)
def test_the_build_refuses_slow_code(nvcc, body, complaint):
    declarations = f"""
    __device__ void fill(float (&v)[200], float x) {{
      KUKRI_UNROLL for (int i = 0; i < 200; ++i) asm volatile("add.f32 %0, %1, %1;" : "=f"(v[i]) : "f"(x + i));
    }}
    __device__ float mix(float (&v)[200]) {{
      KUKRI_UNROLL for (int i = 0; i < 199; ++i) asm volatile("mul.f32 %0, %0, %1;" : "+f"(v[199]) : "f"(v[i]));
      return v[199];
    }}
    struct Slow {{ __device__ float operator()(float sum) const {{ {body} }} }};
    """
    source = nvcc.program(
        ".tile = {64, 8}, .blocks_per_sm = 2", "Fused{Slow{}, inputs(), outputs(Store{d})}", declarations
    )
    result = nvcc(source, launcher=[nvcc.root / "cmake" / "refuse_slow_code.sh"])
    assert result.returncode != 0
    assert complaint in result.stdout
