"""Options that several commands share."""

import click

from dse.sweep import DEFAULT_TIMEOUT

_IMPORTS = "dse.imports"


def _load(context: click.Context, _: click.Parameter, references: tuple[str, ...]) -> None:
    context.meta[_IMPORTS] = references
    for reference in references:
        from dse.user import load

        load(reference)


def imported() -> tuple[str, ...]:
    """What `--import` was given on this command line."""
    return click.get_current_context().meta.get(_IMPORTS, ())


import_option = click.option(
    "--import",
    multiple=True,
    metavar="FILE",
    expose_value=False,
    callback=_load,
    help="Import a Python file or module first, such as one that defines a reducer.",
)

timeout_option = click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help=f"Time limit for a point, from elaboration to routing.  [default: {DEFAULT_TIMEOUT}]",
)

area_option = click.option(
    "--area",
    default="default",
    show_default=True,
    metavar="NAME",
    help="How area is counted: default, occupied, or ens (on xc7).",
)
