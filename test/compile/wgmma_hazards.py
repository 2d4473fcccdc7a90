"""Finds machine code that touches the registers of a `wgmma` that may still be running."""

import re

LINE = re.compile(r"^(?:(\.L\w+):|\s+/\*[0-9a-f]+\*/\s+(@!?\w+ )?(\S+) ?(.*?) *;)", re.MULTILINE)


def _span(first, count):
    return frozenset(range(int(first), int(first) + count))


def _registers(operands):
    return {int(number) for number in re.findall(r"\bR(\d+)", operands)}


def _advance(groups, opcode, operands):
    """`groups` holds the sums and the operands of each unfinished group. The last one is still open."""
    if product := re.match(r"[HQI]GMMA\.64x(\d+)x\d+\.(\w+)", opcode):
        sums = _span(re.match(r"R(\d+)", operands)[1], int(product[1]) // (4 if product[2] == "F16" else 2))
        first = re.match(r"R\d+, R(\d+)", operands)
        groups = (*groups[:-1], (groups[-1][0] | sums, groups[-1][1] | _span(first[1], 4) if first else groups[-1][1]))
        return (*groups[-3:], (frozenset(), frozenset())) if "gsb0" in operands else groups
    if opcode.startswith("WARPGROUP.DEPBAR"):
        return groups[-1 - int(operands.split()[-1], 16) :]
    return groups


def find_hazards(listing):
    """The offending instructions of one or more kernels, as nvdisasm prints them. Every path is followed."""
    code = LINE.findall(listing)
    labels = {line[0]: index for index, line in enumerate(code)}
    idle = ((frozenset(), frozenset()),)
    paths = [(index, idle) for index, line in enumerate(code) if "GMMA" in line[2]]
    seen, hazards = set(), set()
    while paths:
        index, groups = path = paths.pop()
        if path in seen or index == len(code):
            continue
        seen.add(path)
        _, predicate, opcode, operands = code[index]
        written = _registers(operands.split(",")[0]) if "[" not in operands.split(",")[0] else set()
        if "GMMA" not in opcode and any(sums & _registers(operands) or read & written for sums, read in groups):
            hazards.add(f"{opcode} {operands}")
        groups = _advance(groups, opcode, operands)
        if opcode.startswith("BRA"):
            paths.append((labels[re.search(r"\.L\w+", operands)[0]], groups))
        ends = opcode.startswith(("BRA", "EXIT")) and not predicate and "," not in operands
        if not ends and groups != idle:
            paths.append((index + 1, groups))
    return sorted(hazards)
