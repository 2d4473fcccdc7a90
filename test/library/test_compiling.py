"""Compiling ahead of use, through the Python package, in processes that share one new cache."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

PRELUDE = """
import os, pathlib, time, torch
from python_setup import DEVICE, assert_near, kukri
def entries():
    return {path.name for path in pathlib.Path(os.environ["KUKRI_CACHE_DIR"]).glob("[!.]*")}
def multiply(m, n=72, k=136):
    a, b = (torch.randn(rows, k, device=DEVICE, dtype=torch.bfloat16) for rows in (m, n))
    assert_near(kukri.matmul(a, b.T), a.float() @ b.float().T, 0.01)
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def run(cache, script, threads=0):
    environment = {
        **os.environ,
        "KUKRI_CACHE_DIR": str(cache),
        "KUKRI_COMPILE_THREADS": str(threads),
        "PYTHONPATH": str(Path(__file__).parents[1] / "python"),
    }
    command = [sys.executable, "-c", PRELUDE + script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900, check=False)
    assert (result.returncode, result.stderr) == (0, "")


def compilers_of(cache):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text() == "kukri_compiler\n" and bytes(cache) in (
                process / "environ"
            ).read_bytes():
                found.append(process)
        except OSError:
            continue
    return found


def test_other_kernels_compile_in_the_background_until_the_program_ends(cache):
    script = """
multiply(40)
needed, deadline = entries(), time.time() + 300
while entries() == needed:
    assert time.time() < deadline
    time.sleep(0.1)
"""
    run(cache, script, threads=1)
    time.sleep(1)
    assert compilers_of(cache) == []


def test_a_prepared_cache_serves_every_size_unchanged(cache):
    run(cache, "kukri.prepare(multiply, 40)")
    prepared = {path.name: path.stat().st_ino for path in cache.iterdir()}
    cache.chmod(0o500)
    run(
        cache,
        "for size in [(1, 1, 5000), (3, 512, 2048), (300, 520, 264), (999, 77, 3), (99, 99, 999)]: multiply(*size)",
    )
    cache.chmod(0o700)
    assert {path.name: path.stat().st_ino for path in cache.iterdir()} == prepared
