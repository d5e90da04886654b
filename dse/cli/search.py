"""`dse search`: find a sweep's fronts within a budget."""

from pathlib import Path

import click

from dse.cli._options import area_option, timeout_option
from dse.cli.sweep import show_rows


@click.command("search")
@click.argument("source", metavar="SWEEP")
@click.option("--routes", type=int, metavar="N", help="Points to route.  [default: a quarter]")
@click.option("--minutes", type=float, metavar="M", help="Start no route after this long.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Folder for results.csv and the plots.  [default: build/NAME]",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Routes at once.  [default: one a core]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@timeout_option
@area_option
def command(
    source: str,
    routes: int | None,
    minutes: float | None,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    timeout: float | None,
    area: str,
) -> int:
    """Route only the points of a sweep that can move its fronts.

    The table holds measured rows alone, and the same command resumes.
    """
    from dse.results import files
    from dse.results.area import convention
    from dse.sweep import api, plan

    sweep, rule = plan.load_sweep(source), convention(area)
    folder = out or Path("build", sweep.name)
    rows = api.searched(sweep, folder, routes, minutes, rule, jobs, scheduler, timeout)
    if not rows:
        click.echo(
            "dse: no point has both an area and a cycle count, so there is no front.", err=True
        )
        return 1
    return show_rows(rows, rule, folder / files.FILE_NAME, folder)
