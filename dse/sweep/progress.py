"""A progress bar on a terminal or in a notebook; a line a measured point anywhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from dse.sweep.outcome import Outcome
from dse.sweep.plan import Sweep
from dse.sweep.point import Point


@contextmanager
def progress_bar(sweep: Sweep, shown: bool) -> Iterator[Callable[[Point, Outcome], None]]:
    if not shown:
        yield lambda point, outcome: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    is_live = console.is_terminal or console.is_jupyter
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=not console.is_jupyter,
        refresh_per_second=2,
        redirect_stdout=False,
    )
    task = bar.add_task(sweep.name, total=len(sweep))

    def advance(point: Point, outcome: Outcome) -> None:
        bar.advance(task)
        row = outcome.row
        assert row
        failed = row.status.is_failure
        if outcome.is_new and (failed or not is_live):
            count = f"{bar.tasks[0].completed:.0f}/{len(sweep)}"
            logs = f" (logs: {outcome.logs[-1]})" if failed and outcome.logs else ""
            why = f": {row.message}" if row.message else ""
            console.print(f"[{count}] {row.status}: {point}{why}{logs}")

    with bar if is_live else nullcontext():
        yield advance
        bar.refresh()  # a notebook keeps the bar as it was last drawn
