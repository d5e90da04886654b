import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest

from dse.analysis.brlwe_failure import exact_failure
from dse.core.errors import BadInput
from dse.designs.brlwe import Brlwe, _warn_once, scheme
from dse.reference import brlwe as reference
from dse.sim import simulate
from hdl.errors import ParameterError

SERIAL = [{}, {"u": 2}, {"arch": "ebrahimi"}, {"arch": "overlapped"}, {"arch": "folded"}]
PARALLEL = {"arch": "ebrahimi", "operands": "parallel"}


def named(value):
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else None


def ask(design, **request):
    return design.answer(
        request, lambda phases: simulate(design.circuit(), phases, simulator="amaranth")
    )


def check_bench(design, simulator):
    """The bench compares every word with schoolbook arithmetic. This adds the cycle counts."""
    circuit, n = design.circuit(), design.n
    figures = design.figures(simulate(circuit, design.bench(), simulator=simulator))
    if design.arch == "xie":
        cycles, interval = n // design.u, 2 * n + n // design.u
    elif design.arch == "ebrahimi":
        cycles, interval = n + 1, 3 * n + 1
    elif design.arch == "overlapped":
        cycles, interval = n + circuit.segment, n + circuit.segment + 1
    else:
        cycles = design.lanes + (n + design.lanes) * n // design.lanes
        interval = n + cycles
    assert (figures["cycles"] - circuit.FILL, figures["cycles_interval"]) == (cycles, interval)


@pytest.mark.parametrize("ring", [{"n": 4, "q": 4}, {"n": 8, "q": 65536}, {"n": 16}], ids=named)
@pytest.mark.parametrize("point", [*SERIAL, PARALLEL], ids=named)
def test_small_rings(point, ring):
    check_bench(Brlwe(**point, **ring), "amaranth")


@pytest.mark.parametrize(
    "point", [{"u": 4}, {"u": 8}, *({"arch": "folded", "lanes": k} for k in (2, 4))], ids=named
)
def test_other_widths(point):
    check_bench(Brlwe(n=16, q=128, **point), "amaranth")


@pytest.mark.slow
@pytest.mark.parametrize("n", [256, 512])
@pytest.mark.parametrize("point", [*SERIAL, PARALLEL], ids=named)
def test_the_papers_sizes(point, n):
    check_bench(Brlwe(n=n, **point), "auto")


@pytest.mark.slow
@pytest.mark.parametrize("point", [{"u": 4}, {"u": 8}, {"arch": "folded", "n": 1024}], ids=named)
def test_the_largest_settings(point):
    check_bench(Brlwe(**point), "auto")


def exchange(design, count):
    """Sends `count` messages, each under a key of its own. Gives the bits that arrive wrongly."""
    n, q, random = design.n, design.q, np.random.default_rng(count)
    a = random.integers(q, size=(count, n)).tolist()
    r1, r2, m = random.integers(2, size=(3, count, n)).tolist()
    errors = random.integers(2, size=(count, 3, n)).tolist()

    p = [key.w for key in design.run([*map(scheme.keygen, a, r1, r2)], design.simulate)]
    inputs = list(zip(a, p, m, errors, strict=True))
    sent = design.run([op for each in inputs for op in scheme.encrypt(*each, q)], design.simulate)
    c1, c2 = ([half.w for half in sent[first::2]] for first in (0, 1))
    received = design.run([*map(scheme.decrypt, c1, c2, r2)], design.simulate)

    assert p == [reference.keygen(*each, q) for each in zip(a, r1, r2, strict=True)]
    assert list(zip(c1, c2, strict=True)) == [reference.encrypt(*each, q) for each in inputs]
    return np.array([each.decoded for each in received]) != m


@pytest.mark.parametrize("arch", ["overlapped", pytest.param("xie", marks=pytest.mark.slow)])
def test_a_thousand_messages_decrypt(arch):
    assert not exchange(Brlwe(arch=arch), 1000).any()


def test_a_small_modulus_loses_bits_at_the_exact_rate():
    wrong = exchange(Brlwe(arch="folded", n=32, q=32), 1000)
    assert wrong.mean() == pytest.approx(exact_failure(32, 32).bit, rel=0.15)


@pytest.mark.parametrize("point", SERIAL, ids=named)
def test_requests_run_the_scheme(point):
    design, random = Brlwe(n=16, **point), np.random.default_rng(1)
    a = random.integers(256, size=16).tolist()
    r1, r2, m, e1, e2, e3 = random.integers(2, size=(6, 16)).tolist()
    key = ask(design, op="keygen", a=a, r1=r1, r2=r2)
    sent = ask(design, op="encrypt", a=a, p=key["p"], m=m, e1=e1, e2=e2, e3=e3)
    assert key["p"] == reference.keygen(a, r1, r2, 256)
    assert (sent["c1"], sent["c2"]) == reference.encrypt(a, key["p"], m, [e1, e2, e3], 256)
    assert sent["cycles"] == 2 * key["cycles"]
    assert ask(design, op="decrypt", c1=sent["c1"], c2=sent["c2"], r2=key["r2"])["m"] == m


def test_equation_5_with_signed_operands():
    # w0 = a0 - a3 - a1 + c0, w1 = a1 + a0 - a2 + c1, w2 = a2 + a1 - a3 + c2, w3 = a3 + a2 + a0 + c3
    request = {"a": [1, 20, -3, 100], "b": [1, 1, 0, 1], "c": [0, 1, 2, -3]}
    assert ask(Brlwe(n=4, u=2), op="multiply_add", **request)["w"] == [137, 25, 175, 95]


def test_random_bytes_expand_with_shake():
    seed = bytes(range(32))
    digest = np.frombuffer(hashlib.shake_256(seed + b"r2").digest(2), np.uint8)
    key = ask(Brlwe(n=16), op="keygen", a=[1] * 16, random=seed.hex())
    assert key["r2"] == np.unpackbits(digest, bitorder="little").tolist()


def test_the_command_warns_once_of_lost_messages():
    request = {"op": "decrypt", "c1": [0] * 32, "c2": [16] * 32, "r2": [1] * 32}
    command = [sys.executable, "-m", "dse", "sim", "brlwe", "arch=folded", "n=32", "q=32"]
    done = subprocess.run(
        [*command, "--input", "-"], input=json.dumps([request] * 2), capture_output=True, text=True
    )
    assert [answer["m"] for answer in json.loads(done.stdout)] == [[1] * 32] * 2
    assert done.stderr.count("n=32 with q=32 loses messages") == 1


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"n": 100}, "try n=128"),
        ({"n": 2048}, "try n=1024"),
        ({"q": 12289}, "q=12289 must be a power of two"),
        ({"u": 3}, "try u=4"),
        ({"u": 16}, "try u=8"),
        ({"n": 4, "u": 4}, "when n=4"),
        ({"arch": "overlapped", "u": 2}, "u=2 needs arch=xie"),
        ({"lanes": 4}, "lanes=4 needs arch=folded"),
        ({"arch": "folded", "lanes": 0}, "try lanes=2"),
        ({"operands": "parallel"}, "needs arch=ebrahimi"),
    ],
    ids=named,
)
def test_impossible_points_are_refused(point, message):
    with pytest.raises(ParameterError, match=message):
        Brlwe(**point)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "multiply_add", "b": [0, 1, 2, 0], "c": [0] * 4}, r"b\[2\] is 2"),
        ({"op": "multiply_add", "b": [0] * 4, "c": [0] * 5}, "c has 5 entries"),
        ({"op": "keygen"}, "needs either r1, r2"),
        ({"op": "keygen", "r1": [0] * 4}, "needs the field 'r2'"),
        ({"op": "keygen", "r1": [0] * 4, "random": "00" * 32}, "not both"),
        ({"op": "keygen", "random": "00"}, "needs 32"),
    ],
)
def test_bad_requests_are_refused(fields, message):
    with pytest.raises(BadInput, match=message):
        ask(Brlwe(n=4), a=[0] * 4, **fields)


def test_the_parallel_baseline_cannot_encrypt():
    with pytest.raises(BadInput, match="needs operands=serial"):
        ask(Brlwe(n=4, **PARALLEL), op="keygen", a=[0] * 4, random="00" * 32)


@pytest.mark.parametrize(("n", "share", "enough"), [(256, "28%", 256), (512, "100%", 512)])
def test_a_warning_names_a_modulus_that_earns_none(capsys, n, share, enough):
    _warn_once.cache_clear()
    _warn_once(n, enough)
    assert not capsys.readouterr().err
    _warn_once(n, 128)
    assert capsys.readouterr().err.endswith(f"up to {share} of messages; use q={enough}\n")
