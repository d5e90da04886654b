"""Gives each unit the settings of the step that it is running, from flip-flops."""

from collections.abc import Callable, Sequence

from amaranth import Cat, Module, Signal, Value

from hdl.blocks.scheduler import Control
from hdl.mlkem.plans import Job, Step
from hdl.streams import delayed_flag


class Settings:
    """Those of whichever of `jobs` runs. They hold while `active`, from the pulse of `start`."""

    def __init__(self, m: Module, control: Control, *jobs: Job) -> None:
        self._m, self._control, self._jobs = m, control, jobs
        self.start = delayed_flag(m, control.started(*jobs), 1)
        self.active = delayed_flag(m, control.running(*jobs), 1)

    def number(self, read: Callable[[Step], int], name: str, bits: int | None = None) -> Signal:
        value = self._control.setting(read, *self._jobs)  # pyright: ignore[reportArgumentType]
        register = Signal(bits or len(value), name=name)
        self._m.d.sync += register.eq(value)
        return register

    def flag(self, holds: Callable[[Step], object], name: str) -> Signal:
        return self.number(lambda step: int(bool(holds(step))), name)

    def is_following(self, steps: Sequence[Step], reads: Callable[[Step], object]) -> Value:
        """Whether a step that `reads` is running, and the one that it follows too."""
        pairs = {(s.name, s.follows): None for s in steps if s.follows and reads(s)}
        both = (self._control.in_step(own) & self._control.in_step(other) for own, other in pairs)
        return delayed_flag(self._m, Cat(both).any(), 1)
