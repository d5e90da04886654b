"""Writes comparisons into a folder, over no file but those that it wrote there before."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

from dse.analysis import plots
from dse.analysis.compare.comparison import Comparison
from dse.analysis.tables import Table
from dse.core import cache
from dse.core.errors import BadInput
from dse.core.files import write_atomically

#: Holds the checksum of each file as it was written.
_MANIFEST = ".comparison.json"


def stem(comparison: Comparison) -> str:
    return re.sub(r"[^\w-]+", "-", comparison.title.replace("=", ""))[-120:].strip("-")


def save(comparisons: Sequence[Comparison], out: Path) -> None:
    files: dict[str, bytes] = {}
    for each in comparisons:
        table, figure, name = each.table(), each.plot(), stem(each)
        texts = {"csv": Table(each.frame).csv(), "md": table.markdown(), "tex": table.latex()}
        files |= {f"{name}.{kind}": text.encode() for kind, text in texts.items()}
        for kind in ("pdf", "png"):
            plots.save(figure, picture := io.BytesIO(), kind, dpi=150)
            files[f"{name}.{kind}"] = picture.getvalue()
    written = cache.load(out / _MANIFEST) or {}
    for path in (out / name for name in files):
        if os.path.lexists(path) and cache.checksum(path) != written.get(path.name, ""):
            raise BadInput(f"{path} was not written by a comparison, or was edited since; move it")
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(out / name, content)
        written[name] = cache.checksum(content)
        cache.store(out / _MANIFEST, written)
