"""A cell library's Liberty files: one or several, plain or compressed."""

import gzip
import hashlib
import lzma
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from dse.core.errors import BadInput, ToolError

DEFAULT = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
# The default file's checksum, so that results can be checked where it is not installed.
_DEFAULT_CHECKSUM = "86f79b2000f1ac46"
INSTALL = "on Debian or Ubuntu, run: sudo apt install opensta qflow-tech-osu018"
#: For all of a library's files, unpacked.
MAX_BYTES = 512 << 20

_OPENERS = {".gz": gzip.open, ".xz": lzma.open}
_NAME = re.compile(r"(?i)\.lib(\.gz|\.xz)?$")
_LIBRARY = re.compile(rb'^\s*library\s*\(\s*"?([^")\s]+)', re.MULTILINE)
_INCLUDE = re.compile(rb'^\s*include_file\s*\(\s*"?([^")]+)"?\s*\)\s*;?', re.MULTILINE)
_UNIT = re.compile(rb"(?:capacitive_load|leakage_power|voltage)_unit[^;\n]*")


def locate(liberty: str) -> list[Path]:
    """The file that the option names, or the Liberty files in that folder."""
    path = Path(liberty).expanduser().absolute()
    if path.is_file():
        return [path]
    if path.is_dir() and (files := sorted(f for f in path.iterdir() if _NAME.search(f.name))):
        return files
    if liberty == DEFAULT:
        raise ToolError(f"the asic target's default cell library is missing; {INSTALL}")
    raise BadInput(f"liberty={liberty!r} is not a file; name a Liberty file, or a folder of them")


def device(liberty: str) -> str:
    path = Path(liberty)
    return _NAME.sub("", path.name) if _NAME.search(path.name) else path.stem


def read(liberty: str) -> list[bytes]:
    """The text of each file, unpacked, with those that it includes in their places."""
    paths, room = locate(liberty), MAX_BYTES

    def unpacked(path: Path) -> bytes:
        nonlocal room
        try:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
                text = file.read(room + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise BadInput(f"cannot read the Liberty file {path}: {error}") from None
        if (room := room - len(text)) < 0:
            raise BadInput(f"{path} takes the library past the limit of {MAX_BYTES >> 20} MB")
        return text

    def whole(path: Path) -> bytes:
        def included(found: re.Match[bytes]) -> bytes:
            return unpacked(path.parent / found[1].decode(errors="replace").strip())

        return _INCLUDE.sub(included, unpacked(path))

    texts = [text for path in paths if _LIBRARY.search(text := whole(path))]
    if not texts:
        raise BadInput(f"{paths[0].name} is not a Liberty file: it has no library group")
    units = ({re.sub(rb'[\s"]', b"", unit) for unit in _UNIT.findall(text)} for text in texts)
    if len({*map(frozenset, units)}) > 1:
        raise BadInput(f"the Liberty files in {liberty} differ in their units")
    return texts


def checksum(liberty: str) -> str:
    if liberty == DEFAULT and not Path(DEFAULT).is_file():
        return _DEFAULT_CHECKSUM
    return hashlib.sha256(b"".join(read(liberty))).hexdigest()[:16]


def name_of(texts: Sequence[bytes]) -> str:
    return _LIBRARY.findall(texts[0])[0].decode(errors="replace")


def place(texts: Sequence[bytes], folder: Path) -> list[str]:
    """Write the files under plain names, which are safe in any script, and give those."""
    names = [f"cells_{index}.lib" for index in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (folder / name).write_bytes(text)
    return names
