"""The choices that go into a modular multiplier, and the rule that makes them for a modulus."""

from dataclasses import dataclass, replace
from functools import cache

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.products import product
from hdl.arith.ranges import Range
from hdl.arith.reducers import REDUCERS, Reducer
from hdl.errors import ParameterError

_AUTO_CANDIDATES = ("kred", "montgomery", "barrett")


@dataclass(frozen=True, kw_only=True)
class Style:
    reducer: str = "kred"
    #: Whether the reducer's constant products use DSPs; `None` if it has no such choice.
    dsp_constants: bool | None = None
    #: Whether the product of the two operands uses DSPs, or the fabric.
    dsp_product: bool = True
    adders_per_stage: int = 2

    def make_reducer(self, q: int, inputs: Range, usual: Range | None = None) -> Reducer:
        return REDUCERS[self.reducer](q, inputs, usual, dsp_constants=bool(self.dsp_constants))

    def multiply(self, pipe: Pipeline, a: Term, b: Term) -> Term:
        return product(pipe, a, b, in_dsps=self.dsp_product)


@cache
def choose_style(
    q: int,
    reducer: str | None = None,
    dsp_constants: bool | None = None,
    *,
    dsp_product: bool = True,
    adders_per_stage: int = 2,
) -> Style:
    """Fill in what is `None` with whatever gives the smallest reducer for q.

    Each candidate is laid out for a product of two residues, and costs one LUT for each bit of an
    adder and 100 for each DSP. A tie goes to the earlier of K-RED, Montgomery and Barrett.
    """
    if reducer is not None and reducer not in REDUCERS:
        raise ParameterError(f"there is no reducer {reducer!r}; known: {', '.join(REDUCERS)}")
    if adders_per_stage < 1:
        raise ParameterError(f"adders_per_stage={adders_per_stage} must be at least 1")
    base = Style(dsp_product=dsp_product, adders_per_stage=adders_per_stage)
    candidates = [
        replace(base, reducer=name, dsp_constants=in_dsps)
        for name in ([reducer] if reducer else _AUTO_CANDIDATES)
        for in_dsps in ((False, True) if REDUCERS[name].has_dsp_choice else (None,))
        if dsp_constants is None or bool(in_dsps) == dsp_constants
    ]
    if not candidates:
        raise ParameterError(
            f"reducer={reducer} has no constant products to put in DSPs; leave out dsp_constants"
        )
    if len(candidates) == 1:
        return candidates[0]
    return min(candidates, key=lambda style: _estimated_area(style, q))


def _estimated_area(style: Style, q: int) -> int:
    pipe, products = Pipeline(), Range.residues(q) * Range.residues(q)
    style.make_reducer(q, products).reduce(pipe, pipe.input(products))
    return pipe.area
