"""Draws the manual's plots from the result files."""

import argparse
import csv
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FormatStrFormatter, NullLocator

BLUE, ORANGE, GREY = "#2f6db5", "#d9822b", "#555555"
RATIO = "cuBLAS's time over Kukri's"

Row = dict[str, str]


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return [row for row in csv.DictReader(file) if row.get("Provider") != "cuBLAS"]


def show_ratios(axes: Axes, ticks: list[float]) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(FixedLocator(ticks))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_ylabel(RATIO)
    axes.axhline(1, color=GREY, linewidth=0.8)


def plot_workloads(axes: Axes, rows: list[Row]) -> None:
    suites = {name: [float(row["Ratio"]) for row in group] for name, group in groupby(rows, lambda row: row["Suite"])}
    for place, ratios in enumerate(suites.values()):
        mean = geometric_mean(ratios)
        spread = [place + 0.6 * ((i + 0.5) / len(ratios) - 0.5) for i in range(len(ratios))]
        axes.bar(place, mean - 1, bottom=1, width=0.75, color=BLUE if mean >= 1 else ORANGE, alpha=0.3)
        axes.scatter(spread, ratios, s=14, color=[BLUE if ratio >= 1 else ORANGE for ratio in ratios], zorder=3)
    show_ratios(axes, [0.8, 1, 1.5, 2, 3, 5, 10])
    axes.set_ylim(bottom=0.8)
    axes.set_xticks(range(len(suites)), [f"{name}\n{geometric_mean(ratios):.2f}" for name, ratios in suites.items()])
    axes.set_title("Against cuBLAS's fastest on an H100: each problem, and each suite's geometric mean")


def plot_random(axes: Axes, rows: list[Row]) -> None:
    for suite, colour in (("aligned", BLUE), ("unaligned", ORANGE)):
        chosen = [row for row in rows if row["Suite"] == suite]
        times, ratios = [1000 * float(row["cuBLAS_Runtime"]) for row in chosen], [float(row["Ratio"]) for row in chosen]
        axes.scatter(times, ratios, s=12, color=colour, label=f"{suite}, geometric mean {geometric_mean(ratios):.2f}")
    show_ratios(axes, [0.5, 0.7, 1, 1.5, 2, 3, 5])
    axes.set(xscale="log", xlabel="cuBLAS's time, in microseconds", title="Random 16-bit problems on an H100")
    axes.legend(frameon=False)


def plot_ladder(axes: Axes, rows: list[Row]) -> None:
    bars = axes.barh([row["rung"] for row in rows], [float(row["TFLOP/s"]) for row in rows], color=BLUE)
    axes.bar_label(bars, padding=3)
    axes.set(xlabel="TFLOP/s", title="One kernel template under seven Configs: bf16, 4096 cubed, on an H100")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("media", type=Path)
    options = parser.parse_args()
    mpl.rcParams.update({"svg.hashsalt": "kukri", "svg.fonttype": "none", "axes.titlesize": 11})
    plots = {"workloads.gemm.csv": plot_workloads, "random.gemm.csv": plot_random, "ladder.csv": plot_ladder}
    for name, plot in plots.items():
        figure = Figure(figsize=(9, 3.3), layout="constrained")
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        plot(axes, read(options.results / name))
        figure.savefig(options.media / f"{name.split('.')[0]}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
