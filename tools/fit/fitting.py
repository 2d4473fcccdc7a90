"""Finds the figures with which the cost model best explains a GPU's samples."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from samples import Device, Row, to_text
from scipy.optimize import least_squares

Vector = NDArray[np.float64]


class Figure(NamedTuple):
    name: str
    guess: float
    unit: str
    meaning: str


class Model:
    """The library's own cost model, which runs in kukri_estimate."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        if process.stdin is None or process.stdout is None:
            raise ValueError("kukri_estimate must have pipes")
        self.questions, self.answers = process.stdin, process.stdout
        lines = [line.split("\t") for line in iter(lambda: self.answers.readline().strip(), "")]
        self.figures = [Figure(name, float(guess), unit, meaning) for name, guess, unit, meaning in lines]
        if not self.figures:
            raise ValueError("kukri_estimate refused the samples")

    def microseconds(self, values: Vector) -> Vector:
        print(*values, file=self.questions, flush=True)
        return np.array(self.answers.readline().split(), np.float64)


@contextmanager
def open_model(program: Path, rows: list[Row]) -> Iterator[Model]:
    device = Device.parse(rows[0]["device"])
    with tempfile.NamedTemporaryFile("w") as file:
        print(to_text(rows), file=file, flush=True)
        command = [str(program), file.name, str(device.sm_count), str(device.l2_mebibytes << 20), str(device.megahertz)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield Model(process)


class Times:
    """The logarithms of the measured times, each with the number of its problem."""

    def __init__(self, rows: list[Row]) -> None:
        self.logs = np.log([1000 * float(row["Screened_Runtime"]) for row in rows])
        self.problem = np.unique([int(row["Problem"]) for row in rows], return_inverse=True)[1]
        self.behind = self.above_least(self.logs)

    def above_least(self, values: Vector) -> Vector:
        least = np.full(self.problem.max() + 1, np.inf)
        np.minimum.at(least, self.problem, values)
        return values - least[self.problem]

    def totals(self, values: Vector) -> Vector:
        return np.bincount(self.problem, values).astype(np.float64)

    def shares(self, weights: Vector) -> Vector:
        return weights / self.totals(weights)[self.problem]

    def losses(self, estimates: Vector, blur: float = 1e-9) -> Vector:
        """How far each problem's choice is behind its best launch. Estimates within `blur` share the choice."""
        return self.totals(self.behind * self.shares(np.exp(-self.above_least(estimates) / blur)))


def fit(model: Model, times: Times) -> Vector:
    """Least squares, first of the errors in time, and then also of what the resulting choices lose."""
    guesses = np.array([figure.guess for figure in model.figures])
    # Launches that are far behind only need to look so.
    weights = times.shares(1 / (1 + (times.behind / 0.15) ** 2))

    def residuals(logs: Vector, on_choices: float) -> Vector:
        estimates = np.log(model.microseconds(guesses * np.exp(logs)))
        errors = estimates - times.logs
        # An error that all launches of a problem share changes no choice.
        shared = times.totals(weights * errors)
        own = errors - shared[times.problem]
        # Effects that the model does not know of must not bend the figures.
        tamed = np.sqrt(weights) * own / (1 + (own / 0.1) ** 2) ** 0.25
        lost = np.sqrt(times.losses(estimates, 0.015) + 1e-4)
        return np.concatenate([tamed, 0.2 * shared, on_choices * lost, 0.04 * logs])

    logs = np.zeros(len(guesses))
    for on_choices in (0, 0.3):
        logs = least_squares(residuals, logs, args=[on_choices], ftol=1e-4).x
    return np.array([float(f"{value:.3g}") for value in guesses * np.exp(logs)])
