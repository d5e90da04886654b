"""Xie et al.'s Tables 4 and 5, taken from the circuit: a simulation trace, and counts of parts."""

import re
from collections import Counter
from functools import cache
from itertools import product

import pandas as pd
from amaranth import Cat, Const
from amaranth.sim import Simulator
from amaranth.sim._async import SimulatorContext

from dse.core.netlist import readable_rtlil
from dse.results.published import published
from hdl.brlwe.ebrahimi import EbrahimiArray
from hdl.brlwe.xie import XieArray

BITS = 8
BLOCKS = ("PB-1", "PB-2", "PB-3", "PB-4")
#: Table 4's rows. Its last one is written out with Equation 5, and its blank row is read as zeros.
PRINTED_TABLE4 = {
    "signs in cycle 1": ("0", "0", "0", "0"),
    "signs in cycle 2": ("1", "0", "0", "0"),
    "D cell, loaded": ("c2", "c1", "c0", "c3"),
    "D cell after cycle 1": (
        "a0b3 + a2b1 + c3",
        "a0b2 + a2b0 + c2",
        "a0b1 − a2b3 + c1",
        "a0b0 − a2b2 + c0",
    ),
    "D cell after cycle 2": (
        "a0b0 − a1b3 − a2b2 − a3b1 + c0",
        "a0b3 + a1b2 + a2b1 + a3b0 + c3",
        "a0b2 + a1b1 + a2b0 − a3b3 + c2",
        "a0b1 + a1b0 − a2b3 − a3b2 + c1",
    ),
}
_PARTS = {
    "AND gates": "and_gates",
    "adders": "adders_log2q_bit",
    "register bits": "registers_1bit",
    "multiplexers": "muxes_log2q_bit",
}
_CELL = re.compile(r"^\s*cell \$(\w+) .*?^\s*end$", re.MULTILINE | re.DOTALL)


@cache
def table4() -> pd.DataFrame:
    """What each block of the array with n = 4 and u = 2 holds, in symbols.

    A cell is linear in each operand, so one run for each term, with just that term's operands at
    1, shows where the term is and with which sign.
    """
    n, u = 4, 2
    array = XieArray(n, BITS, u)
    probes = {f"a{i}b{j}": (i, j, None) for i, j in product(range(n), repeat=2)}
    probes |= {f"c{k}": (None, None, k) for k in range(n)}
    held: dict[tuple[str, str], str] = {}
    blocks = list(zip(BLOCKS, reversed(range(n)), strict=True))

    def note(context: SimulatorContext, row: str, term: str) -> None:
        for block, i in blocks:
            sign = {0: "", 1: " + ", -1: " − "}[context.get(array.cells[i].as_signed())]
            held[row, block] = held.get((row, block), "") + (sign and sign + term)

    async def bench(context: SimulatorContext) -> None:
        context.set(array.step, 1)
        for term, (i, j, k) in probes.items():
            context.set(Cat(array.load, array.compute, array.a), 0b01)
            for index in range(n):
                context.set(array.b, index == j)
                context.set(array.c, index == k)
                await context.tick()
            note(context, "D cell, loaded", term)
            context.set(Cat(array.load, array.compute), 0b10)
            for t in range(n // u):
                word = Cat(Const(index == i, BITS) for index in range(t, n, n // u))
                context.set(array.a, Const.cast(word).value)
                for block, at in blocks:
                    held[f"signs in cycle {t + 1}", block] = str(context.get(array.signs[at]))
                await context.tick()
                note(context, f"D cell after cycle {t + 1}", term)

    simulator = Simulator(array)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    rows = {
        row: [held[row, block].removeprefix(" + ") for block in BLOCKS] for row in PRINTED_TABLE4
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=[*BLOCKS]).rename_axis("state")


def table4_agreement() -> tuple[int, int]:
    """How many of Table 4's entries the trace gives, and how many there are."""
    same = table4().to_numpy() == list(PRINTED_TABLE4.values())
    return int(same.sum()), same.size


@cache
def table5(n: int) -> pd.DataFrame:
    """Table 5's formulas at 8 bits, beside the parts of each elaborated array."""
    records = []
    for row in published("xie_table5").to_dict("records"):
        is_baseline = row["design"] == "[13]"
        name = "ebrahimi" if is_baseline else f"xie u={row['u']:.0f}"
        found = _parts(EbrahimiArray(n, BITS) if is_baseline else XieArray(n, BITS, int(row["u"])))
        records += [
            (name, part, row[column], formula(row[column], n), found[part])
            for part, column in _PARTS.items()
        ]
    columns = ["design", "part", "published", "recomputed", "elaborated"]
    return pd.DataFrame(records, columns=columns).set_index(["design", "part"])


def formula(printed: str, n: int) -> int:
    """The value of one of Table 5's entries, such as "n+n*log2(q)" or "n/2"."""
    return int(pd.eval(printed.replace("log2(q)", str(BITS)), local_dict={"n": n}))  # type: ignore


def _parts(array: XieArray | EbrahimiArray) -> Counter[str]:
    """Word-wide operators and all registers. Carry inputs and the stall enable are not parts."""
    found: Counter[str] = Counter()
    for cell in _CELL.finditer(readable_rtlil(array)):
        widths = {k: int(v) for k, v in re.findall(r"parameter \\(\w*WIDTH) (\d+)", cell[0])}
        is_wide = min(widths.values(), default=0) >= BITS - 1
        if cell[1] == "dff":
            found["register bits"] += widths["WIDTH"]
        elif is_wide and cell[1] == "and":
            found["AND gates"] += widths["Y_WIDTH"]
        elif is_wide and cell[1] in ("add", "mux"):
            found["adders" if cell[1] == "add" else "multiplexers"] += 1
    return found
