"""tools/fit/measure_gpu.py, on the stored samples."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GPUS = "include/kukri/choice/gpus"
SAMPLES = "tools/fit/samples"


def measure_gpu(root, *arguments):
    programs = Path(os.environ["KUKRI_PROFILER"]).parent
    command = [sys.executable, ROOT / "tools/fit/measure_gpu.py", *arguments, "--root", root, "--programs", programs]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def figures(path):
    return {name: float(value) for name, value in re.findall(r"\.(\w+) = ([\d.e+-]+),", path.read_text())}


@pytest.mark.parametrize("name", sorted(path.name.split(".")[0] for path in (ROOT / SAMPLES).iterdir()))
def test_the_figures_are_those_that_the_samples_give(tmp_path, name):
    shutil.copytree(ROOT / SAMPLES, tmp_path / SAMPLES)
    result = measure_gpu(tmp_path, name, "--refit")
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"take (\S+)x", result.stdout)[1]) < 1.05
    stored = figures(ROOT / GPUS / f"{name}.inc")
    assert 20 < len(stored) < 28
    assert figures(tmp_path / GPUS / f"{name}.inc") == pytest.approx(stored, rel=0.1)
    assert (tmp_path / GPUS / "all.inc").read_text() in (ROOT / GPUS / "all.inc").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new"], "measuring needs a GPU"),
        (["new", "--refit"], "new.csv.gz"),
        (["empty", "--refit"], "has no launches"),
        (["../new"], "no name for a GPU"),
    ],
)
def test_writes_nothing_without_samples(tmp_path, arguments, message):
    empty = tmp_path / SAMPLES / "empty.csv.gz"
    empty.parent.mkdir(parents=True)
    empty.write_bytes(gzip.compress(b"device\n"))
    result = measure_gpu(tmp_path, *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [empty]
