"""Notes each use of a reducer in a circuit, so that it can be proved for the values it is given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from hdl.arith.ranges import Range


class Use(NamedTuple):
    reducer: Any
    #: `reduce` or `after_sum`.
    method: str
    inputs: Range


_noted: ContextVar[list[Use] | None] = ContextVar("uses", default=None)


@contextmanager
def noting() -> Iterator[list[Use]]:
    """The uses in every pipeline that is emitted meanwhile. Trial layouts never are."""
    uses: list[Use] = []
    token = _noted.set(uses)
    try:
        yield uses
    finally:
        _noted.reset(token)


def note(uses: Iterable[Use]) -> None:
    if (noted := _noted.get()) is not None:
        noted.extend(uses)
