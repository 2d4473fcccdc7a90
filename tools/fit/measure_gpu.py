"""Measures the cost model's figures for the GPU in this machine, and adds them to the source tree."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import fitting
import numpy as np
import samples

ROOT = Path(__file__).resolve().parents[2]


def data_file(device: samples.Device, figures: list[fitting.Figure], values: fitting.Vector) -> str:
    properties = f"{device.arch}, {device.sm_count}, {device.megahertz}, {device.memory_rate}"
    lines = [f"    .{each.name} = {value:g},  // {each.unit}\n" for each, value in zip(figures, values, strict=True)]
    heading = f"// {device.name}. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.\n"
    return f"{heading}{{\n    .properties = {{{properties}}},\n{''.join(lines)}}},\n"


def replace(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(contents)
    draft.replace(path)


def measure_gpu(options: argparse.Namespace) -> None:
    if not re.fullmatch(r"[a-z0-9_]+", options.name) or options.name == "all":
        raise ValueError(f'"{options.name}" is no name for a GPU: use small letters, digits and _, as in h100')
    path = options.root / "tools/fit/samples" / f"{options.name}.csv.gz"
    if not options.refit:
        replace(path, samples.pack(samples.measure(options.programs / "cutlass_profiler", options.problems, 1)))
    rows = samples.load(path)
    times = fitting.Times(rows)
    with fitting.open_model(options.programs / "kukri_estimate", rows) as model:
        values = fitting.fit(model, times)
        losses = times.losses(np.log(model.microseconds(values)))

    folder = options.root / "include/kukri/choice/gpus"
    text = data_file(samples.Device.parse(rows[0]["device"]), model.figures, values)
    replace(folder / f"{options.name}.inc", text.encode())
    names = sorted(each.name for each in folder.glob("*.inc") if each.name != "all.inc")
    replace(folder / "all.inc", "".join(f"#include <kukri/choice/gpus/{name}>\n" for name in names).encode())
    print(f"{len(rows)} launches of {len(losses)} problems: choices take {np.exp(losses.mean()):.3f}x the best time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the GPU's files, such as h100")
    parser.add_argument("--refit", action="store_true", help="use the samples that are stored, which needs no GPU")
    parser.add_argument("--problems", type=int, default=300, help="how many to time (default: %(default)s)")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin", help="the build's bin folder")
    parser.add_argument("--root", type=Path, default=ROOT, help="the source tree to add the files to")
    try:
        measure_gpu(parser.parse_args())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"measure_gpu.py: {error}")


if __name__ == "__main__":
    main()
