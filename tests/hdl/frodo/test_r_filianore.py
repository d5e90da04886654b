import numpy as np
import pytest

from dse.sim import Phase, pack, simulate
from hdl.frodo.r_filianore import Mode, RFilianoreUnit

Q, R, WORDS = 12289, 2**18, 2**14


def run(unit, mode, op0, op1, op2, **options):
    operands = pack((op0, 14), (op1, 14), (op2, 14), (mode.value, 2))
    phase = Phase("unit", {"operands": operands}, {"sums": len(operands)})
    return simulate(unit, [phase], **options)[0]


def test_convert_multiplies_every_word_by_r_and_ignores_the_other_operands():
    words = np.arange(WORDS)
    seen = run(RFilianoreUnit(), Mode.CONVERT, words, words[::-1], words)
    assert np.array_equal(np.array(seen.outputs["sums"]) % Q, words * R % Q)
    assert seen.outputs["differences"] == []


def test_butterflies_are_right_for_any_14_bit_words():
    words = np.arange(WORDS)
    largest = np.full(WORDS, WORDS - 1)
    # The largest products, against the addends that stretch the sum and the difference furthest.
    edges = np.hstack([[largest, words, largest], [largest, words, 0 * words]])
    op0, op1, op2 = np.hstack([edges, np.random.default_rng(1).integers(0, WORDS, (3, 200_000))])
    seen = run(RFilianoreUnit(), Mode.BUTTERFLY, op0, op1, op2)
    product = op0 * op1 * pow(R, -1, Q)
    assert np.array_equal(np.array(seen.outputs["sums"]) % Q, (op2 + product) % Q)
    assert np.array_equal(np.array(seen.outputs["differences"]) % Q, (op2 - product) % Q)


@pytest.mark.parametrize(("pipelined", "latency"), [(True, 6), (False, 2)])
def test_multiply_add_gives_one_word_after_the_stated_latency(pipelined, latency):
    unit = RFilianoreUnit(pipelined=pipelined)
    seen = run(unit, Mode.MULTIPLY_ADD, [7, 100], [R % Q, 3 * R % Q], [5, 6], simulator="amaranth")
    assert [word % Q for word in seen.outputs["sums"]] == [12, 306]
    assert seen.outputs["differences"] == []
    assert seen.first("sums") - seen.first("operands") == latency
