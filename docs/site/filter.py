"""Doxygen's input filter: it puts each header into the group of its layer, and keeps every line's number."""

import re
import sys
from pathlib import Path

GROUPS = {"include": "c_api", "kukri": "device", "choice": "device"}
GROUPS |= dict.fromkeys(("gathered", "quantized", "transformed"), "operand")


def grouped(text: str, group: str) -> str:
    opening, closing = f"/** @addtogroup {group} */ /** @{{ */", "/** @} */"
    if group == "c_api":
        text = text.replace("#include <string.h>\n\n", f"#include <string.h>\n{opening}\n")
        return text.replace("\n\n#ifdef __cplusplus\n}", f"\n{closing}\n#ifdef __cplusplus\n}}")
    public = r"namespace kukri(?:::(?:arch|emulator|library|op))?"
    text = re.sub(rf"^({public} \{{)$", rf"\1 {opening}", text, flags=re.MULTILINE)
    return re.sub(rf"^(\}}  // {public})$", rf"{closing} \1", text, flags=re.MULTILINE)


def without_internals(text: str) -> str:
    hidden = r"^namespace ((?:kukri::)?(?:detail|internal)) \{$.*?^\}  // namespace \1$"
    return re.sub(hidden, lambda match: "\n" * match[0].count("\n"), text, flags=re.MULTILINE | re.DOTALL)


def with_fields(text: str) -> str:
    """Spells out the fields of `Config`, with their meanings."""

    def spell(match: re.Match[str]) -> str:
        table = text.split(f"#define {match[1]}(X)")[1].split("\n\n")[0]
        fields = re.findall(r'X\((\w+), (\w+), "\w+", "(.+)"\)', table)
        return " ".join(f"/** {meaning}. */ {kind} {name}{{}};" for kind, name, meaning in fields)

    return re.sub(r"^  (KUKRI_\w+_FIELDS)\(KUKRI_X\)$", spell, text, count=2, flags=re.MULTILINE)


def main() -> None:
    path = Path(sys.argv[1])
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".h":
        text = grouped(with_fields(without_internals(text)), GROUPS.get(path.parent.name, path.parent.name))
    elif path.suffix == ".md":
        # Links to examples lead to their listings.
        text = re.sub(r"\]\((?:\.\./)?examples/([^)]+\.(?:cu|py))\)", r"](@ref \1)", text)
    sys.stdout.write(text)


if __name__ == "__main__":
    main()
