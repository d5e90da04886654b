"""Rewrites the output of Yosys's `write_verilog` for a human reader, with the same behaviour.

Names lose their escapes, ports move into the header, temporaries are folded, memory contents are
set compactly, and instances of one circuit share one module.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import count

from dse.export.folding import TEMPORARY, fold

_MODULE = re.compile(r"^((?:\(\*.*\n)*)module (\w+)\(([^;]*)\);\n((?:.*\n)*?)endmodule", re.M)
_STRING_OR_ESCAPED = re.compile(r'"(?:\\.|[^"\\])*"|\\(\S+) ')
_DECLARATION = re.compile(
    r"^((?:  \(\*.*\n)*)  (input|output|inout|wire|reg)( signed)?( \[(\d+):0\])? (\w+)( = .*)?;\n",
    re.M,
)
_CONTENTS = re.compile(r"  initial begin\n((?:    \w+\[\d+\] = \S+;\n)+)  end\n")
_INSTANCE = re.compile(r"^  (\w+)( \w+ \()$", re.M)
_LINE_LENGTH = 100


def tidy(verilog: str, top: str, port_order: Sequence[str]) -> str:
    """The modules of `verilog`, `top` first and with its ports in `port_order`."""
    modules = {}
    for attributes, name, ports, body in _MODULE.findall(_unescape(verilog, top)):
        order = port_order if name == top else _clock_first(re.findall(r"\w+", ports))
        modules[name] = (attributes, _tidy_module(body, order))
    return "\n".join(
        f"{attributes}module {name} {body}endmodule\n"
        for name, (attributes, body) in _share_modules(modules, top).items()
    )


def _unescape(verilog: str, top: str) -> str:
    taken = set(re.findall(r"\w+", _STRING_OR_ESCAPED.sub(" ", verilog)))
    plain: dict[str, str] = {}

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return match[0]
        if name not in plain:
            stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
            if name.startswith(f"{top}."):
                stem = top + re.sub(r"\W+", "_", name[len(top) :], flags=re.ASCII)
            elif not re.match(r"[A-Za-z]\w*_\d+$", stem):
                # Whatever else is left may be a keyword, or start with a digit.
                stem = f"{stem}_" if stem[:1].isalpha() else f"n{stem}"
            names = (f"{stem}{index or ''}" for index in count())
            plain[name] = next(candidate for candidate in names if candidate not in taken)
            taken.add(plain[name])
        return plain[name]

    return _STRING_OR_ESCAPED.sub(replace, verilog)


def _clock_first(ports: Sequence[str]) -> list[str]:
    return sorted(ports, key=lambda port: (port not in ("clk", "rst"), port))


def _tidy_module(body: str, ports: Sequence[str]) -> str:
    directions, declarations, widths = {}, {}, {}
    for attributes, kind, signed, span, top_bit, name, initial in _DECLARATION.findall(body):
        if kind in ("wire", "reg"):
            declarations[name] = (attributes, f"{kind}{signed}{span} {name}{initial}")
        else:
            directions[name] = (attributes, kind)
        if not signed:
            widths[name] = int(top_bit or 0) + 1

    header = []
    for port in ports:
        attributes, direction = directions[port]
        header.append(f"{attributes}  {direction} {declarations.pop(port)[1]}")

    statements = _CONTENTS.sub(_compact_contents, _DECLARATION.sub("", body))
    statements = "\n".join(_wrap(fold(statements.splitlines(), widths)))
    statements = re.sub(r"(always @\(.*\))\n    (\S.*;)$", _join_if_short, statements, flags=re.M)
    used = set(TEMPORARY.findall(statements))
    signals = "".join(
        f"{attributes}  {declaration};\n"
        for name, (attributes, declaration) in declarations.items()
        if name in used or not TEMPORARY.fullmatch(name)
    )
    text = "(\n" + ",\n".join(header) + f"\n);\n{signals}\n{statements}\n"
    # Numbered afresh, two instances of one circuit have the same text.
    numbers: dict[str, int] = {}
    return TEMPORARY.sub(lambda match: f"_{numbers.setdefault(match[0], len(numbers))}_", text)


def _compact_contents(match: re.Match[str]) -> str:
    words = re.findall(r"(\w+)\[(\d+)\] = (\S+);", match[1])
    memory, _, first = words[0]
    if words == [(memory, str(address), first) for address in range(len(words))]:
        return (
            f"  initial begin : {memory}__fill\n    integer __k;\n"
            f"    for (__k = 0; __k < {len(words)}; __k = __k + 1) {memory}[__k] = {first};\n"
            "  end\n"
        )
    settings = [line.strip() for line in match[1].splitlines()]
    columns = max(1, (_LINE_LENGTH - 4) // (len(settings[-1]) + 1))
    rows = (" ".join(settings[at : at + columns]) for at in range(0, len(settings), columns))
    return "  initial begin\n" + "".join(f"    {row}\n" for row in rows) + "  end\n"


def _wrap(lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        if len(line) <= _LINE_LENGTH or '"' in line:
            yield line
        else:
            indent = " " * (len(line) - len(line.lstrip()) + 4)
            yield from textwrap.wrap(
                line,
                _LINE_LENGTH,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )


def _join_if_short(match: re.Match[str]) -> str:
    joined = f"{match[1]} {match[2]}"
    return joined if len(joined) + 2 <= _LINE_LENGTH else match[0]


def _share_modules(modules: dict[str, tuple[str, str]], top: str) -> dict[str, tuple[str, str]]:
    """The modules that `top` needs, `top` first, with one copy of those that are the same."""
    first_with: dict[tuple[str, str], str] = {}

    def share(name: str) -> str:
        if name not in modules:  # a vendor's cell
            return name
        attributes, body = modules[name]
        body = _INSTANCE.sub(lambda match: f"  {share(match[1])}{match[2]}", body)
        return first_with.setdefault((attributes, body), name)

    share(top)
    shared = {name: text for text, name in first_with.items()}
    return {name: shared[name] for name in sorted(shared, key=lambda name: (name != top, name))}
