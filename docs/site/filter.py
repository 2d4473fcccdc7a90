"""Doxygen's input filter: it puts each header into the group of its layer, and keeps every line's number."""

import re
import sys
from pathlib import Path

GROUPS = {"include": "c_api", "kukri": "device"}


def grouped(text: str, group: str) -> str:
    opening, closing = f"/** @addtogroup {group} */ /** @{{ */", "/** @} */"
    if group == "c_api":
        text = text.replace("#include <string.h>\n\n", f"#include <string.h>\n{opening}\n")
        return text.replace("\n\n#ifdef __cplusplus\n}", f"\n{closing}\n#ifdef __cplusplus\n}}")
    public = r"namespace kukri(?:::(?:arch|emulator|library|op))?"
    text = re.sub(rf"^({public} \{{)$", rf"\1 {opening}", text, flags=re.MULTILINE)
    return re.sub(rf"^(\}}  // {public})$", rf"{closing} \1", text, flags=re.MULTILINE)


def main() -> None:
    path = Path(sys.argv[1])
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".h":
        text = grouped(text, GROUPS.get(path.parent.name, path.parent.name))
    elif path.suffix == ".md":
        # Links to examples lead to their listings.
        text = re.sub(r"\]\((?:\.\./)?examples/([^)]+\.(?:cu|py))\)", r"](@ref \1)", text)
    sys.stdout.write(text)


if __name__ == "__main__":
    main()
