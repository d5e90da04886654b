"""Where each value lies in memory, and the steps of each operation. No circuit is built here.

Two readers each have a copy of the memory: the first serves the unpacker and the output, and the
second Keccak. One write port serves all, so no two steps that write may overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

from hdl.blocks import scheduler
from hdl.keccak.sponge import Function
from hdl.mlkem.parameters import RING, SEED_WORDS, ParameterSet, polynomial_words


class Job(Enum):
    LOAD = auto()  # from the input to `to`
    SEND = auto()  # `first` to the output; or `second`, if a comparison has failed
    COMPARE = auto()  # `first` with `second`
    WIPE = auto()

    # Each hashes `second`, and then `suffix` bytes.
    DIGEST = auto()  # to `to`
    NOISE = auto()  # once for each of `nonces`, into the noise queue
    MATRIX = auto()  # once for each entry, into the matrix queue

    UNPACK = auto()  # `first`, at `depth` bits a coefficient
    FORWARD = auto()  # `count` polynomials from `source`, into the slots
    PRODUCTS = auto()  # `count` rows of factors from `source`, times the slots
    INVERSE = auto()  # `count` sums
    PACK = auto()  # `count` polynomials from `source`, at `depth` bits, to `to`


class Source(IntEnum):
    """Each job knows only some of these, so their numbers overlap."""

    NOISE = ONES = RESULTS = 0
    UNPACKED = SPECTRA = 1
    MATRIX = SUMS = 2


class Region(NamedTuple):
    start: int = 0
    words: int = 0

    @property
    def end(self) -> int:
        return self.start + self.words

    @property
    def last(self) -> int:
        return max(self.end - 1, 0)

    def then(self, words: int) -> "Region":
        return Region(self.end, words)

    def through(self, other: "Region") -> "Region":
        return Region(self.start, other.end - self.start)


@dataclass(frozen=True)
class Step(scheduler.Step):
    first: Region = Region()  # noqa: RUF009
    second: Region = Region()  # noqa: RUF009
    to: Region = Region()  # noqa: RUF009
    #: A step that is writing what this one reads. Each word is read once it is there.
    follows: str = ""
    function: Function = Function.SHAKE128
    suffix: int = 0
    nonces: range = range(1)
    #: The lanes that each hash gives.
    lanes: int = 1
    transposed: bool = False
    depth: int = RING.bits
    source: Source = Source.NOISE
    count: int = 0
    #: Products: each row ends with the slot of its ê. Pack: noise is added.
    adds_noise: bool = False
    #: Pack: the unpacked polynomial is added (1) or subtracted (-1).
    adds_unpacked: int = 0
    frees: bool = False
    #: Whether a failed check refuses the key while this step runs.
    refuses: bool = False


class Map:
    """The regions of memory. dk and then c lie as they travel, which also puts z before c."""

    def __init__(self, p: ParameterSet) -> None:
        self.s = Region(0, p.vector_words)
        self.t = self.s.then(p.vector_words)
        self.rho = self.t.then(SEED_WORDS)
        self.h = self.rho.then(SEED_WORDS)
        self.z = self.h.then(SEED_WORDS)
        self.u = self.z.then(p.u_words)
        self.v = self.u.then(polynomial_words(p.dv))
        # G gives eight words, and a digest's address is ORed with its word's number.
        self.key = Region(-(-self.v.end // 8) * 8, SEED_WORDS)
        self.r = self.key.then(SEED_WORDS)
        self.m = self.r.then(SEED_WORDS)
        self.own_h = self.m.then(SEED_WORDS)
        self.rejection = self.own_h.then(SEED_WORDS)
        # ŝ has served by the time that decapsulation encrypts again.
        fits = p.ciphertext_words <= self.s.words
        self.own_u = Region(0 if fits else self.rejection.end, self.u.words)
        self.own_v = self.own_u.then(self.v.words)
        self.ek = self.t.through(self.rho)
        self.words = 1 << max(self.rejection.last, self.own_v.last).bit_length()


def plan(p: ParameterSet) -> dict[str, list[Step]]:
    """The wipe, and then each `Operation` in order."""
    at = Map(p)
    operations = {"wipe": _wipe, "keygen": _keygen, "encaps": _encaps, "decaps": _decaps}
    return {name: steps(p, at) for name, steps in operations.items()}


def step_names(p: ParameterSet) -> list[str]:
    """The steps that the `steps` port shows. One name may serve several operations."""
    shown = (step.name for name, steps in plan(p).items() if name != "wipe" for step in steps)
    return [*dict.fromkeys(shown)]


def _step(name: str, job: Job, *after: str, **settings: Any) -> Step:
    return Step(name, [job], after, **settings)


def _digest(
    name: str, after: Sequence[str], f: Function, of: Region, to: Region, **more: Any
) -> Step:
    return _step(name, Job.DIGEST, *after, function=f, second=of, to=to, lanes=to.words, **more)


def _noise(name: str, after: str, seed: Region, nonces: range, eta: int) -> Step:
    hashing = {"function": Function.SHAKE256, "suffix": 1, "lanes": polynomial_words(2 * eta)}
    return _step(name, Job.NOISE, after, second=seed, nonces=nonces, **hashing)


def _matrix(after: str, p: ParameterSet, at: Map, *, transposed: bool) -> Step:
    entries = {"nonces": range(p.k), "count": p.k, "transposed": transposed}
    return _step("sample_a", Job.MATRIX, after, second=at.rho, suffix=2, **entries)


def _keygen(p: ParameterSet, at: Map) -> list[Step]:
    """d is loaded where H(ek) will lie, and σ then takes its place."""
    k, g = p.k, Function.SHA3_512
    return [
        _step("load", Job.LOAD, to=at.h.through(at.z)),
        _digest(
            "hash_g", ["load"], g, at.h, at.rho.through(at.h), suffix=1, nonces=range(k, k + 1)
        ),
        _noise("sample_s", "hash_g", at.h, range(2 * k), p.eta1),
        _matrix("sample_s", p, at, transposed=False),
        _step("ntt_s", Job.FORWARD, "hash_g", count=2 * k),
        _step("pack_s", Job.PACK, "hash_g", source=Source.SPECTRA, count=k, to=at.s),
        _step("multiply_a", Job.PRODUCTS, "hash_g", source=Source.MATRIX, count=k, adds_noise=True),
        _step("pack_t", Job.PACK, "pack_s", source=Source.SUMS, count=k, to=at.t),
        _digest(
            "hash_ek", ["sample_a", "pack_s"], Function.SHA3_256, at.ek, at.h, follows="pack_t"
        ),
        _step("send_s", Job.SEND, "pack_s", first=at.s),
        _step("send_t", Job.SEND, "send_s", first=at.ek, follows="pack_t"),
        _step("send_z", Job.SEND, "send_t", "hash_ek", first=at.h.through(at.z)),
        _step("send_ek", Job.SEND, "send_z", first=at.ek),
    ]


def _encrypt(
    p: ParameterSet, at: Map, m: Region, u: Region, v: Region, *, checks: bool
) -> list[Step]:
    """v comes first. Its factors need no sampling, and they have all been checked before u."""
    k = p.k
    packing = {"source": Source.RESULTS, "adds_noise": True}
    return [
        _noise("sample_y", "hash_g", at.r, range(k), p.eta1),
        _noise("sample_e2", "sample_y", at.r, range(2 * k, 2 * k + 1), p.eta2),
        _noise("sample_e1", "sample_e2", at.r, range(k, 2 * k), p.eta2),
        _matrix("sample_e1", p, at, transposed=True),
        _step("ntt_y", Job.FORWARD, "hash_g", count=k),
        _step("unpack_t", Job.UNPACK, "hash_g", first=at.t),
        _step("multiply_t", Job.PRODUCTS, "hash_g", source=Source.UNPACKED, count=1),
        _step("multiply_a", Job.PRODUCTS, "multiply_t", source=Source.MATRIX, count=k),
        _step("intt", Job.INVERSE, "ntt_y", count=k + 1),
        _step("unpack_m", Job.UNPACK, "unpack_t", first=m, depth=1, refuses=checks),
        _step("pack_v", Job.PACK, "hash_g", count=1, depth=p.dv, to=v, adds_unpacked=1, **packing),
        _step("pack_u", Job.PACK, "pack_v", count=k, depth=p.du, to=u, **packing),
    ]


def _encaps(p: ParameterSet, at: Map) -> list[Step]:
    """m follows ek, and so lands where dk has H(ek). The hash goes behind it, ready for G."""
    return [
        _step("load", Job.LOAD, to=at.t.through(at.h)),
        _digest("hash_ek", [], Function.SHA3_256, at.ek, at.z, follows="load"),
        _digest("hash_g", ["hash_ek"], Function.SHA3_512, at.h.through(at.z), at.key.through(at.r)),
        *_encrypt(p, at, at.h, at.u, at.v, checks=True),
        _step("send_u", Job.SEND, "pack_v", "unpack_m", first=at.u, follows="pack_u"),
        _step("send_v", Job.SEND, "send_u", first=at.v),
        _step("send_key", Job.SEND, "send_v", first=at.key),
    ]


def _decaps(p: ParameterSet, at: Map) -> list[Step]:
    k, g = p.k, Function.SHA3_512
    return [
        _step("load_c", Job.LOAD, to=at.u.through(at.v)),
        _step("load", Job.LOAD, "load_c", to=at.s.through(at.z)),
        _step("unpack_u", Job.UNPACK, first=at.u, depth=p.du, follows="load_c"),
        _step("ntt_u", Job.FORWARD, source=Source.UNPACKED, count=k),
        _step("unpack_s", Job.UNPACK, "unpack_u", "load_c", first=at.s, follows="load"),
        _step("multiply_s", Job.PRODUCTS, source=Source.UNPACKED, count=1, frees=True),
        _step("intt_w", Job.INVERSE, "ntt_u", count=1),
        _digest("hash_ek", ["load"], Function.SHA3_256, at.ek, at.own_h),
        _digest("hash_j", ["hash_ek"], Function.SHAKE256, at.z.through(at.v), at.rejection),
        _step("check_h", Job.COMPARE, "hash_j", "unpack_s", first=at.h, second=at.own_h),
        _step("unpack_v", Job.UNPACK, "check_h", first=at.v, depth=p.dv, refuses=True),
        _step("pack_m", Job.PACK, "hash_j", count=1, depth=1, to=at.m, adds_unpacked=-1),
        _digest("hash_g", ["pack_m"], g, at.m.through(at.own_h), at.key.through(at.r)),
        *_encrypt(p, at, at.m, at.own_u, at.own_v, checks=False),
        _step("check_v", Job.COMPARE, "pack_v", "sample_a", first=at.v, second=at.own_v),
        _step("check_u", Job.COMPARE, "check_v", first=at.u, second=at.own_u, follows="pack_u"),
        _step("send_key", Job.SEND, "check_u", first=at.key, second=at.rejection),
    ]


def _wipe(p: ParameterSet, at: Map) -> list[Step]:
    """Zeros overwrite the memory, and noise from those zeros all that secrets have passed through.

    The comparisons only pass time: for the seed to be overwritten, and the last slot to be filled.
    """
    # The first time round, the wipe's first word is whatever was waiting to be written.
    seed, pause, slots = Region(SEED_WORDS, SEED_WORDS), Region(0, 16), 2 * p.k
    return [
        _step("wipe", Job.WIPE),
        _step("wipe_seed", Job.COMPARE, first=pause, second=pause),
        _noise("wipe_noise", "wipe_seed", seed, range(slots + 1), p.eta1),
        _step("wipe_transform", Job.FORWARD, count=slots),
        _step("wipe_sums", Job.PRODUCTS, source=Source.ONES, count=1),
        _step("wipe_slots", Job.PACK, source=Source.SPECTRA, count=slots),
        _step("wipe_end", Job.COMPARE, "wipe_slots", "wipe_noise", first=pause, second=pause),
    ]
