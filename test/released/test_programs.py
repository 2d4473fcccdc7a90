"""Programs that were written for a release run with the present headers and library."""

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


@pytest.mark.parametrize("folder", FOLDERS, ids=[folder.name for folder in FOLDERS])
def test_composed_kernel(tmp_path, folder):
    root, libraries = Path(__file__).parents[2], Path(os.environ["KUKRI_BUILD_DIR"]) / "lib"
    command = [
        os.environ["KUKRI_CXX"],
        "-xc++",
        "-std=c++20",
        folder / "composed_kernel.cu",
        "-o",
        tmp_path / "program",
    ]
    command += [f"-I{root}/tools/emulator/include", f"-I{root}/include", f"-I{os.environ['KUKRI_TOOLKIT_INCLUDE_DIR']}"]
    subprocess.run([*command, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lkukri_emulator"], check=True)
    assert "The result is right" in subprocess.check_output(tmp_path / "program", text=True)
