"""What every flow is given, what it must provide, and the synthesis step that they share."""

from __future__ import annotations

import dataclasses
import gzip
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from dse.core import cache, tools
from dse.core.errors import ToolError

if TYPE_CHECKING:
    from dse.core.netlist import Netlist
    from dse.designs.base import Design

NETLIST = "netlist.json.gz"


class NoFit(Exception):
    """The synthesised circuit needs more than the device has."""


@dataclass(frozen=True)
class Subject:
    """The circuit that a flow measures."""

    design: Design
    netlist: Netlist
    #: The family's figures, such as `cycles`.
    figures: dict[str, Any]
    #: Names the circuit and its bench. None if there is no bench.
    verify_key: str | None
    #: The folder of each step taken so far, where its logs are.
    logs: list[Path] = field(default_factory=list)

    def step(
        self,
        kind: str,
        inputs: object,
        compute: Callable[[Path], dict[str, Any]],
        outputs: Sequence[str] = (),
    ) -> cache.Entry:
        """A cached step. `inputs` holds everything that decides its result, as JSON values."""
        key = cache.digest(inputs)
        self.logs.append(cache.folder_of(kind, key))
        return cache.step(kind, key, compute, outputs)


@dataclass(frozen=True, kw_only=True)
class Flow:
    """A target. Its fields are the options that a sweep may set, declared with `parameter`."""

    name: ClassVar[str]
    #: The figures that `measure` returns, in the order of their columns.
    columns: ClassVar[tuple[str, ...]]
    #: The YoWASP tools that it runs.
    programs: ClassVar[tuple[str, ...]] = ("yosys",)
    #: Whether the figures depend on the bench as well as the circuit.
    uses_bench: ClassVar[bool] = False

    def recipe(self) -> object:
        """All but the circuit that decides the figures: scripts, flags, versions, file hashes.

        It starts no program, since `dse sweep --check` calls it.
        """
        raise NotImplementedError

    def provenance(self) -> dict[str, str]:
        """The row's `device` and `seeds`, where they apply, and `tools` if it runs others."""
        return {}

    def measure(self, subject: Subject) -> dict[str, Any]:
        raise NotImplementedError

    def options(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        chosen = ((option, getattr(self, option.name)) for option in dataclasses.fields(self))
        return {option.name: value for option, value in chosen if value != option.default}


def synthesise(subject: Subject, script: str) -> cache.Entry:
    """Run a script that reads circuit.il and writes stat.json and netlist.json.

    The entry's `cells` counts each type of cell, and its folder holds `NETLIST`.
    """

    def compute(folder: Path) -> dict[str, Any]:
        (folder / "circuit.il").write_text(subject.netlist.rtlil, encoding="utf-8")
        (folder / "synth.ys").write_text(script, encoding="utf-8")
        tools.run("yosys", ["-q", "-l", "yosys.log", "-s", "synth.ys"], folder)
        cells = read_report(folder / "stat.json")["design"]["num_cells_by_type"]
        netlist = json.dumps(read_report(folder / "netlist.json"), separators=(",", ":"))
        (folder / NETLIST).write_bytes(gzip.compress(netlist.encode(), 3, mtime=0))
        (folder / "netlist.json").unlink()
        return {"cells": {kind: count for kind, count in cells.items() if kind != "$scopeinfo"}}

    inputs = [subject.netlist.key, script, tools.version("yosys")]
    return subject.step("synthesis", inputs, compute, [NETLIST])


def read_report(path: Path) -> Any:
    """A tool's JSON output. The tools do not notice when a full disk cuts it short."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        raise ToolError(f"{path.name} is missing or cut short; is the disk full?") from None
