"""Decides what each point still needs, and has workers do it."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing

from dse.core import values
from dse.sweep import DEFAULT_TIMEOUT, local
from dse.sweep.memo import Memo
from dse.sweep.outcome import Job, Outcome, keeps
from dse.sweep.point import Point
from dse.sweep.rows import MEASURED, OUTCOME, PROVENANCE, Row, identity, make_row

Finished = Generator[tuple[int, Outcome], None, None]
#: Runs jobs under a time limit each, and gives their indices and outcomes as they finish.
Executor = Callable[[Sequence[Job], float], Finished]


def outcomes(
    points: Sequence[Point],
    previous: Iterable[Row] = (),
    *,
    executor: Executor = local.run_jobs,
    timeout: float | None = None,
    keys_only: bool = False,
) -> Finished:
    """Each point's index and outcome: first those already known, then the rest as they finish."""
    limit = DEFAULT_TIMEOUT if timeout is None else values.seconds(timeout, "timeout")
    memo = Memo()
    earlier = {identity(row): row for row in previous}
    pending: list[tuple[int, Job]] = []
    for index, point in enumerate(points):
        job = Job(point, earlier.get(point.identity), keys_only)
        if point.design is None:
            yield index, Outcome(make_row(point, "invalid", point.refusal))
        elif (known := memo.recall(point)) and (_complete(job, known).row or keys_only):
            yield index, known
        else:
            pending.append((index, job))
    if not pending:
        return

    with closing(executor([job for _, job in pending], limit)) as finished:
        for position, outcome in finished:
            index, job = pending[position]
            outcome.is_new = outcome.row is not None
            memo.remember(job.point, outcome)
            yield index, _complete(job, outcome)


def _complete(job: Job, outcome: Outcome) -> Outcome:
    """Give an outcome that has only keys the earlier row, if they match."""
    old = job.previous
    if old and not outcome.row and keeps(old, outcome.keys):
        skipped = {"design", *job.point.parameters, *OUTCOME}
        kept = old if old["status"] in MEASURED else {c: old.get(c) for c in PROVENANCE}
        found = {c: value for c, value in kept.items() if c not in skipped and value is not None}
        outcome.row = make_row(job.point, old["status"], old.get("message") or "", found)
        outcome.borrowed = True
    return outcome
