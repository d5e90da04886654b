"""The families. Each is a module or package here, whose `Design` subclass sets `name`."""

import functools
import importlib
import re
from collections.abc import Mapping
from pathlib import Path

from dse.core import values
from dse.designs.base import Design, parameter
from dse.results.row import Hazard

__all__ = ["Design", "Hazard", "create", "family", "names", "parameter"]

_CLASS_NAME = re.compile(r"""^    name(?:: [\w\[\]]+)? = ["']([\w-]+)["']""", re.MULTILINE)


@functools.cache
def _modules() -> dict[str, str]:
    """Family → module. The sources are searched, since importing every family would be slow."""
    folder = Path(__file__).parent
    return {
        name: ".".join([__name__, *path.relative_to(folder).with_suffix("").parts]).removesuffix(
            ".__init__"
        )
        for path in sorted([*folder.glob("[!_]*.py"), *folder.glob("*/__init__.py")])
        for name in _CLASS_NAME.findall(path.read_text(encoding="utf-8"))
    }


def names() -> list[str]:
    """The built-in families."""
    return sorted(_modules())


def built_in_like(name: str) -> str | None:
    """The built-in family whose name has the same letters and digits, if any."""
    known = {re.sub(r"[\W_]", "", family): family for family in names()}
    return known.get(re.sub(r"[\W_]", "", values.plain(name)))


def family(name: str | type[Design]) -> type[Design]:
    """A built-in family, by any spelling of its name. A class stands for itself."""
    if not isinstance(name, str):
        return name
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
