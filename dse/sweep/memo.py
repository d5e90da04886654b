"""What the cache remembers of points: their resolved parameters, their keys and their rows.

The first two hold for as long as the package's source stays the same. They are never kept for a
user's Python, which may open any file. A row is found by its keys, so it holds for good.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hdl
from dse import user
from dse.core import cache, tools
from dse.core.paths import cache_dir
from dse.designs import Design
from dse.flows import Flow
from dse.results.row import Keys, Status
from dse.sweep.keys import Contents
from dse.sweep.outcome import Job, Outcome
from dse.sweep.point import Point

_DSE = Path(__file__).parent.parent
#: The parts of `dse` that only show results, and so can change no row.
_PRESENTATION = {"_shipped", "analysis", "cli", "export", "papers", "report", "studies"}


def source_hash() -> str:
    """A hash of the package's source as it is on disk now."""
    digest = hashlib.sha256(tools.version("amaranth").encode())
    for root in (Path(hdl.__file__).parent, _DSE):
        for path in sorted(p for p in root.rglob("*.*") if p.suffix in (".py", ".h", ".cpp", ".v")):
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


def _contents_path(point: Point, source: str | None) -> Path | None:
    """One entry serves every target that is given the same circuit."""
    own_source = point.design and user.source_key(point.design)
    if source is None or own_source is None or point.design is None:
        return None
    identity = point.identity[: 2 if point.design.is_portable else 3]
    name = cache.digest(identity, point.flow.uses_bench, own_source)
    return cache_dir() / "points" / source / f"circuit-{name}.json"


def contents_of(point: Point, source: str | None) -> Contents | None:
    path = _contents_path(point, source)
    return Contents(*known) if path and (known := cache.load(path)) else None


def _row_path(point: Point, keys: Keys) -> Path:
    return cache_dir() / "rows" / f"{cache.digest(point.identity, keys)}.json"


def recall(job: Job, outcome: Outcome) -> None:
    """Give an outcome that has `contents` its keys, and any row that is known for them."""
    point = job.point
    if outcome.contents is None or point.design is None:
        return
    keys = outcome.keys = outcome.contents.keys(point.design, point.flow)
    if entry := cache.load(_row_path(point, keys)):
        outcome.logs = [*map(Path, entry.pop("logs"))]
        entry |= {name: tuple(entry[name]) for name in ("checked", "counted")}
        outcome.row = point.row(Status(entry.pop("status")), keys=keys, **entry)
    elif row := next((row for row in job.earlier if row.describes(keys)), None):
        outcome.row, outcome.borrowed = point.restated(row), True


def remember(point: Point, outcome: Outcome, source: str) -> None:
    row = outcome.row
    # The row is already in hand, so a full disk need not stop the sweep here.
    with suppress(OSError):
        if outcome.contents and (path := _contents_path(point, source)):
            cache.store(path, outcome.contents)
        if row and row.describes(outcome.keys) and outcome.is_new and not outcome.borrowed:
            found = ("status", "message", "checked", "figures", "counted", "port_widths")
            entry = {name: getattr(row, name) for name in found}
            cache.store(_row_path(point, row.keys), entry | {"logs": [*map(str, outcome.logs)]})
