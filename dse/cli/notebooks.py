"""`dse notebooks`: open the suite in JupyterLab, or execute it in place."""

import os
import sys
from pathlib import Path

import click


@click.command("notebooks")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Work on a copy in DIR. Those that you edited are kept.  "
    "[default: the checkout's own, or ./lwe-dse-notebooks when installed]",
)
@click.option("--refresh", is_flag=True, help="Execute them and store their outputs; open nothing.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="JupyterLab's port.")
@click.option("--no-browser", is_flag=True, help="Print JupyterLab's address, and open no browser.")
def command(
    names: tuple[str, ...], folder: Path | None, refresh: bool, port: int | None, no_browser: bool
) -> int:
    """Open the notebooks in JupyterLab. NAME is part of one's name, such as 02 or kuo."""
    from dse.report import START_VARIABLE
    from dse.report.execute import execute_all, find, store
    from dse.report.lab import lab_command, working_copy

    folder = working_copy(folder)
    paths = find(folder, names)
    if not refresh:
        click.echo(f"opening {folder}", err=True)
        os.environ[START_VARIABLE] = os.getcwd()
        os.execv(sys.executable, lab_command(paths[0], port, browser=not no_browser))

    failed = []
    for executed in execute_all(paths, os.cpu_count() or 1):
        click.echo(executed.summary, err=True)
        if executed.failure:
            failed.append(executed.path.name)
        else:
            store(executed)
    if failed:
        raise click.ClickException(f"{', '.join(failed)} failed, and kept the earlier outputs")
    return 0
