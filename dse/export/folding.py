"""Folds Yosys's one-operator temporaries (`_12_`) into the expressions that use them.

Verilog widens an expression to suit its context, which changes the value of `~a`, `a - b` or
`a << n`. So only these are folded, which have one value in any context:

- a test, whose result is one bit and whose operands are sized among themselves;
- a choice or an and, or, xor of unsigned operands that are all as wide as the result.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

TEMPORARY = re.compile(r"(?<![\w$])_\d+_(?![\w$])")

_ATOM = r"(?:[A-Za-z_]\w*(?:\[\d+(?::\d+)?\])?|\d+'[hbd][0-9a-f]+)"
_OPERAND = rf"(?:{_ATOM}|\{{ {_ATOM}(?:, {_ATOM})* \}})"
_EITHER_SIGN = rf"(?:{_OPERAND}|\$signed\({_OPERAND}\))"
_TEST = re.compile(
    rf"{_EITHER_SIGN} (?:[=!<>]=|[<>]|&&|\|\|) {_EITHER_SIGN}|[!&|^] {_EITHER_SIGN}",
)
_INVERSION = re.compile(rf"~ ({_OPERAND})")
_BITWISE = re.compile(rf"({_OPERAND}) [&|^] ({_OPERAND})")
_CHOICE = re.compile(rf"{_OPERAND} \? ({_OPERAND}) : ({_OPERAND})")
_DEFINITION = re.compile(r"  assign (_\d+_) = (.*);")
_WHOLE_VALUE = re.compile(r"^  assign [^=]+= $|^ +\S+ <= $|(?:if \(|\[)$")

#: The longest expression that is folded into its one use, and the longest that is repeated.
LONGEST, LONGEST_REPEATED = 200, 24


def fold(lines: Sequence[str], widths: Mapping[str, int]) -> list[str]:
    """A module's statements, folded. `widths` covers its unsigned wires and registers."""
    text = "\n".join(lines)
    mentions = Counter(TEMPORARY.findall(text))
    sliced = set(re.findall(r"(_\d+_)\[", text))
    foldable: dict[str, str] = {}
    for match in filter(None, map(_DEFINITION.fullmatch, lines)):
        name, value = match.groups()
        if name not in sliced and (safe := _context_free(value, widths.get(name), widths)):
            foldable[name] = safe

    expanded: dict[str, str] = {}
    folded: set[str] = set()

    def expand(line: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[0] not in folded:
                return match[0]
            value, before, after = expanded[match[0]], line[: match.start()], line[match.end() :]
            is_last = after in ("", ";", ")", "]", "];")
            needs_none = before.endswith(" : ") or _WHOLE_VALUE.search(before)
            is_negation = re.fullmatch(rf"! {_ATOM}", value) and not re.search(
                r"(^|= |\()[-~!&|^]+ $", before
            )
            return value if (is_last and needs_none) or is_negation else f"({value})"

        return TEMPORARY.sub(replace, line)

    for name in _operands_first(foldable):
        expanded[name] = expand(foldable[name])
        if len(expanded[name]) <= (LONGEST if mentions[name] <= 2 else LONGEST_REPEATED):
            folded.add(name)

    kept = (
        line
        for line in lines
        if not ((match := _DEFINITION.fullmatch(line)) and match[1] in folded)
    )
    return [re.sub(r"([!~]) (?=[\w{(])", r"\1", expand(line)) for line in kept]


def _context_free(value: str, width: int | None, widths: Mapping[str, int]) -> str | None:
    """`value`, written so that it can stand in for a wire of `width` bits, if it can be."""
    if width == 1 and _TEST.fullmatch(value):
        return value
    if width == 1 and (match := _INVERSION.fullmatch(value)) and _width(match[1], widths) == 1:
        return f"! {match[1]}"
    match = _BITWISE.fullmatch(value) or _CHOICE.fullmatch(value)
    if width and match and all(_width(operand, widths) == width for operand in match.groups()):
        return value
    return None


def _width(operand: str, widths: Mapping[str, int]) -> int | None:
    total = 0
    for atom in re.findall(_ATOM, operand):
        if "'" in atom:
            total += int(atom.partition("'")[0])
        elif bounds := re.search(r"\[(\d+)(?::(\d+))?\]", atom):
            total += abs(int(bounds[1]) - int(bounds[2] or bounds[1])) + 1
        elif atom in widths:
            total += widths[atom]
        else:
            return None
    return total


def _operands_first(values: Mapping[str, str]) -> list[str]:
    graph = {
        name: [operand for operand in TEMPORARY.findall(value) if operand in values]
        for name, value in values.items()
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:  # a deliberate combinational loop is left as Yosys wrote it
        return []
