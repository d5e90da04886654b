"""Remembers what came of a point's parameters, for as long as the source stays the same."""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hdl
from dse import user
from dse.core import cache, tools
from dse.core.errors import BadInput, ToolError
from dse.core.paths import cache_dir
from dse.designs import Design
from dse.flows import Flow
from dse.sweep.outcome import Outcome
from dse.sweep.point import Point
from dse.sweep.rows import RETRIED

_DSE = Path(__file__).parent.parent
#: The parts of `dse` that only show results, and so can change no row.
_PRESENTATION = {"_shipped", "cli", "export", "papers", "report"}


def source_hash() -> str:
    """A hash of the package's source as it is on disk now."""
    digest = hashlib.sha256(tools.version("amaranth").encode())
    for root in (Path(hdl.__file__).parent, _DSE):
        for path in sorted(root.rglob("*.py")):
            name = path.relative_to(root)
            if root != _DSE or name.parts[0] not in _PRESENTATION:
                with suppress(FileNotFoundError):
                    digest.update(name.as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:16]


_AT_IMPORT = source_hash()


def loaded_source() -> str | None:
    """The hash of the source that this process runs, or None if it has been edited since."""
    return _AT_IMPORT if source_hash() == _AT_IMPORT else None


def planned(family: type[Design], given: Sequence[Mapping[str, Any]], flow: Flow) -> list[Point]:
    """A point for each set of parameters. Resolving `auto` can be slow, so it is remembered."""
    source = loaded_source() if family.__module__.startswith("dse.designs.") else None
    if source is None:
        return [Point.attempt(family, values, flow) for values in given]
    path = cache_dir() / "points" / source / f"grid-{cache.digest(family.name, given)}.json"
    known = cache.load(path)
    points = [Point.attempt(family, values, flow) for values in known or given]
    if known is None:
        # A user's reducer is not part of the source, so nothing that came of one is kept.
        is_settled = (p.design and user.source_key(p.design) == "" for p in points)
        resolved = zip(points, is_settled, given, strict=True)
        with suppress(OSError):
            cache.store(path, [p.parameters if sure else values for p, sure, values in resolved])
    return points


def once_a_circuit(point: Point, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `compute` gave for this design on any target that is given the same circuit."""
    design, source = point.design, loaded_source()
    own_source = design and user.source_key(design)
    if source is None or own_source is None:
        return compute()
    family: Any = type(design)
    is_portable = family.circuit_for is Design.circuit_for and family.netlist is Design.netlist
    name = cache.digest(point.identity[: 2 if is_portable else 3], own_source)
    path = cache_dir() / "points" / source / f"circuit-{name}.json"
    if (known := cache.load(path)) is None:
        known = compute()
        if loaded_source():
            with suppress(OSError):
                cache.store(path, known)
    return known


class Memo:
    def __init__(self) -> None:
        self._source = source_hash()
        self._folder = cache_dir() / "points" / self._source
        self._recipe = functools.cache(_recipe_key)

    def recall(self, point: Point) -> Outcome | None:
        path = self._path(point)
        entry = path and cache.load(path)
        return Outcome(entry["row"], entry["keys"], [*map(Path, entry["logs"])]) if entry else None

    def remember(self, point: Point, outcome: Outcome) -> None:
        path = self._path(point)
        if path is None or outcome.source != self._source or not outcome.keys:
            return
        row = outcome.row
        if outcome.borrowed or (row and row["status"] in RETRIED):
            row = None
        # The row is already in hand, so a full disk need not stop the sweep here.
        with suppress(OSError):
            cache.store(path, {"row": row, "keys": outcome.keys, "logs": [*map(str, outcome.logs)]})

    def _path(self, point: Point) -> Path | None:
        own_source = point.design and user.source_key(point.design)
        recipe = self._recipe(point.flow)
        if own_source is None or recipe is None:
            return None
        return self._folder / f"{cache.digest(point.identity, own_source, recipe)}.json"


def _recipe_key(flow: Flow) -> str | None:
    try:
        return cache.digest(flow.recipe())
    except (BadInput, ToolError, OSError):
        # The point's own row will say what is missing.
        return None
