"""The families of circuits. A module here whose `Design` subclass sets `name` is a family."""

import functools
import importlib
import re
from collections.abc import Mapping
from pathlib import Path

from dse.core import values
from dse.designs.base import Design, parameter

__all__ = ["Design", "create", "family", "names", "parameter"]

_CLASS_NAME = re.compile(r"""^    name(?:: [\w\[\]]+)? = ["']([\w-]+)["']""", re.MULTILINE)


@functools.cache
def _modules() -> dict[str, str]:
    """Family → module. The sources are searched, since importing every family would be slow."""
    return {
        name: f"{__name__}.{path.stem}"
        for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
        for name in _CLASS_NAME.findall(path.read_text(encoding="utf-8"))
    }


def names() -> list[str]:
    """The built-in families."""
    return sorted(_modules())


def family(name: str | type[Design], folder: Path | None = None) -> type[Design]:
    """A built-in family, or a user's: `module:Class`, or a Python file relative to `folder`."""
    if not isinstance(name, str):
        return name
    from dse import user

    if user.is_reference(name):
        return user.family(name, folder or Path.cwd())
    known = values.choose("design", name, names())
    return next(
        member
        for member in vars(importlib.import_module(_modules()[known])).values()
        if isinstance(member, type) and vars(member).get("name") == known
    )


def create(name: str | type[Design], parameters: Mapping[str, object]) -> Design:
    """A design point from parameters in any accepted spelling, text included.

    Raises `BadInput` for an unknown key or value, `ParameterError` if no such circuit exists.
    """
    cls = family(name)
    return cls(**values.read_fields(cls, parameters, f"{cls.name} parameter"))
