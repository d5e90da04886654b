"""ML-KEM in the circuit, against known answers, kyber-py, and mistakes that others have shipped."""

import hashlib
from dataclasses import replace
from functools import cache

import pytest
from amaranth import Module, ResetInserter
from amaranth.lib import stream, wiring
from kyber_py import ml_kem

from dse.core.errors import BadInput
from dse.core.netlist import elaborate
from dse.designs._words import to_bytes, to_words
from dse.designs.mlkem import MlKem, phase, refusal
from dse.reference import mlkem as reference
from dse.sim import Phase, compiled, driver
from hdl.errors import ParameterError
from hdl.mlkem.parameters import SETS, Operation, Refusal

KEYGEN, ENCAPS, DECAPS = Operation
DEFAULT = MlKem()
slow = pytest.mark.slow
EACH_SET = [pytest.param(name, marks=[slow] * (name != DEFAULT.set)) for name in SETS]


class Resettable(wiring.Component):
    """The circuit, and a stream whose every word resets it."""

    def __init__(self, core):
        self.core = core
        reset = wiring.In(stream.Signature(1, always_ready=True))
        super().__init__({**core.signature.members, "reset": reset})

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = ResetInserter(self.reset.valid)(self.core)
        for name in self.core.signature.members:
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(self.core, name))
        return m


@cache
def netlist(design):
    return elaborate(Resettable(design.circuit()))


def run(phases, design=DEFAULT):
    """One simulator serves every test, so it is the one that can also show its state."""
    program = compiled.build(netlist(design), state=True)
    return driver.drive([program, "/dev/null"], netlist(design).ports, phases)


def library(design):
    return getattr(ml_kem, design.set.upper().replace("-", "_"))


def seed(label):
    return hashlib.sha256(str(label).encode()).digest()


def exchange(label, design=DEFAULT):
    """d, z, m, ek, dk, c and the key, by kyber-py."""
    d, z, m = (seed((label, name)) for name in "dzm")
    ek, dk = library(design)._keygen_internal(d, z)
    key, c = library(design)._encaps_internal(ek, m)
    return d, z, m, ek, dk, c, key


D, Z, M, EK, DK, C, KEY = exchange("usual")


def flipped(data, at, bits=1):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


def test_the_bench_passes_and_the_reference_is_kyber_pys():
    assert DEFAULT.scheme.keygen(D, Z) == (EK, DK)
    assert DEFAULT.scheme.encaps(EK, M) == (C, KEY)
    figures = DEFAULT.figures(run(DEFAULT.bench()))
    parts = [figures[f"cycles_{op.name.lower()}"] for op in Operation]
    assert figures["cycles"] == sum(parts) < 9000
    assert figures["cycles_interval"] > sum(parts) + 3 * 1024


@pytest.mark.parametrize("name", EACH_SET)
def test_known_answers(name, vectors):
    design = MlKem(set=name)
    cases = [case for case in vectors("mlkem")["cases"] if case["set"] == name]
    assert len(cases) > 40
    for case in cases:
        if case["name"].endswith("-length"):
            with pytest.raises(BadInput, match="bytes, but needs"):
                design.answer(case, simulate=None)
            continue
        answer = design.answer(case, lambda phases: run(phases, design))
        if case.get("refused"):
            check = {"modulus", "hash"}.intersection(case["name"].split("-"))
            assert answer["refused"].startswith(f"{check.pop()} check"), case["name"]
            continue
        wanted = {"keygen": ("ek", "dk"), "encaps": ("c", "key"), "decaps": ("key",)}[case["op"]]
        assert [answer[field] for field in wanted] == [case[f] for f in wanted], case["name"]


@pytest.mark.parametrize(
    ("name", "count"), [(DEFAULT.set, 3), *(pytest.param(name, 1000, marks=slow) for name in SETS)]
)
def test_exchanges_agree_with_kyber_py_in_both_directions(name, count):
    design = MlKem(set=name)

    def phases():
        for number in range(count):
            d, z, m, ek, dk, c, key = exchange(number, design)
            assert library(design).decaps(dk, c) == key
            yield phase(KEYGEN, d + z, dk + ek)
            yield phase(ENCAPS, ek + m, c + key)
            yield phase(DECAPS, c + dk, key)

    assert len(run(phases(), design)) == 3 * count


@pytest.mark.parametrize("design", [DEFAULT, pytest.param(MlKem(butterflies=2), marks=slow)])
def test_the_ports_show_the_same_timing_for_every_secret_and_either_outcome(design):
    usual = (x for x in map(exchange, range(50)) if design.scheme.most_blocks(x[3]) == 3)
    phases = []
    for (d, z, m, ek, dk, c, key), _ in zip(usual, range(5), strict=False):
        changed = flipped(c, d[0])
        phases += [phase(KEYGEN, d + z, dk + ek), phase(ENCAPS, ek + m, c + key)]
        phases.append(phase(DECAPS, c + dk, key))
        phases.append(phase(DECAPS, changed + dk, library(design).decaps(dk, changed)))

    def shown(seen):
        zero = seen.first("command")
        times = [
            c - zero for port in ("steps", "outbound") for c in seen.arrivals[port] if c > zero
        ]
        return seen.name, tuple(times), seen.last("inbound") - zero

    assert len(set(map(shown, run(phases, design)))) == len(Operation)


def state_after(phases, design=DEFAULT):
    return compiled.final_state(netlist(design), [*phases, Phase("idle", min_cycles=9000)])


def ending(way, label):
    d, z, m, ek, dk, c, key = exchange(label)
    return {
        "keygen": [phase(KEYGEN, d + z, dk + ek)],
        "encaps": [phase(ENCAPS, ek + m, c + key)],
        "decaps": [phase(DECAPS, c + dk, key)],
        "rejection": [phase(DECAPS, flipped(c, 0) + dk, 32)],
        "refusal": [refusal(DECAPS, c + flipped(dk, len(dk) - 64), Refusal.HASH)],
        "reset": [
            replace(phase(DECAPS, c + dk, 0), min_cycles=3500),
            Phase("reset", {"reset": [0]}),
        ],
    }[way]


@pytest.mark.parametrize(
    "design", [DEFAULT, pytest.param(MlKem(butterflies=1, fold=4), marks=slow)]
)
@pytest.mark.parametrize("way", ["keygen", "encaps", "decaps", "rejection", "refusal", "reset"])
def test_only_the_public_matrix_outlasts_an_operation(way, design):
    first, second = (state_after(ending(way, label), design) for label in "ab")
    assert len(first) > 500
    assert [name for name in first if first[name] != second[name] and "matrix" not in name] == []


def test_that_inspection_does_find_a_secret_during_an_operation():
    begun = replace(phase(DECAPS, C + DK, 0), min_cycles=2000)
    state = compiled.final_state(netlist(DEFAULT), [begun]).values()
    held = [b"".join(piece.to_bytes(4, "little") for piece in pieces) for pieces in state]
    assert any(Z in memory and DK[:64] in memory for memory in held)


def in_pieces(op, given, answer, fed, taken):
    """`valid` drops before each word in `fed`, and `ready` before each in `taken`."""
    words, wanted = to_words(given), to_words(answer)
    yield Phase("command", {"command": [op.value]})
    for start, end in zip([0, *fed], [*fed, len(words)], strict=True):
        yield Phase("feed", {"inbound": words[start:end]}, min_cycles=end - start + 200)
    for start, end in zip([0, *taken], [*taken, len(wanted)], strict=True):
        yield Phase("take", expect={"outbound": wanted[start:end]})
        yield Phase("wait", min_cycles=200)


def test_a_pause_before_each_polynomials_last_word_hangs_nothing():
    vector, u = [47, 95, 143], [39, 79, 119, 135]
    keys = [*vector, *(at + 144 for at in vector), 299]
    trace = run(
        [
            *in_pieces(KEYGEN, D + Z, DK + EK, [3, 7], [*keys, 447]),
            *in_pieces(ENCAPS, EK + M, C + KEY, [*vector, 151], [*u, 139]),
            *in_pieces(DECAPS, C + DK, KEY, [*u, *(136 + at for at in keys)], [3]),
        ]
    )
    taken = to_bytes(word for seen in trace for word in seen.outputs["outbound"])
    assert taken == DK + EK + C + KEY + KEY


def test_commands_and_words_may_wait_while_the_operation_before_ends():
    ops = [DECAPS, KEYGEN, ENCAPS, DECAPS]
    feed = {
        "command": [op.value for op in ops],
        "inbound": to_words(C + DK + D + Z + EK + M + C + DK),
    }
    [seen] = run([Phase("all", feed, {"outbound": 4 + 448 + 140 + 4})])
    assert to_bytes(seen.outputs["outbound"]) == KEY + DK + EK + C + KEY + KEY


@pytest.mark.parametrize("words", [1, 137, 435])
def test_after_a_reset_in_mid_message_it_works_as_from_power_up(words):
    part = Phase("part", {"command": [DECAPS.value], "inbound": to_words(C + DK)[:words]})
    whole = phase(ENCAPS, EK + M, C + KEY)
    [fresh], [*_, later] = run([whole]), run([part, Phase("reset", {"reset": [0]}), whole])
    assert later.cycles == fresh.cycles


@pytest.mark.parametrize("stride", [85, pytest.param(1, marks=slow)])
def test_a_coefficient_of_q_or_more_is_refused_wherever_it_stands(stride):
    values = reference.decode(EK[:-32], 12)

    def key(at):
        changed = [*values[:at], (3329, 4095, 3329 + at % 767)[at % 3], *values[at + 1 :]]
        return reference.encode(changed, 12) + EK[-32:]

    positions = [*range(0, len(values), stride), len(values) - 1]
    trace = run(refusal(ENCAPS, key(at) + M, Refusal.MODULUS) for at in positions)
    assert not any(seen.outputs["outbound"] for seen in trace)


def test_a_wrong_hash_in_dk_is_refused_and_the_next_operation_is_right():
    wrong = [flipped(DK, len(DK) - 64 + at) for at in (0, 15, 16, 31)] + [flipped(DK, 1152)]
    phases = [refusal(DECAPS, C + dk, Refusal.HASH) for dk in wrong]
    *refusals, _ = run([*phases, phase(DECAPS, C + DK, KEY)])
    assert [seen.outputs["refused"] for seen in refusals] == [[1]] * len(wrong)


def test_one_changed_byte_that_still_decrypts_gives_the_rejection_key():
    phases = []
    for at in (0, 103, 104, 239, 240, 319, 320, 959, 960, len(C) - 1):
        lowest_bit = 1 << -8 * at % (10 if at < 960 else 4) % 8
        c = flipped(C, at, lowest_bit)
        assert library(DEFAULT)._k_pke_decrypt(DK[:1152], c) == M
        phases.append(phase(DECAPS, c + DK, hashlib.shake_256(Z + c).digest(32)))
    assert len(run(phases)) == len(phases)


def test_the_squeeze_goes_on_into_a_fourth_block():
    d, z, m, ek, dk, c, key = next(
        x for x in map(exchange, range(200)) if DEFAULT.scheme.most_blocks(x[3]) > 3
    )
    trace = run([phase(KEYGEN, d + z, dk + ek), phase(ENCAPS, ek + m, c + key)])
    assert to_bytes(trace[0].outputs["outbound"]) == dk + ek


def test_key_generation_hashes_k_and_orders_the_indices_as_the_final_standard_does():
    answer = DEFAULT.answer({"op": "keygen", "d": D.hex(), "z": Z.hex()}, run)
    assert bytes.fromhex(answer["ek"])[-32:] == hashlib.sha3_512(D + b"\x03").digest()[:32]
    assert (answer["ek"], answer["dk"]) == (EK.hex(), DK.hex())


def test_a_point_is_rebuilt_from_its_own_parameters():
    for design in (DEFAULT, MlKem(butterflies=2), MlKem(arch="lazy")):
        assert MlKem(**design.parameters()) == design
    with pytest.raises(ParameterError, match="arch=streaming has 7 butterflies"):
        MlKem(arch="streaming", butterflies=4)
