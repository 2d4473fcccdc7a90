"""The tables that the profiler reads, and the reports that it writes."""

import csv
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

TILE = ["--cta_m=64", "--cta_n=64", "--mode=dry_run"]
TABLE = "suite,name,m,n,k,batch,A\nfirst,größe,72,40,24,2,bf16:row\nsecond,two,8,16,32,1,bf16:row\n"
CUTLASS_COLUMNS = (
    "Problem,Provider,OperationKind,Operation,Disposition,Status,gemm_kind,m,n,k,A,B,C,D,alpha,beta,split_k_mode,"
    "split_k_slices,batch_count,raster_order,runtime_input_datatype_a,runtime_input_datatype_b,use_pdl,"
    "enable_sm90_mixed_dtype_shuffle_test,swizzle_size,op_class,accum,cta_m,cta_n,cta_k,cluster_m,cluster_n,cluster_k,"
    "cluster_m_fallback,cluster_n_fallback,cluster_k_fallback,stages,warps_m,warps_n,warps_k,inst_m,inst_n,inst_k,"
    "min_cc,max_cc,"
)
HOSTILE = "=1+2</script><img src=x onerror=document.title='hit'>"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r").rstrip(),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace("72,", "72.0,"),
        "My shapes, December\n\n" + TABLE.replace("\n", "\n,,,,,,\n\n"),
        'K , Notes, Batch Count,M,N, Name,SUITE\n24,"a, ""b""\nc",2,72,40,größe,first\n 32 ,,,8,"16",two,second,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(profiler, tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    rows = profiler.rows("--workloads=t.csv", *TILE)
    assert [[row[key] for key in ("Suite", "Name", "m", "n", "k", "batch_count")] for row in rows] == [
        ["first", "größe", 72, 40, 24, 2],
        ["second", "two", 8, 16, 32, 1],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"title\r\n\r\nm,n,k\r\n1,2,3\r\nmany,2,3\r\n", 'line 5: m: "many"'),
        (b'm,n,k,name\r\n1,2,3,"a\r\nb"\r\n\r\nmany,2,3,c', 'line 5: m: "many"'),
        (b"m,n,k\n4,096,2,3\n", "line 2: it has 4 cells, but the header has 3"),
        (b"m;n;k\n4.096;2;3\n", 'line 2: m: "4.096"'),
        (b"m,n,k\n1,,3\n", "line 2: its n is empty"),
        (b"m,n,k\n1,2\n", "line 2: it ends before the column k"),
        (b'm,n,k\n1,2,3\n"1,2,3\n4,5,6\n', "line 3: a quotation mark"),
        (b"m,n,k,M\n1,2,3,4\n", "line 1: there are two columns for m"),
        (b"m,n,k,B,zero_points\n8,8,8,s4,maybe\n", 'line 2: zero_points: "maybe" is none of true'),
        (b"m,n,k,zero_points\n8,8,8,2\n", 'line 2: zero_points: "2" is none of true'),
        (b"m,n,k,weight_group\n8,8,8,many\n", 'line 2: weight_group: "many"'),
        (b"A,B,m,n,k\nf16,4,8,8,8\n", "call the column batch"),
        (b"B,m,n,k,batch\n4,8,8,8,2\n", "call the column batch"),
        (b"B,m,n,k\nf16,8,8,8\n4,8,8,8\n", "line 3: B is a type"),
        (b"m,n,k\n\x1b[2J,8,8\n", 'm: " [2J"'),
        (b"m,n\n1,2\n", "no line has the headings m, n and k"),
        (b"m,n,k\n", "has no rows"),
        (TABLE.encode("utf-16"), "save it as UTF-8"),
        (TABLE.encode("cp1252"), "line 2: its name is not UTF-8"),
    ],
)
def test_a_bad_table_is_named_with_its_line(profiler, tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    assert cause in profiler("--workloads=t.csv", status=2).stderr


def test_a_switch_in_a_table_means_what_it_says(profiler):
    words = ["no", "No", "N", "off", "FALSE", "0.0", "", "yes", "True", "1"]
    table = "m,n,k,B,zero_points\n" + "".join(f"8,8,8,s4,{word}\n" for word in words)
    # No kernel has so many stages, so none is compiled.
    rows = profiler.rows("--workloads=/dev/stdin", "--stages=99", *TILE, stdin=table, status=1)
    assert [row["zero_points"] for row in rows] == ["false"] * 7 + ["true"] * 3


def test_each_unused_column_is_named_once_with_the_nearest_known_one(profiler):
    nearest = {"dtype": "A", "outdtype": "D", "a_t": "A", "b_t": "B", "TransB": "B", "Batch Size": "batch"}
    nearest |= {"epilog": "epilogue", "alhpa": "alpha"}
    table = f",m,n,k,{','.join(nearest)},\n0,8,8,8{',x' * len(nearest)},\n"
    warnings = profiler("--workloads=/dev/stdin", *TILE, stdin=table).stderr
    assert re.findall(r'column "(.*)" is not used; the nearest known one is (\w+)', warnings) == list(nearest.items())
    assert re.findall(r"column (\d+) has no heading", warnings) == ["1"]


def test_a_kernel_of_a_row_that_matches_nothing_is_named(profiler):
    table = "m,n,k,operation_name\n8,8,8,sgem_64\n8,8,8,\n"
    assert 'no kernel matches "sgem_64"' in profiler("--workloads=/dev/stdin", *TILE, stdin=table).stderr


def test_a_column_b_of_numbers_counts_the_batch(profiler):
    rows = profiler.rows("--workloads=/dev/stdin", *TILE, stdin="B,M,N,K\n4,8,16,32\n1.0,8,8,8\n")
    assert [(row["batch_count"], row["B"]) for row in rows] == [(4, "bf16:column"), (1, "bf16:column")]


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,,16,32,64",
        ",TOTAL:,,16,32,64",
        "3,first,Grand total,16,32,64",
        ",first Total,,,,",
        "Subtotal (2 rows)",
        ",,Average,8.5,16,32\n,,Max,9,16,32",
    ],
)
def test_a_row_that_sums_up_is_passed_over_with_a_notice(profiler, tmp_path, footer):
    (tmp_path / "t.csv").write_text(f"id,suite,name,m,n,k\n1,first,total_proj,8,16,32\n2,first,max,8,16,32\n{footer}\n")
    assert "passed over: line 4" in profiler("--workloads=t.csv", "--output=r", *TILE).stderr
    assert [row["Name"] for row in profiler.read_csv("r.gemm.csv")] == ["total_proj", "max"]


def test_the_csv_block_has_cutlasss_columns(profiler):
    block = profiler("--m=8", "--n=16", "--k=32", "--beta=-1", "--tags=card:one", *TILE).stdout.split(
        "\nCSV Results:\n\n"
    )[1]
    header, line = block.splitlines()
    assert header.startswith("card," + CUTLASS_COLUMNS)
    assert header.endswith(",Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs")
    row = dict(zip(header.split(","), line.split(","), strict=True))
    assert (row["card"], row["Provider"], row["beta"], row["GFLOPs"]) == ("one", "CUTLASS", "-1", "")
    assert (int(row["Flops"]), int(row["Bytes"])) == (2 * (8 * 16 * 32 + 8 * 16), 2 * (8 * 32 + 32 * 16 + 2 * 8 * 16))


@pytest.mark.parametrize(
    ("output", "file"), [("r", "r.gemm.csv"), ("r.csv", "r.gemm.csv"), ("r.txt", "r.txt.gemm.csv")]
)
def test_output_names(profiler, output, file):
    profiler(f"--output={output}", *TILE)
    assert len(profiler.read_csv(file)) == 1


def test_rows_report_what_ran_and_skipped_ones_say_why(profiler):
    output = profiler("--cta_m=64", "--cta_n=64,100", "--cluster_n=2", "--mode=dry_run", "--output=r").stdout
    (row,) = profiler.read_csv("r.gemm.csv")
    assert (row["cta_n"], row["cta_k"], row["cluster_n"], row["inst_m"]) == ("64", "64", "2", "64")
    assert "multiple of 8" in output


def test_results_are_kept_by_appending_and_by_runs_that_fail(profiler):
    profiler("--output=r", "--m=8", *TILE)
    profiler("--output=r", "--m=16", "--append", *TILE)
    assert "has other columns" in profiler("--output=r", "--append", "--tags=a:b", *TILE, status=2).stderr
    profiler("--output=r", "--stages=99", *TILE, status=1)
    assert [row["m"] for row in profiler.read_csv("r.gemm.csv")] == ["8", "16"]


def test_names_and_tags_stay_text(profiler, tmp_path):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["name", "m", "n", "k"], [HOSTILE, 8, 8, 8]])
    profiler("--workloads=t.csv", f"--tags=@a:{HOSTILE}", "--output=r", "--report=r.html", "--junit-output=r", *TILE)
    (row,) = profiler.read_csv("r.gemm.csv")
    assert row["Name"] == row["'@a"] == "'" + HOSTILE
    assert "<img" not in (tmp_path / "r.html").read_text()
    assert len(ElementTree.parse(tmp_path / "r.gemm.junit.xml").findall(".//testcase")) == 1


@pytest.mark.skipif(not os.environ.get("KUKRI_BROWSER"), reason="there is no chromium")
def test_a_browser_draws_the_page(profiler, tmp_path):
    results = {"rows": profiler.rows("--m=64,128,256", "--report=r.html", *TILE)}
    # Made-up speeds stand in for a GPU's.
    for i, row in enumerate(results["rows"]):
        row |= {"Name": HOSTILE, "GFLOPs": [2e4, 3e4, 1e4][i], "Ratio": 0.9 + i / 10, "Peak_GFLOPs": 1e6}
    results |= {"device": {"name": "none", "peak_gb_per_s": 3000}, "tags": {}, "command": "", "peer": "cuBLAS"}
    page = re.sub(
        r'(?<=type="application/json">).*?(?=</script>)',
        lambda _: json.dumps(results).replace("<", r"\u003c"),
        (tmp_path / "r.html").read_text(),
    )
    click = "[...document.querySelectorAll('th')].find((cell) => cell.textContent === 'TFLOP/s').click()"
    (tmp_path / "r.html").write_text(page.replace("</body>", f"<script>{click}</script></body>"))
    browser = [os.environ["KUKRI_BROWSER"], "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/browser"]
    drawn = subprocess.check_output([*browser, "--dump-dom", tmp_path / "r.html"], text=True, timeout=120)
    assert re.findall("<h2>(.*?)</h2>", drawn) == ["Beside cuBLAS", "Speed by m", "Roofline", "All rows"]
    assert re.findall(r'"number">(\d0\.0)<', drawn) == ["10.0", "20.0", "30.0"]
    assert "NaN" not in drawn
    assert "<img" not in drawn
