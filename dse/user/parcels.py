"""What the cache and the workers must know of the users' code behind a design point."""

import hashlib
import pickle
import sys
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cloudpickle

from dse.designs.base import Design
from dse.user import modules
from dse.user.verilog import VerilogDesign

_T = TypeVar("_T")


@dataclass(frozen=True)
class Parcel(Generic[_T]):
    """A value with the users' code that it needs, for a process that has none of their files."""

    sources: dict[str, modules.Source]
    reducers: bytes
    contents: bytes

    def open(self) -> _T:
        modules.install(self.sources)
        if reducers := pickle.loads(self.reducers):
            from hdl.arith.reducers import REDUCERS

            REDUCERS.update(reducers)
        return pickle.loads(self.contents)


def pack(value: _T) -> Parcel[_T]:
    """Classes defined in a notebook or a script travel whole, and imported files as their text."""
    contents = cloudpickle.dumps(value)
    # A point names its reducer and does not hold it.
    named = {name: cls for name, cls in _users_reducers().items() if name.encode() in contents}
    return Parcel(modules.sources(), cloudpickle.dumps(named), contents)


def source_key(design: Design) -> str | None:
    """A hash of the users' code behind `design`: empty if none, `None` if its text is not known."""
    digest = hashlib.sha256()
    classes: list[type] = [type(design)]
    if isinstance(design, VerilogDesign):
        digest.update(design.source.key.encode())
        classes = [design.source.bench] if design.source.bench else []
    elif _is_built_in(type(design)) and not _users_reducers():
        return ""
    chosen = design.parameters().values()
    classes += [cls for name, cls in _users_reducers().items() if name in chosen]
    if users := [cls for cls in classes if not _is_built_in(cls)]:
        if not all(map(modules.is_kept, users)):
            return None
        digest.update(repr([cls.__qualname__ for cls in users]).encode())
        for _, source in sorted(modules.sources().items()):
            digest.update(hashlib.sha256(source.text).digest())
    elif not isinstance(design, VerilogDesign):
        return ""
    return digest.hexdigest()[:16]


def _is_built_in(cls: type) -> bool:
    return cls.__module__.startswith(("dse.", "hdl."))


def _users_reducers() -> dict[str, Any]:
    registered = getattr(sys.modules.get("hdl.arith.reducers"), "REDUCERS", {})
    return {name: cls for name, cls in registered.items() if not _is_built_in(cls)}
