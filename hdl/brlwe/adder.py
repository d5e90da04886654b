"""The adder of the papers' arrays."""

from amaranth import Cat, Module, Signal, Value


def add(m: Module, stored: Value, term: Value, carry: Value | int = 0) -> Value:
    """stored + term + carry, modulo the width of `stored`.

    A 7-series carry chain reads one operand directly, and the logic behind the other fits in the
    adder's own LUTs. Yosys gives the direct input to the narrower operand, so the top bit of
    `stored`, which makes no carry, is moved into `term`. Otherwise an array takes twice the LUTs.
    """
    # An expression that is used twice is also built twice.
    x, y = Signal(len(stored), name="stored"), Signal(len(stored), name="term")
    m.d.comb += [x.eq(stored), y.eq(term)]
    return (x[:-1] + Cat(y[:-1], y[-1] ^ x[-1]) + carry)[: len(x)]
