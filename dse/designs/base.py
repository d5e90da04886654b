"""A design point is a value: it checks itself, builds its circuit and states its bench."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from amaranth.lib import wiring

    from dse.sim import Phase, Trace

Request = Mapping[str, Any]
Answer = dict[str, Any]
#: Runs phases on the design's circuit, from power-up.
Simulate = Callable[[Iterable["Phase"]], "Trace"]


def parameter(
    default: Any,
    help: str,
    *,
    choices: Sequence[object] | None = None,
    aliases: Mapping[str, object] | None = None,
) -> Any:
    """Declare a parameter of type int, str or bool.

    With `X | None` and a default of `None`, it is `auto`: `__post_init__` gives it a value with
    `resolve`. A value outside `choices` (or `aliases`, other spellings of them) is bad input.
    """
    metadata = {"help": help, "choices": choices, "aliases": aliases or {}}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Design:
    """One family of circuits. Its fields are the parameters, and an instance is one point.

    `__post_init__` raises `hdl.errors.ParameterError` for a combination that cannot exist. It
    must be quick, since planning a sweep builds every point. A point rebuilt from its own
    `parameters()` equals itself.
    """

    #: The family's name on the command line.
    name: ClassVar[str]
    #: The `op`s that `answer` takes, each with its fields and what it returns.
    operations: ClassVar[Mapping[str, str]] = {}
    #: Whether the circuit holds combinational loops on purpose.
    has_loops: ClassVar[bool] = False

    def resolve(self, **values: object) -> None:
        """Set parameters from `__post_init__`, so that no row says `auto`."""
        for key, value in values.items():
            object.__setattr__(self, key, value)

    def parameters(self) -> dict[str, Any]:
        """Every parameter. One that does not apply to this point is `None`."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def circuit(self) -> wiring.Component:
        """A new circuit, with only streams for ports, whose docstring gives their protocol."""
        raise NotImplementedError

    def circuit_for(self, target: str) -> wiring.Component:
        """The circuit to synthesise. Only a family that needs vendor cells overrides this."""
        return self.circuit()

    def bench(self) -> Iterable[Phase] | None:
        """Seeded phases that show the circuit to be right, or `None` if it cannot be simulated."""
        return None

    def figures(self, trace: Trace) -> dict[str, int]:
        """`cycles`, `cycles_io` and any other counts, read from the trace of `bench`."""
        return {}

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        """Run a user's request, whose `op` is in `operations`. The answer includes `cycles`."""
        raise NotImplementedError
