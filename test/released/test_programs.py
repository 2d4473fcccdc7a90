"""A C program that was compiled against a release's kukri.h runs with the present library."""

import os
import subprocess
from pathlib import Path

import pytest

FOLDERS = sorted(header.parent for header in Path(__file__).parent.glob("*/kukri.h"))


@pytest.mark.parametrize("folder", FOLDERS, ids=[folder.name for folder in FOLDERS])
def test_program(tmp_path, folder):
    libraries = Path(os.environ["KUKRI_BUILD_DIR"]) / "lib"
    command = [os.environ["KUKRI_CXX"], "-xc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", folder / "program.c"]
    command += ["-isystem", os.environ["KUKRI_TOOLKIT_INCLUDE_DIR"], "-o", tmp_path / "program"]
    command += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lkukri_emulated", "-lkukri_emulator"]
    subprocess.run(command, check=True)
    environment = os.environ | {"KUKRI_EMULATOR_HOST_MEMORY": "1"}
    result = subprocess.run(tmp_path / "program", env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert f"serves a program of {folder.name}" in result.stdout
