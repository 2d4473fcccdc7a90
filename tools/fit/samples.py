"""Times of many launches on one GPU: how they are taken, and the file that keeps them."""

import csv
import gzip
import io
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from problems import write_table

Row = dict[str, str]
"""One launch, in the profiler's columns. `device` has what `--device-info` prints."""

SEARCH = ["--search", "--short-list", "--search-size=48", "--search-finalists=0", "--sleep-duration=3"]


class Device(NamedTuple):
    name: str
    arch: int
    sm_count: int
    l2_mebibytes: int
    megahertz: int
    memory_rate: int

    @staticmethod
    def parse(text: str) -> "Device":
        found = re.fullmatch(r"(.*): sm_(\d+), (\d+) SMs, (\d+) MiB of L2, (\d+) MHz, \d+ GiB at (\d+) GB/s", text)
        if found is None:
            raise ValueError(f'measuring needs a GPU, but the profiler finds "{text}"')
        return Device(found[1], *map(int, found.groups()[1:]))


def timed_launches(rows: list[Row], device: str) -> list[Row]:
    return [{"device": device, **row} for row in rows if row["Provider"] == "CUTLASS" and row["Screened_Runtime"]]


def measure(profiler: Path, count: int, seed: int) -> list[Row]:
    """Searches the short list on random problems."""
    device = subprocess.run([profiler, "--device-info"], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    Device.parse(device)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "problems.csv")
        with table.open("w") as file:
            write_table(file, "varied", count, seed)
        subprocess.run(
            [profiler, f"--workloads={table}", *SEARCH, "--verbose=false", f"--output={folder}/times"], check=True
        )
        with Path(folder, "times.gemm.csv").open(newline="") as file:
            return timed_launches(list(csv.DictReader(file)), device)


def to_text(rows: list[Row]) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, rows[0].keys(), lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()


def pack(rows: list[Row]) -> bytes:
    return gzip.compress(to_text(rows).encode(), mtime=0)


def load(path: Path) -> list[Row]:
    with gzip.open(path, "rt", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows:
        raise ValueError(f"{path} has no launches")
    return rows
