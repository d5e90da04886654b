"""Where the shipped files and the cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the shipped files inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
DATA = SHIPPED / "data"
NOTEBOOKS = SHIPPED / "notebooks"


def cache_dir() -> Path:
    return Path(os.environ.get("DSE_CACHE") or user_cache_path("lwe-dse")).absolute()
