"""Tables of results: written to CSV, read back, and turned into DataFrames."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.core import cache, paths, values
from dse.core.errors import BadInput
from dse.core.files import numbers, tables
from dse.sweep import rows
from dse.sweep.rows import Row

if TYPE_CHECKING:
    import pandas as pd

FILE_NAME = "results.csv"
#: Beside it, the rows that it once held and its sweep no longer has.
DROPPED_NAME = "dropped.csv"

_REQUIRED = ("design", "target", "status")
_TEXT = ("design", *rows.OUTCOME, *(c for c in rows.PROVENANCE if c != "format_version"))
_WHOLE = ("cycles", "cycles_io", "luts", "ffs", "dsps", "format_version")
_LONG_PARAMETER = re.compile(r"(?:^| )(\w+)=(-?[0-9]{16,80})(?= |$)")


def shipped_results(name: str) -> Path:
    return paths.DATA / "results" / f"{name}.csv"


def load_results(source: Path | str | None = None) -> pd.DataFrame:
    """Results as a DataFrame, one row a point and target.

    `source` is a CSV file, a folder of them or a shipped sweep's name. The default is all that is
    shipped. A point that several files hold appears once.
    """
    found: dict[object, Row] = {}
    for path in _files(source):
        for row in read_rows(path):
            key = (rows.identity(row), row["flow_key"]) if row.get("flow_key") else len(found)
            found.setdefault(key, row)
    return to_frame([*found.values()])


def _files(source: Path | str | None) -> list[Path]:
    if source is None:
        return sorted((paths.DATA / "results").glob("*.csv"))
    path = Path(source).expanduser()
    if path.is_dir():
        if (path / FILE_NAME).exists():
            return [path / FILE_NAME]
        if files := sorted([*path.glob("*.csv"), *path.glob(f"*/{FILE_NAME}")]):
            return files
    if path.name == str(source) and not path.is_file() and shipped_results(path.name).exists():
        return [shipped_results(path.name)]
    if path.is_dir():
        raise BadInput(f"{path} holds no CSV file of results; make one with `dse sweep`")
    return [path]


def to_frame(table: Sequence[Row]) -> pd.DataFrame:
    return tables.to_frame({c: [row.get(c) for row in table] for c in rows.columns(table)}, _TEXT)


def write_rows(path: Path, table: Sequence[Row]) -> None:
    cache.write_atomically(path, tables.csv_text(rows.columns(table), table))


def read_rows(path: Path) -> list[Row]:
    cells = tables.read_cells(path, _REQUIRED)
    spelling = _parameter_names(cells)
    _restore_long_parameters(cells)
    whole = [*_WHOLE, *(name for name in ("n", "q") if name not in spelling)]
    columns = tables.typed(cells, _TEXT, rows.FIGURES, whole, mixed=spelling)
    # Parameters come before `target`, wherever a spreadsheet has moved them to.
    ordered = {"design": columns["design"]}
    ordered |= {name: columns[folded] for folded, name in spelling.items() if folded in columns}
    ordered |= {name: column for name, column in columns.items() if name not in spelling}
    table = [dict(zip(ordered, row, strict=True)) for row in zip(*ordered.values(), strict=True)]
    for index, row in enumerate(table):
        try:
            _tidy(row)
        except BadInput as error:
            raise cells.fault(index, str(error)) from None
    return table


def _parameter_names(cells: tables.Cells) -> dict[str, str]:
    """Each parameter's name in lower case, and as its family spells it."""
    words = " ".join(cells.columns.get("parameters", ()))
    unquoted = re.sub(r"'(\w+=)[^']*'", r"\1", words)
    names = {name.casefold(): name for name in re.findall(r"(?:^| )(\w+)=", unquoted)}
    return {c: names[c] for c in cells.columns if c in names and c not in _TEXT}


def _restore_long_parameters(cells: tables.Cells) -> None:
    """Undo a spreadsheet's rounding of a 64-bit modulus, from the text in `parameters`."""
    for row, words in enumerate(cells.columns.get("parameters", ())):
        for name, exact in _LONG_PARAMETER.findall(words):
            column = cells.columns.get(name.casefold())
            if column and _is_rounding_of(column[row], int(exact)):
                column[row] = exact


def _is_rounding_of(cell: str, exact: int) -> bool:
    return any(
        (isinstance(number, float) or number % 10 == 0) and math.isclose(number, exact, rel_tol=0.5)
        for number in numbers.readings(cell).values()
    )


def _tidy(row: dict[str, Any]) -> None:
    for column in _REQUIRED:
        if row[column] is None:
            raise BadInput(f"the row has no {column}; delete any notes or totals under the table")
    if row["status"] not in rows.STATUSES:
        row["status"] = values.choose("status", row["status"], rows.STATUSES)
    row["target"] = row["target"].lower()
    if (row.get("format_version") or 0) > rows.FORMAT_VERSION:
        raise BadInput(f"the row has format {row['format_version']}; upgrade lwe-dse to read it")
    _respell(row)


def _respell(row: dict[str, Any]) -> None:
    """Give a built-in family and its parameters' values their own spelling: `K-RED` is `kred`."""
    from dse import designs

    if row["design"] not in (known := designs.names()):
        row["design"] = {values.plain(n): n for n in known}.get(
            values.plain(row["design"]), row["design"]
        )
    words = row.get("parameters") or ""
    doubtful = [
        (name, value)
        for name, value in row.items()
        if isinstance(value, str) and name not in _TEXT and f"{name}={value}" not in words
    ]
    if doubtful and row["design"] in known:
        family = designs.family(row["design"])
        for name, value in doubtful:
            with suppress(BadInput):  # a figure, or a reducer of the user's own
                row.update(values.read_fields(family, {name: value}, "parameter"))
