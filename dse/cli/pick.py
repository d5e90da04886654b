"""`dse pick`: the best measured points within a budget."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from dse.cli._options import import_option, imported

if TYPE_CHECKING:
    from dse.analysis.pick import Pick
    from dse.sweep.rows import Row

_FIGURES = ("luts", "ffs", "dsps", "brams", "cycles", "fmax_mhz", "time_us", "power_mw", "area")


def _limit(column: str, metavar: str, what: str) -> Callable[[Any], Any]:
    flag = f"--max-{column.replace('_', '-')}"
    return click.option(flag, column, metavar=metavar, help=f"At most {metavar} {what}.")


@click.command("pick")
@click.argument("design")
@click.argument("parameters", nargs=-1, metavar="[KEY=VALUE]...")
@_limit("luts", "N", "LUTs")
@_limit("ffs", "N", "flip-flops")
@_limit("dsps", "N", "DSPs")
@_limit("brams", "N", "18-kbit block RAMs")
@_limit("cycles", "N", "cycles for the main operation")
@_limit("time_us", "T", "microseconds for the main operation")
@click.option(
    "--by",
    metavar="COLUMN",
    help="Rank by atp (the default), area_cycles, area, time_us, cycles or luts.",
)
@click.option("--target", help="[default: ecp5, unless the points were measured only on another]")
@click.option("--results", metavar="PATH", help="Your own results, as a file or a sweep's folder.")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Points to list.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of rows, best first.")
@import_option
def command(
    design: str,
    parameters: tuple[str, ...],
    by: str | None,
    target: str | None,
    results: str | None,
    top: int,
    as_json: bool,
    **limits: str | None,
) -> int:
    """Find the best measured points within a budget."""
    from dse.analysis.pick import pick
    from dse.core.values import assignments

    budget = {
        column: _read_limit(column, text) for column, text in limits.items() if text is not None
    }
    found = pick(
        design, assignments(parameters), budget=budget, target=target, by=by, results=results
    )
    rows = [row | {"export": _export(design, found, row, results)} for row in found.rows[:top]]
    if as_json:
        click.echo(json.dumps(rows))
    elif rows:
        _show(found, rows)
    if not rows:
        _explain_miss(design, found, budget, as_json)
    if found.elsewhere and not target:
        counts = (f"{count} with --target {name}" for name, count in found.elsewhere.items())
        click.echo(f"More points were measured: {', '.join(counts)}.", err=True)
    if found.unverified:
        click.echo(f"Left out as unverified: {found.unverified} matching points.", err=True)
    return 0 if rows else 1


def _read_limit(column: str, text: str) -> float:
    from dse.core import values
    from dse.core.errors import BadInput

    flag = f"--max-{column.replace('_', '-')}"
    limit = (values.real if column == "time_us" else values.integer)(text, flag)
    if limit < 0:
        raise BadInput(f"{flag}={text} is negative; give 0 or more")
    return limit


def _export(design: str, found: Pick, row: Row, results: str | None) -> str | None:
    from dse.analysis.pick import parameters_of
    from dse.sweep.point import words

    if found.family is None:
        return None
    options = [word for file in imported() for word in ("--import", file)]
    options += ["--results", results] if results else []
    parts = (
        shlex.join(["dse", "export", design]),
        words(parameters_of(row, found.family)),
        shlex.join([*options, "--out", f"{found.family.name}_core"]),
    )
    return " ".join(filter(None, parts))


def _subject(design: str, found: Pick) -> str:
    from dse.sweep.point import words

    return " ".join(filter(None, (design, words(found.problem), "on", found.target)))


def _show(found: Pick, rows: Sequence[Row]) -> None:
    from tabulate import tabulate

    from dse.analysis.metrics import NOISE, is_tie
    from dse.analysis.pick import parameters_of

    points = [parameters_of(row, found.family) | {"options": row.get("options")} for row in rows]
    names = sorted(
        dict.fromkeys(name for point in points for name in point),
        key=lambda name: name == "options",
    )
    differing = [name for name in names if len({point.get(name) for point in points}) > 1]
    figures = [c for c in dict.fromkeys((*_FIGURES, found.by)) if rows[0].get(c) is not None]
    ties = [is_tie(row[found.by], rows[0][found.by]) for row in rows]
    table = [
        [
            "1=" if is_tied and sum(ties) > 1 else str(rank),
            *(_setting(point.get(name)) for name in differing),
            *(_number(row.get(column)) for column in figures),
        ]
        for rank, (row, point, is_tied) in enumerate(zip(rows, points, ties, strict=True), 1)
    ]
    subject = _subject(rows[0]["design"], found)
    click.echo(f"{subject}: the best {len(rows)} of {len(found.rows)} that fit, by {found.by}\n")
    headings = ["", *differing, *figures]
    click.echo(tabulate(table, headings, stralign="right", disable_numparse=True))
    if sum(ties) > 1:
        click.echo(f"\n1= marks a tie: within {NOISE:.0%}, which is the tools' own noise.")
    if rows[0]["export"]:
        click.echo(f"\n{rows[0]['export']}")
    else:
        click.echo(
            "\nIf this is an Amaranth family, pick it as FILE.py:Class to get an export command."
        )


def _explain_miss(design: str, found: Pick, budget: Mapping[str, float], as_json: bool) -> None:
    from dse.analysis.pick import excess, parameters_of
    from dse.sweep.point import words

    subject = _subject(design, found)
    if row := found.closest:
        over = (
            f"{column} {_number(row[column])} against {_number(budget[column])}"
            for column in excess(row, budget)
        )
        click.echo(
            f"dse: no measured point of {subject} fits. The closest is "
            f"{words(parameters_of(row, found.family))}, with {' and '.join(over)}.",
            err=True,
        )
    elif found.sweep:
        click.echo(
            f"dse: no verified point of {subject} has been measured with these parameters. Save "
            "this as mine.toml, run `dse sweep mine.toml --out mine`, then pick again with "
            "`--results mine`:",
            err=True,
        )
        imports = f"imports = {json.dumps(imported(), ensure_ascii=False)}\n" if imported() else ""
        click.echo(imports + found.sweep, nl=False, err=as_json)
    else:
        click.echo(f"dse: these results hold no verified point of {subject}.", err=True)


def _setting(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
