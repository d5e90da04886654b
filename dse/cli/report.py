"""`dse report`: execute the notebooks into a static site."""

import os
from pathlib import Path

import click


@click.command("report")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="build/report",
    show_default=True,
    metavar="DIR",
    help="Where the site goes.",
)
@click.option(
    "--results",
    type=click.Path(exists=True, path_type=Path),
    help="Your own results file or folder, in place of the shipped results.",
)
@click.option("--with-shipped", is_flag=True, help="Show the shipped results beside your own.")
@click.option(
    "--notebooks",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Your own copy of the notebooks, in place of the shipped suite.",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Notebooks at a time.  [default: all cores]"
)
def command(
    out: Path, results: Path | None, with_shipped: bool, folder: Path | None, jobs: int | None
) -> int:
    """Execute the notebooks into a site, with their tables and plots."""
    import tempfile

    from dse.core.paths import NOTEBOOKS
    from dse.report.execute import execute_all, find
    from dse.report.site import prepare_folder, write_site
    from dse.sweep.stored import load_results

    paths = find(folder or NOTEBOOKS)
    if results is not None:
        # A file that cannot be read is then one line of bad input, not a failure in each notebook.
        load_results(results)
    prepare_folder(out, paths)
    notebooks = []
    with tempfile.TemporaryDirectory() as assets:
        at_once = jobs or os.cpu_count() or 1
        for executed in execute_all(paths, at_once, results, Path(assets), with_shipped):
            click.echo(executed.summary, err=True)
            notebooks.append(executed)
        click.echo(write_site(notebooks, Path(assets), out))
    failed = [executed.path.name for executed in notebooks if executed.failure]
    if failed:
        raise click.ClickException(f"{', '.join(failed)} failed; the report shows where")
    return 0
