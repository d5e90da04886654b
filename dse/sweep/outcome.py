"""What a worker is asked to do with a point, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dse.sweep.point import Point
from dse.sweep.rows import RETRIED, Row


@dataclass(frozen=True)
class Job:
    point: Point
    #: The point's row in an earlier table. What still holds of it is not measured again.
    previous: Row | None = None
    #: Find the keys, and run no tool.
    keys_only: bool = False

    @property
    def programs(self) -> tuple[str, ...]:
        """The tools that the job is likely to need."""
        return () if self.keys_only or self.previous else self.point.flow.programs


def start_order(jobs: Sequence[Job], side_by_side: bool) -> list[int]:
    """The jobs' indices, with the likely long ones first, so that no worker is left with one last.

    Routed targets lead, and grids tend to list their largest points last. A target's jobs stay
    together, so that a design's second target does not wait for the simulation that they share.
    """

    def rank(index: int) -> tuple[int, str, int]:
        flow = jobs[index].point.flow
        return -len(flow.programs), flow.name, -index if side_by_side else index

    return sorted(range(len(jobs)), key=rank)


@dataclass
class Outcome:
    #: None if only the keys were needed.
    row: Row | None = None
    #: `verify_key` and `flow_key`, once the circuit has been elaborated.
    keys: dict[str, str | None] = field(default_factory=dict)
    #: The folders of the flow's steps.
    logs: list[Path] = field(default_factory=list)
    #: Whether the row has figures from an earlier table. Those never enter the cache.
    borrowed: bool = False
    #: Whether a worker has just made the row.
    is_new: bool = False
    #: The hash of the source that made the circuit, or None if it was edited meanwhile.
    source: str | None = None


def keeps(previous: Row | None, keys: Mapping[str, str | None]) -> bool:
    """Whether a row of an earlier table still describes the circuit that has these keys."""
    return (
        previous is not None
        and previous["status"] not in RETRIED
        and bool(keys)
        and all(previous.get(name) == key for name, key in keys.items())
    )
