"""The manual's code compiles, its links lead somewhere, and its diagrams are current."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(language):
    found = [
        block for page in PAGES for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]
    assert found
    return found


def compile_text(source, language, *flags):
    folders = "tools/emulator/include", "include", "tools/library/include", "test/docs"
    includes = *(f"-I{ROOT / folder}" for folder in folders), f"-I{os.environ['KUKRI_TOOLKIT_INCLUDE_DIR']}"
    command = os.environ["KUKRI_CXX"], *includes, f"-x{language}", "-", *flags
    subprocess.run(command, input=source, text=True, check=True)


def test_cpp():
    source = '#include "surroundings.h"\n'
    for number, block in enumerate(blocks("cpp")):
        outside = re.compile(r"^struct .*?^};\n|^#include [^\n]*\n", re.M | re.S)
        declarations, statements = "".join(outside.findall(block)), outside.sub("", block)
        source += f"namespace block{number} {{\n{declarations}void run() {{\n{statements}}}}}\n"
    compile_text(source, "c++", "-std=c++20", "-fsyntax-only")


def test_the_walk_through(tmp_path):
    (program,) = blocks("cuda")
    folder = Path(os.environ["KUKRI_BUILD_DIR"]) / "lib"
    linking = f"-L{folder}", f"-Wl,-rpath,{folder}", "-lkukri_emulator"
    compile_text(program, "c++", "-std=c++20", f"-o{tmp_path}/mask", *linking)
    subprocess.run([tmp_path / "mask"], check=True)


def test_c():
    source = "#include <kukri.h>\n#include <stdio.h>\nint m, n, k; float *a, *b, *d, *bias; kukri_stream stream;\n"
    source += "".join(f"void run{number}(void) {{\n{block}}}\n" for number, block in enumerate(blocks("c")))
    compile_text(source, "c", "-std=c99", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only")


def test_python(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "test" / "python")
    monkeypatch.chdir(tmp_path)
    import torch
    from python_setup import DEVICE, kukri

    shapes = {"x": (4, 128), "bias": (6,), "skip": (4, 6), "cap": (), "scales": (6, 1)}
    shapes |= dict.fromkeys(("weight", "gate", "up"), (6, 128))
    names = {name: torch.ones(shape, device=DEVICE, dtype=torch.bfloat16) for name, shape in shapes.items()}
    names |= {"torch": torch, "nibble_pairs": torch.full((6, 64), 0x33, device=DEVICE, dtype=torch.uint8)}
    names["zero_points"] = names["scales"].byte()
    names["labels"] = torch.zeros(4, device=DEVICE, dtype=torch.long)
    names["float32_gradient"] = torch.zeros(6, 128, device=DEVICE)
    names |= {"kukri": kukri, "model": torch.nn.Linear(128, 6).to(DEVICE, torch.bfloat16)}
    monkeypatch.setattr(kukri._prepare, "_compile", lambda args, device: None)
    for block in sorted(blocks("python"), key=lambda block: "pack_weight" in block):
        exec(block, names)
    assert names["y"].eq(256).all()


def test_links():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^): ]+)\)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_diagrams_show_what_the_library_does(tmp_path):
    subprocess.run([Path(os.environ["KUKRI_BUILD_DIR"]) / "bin" / "kukri_diagrams", tmp_path], check=True)
    drawn = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert drawn
    assert [name for name, text in drawn.items() if (ROOT / "media" / name).read_text() != text] == []
