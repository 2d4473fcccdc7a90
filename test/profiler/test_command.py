"""Flags, sweeps and kernel names."""

import re
import time

import pytest

SMALL = ["--m=72", "--n=40", "--k=24", "--cta_m=64", "--cta_n=64"]
TILE = SMALL[3:]


def test_without_a_gpu_it_verifies_and_gives_no_speed(profiler):
    output = profiler(*SMALL).stdout
    assert "No GPU was found" in output
    assert "     Disposition: Passed\n" in output
    assert "FLOP/s" not in output


def test_the_help_starts_with_examples_and_is_short(profiler):
    lines = profiler("--help").stdout.splitlines()
    assert lines[0] == "Examples:"
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 120


def test_it_describes_itself(profiler):
    assert "  --nonzero-floor=REAL " in profiler("--help-all").stdout
    assert re.fullmatch(r"Kukri \d+\.\d+\.\d+\n", profiler("--version").stdout)
    assert profiler("--device-info", "--version=no", "--help=false").stdout.startswith("the emulator: sm_90")


@pytest.mark.parametrize("flag", ["--op_class=tensorop", "--inst_m=64", "--inst_k=16"])
def test_a_filter_on_the_instruction_runs_a_tensor_core_kernel(profiler, flag):
    (row,) = profiler.rows(*SMALL, flag)
    assert (row["op_class"], row["instruction"], row["Disposition"]) == ("tensorop", "wgmma", "passed")


def test_op_class_needs_no_tile(profiler):
    (row,) = profiler.plan("--m=4096", "--op_class=tensorop")
    assert row["op_class"] == "tensorop"


def test_the_flags_of_the_method_run_together(profiler):
    flags = (
        "--short-list --max-sms=2 --max-workspace=0 --batch-invariant --providers=cutlass --warmup-iterations=1 "
        "--profiling-iterations=2 --workspace-count=1 --dist=identity --seed=1 --devices=0 --epsilon=0.01 "
        "--nonzero-floor=1 --sort-results-flops-per-sec"
    )
    (row,) = profiler.rows(*SMALL, *flags.split())
    assert (row["Disposition"], row["workspace_bytes"]) == ("passed", 0)


def test_ranges_include_their_end_and_m_varies_fastest(profiler):
    rows = profiler.plan("--problem-size::m=8:24:8,100", "--n=16:40:16", *TILE)
    assert [(row["m"], row["n"]) for row in rows] == [(m, n) for n in (16, 32) for m in (8, 16, 24, 100)]
    assert [row["Problem"] for row in rows] == list(range(1, 9))


def test_random_ranges_keep_to_their_bounds(profiler):
    rows = profiler.plan("--m=rand:100:200:4:8,randlg2:100:200:4:8", *TILE)
    assert len(rows) == 8
    assert all(100 <= row["m"] <= 200 and row["m"] % 8 == 0 for row in rows)


@pytest.mark.parametrize(
    ("word", "suggestion"),
    [
        ("--profiling_iterations=5", "--profiling-iterations?"),
        ("-k=5", "--k?"),
        ("k=5", "--k?"),
        ("--seed", "--seed=INT?"),
    ],
)
def test_a_mistyped_flag_warns_once_and_the_run_goes_on(profiler, word, suggestion):
    assert profiler(*TILE, "--mode=dry_run", word).stderr.count(f"did you mean {suggestion}") == 1


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--m=-4", '--m: "-4"'),
        ("--m=0", '--m: "0"'),
        ("--k=1e3", '--k: "1e3"'),
        ("--k=8:64:0", '--k: "0"'),
        ("--A=f17", '"f17" is not a type'),
        ("--A=s4", "4-bit types are for quantised weights"),
        ("--alpha=+-1", "not a finite number"),
        ("--B=f16:diagonal", '"diagonal" is none of row'),
        ("--alpha=nan", "not a finite number"),
        ("--operation=conv4d", '"conv4d" is none of gemm, conv2d, conv3d'),
        ("--epilogue=relu+gelu", "two activations"),
        ("--epilogue=scatter+row_max", "more than one of quantize, scatter"),
        ("--epilogue=row_median", '"median" is none of sum'),
        ("--prologue=gather_a+gather_a_k", "gathers one operand twice"),
        ("--dist=uniform,least:1", '"least" is none of min'),
        ("--workloads=missing.csv", "missing.csv: No such file"),
        ("--functor=missing.h:F", "missing.h: No such file"),
        ("--output=missing/r", "cannot write missing/r.gemm.csv"),
        ("--autotune", "a search needs a GPU"),
        ("--kernels=nothing_like_it", "no kernel matches --kernels=nothing_like_it"),
        ("stray", '"stray" is not a flag'),
    ],
)
def test_a_bad_value_is_named(profiler, flag, cause):
    assert cause in profiler(flag, status=2).stderr


@pytest.mark.parametrize("flags", [["--m=1:2000000000"], ["--m=1:1000", "--n=1:1000", "--k=1:1000"]])
def test_a_sweep_past_the_limit_is_refused_at_once(profiler, flags):
    start = time.monotonic()
    assert "more than 100000 runs" in profiler(*flags, status=2).stderr
    assert time.monotonic() - start < 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--m=100000"], "too large for the emulator"),
        ([*SMALL, "--stages=99"], "stages must be"),
        (["--A=f16", "--B=f32"], "--A=f16 --B=f32: A and B must have the same type"),
        (["--kernels=kukri*nothing"], "no kernel matches --kernels=kukri*nothing"),
    ],
)
def test_it_fails_if_nothing_ran(profiler, flags, cause):
    assert cause in profiler(*flags, status=1).stderr


def test_a_2x_name_instantiates_its_configuration(profiler):
    name = "cutlass_tensorop_h16816gemm_128x32_32x5_tn_align2"
    (row,) = profiler.rows(*SMALL[:3], f"--kernels={name}")
    assert (row["Operation"], row["Disposition"]) == (name, "passed")
    assert [row[key] for key in ("cta_m", "cta_n", "cta_k", "stages", "inst_m")] == [128, 32, 32, 5, 16]
    assert [row[key] for key in ("A", "B", "C", "accum")] == ["f16:row", "f16:column", "f16:column", "f16"]


def test_flags_filter_a_broad_pattern(profiler):
    rows = profiler.plan("--kernels=sgemm", "--A=*:row", "--cta_m=64", "--ignore-kernels=_tt_")
    assert [row["Operation"] for row in rows] == ["cutlass_simt_sgemm_64x64_8x2_tn_align1"]


def test_a_rows_name_or_arguments_select_it_again(profiler):
    (first,) = profiler.plan("--m=4096")
    (named,) = profiler.plan("--m=4096", f"--kernels={first['Operation']}")
    assert named["Config"] == first["Config"]
    lines = profiler("--m=4096", "--mode=dry_run").stdout.splitlines()
    (arguments,) = [line.split()[1:] for line in lines if "Arguments:" in line]
    assert profiler.plan(*arguments)[0]["Config"] == first["Config"]


def test_enumerate_shows_the_resources_of_each_candidate(profiler):
    rows = profiler.rows("--mode=enumerate", "--m=1000000", "--kernels=kukri*_64x32_*")
    assert len({row["Operation"] for row in rows}) == len(rows) > 1
    assert all(row["registers"] > 0 and row["shared_bytes"] > 0 and 0 < row["occupancy"] <= 1 for row in rows)


def test_an_unwritable_cache_costs_one_warning(profiler, tmp_path):
    (tmp_path / "file").touch()
    profiler.environment["KUKRI_CACHE_DIR"] = str(tmp_path / "file" / "cache")
    assert profiler(*SMALL).stderr.count("cannot write the kernel cache") == 1
