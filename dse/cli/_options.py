"""Options that several commands share."""

import json
import math
from typing import Any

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


def print_json(document: Any) -> None:
    """JSON has no infinity, so a rate of zero or an attack that never works is `null`."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [*map(finite, value)]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    click.echo(json.dumps(finite(document)))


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
