"""Where a user works on the notebooks, and how JupyterLab is started there."""

import hashlib
import json
import os
import sys
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode

from dse.core import paths
from dse.core.errors import notice
from dse.core.files import write_atomically

COPY = Path("lwe-dse-notebooks")
#: In a copy's metadata: the digest of its cells as they were copied.
_STAMP = "lwe-dse-cells"
#: The first release's copies have no stamp. These are the digests of its notebooks.
_UNSTAMPED = {
    "b168f412b21e567f",
    "6f6f0b739df3afb8",
    "8b9f35e8b335cbe6",
    "10804aec6b1725b4",
    "6fe6f7b6f599aeb2",
    "d0b9abddf8844c34",
    "e3296da6e9c18f43",
    "4311c7c77eae0e4b",
    "79f2f0b7d3483964",
}


def working_copy(folder: Path | None) -> Path:
    """The folder to work in. Notebooks that it lacks are copied, and unedited ones renewed.

    A checkout's notebooks are edited where they are. An installed package's never are, since the
    next upgrade would discard the changes. Running a notebook is not editing it.
    """
    if folder is None and paths.IS_CHECKOUT:
        return paths.NOTEBOOKS
    folder = folder or COPY
    folder.mkdir(parents=True, exist_ok=True)
    renewed, kept = [], []
    for path in sorted(paths.NOTEBOOKS.glob("*.ipynb")):
        shipped, copy = nbformat.read(path, 4), folder / path.name
        current = _digest(shipped)
        if os.path.lexists(copy):
            cells, stamp = _state(copy)
            if current in (cells, stamp):
                continue
            if cells is None or cells not in (stamp, *_UNSTAMPED):
                kept.append(copy.name)
                continue
            renewed.append(copy.name)
        shipped.metadata[_STAMP] = current
        write_atomically(copy, nbformat.writes(shipped) + "\n")
    if renewed:
        notice(f"Renewed, since you never edited them: {', '.join(renewed)}.")
    if kept:
        notice(f"Not renewed, since you edited them: {', '.join(kept)}. Move one away to renew it.")
    return folder


def _digest(notebook: NotebookNode) -> str:
    # Running the last cell in JupyterLab adds an empty one.
    sources = [cell.source for cell in notebook.cells if cell.source.strip()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def _state(copy: Path) -> tuple[str | None, str | None]:
    """The digest of a copy's cells, now and when it was made."""
    try:
        notebook = nbformat.read(copy, 4)
        return _digest(notebook), notebook.metadata.get(_STAMP)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return None, None


def lab_command(notebook: Path, port: int | None, *, browser: bool) -> list[str]:
    """The command that serves the notebook's folder, and opens at the notebook."""
    # Jupyter refuses the root user unless told, and containers have no other.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={notebook.parent.absolute()}",
        f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}",
        *([f"--port={port}"] if port else []),
        *([] if browser else ["--no-browser"]),
        *(["--allow-root"] if is_root else []),
    ]
