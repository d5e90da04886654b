"""One point: elaborate, verify, implement. Whatever goes wrong becomes a row that says why."""

import functools
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dse.core import cache
from dse.core.errors import BadInput, ToolError, ToolTimeout, WrongResult
from dse.designs import Design
from dse.flows import NoFit, Subject
from dse.sim.bench import bench_key
from dse.sweep import memo
from dse.sweep.outcome import Job, Outcome, keeps
from dse.sweep.rows import MEASURED, make_row
from dse.sweep.verify import verified_trace
from hdl.errors import ParameterError

_STATUS = {
    ParameterError: "invalid",
    NoFit: "no_fit",
    WrongResult: "wrong",
    ToolTimeout: "timeout",
    ToolError: "error",
    BadInput: "error",
    OSError: "error",
}


def measure(job: Job) -> Outcome:
    outcome = Outcome()
    try:
        _measure(job, outcome)
    except Exception as error:
        status = next((s for kind, s in _STATUS.items() if isinstance(error, kind)), None)
        message = str(error) if status else _describe_bug(error)
        outcome.row = make_row(job.point, status or "error", message, outcome.keys)
    outcome.source = memo.loaded_source()
    return outcome


def _measure(job: Job, outcome: Outcome) -> None:
    design, flow, previous = job.point.design, job.point.flow, job.previous
    assert design is not None
    synthesised = functools.cache(lambda: design.netlist(flow.name))
    has_own_cells = type(design).circuit_for is not Design.circuit_for
    simulated = functools.cache(design.netlist) if has_own_cells else synthesised

    @functools.cache
    def contents() -> dict[str, Any]:
        circuit, bench = synthesised().key, design.bench()
        if bench is None:
            return {"circuit": circuit, "stated": _plain(design.figures([]))}
        return {"circuit": circuit, "verify": cache.digest(simulated().key, bench_key(bench))}

    workload = design.workload() if flow.uses_bench else None
    activity = workload and [(bench_key([p]), design.is_working(p)) for p in workload]

    def keys(known: Mapping[str, Any]) -> dict[str, str | None]:
        parts = known["circuit"], design.has_loops, flow.recipe(), activity or known.get("stated")
        # The letter keeps a spreadsheet from taking a key for a number.
        verify = known.get("verify")
        return {"verify_key": verify and f"v{verify}", "flow_key": f"f{cache.digest(*parts)}"}

    outcome.keys = keys(memo.once_a_circuit(job.point, contents))
    if job.keys_only or keeps(previous, outcome.keys):
        return
    # New figures get the keys of the very circuit that is measured, not remembered ones.
    outcome.keys = keys(contents())
    netlist, verify_key = synthesised(), contents().get("verify")

    if verify_key is None:
        status, message, figures = "unverified", "it has no bench", contents()["stated"]
    else:
        status, message = "ok", ""
        if simulated().key != netlist.key:
            status, message = "unverified", "its vendor cells cannot be simulated"
        figures = _plain(design.figures(verified_trace(design, simulated(), verify_key)))

    was_measured = previous and previous["status"] in MEASURED
    if previous and was_measured and previous.get("flow_key") == outcome.keys["flow_key"]:
        implemented = {column: previous.get(column) for column in flow.columns}
        outcome.borrowed = True
    else:
        implemented = flow.measure(Subject(design, netlist, figures, verify_key, outcome.logs))
    widths = " ".join(f"{port.name}={port.width}" for port in netlist.ports) or None
    found = {**figures, **implemented, **outcome.keys, "port_widths": widths}
    outcome.row = make_row(job.point, status, message, found)


def _plain(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Figures with Python's numbers in place of numpy's, which JSON cannot hold."""
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in figures.items()}


def _describe_bug(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
