"""What the cache and the workers must know of the users' code behind a design point."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cloudpickle

from dse.core import cache
from dse.core.errors import BadInput, ToolError, WrongResult
from dse.designs.base import Design
from dse.user import modules
from dse.user.verilog import VerilogDesign
from hdl.errors import ParameterError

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
    """A hash of all that the user has put into `design`, which is empty for a built-in one.

    Python has none, since it may open any file or import any library.
    """
    if _python_classes(design):
        return None
    return design.source.key if isinstance(design, VerilogDesign) else ""


def source_files(design: Design) -> dict[str, str]:
    """The path and checksum of each of the user's files that `design` may come from."""
    files = dict(design.source.tree.checksums) if isinstance(design, VerilogDesign) else {}
    if any(map(modules.is_kept, _python_classes(design))):
        files |= {str(s.path): cache.checksum(s.text) or "" for s in modules.sources().values()}
    return files


def mistake_in(design: Design, error: Exception) -> str | None:
    """One line on an error that the user's Python behind `design` has caused, if it has any."""
    classes = _python_classes(design)
    return modules.blame(error, classes[-1]) if classes else None


@contextmanager
def blamed_on(design: Design) -> Iterator[None]:
    """Turn what `mistake_in` can explain into bad input."""
    try:
        yield
    except (BadInput, ParameterError, ToolError, WrongResult, OSError):
        raise
    except Exception as error:
        if mistake := mistake_in(design, error):
            raise BadInput(mistake) from error
        raise


def _python_classes(design: Design) -> list[type]:
    own = design.source.bench if isinstance(design, VerilogDesign) else type(design)
    chosen = design.parameters().values()
    reducers = (cls for name, cls in _users_reducers().items() if name in chosen)
    return [cls for cls in (own, *reducers) if cls and not _is_built_in(cls)]


def _is_built_in(cls: type) -> bool:
    return cls.__module__.startswith(("dse.", "hdl."))


def _users_reducers() -> dict[str, Any]:
    registered = getattr(sys.modules.get("hdl.arith.reducers"), "REDUCERS", {})
    return {name: cls for name, cls in registered.items() if not _is_built_in(cls)}
