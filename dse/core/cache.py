"""Results kept by content. Writes are atomic, and a damaged entry is a miss."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.core.paths import cache_dir

_RESULT = "result.json"


def digest(*parts: object) -> str:
    """A key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def write_atomically(path: Path, text: str) -> None:
    """Leave `path` holding either all of `text` or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        partial.write_text(text, encoding="utf-8", newline="")
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def store(path: Path, value: object) -> None:
    text = json.dumps(value)
    write_atomically(path, f'{{"check": "{digest(text)}", "value": {text}}}\n')


def load(path: Path) -> Any:
    """What `store` put at `path`, or None if it is missing or has changed since."""
    try:
        entry = json.loads(path.read_bytes())
        return entry["value"] if entry["check"] == digest(json.dumps(entry["value"])) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


@dataclass(frozen=True)
class Entry:
    """A finished step. Its folder holds its inputs, scripts and logs."""

    key: str
    folder: Path
    values: dict[str, Any]
    seconds: float


def folder_of(kind: str, key: str) -> Path:
    return cache_dir() / kind / key


def find(kind: str, key: str) -> Entry | None:
    folder = folder_of(kind, key)
    result = load(folder / _RESULT)
    if result is None or any(checksum(folder / f) != sha for f, sha in result["files"].items()):
        return None
    return Entry(key, folder, result["values"], result["seconds"])


def step(
    kind: str, key: str, compute: Callable[[Path], dict[str, Any]], outputs: Sequence[str] = ()
) -> Entry:
    """The entry for `key`. If there is none, `compute` gets an empty folder and gives its values.

    `outputs` are the files in that folder that later steps read. A step that fails leaves its
    logs, and is tried again next time. A process that needs a step already under way waits for it.
    """
    if entry := find(kind, key):
        return entry
    from filelock import FileLock

    folder = folder_of(kind, key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if entry := find(kind, key):
            return entry
        if folder.is_dir():
            shutil.rmtree(folder)
        folder.unlink(missing_ok=True)
        folder.mkdir()
        start = time.monotonic()
        values = compute(folder)
        seconds = round(time.monotonic() - start, 3)
        files = {name: checksum(folder / name) for name in outputs}
        # The values are in hand, so a full disk need not cost this run its result.
        with suppress(OSError):
            store(folder / _RESULT, {"values": values, "files": files, "seconds": seconds})
        return Entry(key, folder, values, seconds)


def checksum(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError:
        return None
