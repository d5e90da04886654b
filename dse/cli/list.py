"""`dse list`: what there is to measure."""

from __future__ import annotations

import dataclasses
import inspect
from typing import TYPE_CHECKING

import click

from dse.cli._options import import_option

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


@click.command("list")
@click.argument("design", required=False)
@import_option
def command(design: str | None) -> None:
    """Show the designs, targets and sweeps, or one design's parameters."""
    from dse import designs, flows, user
    from dse.core.files import read_toml
    from dse.results.area import CONVENTIONS
    from dse.results.columns import COLUMNS
    from dse.sweep.plan import shipped_sweeps

    page = click.HelpFormatter(max_width=100)

    def section(title: str, entries: Iterable[tuple[str, str]]) -> None:
        if entries := [*entries]:
            with page.section(title):
                page.write_dl(entries)

    if design is None:
        section("Designs", ((name, designs.family(name).headline()) for name in designs.names()))
        classes = [flows.flow_class(target) for target in flows.targets()]
        section("Targets", ((cls.name, _module_headline(cls)) for cls in classes))
        for cls in classes:
            section(f"Options of {cls.name}", _fields(cls))
        sweeps = {name: read_toml(path)[0] for name, path in shipped_sweeps().items()}
        section("Sweeps", ((name, top.get("description", "")) for name, top in sweeps.items()))
        section("Area conventions", ((name, rule.formula) for name, rule in CONVENTIONS.items()))
        section(
            "Figures", ((c.name, f"{c.heading}: {c.help}") for c in COLUMNS.values() if c.is_figure)
        )
    else:
        family = user.family(design)
        page.write_text(f"{family.name}: {family.headline()}")
        section("Parameters, with their defaults", _fields(family))
        section("Operations, for `dse sim`", family.operations.items())
        section("Figures of its own", family.figure_help.items())
    click.echo(page.getvalue(), nl=False)


def _module_headline(cls: type) -> str:
    return (inspect.getdoc(inspect.getmodule(cls)) or "").split("\n")[0]


def _fields(cls: type) -> Iterator[tuple[str, str]]:
    from dse.core.values import choices_of, words

    for field in dataclasses.fields(cls):
        default = "auto" if field.default is None else field.default
        choices = [*(choices_of(field) or ()), *field.metadata.get("aliases", ())]
        listed = f" ({', '.join(map(str, choices))})" if choices else ""
        name = field.name if default is dataclasses.MISSING else words({field.name: default})
        yield name, field.metadata.get("help", "") + listed
