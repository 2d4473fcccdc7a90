"""kukri.h through ctypes, for planning, and the compiled binding that warm calls take."""

import ctypes
import importlib.util
import math
import os
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import ModuleType

ROW_MAJOR, COLUMN_MAJOR, PER_MATRIX, PER_ROW, PER_COLUMN = range(101, 106)
CONJUGATE = 1
POINTER_ARRAY = 2
REPEATED_LINE = 4
SPARSE = 8
LOWER_HALF = 16
MIRRORED = 128
INVALID_ARGUMENT = 1
SUM, LOG_SUM_EXP, PICK = 1, 7, 8
MOST_INPUTS = 16


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int32),
        ("layout", c_int32),
        ("ld", c_int64),
        ("batch_stride", c_int64),
        ("flags", c_int64),
    )


class NamedInput(Structure):
    _fields_ = (("name", c_char_p), ("tensor", Tensor))


class WeightFormat(Structure):
    _fields_ = (("type", c_int32), ("group", c_int32), ("zero_points", c_int32))


class Indices(Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_int64))


class OperandSteps(Structure):
    _fields_ = (
        ("gather", Indices),
        ("gather_extent", c_int64),
        ("gather_along_k", c_int32),
        ("type", c_int32),
        ("k_scale", Tensor),
    )


class Reduction(Structure):
    _fields_ = (("reduce", c_int64), ("results", Tensor), ("columns", Indices))


def _each(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class ConvAxis(Structure):
    _fields_ = tuple(_each(c_int64, "input filter stride dilation padding padding_after"))


class Convolution(Structure):
    _fields_ = (
        *_each(c_int32, "kind dimensions"),
        *_each(c_int64, "images channels filters groups"),
        ("axes", ConvAxis * 3),
    )


class ProblemList(Structure):
    _fields_ = _each(c_void_p, "sizes lda ldb ldc ldd")


class GemmArgs(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_int64, "m n k batch_count"),
        *_each(Tensor, "a b d"),
        *_each(c_void_p, "stream workspace"),
        *_each(c_size_t, "workspace_bytes max_workspace_bytes"),
        *_each(c_int32, "max_sms batch_invariant math"),
        ("config", c_char_p),
        *_each(c_int32, "grouping groups_are_sizes"),
        ("groups", c_void_p),
        ("up", Tensor),
        ("weights", WeightFormat),
        *_each(Tensor, "a_block_scales b_block_scales up_block_scales"),
        *_each(c_int32, "a_block b_block"),
        *_each(c_double * 2, "alpha beta"),
        *_each(Tensor, "c a_scale b_scale up_scale bias up_bias before_activation up_before_activation"),
        *_each(c_int32, "activation input_count"),
        ("inputs", POINTER(NamedInput)),
        *_each(c_char_p, "expression definitions"),
        *_each(c_double, "least most"),
        ("residual", Tensor),
        ("abs_max", c_void_p),
        ("d_scale", Tensor),
        ("zeroes_rest", c_int64),
        *_each(OperandSteps, "a_steps b_steps"),
        ("scatter", Indices),
        *_each(c_int64, "scatter_extent scatter_term"),
        ("rotary_positions", Tensor),
        ("rotary_frequencies", c_void_p),
        *_each(c_int32, "rotary_head rotary_columns rotary_neighbours reduction_count"),
        ("reductions", POINTER(Reduction)),
        ("d_block_scales", Tensor),
        ("no_early_start", c_int64),
        ("convolution", Convolution),
        ("problems", ProblemList),
    )


def gemm_defaults() -> GemmArgs:
    return GemmArgs(
        size=ctypes.sizeof(GemmArgs),
        batch_count=1,
        max_workspace_bytes=-1,
        alpha=(1, 0),
        least=-math.inf,
        most=math.inf,
    )


class LaunchArgs(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_void_p, "stream workspace"),
        ("workspace_bytes", c_size_t),
        *_each(c_void_p, "a b d groups up a_block_scales b_block_scales up_block_scales"),
        *_each(c_void_p, "c a_scale b_scale up_scale bias up_bias before_activation up_before_activation"),
        ("inputs", POINTER(c_void_p)),
        *_each(c_void_p, "residual abs_max d_scale"),
        *_each(c_void_p, "a_gather a_k_scale b_gather b_k_scale scatter rotary_positions rotary_frequencies"),
        *_each(POINTER(c_void_p), "reductions reduction_columns"),
        ("d_block_scales", c_void_p),
        ("no_early_start", c_int64),
        ("problems", ProblemList),
    )


class Places(Structure):
    """The arguments of a launch, and the lists that they point to."""

    _fields_ = (
        ("args", LaunchArgs),
        ("inputs", c_void_p * MOST_INPUTS),
        *_each(c_void_p * 2, "reductions reduction_columns"),
    )


class CopyArgs(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_int64, "rows columns"),
        *_each(Tensor, "source target scales"),
        ("block", c_int64),
        ("stream", c_void_p),
    )


class PackArgs(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_int64, "k n batch_count"),
        ("format", WeightFormat),
        *_each(Tensor, "values scales zero_points"),
        *_each(c_void_p, "packed stream"),
    )


class SparseArgs(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_int64, "rows k batch_count"),
        ("dense", Tensor),
        *_each(c_void_p, "compressed stream"),
    )


def _load(library_path: Path) -> ctypes.CDLL:
    # NVIDIA's wheel of NVRTC is where the dynamic linker does not look.
    wheels = importlib.util.find_spec("nvidia")
    for folder in (wheels and wheels.submodule_search_locations) or ():
        for path in Path(folder).glob("cu13/lib/libnvrtc.so.13"):
            os.environ.setdefault("KUKRI_NVRTC", str(path))

    loaded = ctypes.CDLL(str(library_path))
    loaded.kukri_last_error.restype = loaded.kukri_version.restype = c_char_p
    loaded.kukri_ranked_config.argtypes = (POINTER(GemmArgs), c_int, POINTER(c_char_p))
    loaded.kukri_describe_weights.argtypes = (c_void_p, c_size_t, POINTER(PackArgs))
    loaded.kukri_describe_compressed.argtypes = (c_void_p, c_size_t, POINTER(SparseArgs))
    return loaded


def _load_binding(path: Path) -> ModuleType:
    loader = ExtensionFileLoader("kukri_binding", str(path))
    module = loader.create_module(ModuleSpec(loader.name, loader, origin=loader.path))
    loader.exec_module(module)
    return module


_path = Path(os.environ.get("KUKRI_LIBRARY") or Path(__file__).with_name("libkukri.so"))
library = _load(_path)
binding = _load_binding(_path.with_name("kukri_binding.abi3.so"))


def check(status: int) -> None:
    """Raises ValueError for a bad argument, and RuntimeError for any other failure."""
    if status:
        message = library.kukri_last_error().decode(errors="replace")
        raise (ValueError if status == INVALID_ARGUMENT else RuntimeError)(f"kukri: {message}")
