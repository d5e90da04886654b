"""Runs a bench on a circuit, in Amaranth's simulator or compiled with CXXRTL."""

import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from amaranth.lib import wiring

from dse.core.netlist import Netlist, elaborate, readable_rtlil, stream_ports
from dse.sim import compiled, interpreted
from dse.sim.bench import Phase, Words, pack, unpack
from dse.sim.trace import PhaseTrace, Trace

__all__ = ["Phase", "PhaseTrace", "Trace", "Words", "pack", "simulate", "unpack"]


def simulate(
    circuit: wiring.Component,
    phases: Iterable[Phase],
    *,
    simulator: Literal["auto", "amaranth", "cxxrtl"] = "auto",
    vcd: Path | None = None,
) -> Trace:
    """Run `phases` from power-up. Raises `WrongResult` at the first unexpected word, or a hang.

    `auto` compiles the circuit, and falls back on Amaranth's simulator if there is no compiler.
    """
    if simulator == "amaranth" or (simulator == "auto" and not can_compile()):
        return interpreted.run(circuit, phases, vcd)
    if vcd:
        return compiled.run(Netlist(readable_rtlil(circuit), stream_ports(circuit)), phases, vcd)
    return compiled.run(elaborate(circuit), phases)


def can_compile() -> bool:
    """Whether there is a C++ compiler. If not, tells the user once what that costs."""
    if compiled.find_compiler() is None:
        _announce_fallback()
        return False
    return True


@cache
def _announce_fallback() -> None:
    print(
        "No C++ compiler found, so using Amaranth's much slower simulator; install g++ or clang++.",
        file=sys.stderr,
    )
