"""The steps of each party under each schedule. This is data; no circuit is built here."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from hdl.blocks.scheduler import Step, chained


class Job(Enum):
    """What a unit can be asked to do. Those on a polynomial work on the step's `slot`."""

    RANDOM = auto()  # take the 32 random bytes
    RECEIVE = auto()
    SEND = auto()
    DELIVER = auto()  # hand over the key
    WIPE = auto()  # overwrite the memories, while Keccak hashes zeros

    # A step's `label` is the byte that SHAKE-128 takes after the random bytes.
    NOISE = auto()  # sample ψ16 into the noise queue
    DITHER = auto()
    MAKE_SEED = auto()
    FETCH_SEED = auto()
    PARSE = auto()
    HASH = auto()

    LOAD_NOISE = auto()
    FORWARD = auto()
    INVERSE = auto()
    RECONCILE = auto()

    # Around the default NTT, which has multipliers beside it.
    SAVE = auto()  # copy the other slot out of the NTT
    MULTIPLY_PUBLIC = auto()  # â∘ŝ + ê, into the message
    MULTIPLY_PEER = auto()  # the peer's polynomial ∘ ŝ, into the slot

    # Around Kuo's NTT, whose butterflies do the multiplying.
    LOAD_PUBLIC = auto()
    LOAD_PEER = auto()
    HOLD = auto()
    POINTWISE = auto()
    ADD = auto()  # slots 0 and 1, into the message


#: The steps that only move words through a port.
TRANSFERS = ("random", "receive", "send", "key")

_RANDOM = Step("random", [Job.RANDOM])
_RECEIVE = Step("receive", [Job.RECEIVE])
_SAMPLE_E2 = Step("sample_e2", [Job.NOISE], label=4)
_DITHER = Step("dither", [Job.DITHER], label=5)
_CONCLUSION = [Step("hash", [Job.HASH]), Step("key", [Job.DELIVER])]
#: The labels of each party's secret and error.
_LABELS = {"alice": (0, 1), "bob": (2, 3)}


def plan(role: str, schedule: str) -> dict[str, list[Step]]:
    """The steps of each operation, in the order in which the operations alternate."""
    operations = (_serial if schedule == "kuo" else _overlapped)(role)
    return {name: chained(steps) for name, steps in operations.items()}


def wiping(schedule: str) -> list[Step]:
    """What a party does after a reset and after each exchange, so that it keeps no secret."""
    steps = [Step("wipe", [Job.WIPE])]
    if schedule == "kuo":
        # Only these two tasks reach that engine's scratch rows and the factor that it holds.
        steps += [Step("wipe_scratch", [Job.FORWARD]), Step("wipe_factor", [Job.HOLD])]
    return chained(steps)


def step_names(operations: Mapping[str, Sequence[Step]]) -> list[str]:
    return [step.name for steps in operations.values() for step in steps]


def _overlapped(role: str) -> dict[str, list[Step]]:
    """Keccak, the NTT and the multipliers each work as soon as their operands exist."""
    secret, error = _LABELS[role]
    both = [
        Step("sample_s", [Job.NOISE, Job.LOAD_NOISE], ["random"], label=secret),
        Step("ntt_s", [Job.FORWARD]),
        Step("load_e", [Job.LOAD_NOISE, Job.SAVE], slot=1),
        Step("ntt_e", [Job.FORWARD], slot=1),
        Step("sample_e", [Job.NOISE], ["sample_s"], label=error),
    ]

    def multiply_and_send(after: Sequence[str]) -> list[Step]:
        return [Step("multiply_a", [Job.MULTIPLY_PUBLIC], after), Step("send", [Job.SEND], after)]

    if role == "alice":
        offer = [
            _RANDOM,
            *both,
            Step("seed", [Job.MAKE_SEED]),
            Step("sample_a", [Job.PARSE]),
            *multiply_and_send(["ntt_e", "sample_a"]),
        ]
        finish = [
            _RECEIVE,
            Step("multiply_peer", [Job.MULTIPLY_PEER], []),
            Step("intt", [Job.INVERSE]),
            Step("reconcile", [Job.RECONCILE], ["intt", "receive"]),
            *_CONCLUSION,
        ]
        return {"offer": offer, "finish": finish}
    respond = [
        _RANDOM,
        _RECEIVE,
        *both,
        _SAMPLE_E2,
        _DITHER,
        Step("seed", [Job.FETCH_SEED], ["dither", "receive"]),
        Step("sample_a", [Job.PARSE]),
        # The seed and the peer's polynomial come through one read port, so they take turns.
        Step("multiply_peer", [Job.MULTIPLY_PEER, Job.SAVE], ["ntt_e", "seed"]),
        Step("intt", [Job.INVERSE]),
        *multiply_and_send(["multiply_peer", "sample_a"]),
        Step("reconcile", [Job.RECONCILE], ["intt", "multiply_a"]),
        *_CONCLUSION,
    ]
    return {"respond": respond}


def _serial(role: str) -> dict[str, list[Step]]:
    """One step at a time. Only the message leaves while later steps run."""
    secret, error = _LABELS[role]
    # The peer's polynomial waits in a slot of its own while Bob uses the other two.
    slot = 0 if role == "alice" else 2
    receive = Step("receive", [Job.RECEIVE, Job.LOAD_PEER], slot=slot)
    noise = [
        Step("sample_s", [Job.NOISE, Job.LOAD_NOISE], label=secret),
        Step("ntt_s", [Job.FORWARD]),
        Step("hold", [Job.HOLD]),
        Step("sample_e", [Job.NOISE, Job.LOAD_NOISE], slot=1, label=error),
        Step("ntt_e", [Job.FORWARD], slot=1),
    ]
    message = [
        Step("sample_a", [Job.PARSE, Job.LOAD_PUBLIC]),
        Step("multiply_a", [Job.POINTWISE]),
        Step("send", [Job.SEND]),
        Step("add", [Job.ADD], ["multiply_a"]),
    ]
    key = [
        Step("multiply_peer", [Job.POINTWISE], slot=slot),
        Step("intt", [Job.INVERSE], slot=slot),
        Step("reconcile", [Job.RECONCILE], slot=slot),
        *_CONCLUSION,
    ]
    if role == "alice":
        offer = [_RANDOM, *noise, Step("seed", [Job.MAKE_SEED]), *message]
        return {"offer": offer, "finish": [receive, *key]}
    seed = Step("seed", [Job.FETCH_SEED])
    return {"respond": [_RANDOM, receive, *noise, _SAMPLE_E2, _DITHER, seed, *message, *key]}
