"""The site builds with no warning, and every public name in it has its contract."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

# A concept, or the comment at the top of their header, states the contract of these members.
SHARED = {"any", "begin", "end", "finish", "first_slice", "load", "locate", "next", "seed", "seek", "start", "step"}
SHARED |= {"count_units", "extend", "join", "none", "of"}


def is_described(element):
    parts = (element.find(tag) for tag in ("briefdescription", "detaileddescription"))
    return any("".join(part.itertext()).strip() for part in parts)


def public_names(folder):
    """Yields each name, and whether it has a description. Overloads and deduction guides share a name."""
    for path in folder.glob("*.xml"):
        for compound in ElementTree.parse(path).getroot().iter("compounddef"):
            kind, scope = compound.get("kind"), compound.findtext("compoundname")
            if "detail" in scope or "internal" in scope or compound.get("prot") == "private":
                continue
            if kind in ("class", "struct", "concept"):
                yield scope, is_described(compound)
            for member in compound.iter("memberdef"):
                name = member.findtext("name").removesuffix("_strided_batched")
                if kind == "namespace" or (kind == "group" and scope == "c_api" and member.get("kind") != "define"):
                    yield f"{scope}::{name}", is_described(member)
                elif kind in ("class", "struct") and (member.get("kind"), member.get("prot")) == ("function", "public"):
                    plain = name in SHARED or name.startswith("operator") or name in scope
                    yield f"{scope}::{name}", plain or is_described(member)


def test_the_reference():
    build = Path(os.environ["KUKRI_BUILD_DIR"])
    subprocess.run(["cmake", "--build", build, "--target", "docs"], check=True)
    names = list(public_names(build / "docs" / "xml"))
    described = {name for name, has_text in names if has_text}
    assert {"kukri::gemm", "kukri::Config", "kukri::WarpMma", "c_api::kukri_gemm"} <= described
    assert sorted({name for name, _ in names} - described) == []
