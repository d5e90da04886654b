"""Holds the Verilog that an export has written against the circuit that it came from."""

import tempfile
from pathlib import Path

from dse.core import tools
from dse.core.errors import ToolError, WrongResult
from dse.core.netlist import TOP, Netlist
from dse.designs import Design
from dse.designs.operands import seeded_bytes
from dse.export.verilog import Core
from dse.sim import Phase, compiled, driver
from dse.sim.trace import check_same
from dse.verify.rtl import Passed

_RANDOM_WORDS = 256


def check_core(design: Design, core: Core, passed: Passed | None) -> None:
    """Raises `WrongResult` unless `core` moves the same words as the circuit, in the same cycles.

    A circuit with no bench is fed random words. One with loops cannot be simulated, and is only
    read back.
    """
    try:
        written = _read_back(core, has_loops=design.has_loops and passed is None)
        if passed:
            check_same(compiled.run(written, design.bench() or ()), passed.trace)
        elif not design.has_loops:
            programs = (compiled.build(netlist) for netlist in (written, design.netlist()))
            phases = [_random_phase(core)]
            check_same(*(driver.drive([p], core.streams, phases, judged=False) for p in programs))
    except WrongResult as error:
        raise WrongResult(
            f"the Verilog differs from the circuit, so nothing was written: {error}"
        ) from None


def _read_back(core: Core, *, has_loops: bool) -> Netlist:
    script = [
        'logger -werror "is used but has no driver|implicitly declared|conflicting drivers"',
        "read_verilog -nomem2reg core.v",
        f"hierarchy -top {core.module}; proc -norom; flatten; opt_clean",
        # Vendor cells are unknown here, so their outputs would look undriven.
        *([] if has_loops else ["check"]),
        f"rename -top {TOP}; write_rtlil -readable read.il",
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "core.v").write_text(core.verilog, encoding="utf-8")
        (folder / "read.ys").write_text("\n".join(script) + "\n", encoding="utf-8")
        try:
            tools.run("yosys", ["-q", "-s", "read.ys"], folder)
        except ToolError as error:
            if "ERROR" not in str(error):
                raise
            raise WrongResult(str(error)) from None
        return Netlist((folder / "read.il").read_text(encoding="utf-8"), core.streams)


def _random_phase(core: Core) -> Phase:
    def words(name: str, width: int) -> list[int]:
        draws = (seeded_bytes(f"{name} {index}", width // 8 + 1) for index in range(_RANDOM_WORDS))
        return [int.from_bytes(draw, "little") % (1 << width) for draw in draws]

    feed = {s.name: words(s.name, s.width) for s in core.streams if s.is_input}
    expect = {s.name: _RANDOM_WORDS for s in core.streams if not s.is_input}
    return Phase("random words", feed, expect, stalls=True, patience=10_000)
