"""Has Yosys read a user's Verilog. No file name or value of theirs enters its script as text."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from dse.core import tools
from dse.core.errors import ToolError
from dse.core.netlist import TOP, Netlist, StreamPort

_SOURCE = r"source_(\d+)\.s?v"
_LOCATION = re.compile(rf"{_SOURCE}:[\d.-]+")
_SOURCE_ATTRIBUTE = re.compile(r"^ *attribute \\\w*src .*\n", re.MULTILINE)
_TOP_MODULE = re.compile(rf"^module \\{TOP}\n.*?^end$", re.MULTILINE | re.DOTALL)
_PORT = re.compile(
    r"^  wire (?:width (\d+) )?.*?(input|output|inout) \d+ .*?\\(\S+)$", re.MULTILINE
)


def read_netlist(
    files: Sequence[tuple[str, bytes]],
    top: str,
    parameters: Mapping[str, int | str],
    streams: tuple[StreamPort, ...],
) -> Netlist:
    """The module `top` with `parameters` set. If there are `streams`, they must be its ports."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script = []
        for index, (given, text) in enumerate(files):
            _place(folder, PurePath(given), text)
            if (suffix := PurePath(given).suffix.lower()) in (".v", ".sv"):
                (folder / f"source_{index}{suffix}").write_bytes(text)
                dialect = "-sv" if suffix == ".sv" else ""
                script.append(f"read_verilog -defer {dialect} source_{index}{suffix}")
        # An instance keeps the sign of a parameter, which `hierarchy -chparam` would lose.
        settings = ", ".join(f".{key}({_literal(value)})" for key, value in parameters.items())
        (folder / "parameters.v").write_text(
            f"module dse_parameters; {top} {settings and f'#({settings})'} chosen(); endmodule\n"
        )
        script += [
            "read_verilog parameters.v",
            "hierarchy -top dse_parameters",
            "delete dse_parameters",
            "setattr -mod -unset top",
            "hierarchy -auto-top",
            f"rename -top {TOP}",
            "write_rtlil -readable read.il",
        ]
        (folder / "read.ys").write_text("\n".join(script) + "\n")
        try:
            tools.run("yosys", ["-q", "-s", "read.ys"], folder)
        except ToolError as error:
            if "top module" in str(error):
                raise ToolError(f"the Verilog files define no module {top}") from None
            message = re.sub(_SOURCE, lambda match: files[int(match[1])][0], str(error))
            raise type(error)(message) from None
        rtlil = (folder / "read.il").read_text(encoding="utf-8", errors="replace")

    # Without line numbers, a new comment leaves the circuit's key as it was.
    rtlil = _LOCATION.sub("", _SOURCE_ATTRIBUTE.sub("", rtlil))
    if streams:
        _check_ports(rtlil, top, streams)
    return Netlist(rtlil, streams)


def _place(folder: Path, given: PurePath, text: bytes) -> None:
    """Let `include` and `$readmemh` find a file by the sweep's name for it, or any tail of that."""
    for start in range(len(given.parts)):
        tail = PurePath(*given.parts[start:])
        if not tail.is_absolute() and ".." not in tail.parts:
            (folder / tail).parent.mkdir(parents=True, exist_ok=True)
            (folder / tail).write_bytes(text)


def _literal(value: int | str) -> str:
    if isinstance(value, str):  # in Verilog, a string is the number that its bytes spell
        data = value.encode() or b"\0"
        return f"{8 * len(data)}'h{data.hex()}"
    width = max(32, int(value).bit_length() + 1)
    return f"{width}'sh{value % (1 << width):x}"


def _check_ports(rtlil: str, top: str, streams: Sequence[StreamPort]) -> None:
    [module] = _TOP_MODULE.findall(rtlil)
    found = {name: (direction, int(width or 1)) for width, direction, name in _PORT.findall(module)}
    wanted = {"clk": ("input", 1)}
    for stream in streams:
        forward, backward = ("input", "output") if stream.is_input else ("output", "input")
        wanted[f"{stream.name}_payload"] = (forward, stream.width)
        wanted[f"{stream.name}_valid"] = (forward, 1)
        if stream.has_ready:
            wanted[f"{stream.name}_ready"] = (backward, 1)
    for name, (direction, width) in wanted.items():
        if found.get(name) != (direction, width):
            raise ToolError(f"the bench needs {top} to have a {width}-bit {direction} {name}")
