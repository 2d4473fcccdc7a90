"""kukri_fit_cost_model, on the profiler's own rows with planted times."""

import csv
import os
import re
import subprocess
from pathlib import Path


def fit(*arguments):
    tool = Path(os.environ["KUKRI_PROFILER"]).with_name("kukri_fit_cost_model")
    return subprocess.run([tool, "fit", *arguments], capture_output=True, text=True, check=False)


def test_learns_that_a_kernel_is_slower_than_it_thought(profiler):
    kernels = ["--cta_m=64", "--cta_n=64", "--cluster_k=1,2"]
    profiler("--mode=dry_run", "--A=bf16", "--m=64", "--n=64", "--k=2048", *kernels, "--output=plan")
    rows = profiler.read_csv("plan.gemm.csv")
    for row in rows:
        row["Screened_Runtime"] = {"1": 0.004, "2": 0.005}[row["cluster_k"]]
    path = profiler.folder / "timed.gemm.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)

    result = fit("8", path)
    assert "took 1.250x the best time before and takes 1.000x now" in result.stderr
    header = Path(__file__).parents[2] / "include/kukri/choice/cost_constants.h"
    constant = r"  X\((\w+), \d"
    assert re.findall(constant, result.stdout) == re.findall(constant, header.read_text())


def test_refuses_rows_with_no_times(profiler):
    profiler("--mode=dry_run", "--A=bf16", "--cta_m=64", "--cta_n=64", "--output=plan")
    result = fit("8", profiler.folder / "plan.gemm.csv")
    assert result.returncode == 1
    assert "no timed rows" in result.stderr
