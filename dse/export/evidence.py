"""What is known of the very circuit that is being exported."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dse import flows
from dse.core.errors import BadInput
from dse.designs import Design
from dse.results.row import Row
from dse.sweep import memo
from dse.sweep.keys import Elaboration
from dse.sweep.outcome import Job, Outcome
from dse.sweep.point import Point
from dse.sweep.stored import load_rows
from dse.verify import rtl
from hdl.errors import ParameterError


@dataclass(frozen=True)
class Evidence:
    #: These two are None unless the circuit has passed a bench that compares words.
    passed: rtl.Passed | None
    counts: dict[str, int] | None
    #: A row for each target and set of options on which the circuit has been measured.
    rows: list[Row]


def gather(design: Design, results: str | Path | None) -> Evidence:
    """Raises `WrongResult` if the circuit fails its bench. It starts no synthesis."""
    built = Elaboration(design, flows.create(flows.DEFAULT_TARGET))
    # The key knows a circuit under any of its names, and tells it from its earlier versions.
    keys, parameters = (
        built.contents.keys(design, built.flow),
        Point.of(design, built.flow).identity[1],
    )
    rows = [
        row
        for row in (*load_rows(results), *_remembered(built))
        if row.design == design.name
        and row.status.has_figures
        and row.keys.verify_key == keys.verify_key
        and row.keys.figures_key in (keys.figures_key, None)
        and (keys.verify_key or row.identity.parameters == parameters)
    ]
    newest = {row.identity[2:]: row for row in sorted(rows, key=lambda row: row.format_version)}
    if built.contents.bench is None:
        return Evidence(None, None, [*newest.values()])
    passed = rtl.check_rtl(design, built.simulated, built.contents.bench)
    if not rtl.compares_words(design.bench() or ()):
        return Evidence(None, None, [*newest.values()])
    return Evidence(passed, built.counts(passed.trace), [*newest.values()])


def _remembered(built: Elaboration) -> list[Row]:
    """The rows that `dse run` has left in the cache."""
    rows = []
    for flow in map(flows.create, flows.targets()):
        outcome = Outcome()
        with suppress(BadInput, ParameterError):
            outcome.contents = built.for_flow(flow).contents
            memo.recall(Job(Point.of(built.design, flow)), outcome)
        rows += [outcome.row] if outcome.row else []
    return rows
