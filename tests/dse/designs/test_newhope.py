import hashlib
import itertools
from functools import cache, partial
from itertools import pairwise

import pytest
from amaranth import Module
from amaranth.lib import stream, wiring

from dse import designs
from dse.core.errors import BadInput
from dse.core.netlist import elaborate
from dse.designs.newhope import NewHope, finish, key_of, offer, refusal, respond, sent
from dse.reference import newhope as reference
from dse.sim import Phase, compiled
from hdl.errors import ParameterError
from hdl.newhope.plans import TRANSFERS, plan
from hdl.newhope.seeded import SeededParty
from hdl.sampling.oscillators import RingSampler

ALICE, BOB = NewHope(role="alice"), NewHope(role="bob")
slow = pytest.mark.slow


@cache
def runner(design):
    return partial(compiled.run, design.netlist())


def ask(design, **request):
    return design.answer(request, runner(design))


def secret(label):
    return hashlib.sha256(label.encode()).digest()


@pytest.mark.parametrize("count", [3, pytest.param(1000, marks=slow)])
def test_the_circuits_agree_with_each_other_and_the_software_peer_in_constant_time(count):
    pairs = [(secret(f"alice {i}"), secret(f"bob {i}")) for i in range(count)]
    peers = [reference.Alice.from_random(own) for own, _ in pairs]
    # Alice's circuit is made to send the very bytes that Bob's was given.
    bobs = runner(BOB)(respond(own, a.msg_a) for (_, own), a in zip(pairs, peers, strict=True))
    alices = runner(ALICE)(
        phase
        for (own, _), peer, bob in zip(pairs, peers, bobs, strict=True)
        for phase in (offer(own, peer.msg_a), finish(sent(bob), key_of(bob)))
    )
    for (_, own), peer, bob in zip(pairs, peers, bobs, strict=True):
        software_bob = reference.Bob.from_random(own, peer.msg_a)
        assert sent(bob) == software_bob.msg_b
        assert key_of(bob) == software_bob.key == peer.finish(sent(bob)).key
    assert len(set(map(key_of, bobs))) == count
    for design, runs in ((BOB, bobs), (ALICE, alices[0::2]), (ALICE, alices[1::2])):
        assert len({tuple(design.timeline(seen).items()) for seen in runs}) == 1


@pytest.mark.parametrize("schedule", ["overlapped", pytest.param("kuo", marks=slow)])
def test_bob_yields_the_key_that_the_authors_alice_derives(schedule, vectors):
    bob = NewHope(role="bob", schedule=schedule)
    for case in vectors("newhope_usenix")["transcripts"]:
        answer = ask(bob, op="respond", random=case["noise_seed_bob"], msg_a=case["msg_a"])
        alice = reference.Alice(bytes.fromhex(case["seed_preimage"]), case["s"], case["e"])
        assert answer["key"] == alice.finish(bytes.fromhex(answer["msg_b"])).key.hex()


def test_alice_yields_the_key_of_a_bob_with_the_authors_noise(vectors):
    for case in vectors("newhope_usenix")["transcripts"]:
        msg_a = ask(ALICE, op="offer", random=case["seed_preimage"])["msg_a"]
        assert msg_a[-64:] == case["seed"]
        noise = (case[name] for name in ("s1", "e1", "e2", "dither"))
        bob = reference.Bob(bytes.fromhex(msg_a), *noise)
        answer = ask(ALICE, op="finish", random=case["seed_preimage"], msg_b=bob.msg_b.hex())
        assert answer["key"] == bob.key.hex()


@pytest.mark.parametrize(
    "design",
    [
        ALICE,
        BOB,
        pytest.param(NewHope(fold=1), marks=slow),
        pytest.param(NewHope(role="bob", butterflies=1, fold=4, reducer="kred2x"), marks=slow),
        pytest.param(NewHope(role="bob", schedule="kuo", butterflies=1), marks=slow),
        pytest.param(NewHope(role="bob", butterflies=8, multipliers=4), marks=slow),
    ],
    ids=lambda design: "-".join(map(str, design.parameters().values())),
)
def test_the_bench_passes_with_stalls_wrong_lengths_and_unreduced_coefficients(design):
    trace = runner(design)(design.bench())
    assert [seen.outputs["refused"] for seen in trace if seen.name == "refusal"] == [[0], [1]]


def test_alice_keeps_her_secret_through_messages_of_one_word_and_of_a_thousand():
    alice = reference.Alice.from_random(secret("alice"))
    bob = reference.Bob.from_random(secret("bob"), alice.msg_a)
    phases = [
        offer(secret("alice"), alice.msg_a),
        refusal(bytes(8), b"", too_long=False),
        refusal(bytes(8000), b"", too_long=True),
        finish(bob.msg_b),
    ]
    assert key_of(runner(ALICE)(phases)[-1]) == bob.key


@pytest.mark.parametrize(
    ("fold", "cover"), [(2, "multiply_peer"), pytest.param(1, "ntt_e", marks=slow)]
)
def test_sampling_hides_behind_the_arithmetic(fold, cover):
    bob = NewHope(role="bob", fold=fold)
    steps = bob.timeline(runner(bob)(bob.workload())[0])
    assert steps["sample_e"][0] == steps["ntt_s"][0]
    assert steps["sample_e"][1] < steps["ntt_s"][1]
    assert steps["sample_a"][1] < steps[cover][1]
    assert steps["multiply_a"][0] == steps["intt"][0]


#: Each is the work itself, then the pipeline's latency with a cycle to start the next step.
KUO_STEPS = {
    "sample_s": 25 * 24 + 25,
    "sample_e": 25 * 24 + 25,
    "sample_e2": 25 * 24 + 13,
    "sample_a": 14 * 24 + 31,
    "dither": 24 + 9,
    "hash": 24 + 9,
    **dict.fromkeys(("ntt_s", "ntt_e", "intt"), 128 + 1024 + 10 * 128 + 74),
    **dict.fromkeys(("hold", "multiply_a", "multiply_peer"), 128 + 10),
    "add": 256 + 14,
}
KUO_OWN_STEPS = {
    "alice": {"seed": 24 + 9, "reconcile": 128 + 21},
    "bob": {"seed": 4 + 5, "reconcile": 128 + 22},
}


@slow
@pytest.mark.parametrize(
    ("role", "published"), [("alice", [6900, 2800]), ("bob", [10_300])], ids=["alice", "bob"]
)
def test_kuos_schedule_takes_the_papers_cycles_one_step_after_another(role, published):
    design, expected = NewHope(role=role, schedule="kuo"), KUO_STEPS | KUO_OWN_STEPS[role]
    for seen, cycles in zip(runner(design)(design.workload()), published, strict=True):
        spans = {n: span for n, span in design.timeline(seen).items() if n not in TRANSFERS}
        assert {n: end - start for n, (start, end) in spans.items()} == {
            n: expected[n] for n in spans
        }
        assert all(before[1] == after[0] for before, after in pairwise(spans.values()))
        assert design.cycles(seen) == sum(expected[name] for name in spans)
        assert design.cycles(seen) == pytest.approx(cycles, rel=0.1)


def test_keccak_is_halved_only_where_a_transform_hides_it():
    folds = [NewHope(butterflies=count).fold for count in (2, 4, 8)]
    assert (folds, NewHope(schedule="kuo").fold, NewHope(fold=1).fold) == ([2, 2, 1], 1, 1)


@pytest.mark.parametrize("schedule", ["overlapped", "kuo"])
def test_no_two_expansions_share_a_label(schedule):
    labels = [
        step.label
        for role in ("alice", "bob")
        for steps in plan(role, schedule).values()
        for step in steps
        if step.name in ("sample_s", "sample_e", "sample_e2", "dither")
    ]
    assert labels == list(range(6))


@pytest.mark.parametrize(
    ("design", "given", "cause"),
    [
        (BOB, {"op": "respond", "msg_a": "00" * 1823}, "msg_a has 1823 bytes, but needs 1824"),
        (ALICE, {"op": "finish", "msg_b": "00" * 2056}, "msg_b has 2056 bytes, but needs 2048"),
        (ALICE, {"op": "offer", "random": "00"}, "random has 1 bytes"),
        (ALICE, {"op": "respond"}, "respond needs role=bob"),
    ],
)
def test_a_bad_request_names_its_cause(design, given, cause):
    with pytest.raises(BadInput, match=cause):
        design.answer({"random": "00" * 32} | given, None)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"multipliers": 4}, "use at most 2, or butterflies=8"),
        ({"schedule": "kuo", "multipliers": 2}, "does not apply to schedule=kuo"),
    ],
)
def test_an_impossible_point_names_the_way_out(parameters, cause):
    with pytest.raises(ParameterError, match=cause):
        designs.create("newhope", parameters)


@pytest.mark.parametrize(
    "design",
    [
        pytest.param(NewHope(role="bob", butterflies=1, fold=8), id="bob"),
        pytest.param(ALICE, id="alice", marks=slow),
        pytest.param(NewHope(schedule="kuo"), id="alice, kuo", marks=slow),
        pytest.param(NewHope(role="bob", schedule="kuo", butterflies=1), id="bob, kuo", marks=slow),
    ],
)
def test_no_register_or_memory_depends_on_the_random_bytes_after_an_exchange(design):
    netlist, alice = design.netlist(), reference.Alice.from_random(secret("peer"))
    msg_b = reference.Bob.from_random(secret("peer"), alice.msg_a).msg_b

    def state(random, wait):
        own = (
            [offer(random), finish(msg_b)]
            if design.role == "alice"
            else [respond(random, alice.msg_a)]
        )
        return compiled.final_state(netlist, [*own, Phase("idle", min_cycles=wait)])

    for wait, is_wiped in ((0, False), (16_000 if design.schedule == "kuo" else 3000, True)):
        assert (state(secret("one"), wait) == state(secret("other"), wait)) == is_wiped


class ModelledRings(wiring.Component):
    """The source with its rings' levels fed from outside."""

    def __init__(self):
        self.sampler = RingSampler(1, 64)
        outputs = {name: self.sampler.signature.members[name] for name in ("random", "alarm")}
        super().__init__({"levels": wiring.In(stream.Signature(1, always_ready=True)), **outputs})

    def elaborate(self, platform):
        m = Module()
        m.submodules.sampler = self.sampler
        m.d.comb += self.sampler.rings.eq(self.levels.payload)
        wiring.connect(m, self.sampler.random, wiring.flipped(self.random))
        wiring.connect(m, self.sampler.alarm, wiring.flipped(self.alarm))
        return m


@pytest.mark.slow
def test_a_party_with_its_own_source_offers_from_the_bits_of_its_rings():
    # With a period of two there are two seeds for each word, whenever the party takes it.
    seeded = SeededParty(NewHope().party(), ModelledRings())
    phase = Phase("offer", {"levels": [0, 1] * 5000}, {"outbound": reference.MSG_A_BYTES // 8})
    [seen] = compiled.run(elaborate(seeded), [phase])
    seeds = map(b"".join, itertools.product([b"\x55" * 8, b"\xaa" * 8], repeat=4))
    assert sent(seen) in [reference.Alice.from_random(seed).msg_a for seed in seeds]


def test_a_party_with_its_own_source_has_an_alarm_and_no_random_port():
    design = NewHope(source="trng")
    assert {"alarm", "random"} & {port.name for port in design.netlist("xc7").ports} == {"alarm"}
    assert design.bench() is None
