"""Runs a whole sweep, shows its progress and keeps its table up to date."""

import functools
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

from dse.core.errors import ToolError, notice
from dse.results.files import DROPPED_NAME
from dse.results.ledger import Ledger, sole_use
from dse.results.row import Row
from dse.sweep import local
from dse.sweep.outcome import Executor
from dse.sweep.plan import Sweep
from dse.sweep.progress import progress_bar
from dse.sweep.runner import outcomes
from dse.sweep.stored import upgraded

#: Saving the table may take about a twentieth of the sweep's time.
_WORK_PER_SAVE = 20


class NotSaved(ToolError):
    """The sweep finished, but its table could not be written."""

    def __init__(self, cause: OSError, rows: list[Row]) -> None:
        super().__init__(
            f"cannot write {cause.filename}: {(cause.strerror or 'failed').lower()}; "
            "finished points are in the cache, and the same command resumes"
        )
        self.rows = rows


def upgrade_for(sweep: Sweep) -> Callable[[Row], Row]:
    """Gives a stored row the identity that it has in this sweep, if its family has changed."""
    wanted = {point.identity for point in sweep.points}
    families = {point.family: type(point.design) for point in sweep.points if point.design}
    upgrade = functools.partial(upgraded, families=families)
    return lambda row: row if row.identity in wanted else upgrade(row)


def run(
    sweep: Sweep,
    table: Path | None = None,
    *,
    aside: Path | None = None,
    executor: Executor = local.run_jobs,
    timeout: float | None = None,
    progress: bool = True,
    known: Sequence[Row] = (),
) -> list[Row]:
    """The sweep's rows, in its order. Finished ones reach `table` even if it is stopped.

    Measured rows that the table gives up go to `aside`, which is beside it by default. `known`
    rows, like the table's own, spare a measurement where their keys still match.
    """
    with sole_use(table.parent) if table else nullcontext():
        ledger = table and Ledger(table, aside or table.with_name(DROPPED_NAME), upgrade_for(sweep))
        try:
            limit = sweep.timeout if timeout is None else timeout
            rows = _measure(sweep, ledger, known, executor, limit, progress)
            try:
                return ledger.save([point.identity for point in sweep.points]) if ledger else rows
            except OSError as error:
                raise NotSaved(error, rows) from None
        finally:
            if ledger and ledger.dropped:
                notice(f"Earlier rows that were replaced or left out are now in {ledger.aside}.")


def _measure(
    sweep: Sweep,
    ledger: Ledger | None,
    known: Sequence[Row],
    executor: Executor,
    limit: float | None,
    progress: bool,
) -> list[Row]:
    earlier = [*(ledger.earlier() if ledger else ()), *known]
    finished = outcomes(sweep.points, earlier, executor=executor, timeout=limit)
    done: dict[int, Row] = {}
    next_save = 0.0
    try:
        with closing(finished), progress_bar(sweep, progress) as advance:
            for index, outcome in finished:
                assert outcome.row is not None
                done[index] = outcome.row
                if ledger:
                    ledger.put(outcome.row)
                advance(sweep.points[index], outcome)
                if ledger and outcome.is_new and (start := time.monotonic()) > next_save:
                    with suppress(OSError):
                        ledger.save()
                    next_save = start + _WORK_PER_SAVE * (time.monotonic() - start)
    except BaseException:
        if ledger and done:
            with suppress(OSError):
                ledger.save()
        raise
    return [done[index] for index in range(len(sweep))]
