"""Where a user works on the notebooks, and how JupyterLab is started there."""

import os
import shutil
import sys
from pathlib import Path
from urllib.parse import quote

from dse.core import paths

COPY = Path("lwe-dse-notebooks")


def working_copy(folder: Path | None) -> Path:
    """The folder to work in, with every notebook that it lacked copied into it.

    A checkout's notebooks are edited where they are. An installed package's never are, since the
    next upgrade would discard the changes.
    """
    if folder is None and paths.IS_CHECKOUT:
        return paths.NOTEBOOKS
    folder = folder or COPY
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in paths.NOTEBOOKS.glob("*.ipynb"):
        if not (folder / notebook.name).exists():
            shutil.copyfile(notebook, folder / notebook.name)
    return folder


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
