"""Folds Yosys's one-operator temporaries (`_12_`) into the expressions that use them.

Verilog widens an expression to suit its context, which changes the value of `~a`, `a - b` or
`a << n`. So any operator is folded only where it is the whole value assigned. Inside another
expression only these are, which have one value in any context:

- a test, whose result is one bit and whose operands are sized among themselves;
- a choice or an and, or, xor of unsigned operands that are all as wide as the result.
"""

import operator
import re
from collections import Counter
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import product

from dse.export.tidy.modules import NAME, Assignment, Module, Signal, expressions, rewrite

TEMPORARY = re.compile(r"(?<![\w$])_\d+_(?![\w$])")

_ATOM = r"(?:[A-Za-z_][\w$]*(?:\[\d+(?::\d+)?\])?|\d+'[hbd][0-9a-f]+)"
_PART = rf"(?:{_ATOM}|\{{\d+\{{{_ATOM}\}}\}})"
_OPERAND = rf"(?:{_PART}|\{{ {_PART}(?:, {_PART})* \}})"
_EITHER_SIGN = rf"(?:{_OPERAND}|\$signed\({_OPERAND}\))"
_TEST = re.compile(
    rf"{_EITHER_SIGN} (?:[=!<>]=|[<>]|&&|\|\|) {_EITHER_SIGN}|[!&|^] {_EITHER_SIGN}",
)
_ORDERING = re.compile(rf"({_OPERAND}) ([<>]=?) ({_OPERAND})")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TABLE_BIT = re.compile(rf"\d+'h([0-9a-f]+) >> ({_OPERAND})")
_INVERSION = re.compile(rf"~ ({_OPERAND})")
_BITWISE = re.compile(rf"({_OPERAND}) [&|^] ({_OPERAND})")
_CHOICE = re.compile(rf"{_OPERAND} \? ({_OPERAND}) : ({_OPERAND})")

#: The longest expression that is folded into its one use, and the longest that is repeated.
LONGEST, LONGEST_REPEATED = 160, 24


def fold(module: Module) -> None:
    """Also splits each register's choices into branches, to be written with `if` and `else`."""
    _settle_comparisons(module)
    _settle_tables(module)
    _fold_context_free(module)
    _fold_whole_values(module)
    _drop_second_keeps(module)


def _definitions(module: Module) -> dict[str, str]:
    """The value of each inner wire that one assignment drives."""
    return {
        statement.target: statement.branches[0][1]
        for statement in module.statements
        if isinstance(statement, Assignment)
        and not statement.is_clocked
        and statement.target in module.signals
        and not module.signals[statement.target].direction
    }


def _read_text(module: Module) -> str:
    return "\n".join(text for statement in module.statements for text in expressions(statement))


def _settle_comparisons(module: Module) -> None:
    """Linters object to a comparison that has one answer for every value, such as `x >= 0`."""

    def extremes(operand: str) -> list[int]:
        if constant := re.fullmatch(r"\d+'([hbd])(\w+)", operand):
            return [int(constant[2], {"h": 16, "b": 2, "d": 10}[constant[1]])]
        width = _width(operand, module.signals)
        return [] if width is None else [0, (1 << width) - 1]

    for statement in module.statements:
        if not isinstance(statement, Assignment):
            continue
        if match := _ORDERING.fullmatch(statement.branches[0][1]):
            pairs = product(extremes(match[1]), extremes(match[3]))
            answers = {_ORDERINGS[match[2]](a, b) for a, b in pairs}
            if len(answers) == 1:
                statement.branches = [("", f"1'h{answers.pop():d}")]


def _settle_tables(module: Module) -> None:
    """One bit of a table is a constant shifted by its index. Many are a constant, or the index."""
    for statement in module.statements:
        if not isinstance(statement, Assignment) or statement.target not in module.signals:
            continue
        match = _TABLE_BIT.fullmatch(statement.branches[0][1])
        if not match or module.signals[statement.target].is_signed:
            continue
        table, index, bits = int(match[1], 16), match[2], module.signals[statement.target].width
        if table == 0:
            statement.branches = [("", f"{bits}'h0")]
        elif table < 4 and bits == 1 and _width(index, module.signals) == 1:
            statement.branches = [("", {1: f"! {index}", 2: index, 3: "1'h1"}[table])]


def _fold_context_free(module: Module) -> None:
    text = _read_text(module)
    uses = Counter(TEMPORARY.findall(text))
    sliced = set(re.findall(r"(_\d+_)\[", text))
    foldable = {
        name: safe
        for name, value in _definitions(module).items()
        if TEMPORARY.fullmatch(name)
        and name not in sliced
        and (safe := _context_free(value, module.signals[name], module.signals))
    }
    folded: dict[str, str] = {}

    def expand(text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[0] not in folded:
                return match[0]
            value, before, after = folded[match[0]], text[: match.start()], text[match.end() :]
            stands_alone = (not after and before[-3:] in ("", " : ")) or (
                before[-1:] + after[:1] in ("[]", "()")
            )
            is_negation = re.fullmatch(rf"! {_ATOM}", value) and not re.fullmatch(r"\W+ ", before)
            return value if stands_alone or is_negation else f"({value})"

        return TEMPORARY.sub(replace, text)

    for name in _operands_first(foldable):
        value = expand(foldable[name])
        if len(value) <= (LONGEST if uses[name] == 1 else LONGEST_REPEATED):
            folded[name] = value

    module.remove(set(folded))
    for statement in module.statements:
        rewrite(statement, expand)


def _fold_whole_values(module: Module) -> None:
    """A memory's read joins its register too: that is the form in which tools find a block RAM."""
    uses = Counter(NAME.findall(_read_text(module)))
    values = {
        name: value
        for name, value in _definitions(module).items()
        if uses[name] == 1
        and not module.signals[name].attributes
        and (TEMPORARY.fullmatch(name) or _is_memory_read(value, module))
    }
    folded = set()

    def whole(value: str) -> str:
        while value in values and value not in folded:
            folded.add(value)
            value = values[value]
        return value

    for statement in module.statements:
        if not isinstance(statement, Assignment) or statement.target in values:
            continue
        value, statement.branches = whole(statement.branches[0][1]), []
        while statement.is_clocked and (choice := _split_choice(value)):
            statement.branches.append((choice[0], whole(choice[1])))
            value = whole(choice[2])
        if value != statement.target or not statement.branches:
            statement.branches.append(("", value))
    module.remove(folded)


def _drop_second_keeps(module: Module) -> None:
    """A wire that only renames a kept one survives Yosys's cleaning, though nothing reads it."""
    read = set(NAME.findall(_read_text(module)))
    kept = {name for name, signal in module.signals.items() if signal.attributes}
    definitions = _definitions(module).items()
    module.remove({name for name, value in definitions if name not in read and value in kept})


def _is_memory_read(value: str, module: Module) -> bool:
    return bool(module.signals.get(value.partition("[")[0], Signal()).depth)


def _split_choice(value: str) -> tuple[str, str, str] | None:
    """The three operands of `value`, if its outermost operator is a choice."""
    depth, cuts = 0, []
    for mark in re.finditer(r"[(\[{]|[)\]}]| [?:] ", value):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 and len(mark[0]) > 1:
            cuts.append(mark.start())
    if not cuts:
        return None
    condition, chosen = value[: cuts[0]], value[cuts[0] + 3 : cuts[1]]
    # An operand is a folded temporary, which has parentheses around it all, or has none.
    condition, chosen = (x[1:-1] if x[0] == "(" else x for x in (condition, chosen))
    return condition, chosen, value[cuts[1] + 3 :]


def _context_free(value: str, wire: Signal, signals: Mapping[str, Signal]) -> str | None:
    """`value`, written so that it can stand in for `wire`, if it can be."""
    if wire.is_signed:
        return None
    if wire.width == 1 and _TEST.fullmatch(value):
        return value
    if wire.width == 1 and (match := _INVERSION.fullmatch(value)):
        return f"! {match[1]}" if _width(match[1], signals) == 1 else None
    match = _BITWISE.fullmatch(value) or _CHOICE.fullmatch(value)
    if match and all(_width(operand, signals) == wire.width for operand in match.groups()):
        return value
    return None


def _width(operand: str, signals: Mapping[str, Signal]) -> int | None:
    """The width of an unsigned operand. None for a signed one, or a memory's word."""
    total = 0
    for copies, atom in re.findall(rf"(?:\{{(\d+)\{{)?({_ATOM})", operand):
        name, _, bounds = atom.rstrip("]").partition("[")
        if "'" in atom:
            width = int(atom.partition("'")[0])
        elif name not in signals or signals[name].depth:
            return None
        elif bounds:
            high, _, low = bounds.partition(":")
            width = int(high) - int(low or high) + 1
        elif signals[name].is_signed and atom == operand:
            return None
        else:
            width = signals[name].width
        total += width * int(copies or 1)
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
