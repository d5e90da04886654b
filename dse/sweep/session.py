"""Runs a whole sweep, shows its progress and keeps its table up to date; or checks that table."""

import errno
import math
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from dse.core.errors import BadInput, ToolError
from dse.sweep import local, results, rows
from dse.sweep.outcome import Outcome, keeps
from dse.sweep.plan import Sweep
from dse.sweep.progress import progress_bar
from dse.sweep.rows import Row
from dse.sweep.runner import Executor, outcomes

#: Saving the table may take about a twentieth of the sweep's time.
_WORK_PER_SAVE = 20


class NotSaved(ToolError):
    """The sweep finished, but its table could not be written."""

    def __init__(self, table: Path, cause: OSError, rows: list[Row]) -> None:
        super().__init__(
            f"cannot write {table}: {(cause.strerror or 'failed').lower()}; "
            "finished points are in the cache, and the same command resumes"
        )
        self.rows = rows


def run(
    sweep: Sweep,
    table: Path | None = None,
    *,
    executor: Executor = local.run_jobs,
    timeout: float | None = None,
    progress: bool = True,
) -> list[Row]:
    """The sweep's rows, in its order. Finished ones reach `table` even if it is stopped."""
    previous = earlier_rows(table)
    if table:
        _make_folder(table.parent)
    # Until the end the table also keeps the rows that have yet to be replaced.
    saved = {rows.identity(row): row for row in previous}
    done: dict[int, Row] = {}
    limit = sweep.timeout if timeout is None else timeout
    finished = outcomes(sweep.points, previous, executor=executor, timeout=limit)
    next_save = 0.0
    try:
        with closing(finished), progress_bar(sweep, progress) as advance:
            for index, outcome in finished:
                assert outcome.row is not None
                done[index] = saved[sweep.points[index].identity] = outcome.row
                advance(sweep.points[index], outcome)
                if table and outcome.is_new and (start := time.monotonic()) > next_save:
                    with suppress(OSError):
                        results.write_rows(table, [*saved.values()])
                    next_save = start + _WORK_PER_SAVE * (time.monotonic() - start)
    except BaseException:
        if table and done:
            with suppress(OSError):
                results.write_rows(table, [*saved.values()])
        raise
    ordered = [done[index] for index in range(len(sweep))]
    if table:
        try:
            _set_aside(previous, sweep, table)
            results.write_rows(table, ordered)
        except OSError as error:
            raise NotSaved(table, error, ordered) from None
    return ordered


def _set_aside(previous: list[Row], sweep: Sweep, table: Path) -> None:
    """Keep measured rows that the sweep no longer has: the folder may have been another sweep's."""
    wanted = {point.identity for point in sweep.points}
    measured = (row for row in previous if row["status"] in rows.MEASURED)
    dropped = [row for row in measured if rows.identity(row) not in wanted]
    if not dropped:
        return
    if table == results.shipped_results(table.stem):
        print(f"Dropped {len(dropped)} of the earlier rows: not in this sweep.", file=sys.stderr)
        return
    aside = table.with_name(results.DROPPED_NAME)
    kept = {tuple(row.items()): row for row in [*earlier_rows(aside), *dropped]}
    results.write_rows(aside, [*kept.values()])
    print(f"Earlier rows that are not in this sweep are now in {aside}.", file=sys.stderr)


def earlier_rows(table: Path | None) -> list[Row]:
    if table is None or not table.is_file() or not table.stat().st_size:
        return []
    try:
        return results.read_rows(table)
    except BadInput as error:
        raise BadInput(f"{error} (mend or move that file, or choose another --out)") from None


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        kind = ToolError if error.errno in (errno.ENOSPC, errno.EDQUOT) else BadInput
        raise kind(f"cannot use {folder} as a folder: {str(error.strerror).lower()}") from None
    if not os.access(folder, os.W_OK):
        raise BadInput(f"cannot write in {folder}; choose another --out")


def problems(
    sweep: Sweep, table: Path, *, executor: Executor = local.run_jobs, timeout: float | None = None
) -> Iterator[str]:
    """A line for each row of `table` that is missing, outdated or failed. It starts no flow."""
    earlier = {rows.identity(row): row for row in earlier_rows(table)}
    to_check = []
    for point in sweep.points:
        row = earlier.pop(point.identity, None)
        if row is None:
            yield f"missing: {point}"
        elif row["status"] in rows.FAILED:
            yield f"{row['status']}: {point}: {row.get('message')}"
        else:
            to_check.append((point, row))
    for identity in earlier:
        yield f"outdated: {' '.join(filter(None, identity))}: it is no longer in the sweep"

    points = [point for point, _ in to_check]
    limit = sweep.timeout if timeout is None else timeout
    with closing(outcomes(points, executor=executor, timeout=limit, keys_only=True)) as finished:
        for index, outcome in finished:
            point, row = to_check[index]
            if reason := _why_outdated(row, outcome):
                yield f"outdated: {point}: {reason}"


def _why_outdated(row: Row, outcome: Outcome) -> str | None:
    now = outcome.row
    if not outcome.keys:
        assert now is not None
        return None if now["status"] == row["status"] else f"now {now['status']}: {now['message']}"
    if not keeps(row, outcome.keys):
        same_circuit = row.get("flow_key") == outcome.keys["flow_key"]
        return "its bench has changed" if same_circuit else "its circuit or flow has changed"
    if now and (column := _first_difference(row, now)):
        return f"{column} is {row.get(column)}, but was measured here as {now[column]}"
    return None


def _first_difference(row: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    for column, value in now.items():
        if isinstance(value, int | float):
            old = row.get(column)
            if not isinstance(old, int | float) or not math.isclose(old, value, rel_tol=1e-6):
                return column
    return None if row["status"] == now["status"] else "status"
