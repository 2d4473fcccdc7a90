"""Runs cutlass_profiler as a user does, in a folder of its own and with any GPU hidden."""

import csv
import json
import os
import subprocess

import pytest


class Profiler:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}

    def start(self, *flags, stdin=None):
        return subprocess.Popen(
            [os.environ["KUKRI_PROFILER"], *flags],
            cwd=self.folder,
            env=self.environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *flags, status=0, stdin=""):
        process = self.start(*flags, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(stdin, timeout=500)
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(flags, status, stdout, stderr)

    def rows(self, *flags, status=0, stdin=""):
        self(*flags, "--json=rows.json", status=status, stdin=stdin)
        return json.loads((self.folder / "rows.json").read_text())["rows"]

    def plan(self, *flags, status=0):
        return self.rows(*flags, "--mode=dry_run", status=status)

    def read_csv(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def profiler(tmp_path):
    return Profiler(tmp_path)
