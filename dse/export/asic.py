"""Rewrites exported Verilog so that it needs no initial value."""

import re

_INITIAL_BLOCK = re.compile(r"^  initial begin.*\n((?:    .*\n)*)  end\n", re.MULTILINE)
_DECLARATIONS = re.compile(
    r"^  (?:\(\*.*?\*\) )*(?:output )?reg [^;\n]*(?:\n    [^;\n]*)*", re.MULTILINE
)
_INITIAL_VALUE = re.compile(r" = [\w']+")
_WORD = re.compile(r"(\w+)\[\d+\] = \S+;")
_LOOP = re.compile(r"for \(__k = (\d+); __k < (\d+);.*?\) (\w+)\[__k\] = (\S+);")


def extract_rams(rtlil: str) -> str:
    """Yosys commands that give each RAM, with its read registers, a module of its own."""
    commands = ["memory_dff", "opt_clean", "memory_collect"]
    for module, body in re.findall(r"^module \\(\S+)\n(.*?)^end$", rtlil, re.MULTILINE | re.DOTALL):
        written = re.findall(r'cell \$memwr_v2 \S+\n\s+parameter \\MEMID "\\\\(\S+)"', body)
        for memory in dict.fromkeys(written):
            name = f"{module}.{memory}.ram"
            commands.append(f"submod -name {name} {module}/{memory}")
    return "\n".join(commands)


def without_initial_values(verilog: str) -> str:
    """A ROM's words become assignments, and everything else starts undefined."""
    return re.sub(r"^module .*?^endmodule", _module, verilog, flags=re.MULTILINE | re.DOTALL)


def _module(match: re.Match[str]) -> str:
    text, roms = match[0], []

    def contents(block: re.Match[str]) -> str:
        loops = _LOOP.findall(block[1])
        name = loops[0][2] if loops else _WORD.findall(block[1])[0]
        if re.search(rf"\b{name}\[.*<=", match[0]):
            return ""
        roms.append(name)
        if loops:
            words = (range(int(start), int(end)) for start, end, *_ in loops)
            return "".join(
                f"  assign {name}[{at}] = {loops[0][3]};\n" for part in words for at in part
            )
        return "".join(
            f"  assign {line.strip()[:-1].replace(';', ',')};\n" for line in block[1].splitlines()
        )

    text = _INITIAL_BLOCK.sub(contents, text)
    for name in roms:
        text = re.sub(rf"\breg( \[\d+:0\] {name} \[)", r"wire\1", text)
    header, end, body = text.partition("\n);\n")
    body = _DECLARATIONS.sub(lambda declared: _INITIAL_VALUE.sub("", declared[0]), body)
    return _INITIAL_VALUE.sub("", header) + end + body
