"""One problem on one device: its table, in the field's usual columns, and its plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from dse import designs
from dse.analysis import plots
from dse.analysis.tables import Table
from dse.core.values import read_words, words
from dse.results.area import CONVENTIONS, derived
from dse.results.files import parameters_of, records
from dse.results.row import Hazard
from dse.sweep.stored import rebuilt
from hdl.devices import FPGAS

_COUNTS = ("luts", "ffs", "dsps", "brams", "nand2")
_SOURCES = {"own": "This work", "built in": "lwe-dse", "open": "Open cores"}
_HEADINGS = {"time_us": "latency_us", "throughput": "throughput (k/s)"}


@dataclass(frozen=True)
class Comparison:
    problem: str
    target: str
    #: The user's rows, which have `is_own`, and the shipped ones that are on their own front.
    measured: pd.DataFrame
    open_cores: pd.DataFrame
    published: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.problem} on {self.measured['device'].fillna(self.target).iloc[0]}"

    @property
    def _time(self) -> str:
        """The column that multiplies area. Where there is no clock, cycles stand for time."""
        return "time_us" if any(self.measured["fmax_mhz"].notna()) else "cycles"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every figure, with each row's source, device and tool."""
        return pd.DataFrame([*self._rows()]).dropna(axis="columns", how="all")

    def table(self) -> Table:
        frame = self.frame
        sections = [
            f"{_SOURCES[row['source']]}, measured"
            if row["source"] in _SOURCES
            else f"Published: {row['device']}, {row['tool']}"
            for row in records(frame)
        ]
        shown = frame.drop(columns=["source", "device", "tool"], errors="ignore")
        names = {**_HEADINGS, **{f"area_time_{name}": f"ATP {name}" for name in CONVENTIONS}}
        return Table(shown.rename(columns=names), self._caption(), sections=sections)

    def plot(self) -> Figure:
        named = zip(self._choices, self.measured["design"], strict=True)
        rows = self.measured.assign(label=[choices or design for choices, design in named])
        # The table names every built-in point, and the plot only the best, to leave room.
        costs = (rows["area"] * rows[self._time].astype(float)).where(~rows["is_own"])
        rows["label"] = rows["label"].where(rows["is_own"] | (costs == costs.min()), "")
        return plots.area_time(
            rows,
            colour="design",
            label="label",
            x=self._time if any(rows[self._time].notna()) else "area",
            peers=self.open_cores,
            published=self.published,
            title=self.title,
        )

    @cached_property
    def _choices(self) -> list[str]:
        """For each measured row, the words that set it apart from others of its design."""
        rows = records(self.measured)
        return [_choices(row, [r for r in rows if r["design"] == row["design"]]) for row in rows]

    def _rows(self) -> Iterator[dict[str, Any]]:
        measured = [*zip(self._choices, records(self.measured), strict=True)]
        measured.sort(key=lambda pair: (not pair[1]["is_own"], pair[1]["area"]))
        for choices, row in measured:
            name = f"{row['design']} {choices}".strip()
            remarks = [hazard.text for hazard in Hazard.listed_in(row["hazards"])]
            if row["status"] != "ok":
                remarks.append("unverified")
            elif "netlist" not in (row["checked"] or ""):
                remarks.append("netlist unchecked")
            label = f"{name} ({'; '.join(remarks)})" if remarks else name
            source = "own" if row["is_own"] else "built in"
            yield self._row(source, row | {"label": label, "tool": row["tools"]})
        tools = self.measured["tools"].iloc[-1]
        yield from (self._row("open", row | {"tool": tools}) for row in records(self.open_cores))
        published = sorted(records(self.published), key=lambda row: (row["device"], row["tool"]))
        yield from (self._row("published", row) for row in published)

    def _row(self, source: str, row: Mapping[str, Any]) -> dict[str, Any]:
        clock, interval = row.get("fmax_mhz"), row.get("cycles_interval") or row.get("cycles")
        product = "atp" if self._time == "time_us" else "area_cycles"
        # A pipeline is known by its interval alone.
        timed = {**row, "cycles": row.get("cycles") or interval}
        products = {name: derived(timed, rule)[product] for name, rule in CONVENTIONS.items()}
        if self.target not in FPGAS and source != "published":
            products = {"default": products["default"]}
        return {
            "source": source,
            "core": row["label"],
            "device": row.get("device"),
            "tool": row["tool"],
            **{name: row.get(name) for name in _COUNTS},
            "slices": row.get("slices") or _slices(row),
            **{name: row.get(name) for name in ("fmax_mhz", "cycles", "time_us")},
            "throughput": 1000 * clock / interval if clock and interval else None,
            **{f"area_time_{name}": products.get(name) for name in CONVENTIONS},
        }

    def _caption(self) -> str:
        unit = "latency in µs" if self._time == "time_us" else "cycles, since there is no clock"
        used = [name for name in CONVENTIONS if f"area_time_{name}" in self.frame]
        areas = "; ".join(f"{name} = {CONVENTIONS[name].formula}" for name in used)
        areas = areas if self.target in FPGAS else "NAND2 equivalents"
        return (
            f"{self.title}. ATP is area × {unit}, with area as {areas}. Latency and throughput "
            "leave out loading; a pipeline's ATP and throughput use its interval. Measured slices "
            "are estimates. Published rows come from other tools, and do not compare in time."
        )


def _choices(row: Mapping[str, Any], fellows: Sequence[Mapping[str, Any]]) -> str:
    """A built-in family's defaults go without saying, and so does what all of a user's share."""
    given = parameters_of(row)
    family = designs.family(row["design"]) if row["design"] in designs.names() else None
    if family and (point := rebuilt(family, given)):
        posed = (*family.presets, *(family.problem or ()))
        for name in reversed([name for name in given if name not in posed]):
            fewer = {key: value for key, value in given.items() if key != name}
            given = fewer if rebuilt(family, fewer) == point else given
        given = {name: value for name, value in given.items() if name not in posed}
    else:
        others = [*map(parameters_of, fellows)]
        given = {n: v for n, v in given.items() if any(other.get(n) != v for other in others)}
    options = read_words(row["options"] or "")
    return words(given | {name: v for name, v in options.items() if name != "seeds"})


def _slices(row: Mapping[str, Any]) -> int | None:
    """The least that hold the LUTs and flip-flops."""
    device = FPGAS.get(str(row.get("target")))
    if device is None or row.get("luts") is None or row.get("ffs") is None:
        return None
    return math.ceil(max(row["luts"], row["ffs"] / device.ffs_per_lut) / (device.slice_luts or 2))
