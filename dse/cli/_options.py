"""Options that several commands share."""

import click

from dse.sweep import DEFAULT_TIMEOUT

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help=f"Time limit for a point, from elaboration to routing.  [default: {DEFAULT_TIMEOUT}]",
)
