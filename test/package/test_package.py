"""Each way of getting Kukri works from outside the tree, with any GPU hidden."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, folder=None, status=0, **variables):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | variables
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("cmake", "docs", "include", "tools"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("CMakeLists.txt", "LICENSE", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init --initial-branch=main", "add .", "commit --message=all"):
        run(*git, *command.split(), folder=folder)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", os.environ["KUKRI_BUILD_DIR"], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build_consumer(folder, way, source):
    shutil.copytree(Path(__file__).with_name("consumer"), folder / "source")
    compilers = f"-DCMAKE_CUDA_COMPILER={os.environ['KUKRI_NVCC']}", f"-DCMAKE_CXX_COMPILER={os.environ['KUKRI_CXX']}"
    run("cmake", "-GNinja", "-Ssource", "-Bbuild", f"-DFROM={way}", f"-DKUKRI={source}", *compilers, folder=folder)
    run("cmake", "--build", folder / "build")
    assert str(ROOT / "include") not in (folder / "build" / "build.ninja").read_text()
    return folder / "build"


@pytest.mark.parametrize(("way", "scheme"), [("folder", ""), ("git", "file://")])
def test_the_sources_give_the_headers_and_build_nothing_else(tmp_path, repository, way, scheme):
    build = build_consumer(tmp_path, way, f"{scheme}{repository}")
    assert (build / "on_gpu").is_file()
    assert not list(build.rglob("libkukri*"))


def test_find_package(tmp_path, installed):
    build = build_consumer(tmp_path, "package", installed)
    assert run(build / "emulated") == "9 on sm_90\n"
    assert run(build / "emulated", KUKRI_EMULATOR_ARCH="89") == "9 on sm_89\n"
    assert "must be 80" in run(build / "emulated", KUKRI_EMULATOR_ARCH="sm89", status=1)
    assert run(build / "from_c").startswith("0.1.0 5 could not find a GPU")


def test_the_moved_profiler_needs_nothing_of_the_checkout(tmp_path, installed):
    for program in (installed / "bin").iterdir():
        assert str(ROOT / "build") not in run("ldd", program)
    command = installed / "bin" / "cutlass_profiler", "--m=32", "--n=32", "--k=32"
    assert "Passed" in run(*command, folder=tmp_path, KUKRI_CACHE_DIR=str(tmp_path / "cache"))
    assert "NVRTC is missing" in run(*command, folder=tmp_path, KUKRI_NVRTC="absent.so", status=1)


IN_THE_WHEEL = """
import ctypes, kukri, torch
from kukri import _c_api as c

x = torch.empty(2, 3, device="meta")
print(kukri.__version__, kukri.linear(x, x).shape)
args = c.gemm_defaults()
args.a = args.b = args.d = c.Tensor(type=3, layout=c.ROW_MAJOR)
args.config = b"Config{.tile = {32, 32}}"
c.check(c.library.kukri_prepare_all(ctypes.byref(args), 90))
"""


@pytest.mark.parametrize("platform", ["linux", "manylinux_2_28"])
def test_a_wheel_from_a_git_url(tmp_path, repository, platform):
    pip, url = (sys.executable, "-m", "pip"), f"git+file://{repository}"
    if platform == "linux":
        # The other wheel is optimised.
        run(*pip, "wheel", "--no-deps", url, folder=tmp_path, CMAKE_ARGS="-DCMAKE_CXX_FLAGS_RELEASE=-O0")
    elif shutil.which("micromamba"):
        run(ROOT / "tools" / "wheel.sh", tmp_path, url)
    else:
        pytest.skip("there is no micromamba")
    (wheel,) = tmp_path.glob(f"kukri-0.1.0-cp310-abi3-{platform}_x86_64.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {"kukri/libkukri.so", "kukri/kukri_compiler", "kukri/py.typed"} <= names
    assert "kukri-0.1.0.dist-info/licenses/tools/python/NOTICES.txt" in names
    run(*pip, "install", "--no-deps", "--target=site", wheel, folder=tmp_path)
    for library in (tmp_path / "site" / "kukri").glob("*.so"):
        assert "libtorch" not in run("ldd", library)
    cache = tmp_path / "cache"
    use = partial(run, sys.executable, "-c", IN_THE_WHEEL, folder=tmp_path / "site", KUKRI_CACHE_DIR=str(cache))
    # A C++ exception is thrown and caught within the wheel.
    assert "could not build the kernel: NVRTC is missing" in use(KUKRI_NVRTC="absent.so", status=1)
    assert "0.1.0 torch.Size([2, 2])" in use()
    assert any(cache.iterdir())


def test_the_extension_example_compiles():
    torch = Path(sysconfig.get_path("purelib")) / "torch" / "include"
    includes = f"-I{torch}", f"-I{os.environ['KUKRI_TOOLKIT_INCLUDE_DIR']}"
    folder = ROOT / "examples" / "pytorch" / "extension"
    run(os.environ["KUKRI_CXX"], "-std=c++17", "-fsyntax-only", *includes, folder / "binding.cpp")
