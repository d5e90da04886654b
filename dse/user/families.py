"""Finds a user's `Design` subclass, and checks that it can be a family."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path

from dse import designs
from dse.core.errors import BadInput, unknown
from dse.designs.base import Design
from dse.results.columns import COLUMNS, Part, names
from dse.user.modules import load


def is_reference(name: str) -> bool:
    """Whether `name` points at a user's code, and so is not the name of a built-in family."""
    return ":" in name or name.endswith(".py")


def family(reference: str | type[Design], folder: Path | None = None) -> type[Design]:
    """A built-in family, or `module:Class`, `file.py:Class` or the only one in `file.py`."""
    if not isinstance(reference, str) or not is_reference(reference):
        return designs.family(reference)
    where, _, wanted = (
        (reference, "", "") if reference.endswith(".py") else reference.rpartition(":")
    )
    module = load(where, folder)
    found = {
        name: member
        for name, member in vars(module).items()
        if isinstance(member, type) and issubclass(member, Design) and member is not Design
    }
    own = [name for name, member in found.items() if member.__module__ == module.__name__]
    if wanted and wanted not in found and own:
        raise unknown(f"Design subclass in {where}:", wanted, own)
    if wanted not in found:
        own = [name for name in own if "name" in vars(found[name])] or own
        if not own:
            raise BadInput(f"{where} defines no subclass of dse.designs.Design")
        if len(own) > 1:
            raise BadInput(f"{where} defines {', '.join(own)}; name one, as in {where}:{own[0]}")
        [wanted] = own
    cls = found[wanted]
    if not cls.__module__.startswith("dse."):
        _check_class(cls, f"{where}:{wanted}")
    return cls


def check_names(name: object, parameters: Iterable[str], where: str) -> None:
    """Refuse names that would make the family's rows ambiguous."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[^\x00-\x1f/\\:]{0,99}", name):
        raise BadInput(
            f"{where} needs a `name` that starts with a letter or digit, with no / or \\ or : in it"
        )
    if designs.built_in_like(name):
        raise BadInput(
            f"{where} has the name of the built-in family {name}; give it its own `name`"
        )
    columns = {"design", "targets", *COLUMNS.keys() - names(Part.DETAIL)}
    for parameter in parameters:
        if parameter in columns:
            raise BadInput(
                f"{where}: the parameter {parameter} has a result column's name; rename it"
            )


def _check_class(cls: type[Design], where: str) -> None:
    fields = {field.name: field for field in dataclasses.fields(cls)}
    for name, member in vars(cls).items():
        if isinstance(member, dataclasses.Field):
            raise BadInput(f"{where} needs @dataclass(frozen=True, kw_only=True) to have {name}")
    if "name" in fields:
        raise BadInput(f'{where}: write `name = "..."` with no type, or with ClassVar[str]')
    for name, field in fields.items():
        if field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise BadInput(f"{where}: the parameter {name} needs a default")
    check_names(getattr(cls, "name", None), fields, where)
