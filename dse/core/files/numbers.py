"""Numbers as spreadsheets write them in different countries."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

from dse.core import values
from dse.core.errors import BadInput

#: A spreadsheet keeps 15 digits, so it may have rounded any whole number from here up.
ROUNDED_FROM = 10**15

_SPACERS = " \u00a0\u202f\u2009'’"
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:[1-9][0-9]{{0,2}}(?:[{other}{_SPACERS}][0-9]{{3}})+|[0-9]{{1,80}}|(?=[{mark}][0-9]))"
        rf"(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]{{1,3}})?"
    )
    for mark, other in (".,", ",.")
}

Number = int | float


def readings(cell: str) -> dict[str, Number]:
    """What `cell` means under each decimal mark, point or comma, that it can be read with."""
    cell = cell.replace("−", "-")
    if "^" in cell or "**" in cell or cell[:2].lower() == "0x":
        with suppress(BadInput):
            return dict.fromkeys(_FORMS, values.integer(cell, "cell"))
    found: dict[str, Number] = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(cell):
            text = re.sub(rf"[^0-9eE+\-{mark}]", "", cell).replace(",", ".")
            number = float(text) if re.search("[.eE]", text) else int(text)
            if math.isfinite(number):
                found[mark] = number
    return found


def is_exactly_whole(number: Number) -> bool:
    return number % 1 == 0 and abs(number) < ROUNDED_FROM


def decimal_mark(cells: Iterable[dict[str, Number]]) -> str | None:
    """The one mark that some of these readings need, if the rest agree."""
    needed = {mark for cell in cells if len(cell) == 1 for mark in cell}
    return needed.pop() if len(needed) == 1 else None
