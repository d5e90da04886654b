"""Where the shipped files and the cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the shipped files inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
IS_CHECKOUT = (SHIPPED / "pyproject.toml").is_file()
DATA = SHIPPED / "data"
NOTEBOOKS = SHIPPED / "notebooks"


def tool_cache_dir() -> Path:
    """Where the tools keep what they compile of themselves, whichever cache holds the results."""
    if named := os.environ.get("YOWASP_CACHE_DIR"):
        return Path(named).absolute()
    usual = user_cache_path("YoWASP", appauthor=False)
    nearest = next(path for path in (usual, *usual.parents) if os.path.exists(path))
    return usual if nearest.is_dir() and os.access(nearest, os.W_OK) else cache_dir() / "tools"


def cache_dir() -> Path:
    return Path(os.environ.get("DSE_CACHE") or user_cache_path("lwe-dse")).absolute()
