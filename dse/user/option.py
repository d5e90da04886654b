"""The `--import` option."""

import click

_KEY = "dse.imports"


def _load(context: click.Context, _: click.Parameter, references: tuple[str, ...]) -> None:
    context.meta[_KEY] = references
    for reference in references:
        from dse.user import load

        load(reference)


def imported() -> tuple[str, ...]:
    """What `--import` was given on this command line."""
    return click.get_current_context().meta.get(_KEY, ())


import_option = click.option(
    "--import",
    multiple=True,
    metavar="FILE",
    expose_value=False,
    callback=_load,
    help="Import a Python file or module first, such as one that defines a reducer.",
)
