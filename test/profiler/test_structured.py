"""--operation=spgemm, rank_k, rank_2k, trmm and symm, and lists of problems."""

import pytest

TILE = "--cta_m=64", "--cta_n=64"
TAIL = "alpha,beta,split_k_slices,batch_count"


@pytest.mark.parametrize(
    ("operation", "flags", "columns", "flops"),
    [
        ("spgemm", "--m=70 --n=24 --k=96", "gemm_kind,m,n,k,A,B,C,E", [2 * 70 * 24 * 97]),
        ("rank_k", "--n=70 --k=9 --fill_mode=upper", "rank_k_kind,n,k,A,C,fill_mode,blas_mode", [70 * 71 * 10]),
        ("rank_2k", "--n=70 --k=9 --mirror", "rank_k_kind,n,k,A,B,C,fill_mode,blas_mode", [70 * 71 * 19]),
        (
            "trmm",
            "--m=70 --n=24 --side_mode=left,right --diag_type=unit",
            "trmm_kind,m,n,A,side_mode,fill_mode,diag_type,B,D",
            [70 * 71 * 24, 24 * 25 * 70],
        ),
        ("symm", "--m=70 --n=24 --beta=2", "symm_kind,m,n,A,B,C,side_mode,fill_mode,blas_mode", [2 * 70 * 24 * 71]),
    ],
)
def test_each_is_verified_and_has_nvidias_columns(profiler, operation, flags, columns, flops):
    first = profiler(f"--operation={operation}", *flags.split(), *TILE, "--output=r.csv").stdout
    rows = profiler.read_csv(f"r.{operation}.csv")
    assert f"Status,{columns},{TAIL},op_class" in ",".join(rows[0])
    assert [(row["OperationKind"], row["Disposition"], int(row["Flops"])) for row in rows] == [
        (operation, "passed", each) for each in flops
    ]
    arguments = first.split("Arguments: ")[1].splitlines()[0]
    assert arguments in profiler(*arguments.split()).stdout


def test_a_hermitian_product(profiler):
    flags = "--operation=RankK", "--n=40", "--k=9", "--A=cf32", "--blas_mode=hermitian", "--beta=2", "--batch_count=2"
    (row,) = profiler.rows(*flags, "--cta_m=32", "--cta_n=32")
    assert (row["blas_mode"], row["Disposition"]) == ("hermitian", "passed")


def test_a_list_of_random_sizes(profiler):
    (row,) = profiler.rows("--m=100", "--n=90", "--k=80", "--batching=list", "--batch_count=5", "--beta=1", *TILE)
    assert row["Disposition"] == "passed"
    assert 0 < row["Flops"] < 5 * 2 * 100 * 90 * 81


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--operation=spgemm --A=f64", "--A: a sparse product has"),
        ("--operation=trmm --side_mode=top", '"top" is none of left'),
    ],
)
def test_bad_values_are_named(profiler, flags, words):
    assert words in profiler(*flags.split(), status=2).stderr
