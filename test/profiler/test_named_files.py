"""Outputs that name inputs, and inputs that are pipes or past a limit."""

import json
import os
import subprocess
import time

import pytest

TILE = ["--cta_m=64", "--cta_n=64", "--mode=dry_run"]
TABLE = "m,n,k\n8,16,32\n"
INPUTS = ["--workloads={}", "--kernels-file={}", "--functor={}:F", "--tuning-file={}"]
OUTPUTS = {
    "--output=x": "x.gemm.csv",
    "--json=x": "x",
    "--report=x": "x",
    "--junit-output=x": "x.gemm.junit.xml",
}


@pytest.mark.parametrize("reader", INPUTS)
@pytest.mark.parametrize(("writer", "name"), OUTPUTS.items())
def test_an_output_that_is_an_input_is_refused(profiler, tmp_path, reader, writer, name):
    (tmp_path / name).write_text(TABLE)
    message = profiler(reader.format(tmp_path / name), writer, "--append", *TILE, status=2).stderr
    assert f"{writer.split('=')[0]} would overwrite {tmp_path / name}, which is the file of " in message
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: TABLE}


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("writer", ["--output=x", "--autotune --tuning-file=x.gemm.csv"])
def test_an_output_that_links_to_an_input_is_refused(profiler, tmp_path, link, writer):
    (tmp_path / "t.csv").write_text(TABLE)
    link(tmp_path / "t.csv", tmp_path / "x.gemm.csv")
    assert "would overwrite t.csv" in profiler("--workloads=t.csv", *writer.split(), status=2).stderr


def test_the_tuning_file_of_the_environment_is_an_input(profiler):
    profiler.environment["KUKRI_TUNING_FILE"] = "t.json"
    assert "the file of KUKRI_TUNING_FILE" in profiler("--json=t.json", *TILE, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--json=x --report=./x", "--report would overwrite x, which is the file of --json"),
        ("--output=x --json=x.gemm.csv", "--json would overwrite x.gemm.csv"),
        ("--json=x --report=link", "--report would overwrite x"),
        ("--autotune --tuning-file=x --json=x", "--json would overwrite x"),
        ("--json=/dev/null", "it is not an ordinary file"),
        ("--report=.", "it is a folder"),
        ("--json=loop", "cannot write loop"),
    ],
)
def test_outputs_are_checked_before_anything_is_written(profiler, tmp_path, flags, cause):
    (tmp_path / "link").symlink_to("x")
    (tmp_path / "loop").symlink_to("loop")
    assert cause in profiler(*flags.split(), status=2).stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["link", "loop"]


def test_a_link_to_a_new_file_stays_a_link(profiler, tmp_path):
    (tmp_path / "link").symlink_to("new.json")
    profiler("--json=link", *TILE)
    assert len(json.loads((tmp_path / "new.json").read_text())["rows"]) == 1


def test_inputs_come_through_a_pipe(profiler):
    assert [row["k"] for row in profiler.rows("--workloads=/dev/stdin", *TILE, stdin=TABLE)] == [32]
    assert "is not one" in profiler("--tuning-file=/dev/stdin", *TILE, stdin="[]", status=2).stderr


@pytest.mark.parametrize("reader", INPUTS)
def test_an_endless_pipe_is_refused(profiler, reader):
    with subprocess.Popen(["yes", "1,2,3"], stdout=subprocess.PIPE) as source:
        process = profiler.start(reader.format("/dev/stdin"), *TILE, stdin=source.stdout)
        _, message = process.communicate(timeout=60)
    assert process.returncode == 2
    assert "/dev/stdin exceeds the limit of" in message


@pytest.mark.parametrize(
    ("flag", "head", "piece", "count", "cause"),
    [
        ("--workloads", "", ",", 20_000_000, "line 1: the row exceeds the limit of 1 MiB"),
        ("--workloads", TABLE, ",", 20_000_000, "line 3: the row exceeds the limit of 1 MiB"),
        ("--workloads", TABLE, '"\n",', 300_000, "line 3: a quotation mark is not closed, or the row exceeds"),
        ("--workloads", TABLE, "\n", 2_000_000, "exceeds the limit of 1048576 lines"),
        ("--workloads", TABLE, "1,2,3\n", 200_000, "more than 100000 runs"),
        ("--workloads", "m,n,k", ",x", 100_000, "exceeds the limit of 1000 columns"),
        ("--workloads", "", "a title\n", 1_000_000, "within the limit of the first 1 MiB"),
        ("--workloads", "m,n,k\n1,2,", "3", 500_000, '333..." is not a whole number'),
        ("--kernels-file", "", "sgemm\n", 20_000, "exceeds the limit of 10000 patterns"),
        ("--tuning-file", "", "[", 200_000, "is damaged"),
    ],
)
def test_input_past_a_limit_is_refused_at_once(profiler, tmp_path, flag, head, piece, count, cause):
    (tmp_path / "big").write_text(head + piece * count)
    start = time.monotonic()
    assert cause in profiler(f"{flag}=big", status=2).stderr
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("reader", INPUTS[:3])
def test_text_with_a_nul_is_refused(profiler, tmp_path, reader):
    (tmp_path / "t").write_text("m,n,k\n8,8,8\0 and more\n")
    assert "t, line 2: it has a NUL byte" in profiler(reader.format("t"), status=2).stderr
