"""What every modular reducer provides."""

from typing import ClassVar

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range

#: Every reducer by name. Defining a subclass of `Reducer` adds it.
REDUCERS: dict[str, type["Reducer"]] = {}


class Reducer:
    """Turns a product x into a small value congruent to x·`scale` mod q.

    The result may be negative or above q: its range says how far, and `canonical` finishes the
    job where that is needed. What `reduce` computes must not depend on the range of its argument,
    so that `bounds` holds for a circuit built for wider inputs.

    Parameters
    ----------
    inputs
        Every value that `reduce` will be given.
    usual
        The part of `inputs` for which the result should come within about q of zero. In an NTT
        these are the products with twiddles; the rarer ones of two coefficients may end larger.
    dsp_constants
        Whether products with constants go in DSPs, if `has_dsp_choice`.
    """

    name: ClassVar[str]
    has_dsp_choice: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            REDUCERS[cls.name] = cls

    def __init__(
        self, q: int, inputs: Range, usual: Range | None = None, *, dsp_constants: bool = False
    ) -> None:
        self.q = q
        self.inputs = inputs
        self.usual = usual or inputs
        self.dsp_constants = dsp_constants and self.has_dsp_choice

    @property
    def scale(self) -> int:
        return 1

    def reduce(self, pipe: Pipeline, x: Term) -> Term:
        raise NotImplementedError

    def after_sum(self, pipe: Pipeline, x: Term) -> Term:
        """A second, lighter reduction of a butterfly's sums, with no scale. Most have none."""
        return x

    def bounds(self, inputs: Range) -> Range:
        """The range of `reduce` over part of its inputs."""
        pipe = Pipeline()
        return self.reduce(pipe, pipe.input(inputs)).range
