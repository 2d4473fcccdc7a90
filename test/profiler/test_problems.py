"""Every kind of problem runs and is verified, and a bad kernel costs only its own row."""

import signal

import pytest

SMALL = ["--m=72", "--n=40", "--k=136", "--cta_m=64", "--cta_n=128"]

HEADER = """
#pragma once
#include <kukri/gemm.h>
namespace mine {
struct Shifted {
  __host__ __device__ float operator()(float x, float bias, float skip, kukri::ElementIndex at) const {
    return kukri::relu(x + bias) + skip + at.row;
  }
};
struct Wild {
  __host__ __device__ float operator()(float x, kukri::ElementIndex at) const {
    return at.column > 40 ? *reinterpret_cast<volatile float*>(8) : x;
  }
};
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        "--epilogue=swiglu+bias+clamp+residual+quantize --scaling=rows --A=e4m3 --D=e4m3",
        "--scaling=blocks --batching=groups_m --batch_count=3",
        "--B=s4 --weight_group=64 --zero_points --batch_count=2",
        "--batching=groups_k --batch_count=3 --A=f16:column --B=f16:row --beta=-1 --dist=sequential,delta:0.001",
        "--batching=array --batch_count=2 --A=fe4m3 --B=fe5m2 --C=f32 --D=fe4m3 --beta=1",
        "--prologue=gather_a+scale_b+f32_b --epilogue=scatter --index_range=9 --batching=groups_m --batch_count=3",
        "--prologue=gather_b_k --B=bf16:row --epilogue=relu+matrix_arg_max --batch_count=2",
        "--epilogue=row_log_sum_exp --scaling=blocks --batching=groups_k --batch_count=3",
        "--epilogue=bias+block_scales",
        "--functor=mine.h:mine::Shifted --inputs=column:bf16,element:f32:column,index",
    ],
)
def test_it_passes(profiler, tmp_path, flags):
    (tmp_path / "mine.h").write_text(HEADER, encoding="utf-8-sig", newline="\r\n")
    assert [row["Disposition"] for row in profiler.rows(*SMALL, *flags.split())] == ["passed"]


def test_a_functor_that_does_not_compile_is_quoted(profiler, tmp_path):
    (tmp_path / "bad.h").write_text("\nstruct F { float operator()(float x) const { return x + y; } };")
    assert 'functor(2): error: identifier "y"' in profiler(*SMALL, "--functor=bad.h:F", status=1).stderr


def test_a_crash_costs_only_its_row(profiler, tmp_path):
    (tmp_path / "mine.h").write_text(HEADER)
    flags = ["--m=8", "--n=8,64,16", "--k=8", *SMALL[3:], "--functor=mine.h:mine::Wild", "--inputs=index"]
    rows = profiler.rows(*flags, "--verification-enabled=false", "--early_start=off,on", status=1)
    assert [row["Disposition"] for row in rows] == ["not_verified"] * 2 + ["failed"] * 2 + ["not_verified"] * 2
    assert "Segmentation fault" in rows[2]["Reason"]


def test_an_interruption_keeps_the_finished_rows(profiler, tmp_path):
    process = profiler.start(
        "--m=64:1000", "--n=256", "--k=256", *SMALL[3:], "--brief", "--output=r", "--report=r.html"
    )
    printed = 0
    while printed < 2:
        line = process.stdout.readline()
        assert line
        printed += "passed" in line
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    rows = profiler.read_csv("r.gemm.csv")
    assert len(rows) >= 2
    assert all(row["Disposition"] == "passed" for row in rows)
    assert (tmp_path / "r.html").read_text().count('"Disposition":"passed"') == len(rows)


def test_a_long_sum_on_few_tiles_is_multicast(profiler):
    profiler("--mode=dry_run", "--A=bf16", "--m=640", "--n=384", "--k=12288", "--output=plan")
    (row,) = profiler.read_csv("plan.gemm.csv")
    assert int(row["cluster_m"]) * int(row["cluster_n"]) > 1
