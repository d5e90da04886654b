# amaranth: UnusedElaboratable=no
import random

import pytest

from dse.sim import Phase, pack, simulate
from hdl.errors import ParameterError
from hdl.frodo.array import MacArray


@pytest.mark.parametrize("stalls", [False, True])
@pytest.mark.parametrize("pipelined", [False, True])
@pytest.mark.parametrize(("lanes", "shared"), [(1, True), (3, False), (16, True), (16, False)])
def test_runs_follow_one_another_and_may_have_gaps(lanes, shared, pipelined, stalls):
    draw, terms, sums = random.Random(5), [], []
    for length in (1, 1, 5, 2, 9, 1):
        totals = [0] * lanes
        for index in range(length):
            a = [draw.randrange(128) for _ in range(1 if shared else lanes)]
            s = [draw.randint(-6, 6) for _ in range(lanes)]
            totals = [(t + a[i % len(a)] * s[i]) % 128 for i, t in enumerate(totals)]
            secrets = [(abs(x) + 8 * (x < 0), 4) for x in s]
            terms.append(whole(*[(x, 7) for x in a], *secrets, (index == length - 1, 1)))
        sums.append(whole(*[(total, 7) for total in totals]))

    array = MacArray(7, lanes, shared=shared, pipelined=pipelined)
    phase = Phase("runs", {"terms": terms}, {"sums": len(sums)}, stalls=stalls)
    [seen] = simulate(array, [phase], simulator="amaranth")
    assert seen.outputs["sums"] == sums
    assert seen.last("sums") - seen.last("terms") == array.latency


def whole(*fields):
    return int(pack(*((int(value), width) for value, width in fields))[0])


@pytest.mark.parametrize("lanes", [0, 17])
def test_lanes_run_from_1_to_16(lanes):
    with pytest.raises(ParameterError, match="1 to 16"):
        MacArray(15, lanes)
