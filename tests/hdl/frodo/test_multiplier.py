import numpy as np
import pytest
from amaranth.sim import Simulator

from dse.sim import Phase, pack, simulate
from hdl.frodo.array import MacArray
from hdl.frodo.multiplier import MULTIPLIERS


@pytest.mark.parametrize("largest", [6, 12])
@pytest.mark.parametrize("name", MULTIPLIERS)
def test_the_product_needs_no_clock(name, largest):
    multiplier = MULTIPLIERS[name](5, largest=largest)

    async def bench(context):
        for a in range(32):
            for magnitude in range(largest + 1):
                context.set(multiplier.a, a)
                context.set(multiplier.magnitude, magnitude)
                assert context.get(multiplier.product) == a * magnitude % 32

    simulator = Simulator(multiplier)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize(("name", "bits"), [("filianore", 15), ("filianore", 11), ("plain", 15)])
def test_every_residue_times_every_secret(name, bits):
    a, sign, magnitude = (x.ravel() for x in np.indices((1 << bits, 2, 7)))
    terms = pack((a, bits), (magnitude, 3), (sign, 1), (1, 1))
    [seen] = simulate(
        MacArray(bits, multiplier=name), [Phase("all", {"terms": terms}, {"sums": len(a)})]
    )
    assert seen.outputs["sums"] == (a * magnitude * (-1) ** sign % (1 << bits)).tolist()
