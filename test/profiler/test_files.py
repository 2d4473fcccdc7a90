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
        (b"m,n,k\n4,096,2,3\n", "line 2: it has 4 cells, but the header has 3"),
        (b"m;n;k\n4.096;2;3\n", 'line 2: m: "4.096"'),
        (b"m,n,k\n1,,3\n", "line 2: its n is empty"),
        (b"m,n,k\n1,2\n", "line 2: it ends before the column k"),
        (b'm,n,k\n1,2,3\n"1,2,3\n4,5,6\n', "line 3: a quotation mark"),
        (b"m,n,k,M\n1,2,3,4\n", "line 1: there are two columns for m"),
        (b"m,n\n1,2\n", "no line has the headings m, n and k"),
        (b"m,n,k\n", "has no rows"),
        (TABLE.encode("utf-16"), "save it as UTF-8"),
        (TABLE.encode("cp1252"), "line 2: its name is not UTF-8"),
    ],
)
def test_a_bad_table_is_named_with_its_line(profiler, tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    assert cause in profiler("--workloads=t.csv", status=2).stderr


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
    results |= {"device": {"name": "none", "peak_gb_per_s": 3000}, "tags": {}, "command": ""}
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
