"""cutlass_profiler as a user runs it, with any GPU hidden."""

import csv
import os
import subprocess

import pytest

SMALL = ["--m=72", "--n=40", "--k=24"]
HEADER = "suite,name,m,n,k,batch,A,B,D,accumulator\n"


def profile(*arguments, **environment):
    return subprocess.run(
        [os.environ["KUKRI_PROFILER"], *map(str, arguments)],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", **environment},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_without_a_gpu_it_verifies_and_gives_no_speed():
    result = profile(*SMALL)
    assert result.returncode == 0, result.stderr
    assert "No GPU was found" in result.stdout
    assert "passed" in result.stdout
    assert "registers" in result.stdout
    assert "FLOP/s" not in result.stdout


def test_rows_report_what_ran(tmp_path):
    result = profile(*SMALL, "--cta_m=64", "--cta_n=64,100", "--cluster_n=2", f"--output={tmp_path}/r.csv")
    assert result.returncode == 0, result.stderr
    ran, refused = read_rows(tmp_path / "r.gemm.csv")
    assert (ran["Disposition"], ran["cta_k"], ran["cluster_n"], ran["GFLOPs"]) == ("passed", "64", "2", "")
    assert refused["Disposition"] == "not_supported"
    assert "multiple of 8" in result.stdout


def test_a_workload_table_runs_and_its_names_stay_text(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(HEADER + 'tiny,"=SUM(1,2)",72,40,24,2,bf16:row,bf16:column,bf16:row,f32\n')
    result = profile(f"--workloads={table}", f"--output={tmp_path}/r")
    assert result.returncode == 0, result.stderr
    assert read_rows(tmp_path / "r.gemm.csv")[0]["Name"] == "'=SUM(1,2)"


def test_a_bad_row_is_named_with_its_line(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(HEADER + "tiny,one,many,40,24,1,bf16:row,bf16:column,bf16:row,f32\n")
    result = profile(f"--workloads={table}")
    assert result.returncode == 2
    assert 'line 2: m: "many"' in result.stderr


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--m=-4", '--m: "-4"'),
        ("--k=1e3", '--k: "1e3"'),
        ("--A=f17", '"f17" is not a type'),
        ("--B=f16:diagonal", '"diagonal" is not a layout'),
        ("--alpha=nan", "not a finite number"),
        ("--workloads=/no/such/file.csv", "/no/such/file.csv"),
    ],
)
def test_a_bad_value_is_named(flag, cause):
    result = profile(flag)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--m=100000"], "too large for the emulator"), ([*SMALL, "--stages=99"], "stages must be")],
)
def test_it_fails_if_nothing_ran(flags, cause):
    result = profile(*flags)
    assert result.returncode == 1
    assert cause in result.stdout
    assert "nothing ran" in result.stderr


def test_an_unwritable_cache_costs_one_warning(tmp_path):
    (tmp_path / "file").touch()
    result = profile(*SMALL, KUKRI_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("cannot write the kernel cache") == 1
