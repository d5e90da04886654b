"""The columns of a result, and how a row is put together."""

from collections.abc import Iterable, Mapping
from typing import Any

from dse.analysis import metrics
from dse.core import tools
from dse.sweep.point import Point

FORMAT_VERSION = 1

Row = dict[str, Any]

STATUSES = ("ok", "unverified", "invalid", "no_fit", "wrong", "timeout", "error")
#: Statuses that come with figures.
MEASURED = ("ok", "unverified")
#: Statuses that say nothing lasting about the circuit, so the point is tried again.
RETRIED = ("timeout", "error")
FAILED = ("wrong", *RETRIED)

OUTCOME = ("target", "status", "message")
#: Columns of every row, whatever its family and target.
FIGURES = ("cycles", "cycles_io", "luts", "ffs", "dsps", "brams", "fmax_mhz", *metrics.DERIVED)
PROVENANCE = (
    *("port_widths", "device", "seeds", "tools", "parameters", "options"),
    *("verify_key", "flow_key", "format_version"),
)


def make_row(point: Point, status: str, message: str = "", found: Row | None = None) -> Row:
    """`found` holds the point's figures, keys and port widths, as far as they are known."""
    _, parameters, target, options = point.identity
    found = found or {}
    versions = (f"{tool}={tools.version(tool)}" for tool in ("amaranth", *point.flow.programs))
    provenance = dict.fromkeys(PROVENANCE) | {
        "tools": " ".join(versions),
        **point.flow.provenance(),
        **{column: found[column] for column in PROVENANCE if column in found},
        "parameters": parameters or None,
        "options": options or None,
        "format_version": FORMAT_VERSION,
    }
    figures = dict.fromkeys(c for c in FIGURES if c not in point.parameters)
    figures |= {column: value for column, value in found.items() if column not in PROVENANCE}
    figures |= metrics.derived(figures)
    outcome = {"target": target, "status": status, "message": " ".join(message.split()) or None}
    return {"design": point.family, **point.parameters, **outcome, **figures, **provenance}


def identity(row: Mapping[str, Any]) -> tuple[str, ...]:
    """The `Point.identity` of the point that gave `row`."""
    return tuple(str(row.get(c) or "") for c in ("design", "parameters", "target", "options"))


def columns(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every column of `rows`: parameters, then outcome, then figures, then provenance."""
    leading: dict[str, None] = {"design": None}
    trailing: dict[str, None] = dict.fromkeys(FIGURES)
    for names in dict.fromkeys(tuple(row) for row in rows):
        split = names.index("target")
        leading |= dict.fromkeys(names[:split])
        trailing |= dict.fromkeys(names[split:])
    figures = [c for c in trailing if c not in (*leading, *OUTCOME, *PROVENANCE)]
    return [*(c for c in leading if c not in OUTCOME), *OUTCOME, *figures, *PROVENANCE]
