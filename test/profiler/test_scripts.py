"""What scripts that were written for NVIDIA's profiler rely on."""

import pytest

SMALL = "--m=72", "--n=40", "--k=64"
TILE = "--cta_m=64", "--cta_n=64"


def test_a_filter_sees_the_instruction_in_the_name(profiler):
    name = "cutlass_tensorop_s1688gemm_f16_128x64_32x3_tn_align8"
    assert [row["Operation"] for row in profiler.plan(f"--kernels={name}", "--inst_k=8")] == [name]


@pytest.mark.parametrize("name", ["simt_hgemm_256x128_8x2", "tensorop_z884gemm_128x64_8x3"])
def test_the_tiles_of_the_default_build_give_rows(profiler, name):
    (row,) = profiler.rows(*SMALL, f"--kernels=cutlass_{name}_nn*")
    assert (row["Operation"], row["Disposition"]) == (f"cutlass_{name}_nn_align1", "passed")


def test_a_3x_name_gives_its_tile_cluster_and_schedule(profiler):
    name = "cutlass3x_sm90_tensorop_gemm_bf16_bf16_f32_void_bf16_64x128x64_1x2x1_0_tnn_align8_warpspecialized_pingpong"
    (row,) = profiler.plan(f"--kernels={name}")
    assert (row["Operation"], row["A"], row["B"]) == (name, "bf16:row", "bf16:column")
    assert [row[key] for key in ("cta_m", "cta_n", "cta_k", "cluster_m", "cluster_n", "teams")] == [
        64,
        128,
        64,
        1,
        2,
        2,
    ]


def test_a_name_that_matches_nothing_gets_a_hint(profiler):
    assert "Kukri has no kernels with 4-bit" in profiler("--kernels=i16864gemm_s4", status=2).stderr


def test_each_way_to_split_k_is_a_problem(profiler):
    rows = profiler.plan(*TILE, "--split_k_slices=1,2", "--split_k_mode=parallel,serial")
    assert [row["Problem"] for row in rows] == [1, 2, 3, 4]
    assert {(row["split_k_mode"], row["split_k_slices"]) for row in rows} == {
        (mode, slices) for mode in ("parallel", "serial") for slices in (1, 2)
    }


def test_sorted_results_are_a_block_of_csv(profiler):
    output = profiler(*SMALL, *TILE, "--sort-results-flops-per-sec").stdout
    header, *rows = output.split("CSV Results:")[1].split()
    assert header.startswith("Problem,Provider,OperationKind")
    assert [row.split(",")[1] for row in rows if ",passed," in row] == ["CUTLASS"]
