"""`dse compare`: the comparison section of a paper."""

from pathlib import Path

import click


@click.command("compare")
@click.argument("results", nargs=-1, required=True)
@click.option("--published", metavar="CSV", help="Figures from papers, to show apart.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="build/compare",
    show_default=True,
    metavar="DIR",
    help="Folder for the tables and plots.",
)
def command(results: tuple[str, ...], published: str | None, out: Path) -> None:
    """Set your results beside built-in, open and published cores."""
    from dse.analysis.compare import compare
    from dse.analysis.compare.saving import stem

    for comparison in compare(*results, published=published, out=out):
        click.echo(comparison.table().markdown())
        click.echo(f"Files: {out / stem(comparison)}.csv, .md, .tex, .pdf and .png", err=True)
