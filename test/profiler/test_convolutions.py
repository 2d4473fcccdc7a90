"""--operation=conv2d and conv3d."""

from pathlib import Path

import pytest

TABLE = Path(__file__).parents[2] / "tools" / "profiler" / "convolutions.csv"
BY_THREADS = "--mainloop=multistage", "--cta_m=64", "--cta_n=32", "--partition=split_k"


def test_every_pass_is_verified_and_has_nvidias_columns(profiler):
    flags = "--n=2", "--h", "9", "--input_w=7", "--c=12", "--k=6", "--g=3", "--r=2", "--stride_h=2", "--dilation_w=2"
    profiler("--operation=Conv2d", *flags, "--Activation=f16:nhwc", "--beta=2", *BY_THREADS, "--output=r.csv")
    rows = profiler.read_csv("r.conv2d.csv")
    assert [(row["conv_kind"], row["Disposition"]) for row in rows] == [
        (k, "passed") for k in ("fprop", "dgrad", "wgrad")
    ]
    assert ",".join(list(rows[0])[5:34]) == (
        "Status,conv_kind,n,h,w,c,k,r,s,p,q,g,pad_h,pad_w,stride_h,stride_w,dilation_h,dilation_w,Activation,Filter,"
        "Output,conv_mode,iterator_algorithm,alpha,beta,split_k_mode,split_k_slices,eq_gemm_provider,op_class"
    )
    assert [rows[0][name] for name in ("OperationKind", "p", "q", "Filter")] == ["conv2d", "5", "5", "f16:nhwc"]
    assert int(rows[0]["Flops"]) == 2 * (2 * 5 * 5) * 6 * (2 * 3 * 4 + 1)


def test_the_arguments_of_a_row_repeat_it(profiler):
    flags = "--operation=conv3d", "--conv_kind=dgrad", "--d=3", "--h=4", "--w=5", "--q=7", "--epilogue=bias+relu"
    first = profiler(*flags, "--cta_m=64", "--cta_n=64").stdout
    assert "Disposition: Passed" in first
    arguments = first.split("Arguments: ")[1].splitlines()[0]
    assert "--q=7" in arguments
    assert arguments in profiler(*arguments.split()).stdout


def test_the_table_of_layers(profiler):
    rows = profiler.plan(
        "--operation=conv2d", f"--workloads={TABLE}", "--rows=resnet-stem,volume-32", "--conv_kind=wgrad"
    )
    assert [(row["Suite"], row["Shape"], row["copy"] == "tma") for row in rows] == [
        ("wgrad", "wgrad 128x224x224x3 -> 112x112x64 by 7x7", False),
        ("wgrad", "wgrad 4x32x32x32x128 -> 32x32x32x128 by 3x3x3", True),
    ]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--conv_mode=conv", "does not flip"),
        ("--Activation=f16:nchw", '"nchw" is none of nhwc'),
        ("--g=5", "5 groups do not divide"),
        ("--r=19", "the filter spans 19 pixels along the height"),
        ("--p=3", "--p: even with no padding at the end it is 15, not 3"),
        ("--epilogue=swiglu", "no gated"),
        ("--operation=gemm", "one run profiles one of them"),
    ],
)
def test_bad_values_are_named(profiler, flag, words):
    assert words in profiler("--operation=conv2d", flag, status=2).stderr


def test_the_flags_of_the_other_operation_warn(profiler):
    result = profiler("--operation=conv2d", "--m=8", "--g=5", status=2)
    assert "--m is ignored; it needs --operation=gemm" in result.stderr
    assert profiler("--h").stdout.startswith("Examples:")
