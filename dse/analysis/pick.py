"""The best measured points within a budget."""

from __future__ import annotations

import dataclasses
import json
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dse
from dse import designs, flows, user
from dse.analysis import metrics
from dse.core import values
from dse.core.errors import BadInput
from dse.designs import Design
from dse.sweep.point import words
from dse.sweep.rows import Row
from hdl.errors import ParameterError

#: What points can be ranked by. `area_cycles` stands in for `atp` where there is no clock rate.
OBJECTIVES = ("atp", "area_cycles", "area", "time_us", "cycles", "luts")


@dataclass(frozen=True)
class Pick:
    """The answer to one question. If `rows` is empty, `closest` or `sweep` says what to do."""

    family: type[Design] | None
    #: The parameters that say what is computed, on which all the compared points agree.
    problem: dict[str, Any]
    target: str
    by: str
    #: The verified points within the budget, best first.
    rows: list[Row] = dataclasses.field(default_factory=list)
    #: The point that is least over the budget, if none is within it.
    closest: Row | None = None
    #: The text of a sweep file that would measure the problem, if it has no verified point.
    sweep: str | None = None
    #: Points that match but were left out because they are unverified.
    unverified: int = 0
    #: Each other target, and how many verified points that match were measured on it.
    elsewhere: dict[str, int] = dataclasses.field(default_factory=dict)


def read_rows(results: Any) -> list[Row]:
    """Rows from a DataFrame or from what `load_results` takes, with None for a missing figure."""
    frame = results if hasattr(results, "columns") else dse.load_results(results)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def pick(
    design: str | type[Design],
    parameters: Mapping[str, object] | None = None,
    *,
    budget: Mapping[str, float] | None = None,
    target: str | None = None,
    by: str | None = None,
    results: Any = None,
) -> Pick:
    """Rank the verified points of `design` that have `parameters` and keep within `budget`.

    `budget` gives the most that each column may be, as in `{"luts": 2000, "time_us": 10}`.
    `results` is a DataFrame, a file or a folder (default: the shipped results). With no `target`,
    it is ecp5, unless the points were measured only on another.
    """
    budget = dict(budget or {})
    by = by and values.choose("objective", by, OBJECTIVES)
    target = target and flows.flow_class(target).name
    table = read_rows(results)
    family, name = _family(design, table)
    table = [row for row in table if row["design"] == name]
    wanted = _constraints(family, table, parameters or {})
    table = _with_ring_named(family, wanted, table)
    matching = [row for row in table if _agrees(row, wanted)]
    problem = _problem(family, wanted, [row for row in matching if row["status"] == "ok"])
    matching = [row for row in matching if _agrees(row, problem)]
    # A point may be in several sweeps. The row with the most seeds stands for it.
    matching.sort(key=lambda row: len(re.findall(r"\d+", str(row.get("seeds")))))
    points = {_point(row, family): row for row in matching if row["status"] == "ok"}
    verified = [*map(_with_area_cycles, points.values())]

    needed = [*budget, *([by] if by else [])]
    if target is None:
        able = [str(r["target"]) for r in verified if all(r.get(c) is not None for c in needed)]
        target = min(able, key=_preference, default=flows.DEFAULT_TARGET)
    on_target = [row for row in verified if row["target"] == target]
    elsewhere = Counter(row["target"] for row in verified if row["target"] != target)
    timed = not on_target or any(row.get("atp") is not None for row in on_target)
    by = by or ("atp" if timed else "area_cycles")
    unverified = sum(row["status"] == "unverified" for row in matching)
    answer = Pick(family, problem, target, by, unverified=unverified, elsewhere=dict(elsewhere))
    if not on_target:
        if family is None or family.bench is Design.bench:  # no sweep could verify a point
            return answer
        sweep = _sweep_text(design, family, wanted | problem, target, table)
        return dataclasses.replace(answer, sweep=sweep)

    for column in (*budget, by):
        on_target = [row for row in on_target if row.get(column) is not None]
        if not on_target:
            raise BadInput(
                f"no {target} result gives {column}; leave it out, or try another target"
            )
    on_target.sort(key=lambda row: (row[by], row.get("area") or 0, row.get("cycles") or 0))
    if fitting := [row for row in on_target if not excess(row, budget)]:
        return dataclasses.replace(answer, rows=fitting)
    return dataclasses.replace(answer, closest=min(on_target, key=lambda r: _distance(r, budget)))


def excess(row: Row, budget: Mapping[str, float]) -> list[str]:
    """The columns in which `row` is over `budget`."""
    return [column for column, limit in budget.items() if row[column] > limit]


def parameters_of(row: Row, family: type[Design] | None) -> dict[str, Any]:
    """The parameters that rebuild the circuit of `row`."""
    if family is None:
        return values.assignments(shlex.split(row.get("parameters") or ""))
    names = (field.name for field in dataclasses.fields(family) if field.init)
    given = {name: row[name] for name in names if row.get(name) is not None}
    try:
        return values.read_fields(family, given, "parameter")
    except BadInput:  # it names a reducer of the user's that is not imported here
        return given


def _family(design: str | type[Design], table: Sequence[Row]) -> tuple[type[Design] | None, str]:
    """A design that is only a name in the user's results can be ranked, but not rebuilt."""
    if isinstance(design, str) and not user.is_reference(design):
        known = dict.fromkeys([*designs.names(), *(row["design"] for row in table)])
        design = values.choose("design", design, known)
        if design not in designs.names():
            return None, str(design)
    family = designs.family(design)
    return family, family.name


def _constraints(
    family: type[Design] | None, table: Sequence[Row], given: Mapping[str, object]
) -> dict[str, Any]:
    if family is not None:
        read = values.read_fields(family, given, f"{family.name} parameter")
        return {name: value for name, value in read.items() if value is not None}
    known = dict.fromkeys(name for row in table for name in parameters_of(row, None))
    return {values.choose("parameter", key, known): _guess(value) for key, value in given.items()}


def _guess(value: object) -> object:
    try:
        return values.integer(value, "")
    except BadInput:
        return value


def _agrees(row: Row, wanted: Mapping[str, Any]) -> bool:
    return all(
        row.get(name) == value or values.plain(row.get(name)) == values.plain(value)
        for name, value in wanted.items()
    )


def _with_ring_named(
    family: type[Design] | None, wanted: Mapping[str, Any], table: list[Row]
) -> list[Row]:
    """One ring may have two names, such as newhope and falcon1024. Rows take the one asked for."""
    if family is None or not {"ring", "n", "q"} <= {f.name for f in dataclasses.fields(family)}:
        return table
    try:
        asked = family(**{k: v for k, v in wanted.items() if k in family.problem}).parameters()
    except ParameterError:
        return table
    same = {name: value for name, value in asked.items() if name in ("n", "q", "root")}
    return [row | {"ring": asked["ring"]} if _agrees(row, same) else row for row in table]


def _problem(
    family: type[Design] | None, wanted: Mapping[str, Any], rows: Sequence[Row]
) -> dict[str, Any]:
    """The family's defaults complete the question, unless only other problems were measured."""

    def problem_of(parameters: Mapping[str, Any]) -> dict[str, Any]:
        defining = (family or Design).problem
        return {name: value for name, value in parameters.items() if name in defining}

    measured = {words(p): p for p in (problem_of(parameters_of(row, family)) for row in rows)}
    try:
        default = problem_of(family(**wanted).parameters() if family else wanted)
    except ParameterError:
        if not measured:
            raise
    else:
        if not measured or words(default) in measured:
            return {name: value for name, value in default.items() if value is not None}
    if len(measured) > 1:
        raise BadInput(f"these compute different things, so name one: {'; '.join(measured)}")
    [problem] = measured.values()
    return problem


def _with_area_cycles(row: Row) -> Row:
    known = row.get("area") is not None and row.get("cycles") is not None
    return row | {"area_cycles": row["area"] * row["cycles"] if known else None}


def _preference(target: str) -> tuple[bool, bool]:
    return target != flows.DEFAULT_TARGET, target != "xc7"


def _point(row: Row, family: type[Design] | None) -> tuple[str, ...]:
    options = re.sub(r"\bseeds=\S+ ?", "", row.get("options") or "").strip()
    return words(parameters_of(row, family)), row["target"], options


def _distance(row: Row, budget: Mapping[str, float]) -> float:
    """The sum of the relative overruns. Against a limit of none, each one counts as 100%."""
    return sum((row[c] - budget[c]) / (budget[c] or 1) for c in excess(row, budget))


def _sweep_text(
    design: str | type[Design],
    family: type[Design],
    fixed: Mapping[str, Any],
    target: str,
    table: Sequence[Row],
) -> str:
    """A sweep of the two parameters that most shape the fronts of the family's other problems."""
    fronts: dict[str, list[Row]] = {}
    for row in table:
        if row["status"] == "ok" and row.get("area") and row.get("cycles"):
            problem = [row.get(name) for name in (*family.problem, "target")]
            fronts.setdefault(repr(problem), []).append(row)
    varied: dict[str, dict[Any, None]] = {}
    for rows in fronts.values():
        points = [parameters_of(row, family) for row in _front(rows)]
        for name in (field.name for field in dataclasses.fields(family) if field.name not in fixed):
            seen = dict.fromkeys(point[name] for point in points if name in point)
            if len(seen) > 1:
                varied.setdefault(name, {}).update(seen)

    grid = {"design": design if isinstance(design, str) else family.name, **fixed}
    for name in sorted(varied, key=lambda name: -len(varied[name]))[:2]:
        possible = [value for value in varied[name] if _exists(family, {**fixed, name: value})]
        if len(possible) > 1:
            grid[name] = sorted(possible, key=lambda value: (isinstance(value, str), value))[:4]
    lines = [f'targets = ["{target}"]', "", "[[grid]]"]
    return "\n".join([*lines, *(f"{key} = {_toml(value)}" for key, value in grid.items())]) + "\n"


def _front(rows: Sequence[Row]) -> list[Row]:
    import pandas as pd

    frame = pd.DataFrame(rows)
    speed = "time_us" if all(row.get("time_us") for row in rows) else "cycles"
    return [row for row, on in zip(rows, metrics.pareto(frame, "area", speed), strict=True) if on]


def _exists(family: type[Design], parameters: Mapping[str, Any]) -> bool:
    try:
        designs.create(family, parameters)
    except (BadInput, ParameterError):
        return False
    return True


def _toml(value: object) -> str:
    # TOML's integers end at 2^63, and a sweep reads larger ones from text.
    is_large = isinstance(value, int) and value >= 1 << 63
    return json.dumps(str(value) if is_large else value, ensure_ascii=False)
