"""Frodo's matrix products on an array of Filianore multiply-accumulate units."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

import numpy as np

from dse.core.errors import BadInput
from dse.designs.base import Answer, Design, Request, Simulate, parameter
from dse.designs.frodo.schedule import Product, Schedule
from dse.designs.operands import field, hex_bytes, integers, seeded_bytes, seeded_residues
from dse.reference import failure, frodo
from dse.reference.noise import DISTRIBUTIONS, Noise
from dse.results.row import Hazard
from dse.sim import Phase, PhaseTrace, Trace
from hdl.errors import ParameterError
from hdl.frodo.array import MAX_LANES, MacArray, check_lanes
from hdl.frodo.multiplier import MULTIPLIERS, NARROW_SECRET, WIDE_SECRET
from hdl.rings import is_power_of_two

# These keep every matrix within a few hundred megabytes.
_MAX_DIMENSION = 4096
# A is cut from 16-bit words.
_MAX_Q = 1 << 16
_SMALL_NOISE = [name for name, noise in DISTRIBUTIONS.items() if noise.bound <= WIDE_SECRET]
#: The products of each step of the exchange.
_STEPS = {"offer": ("B",), "respond": ("B1", "V"), "finish": ("W",)}


@dataclass(frozen=True, kw_only=True)
class Frodo(Design):
    """Frodo's matrix products on Filianore multiply-accumulate lanes (Bian et al.).

    The host holds the matrices, expands A, samples and reconciles. `cycles` is one party's whole
    share of a key exchange.
    """

    name: ClassVar[str] = "frodo"
    operations: ClassVar[Mapping[str, str]] = {
        "offer": "seed (16 bytes), S, E (n × nbar) → B",
        "respond": "seed, B, S1, E1 (mbar × n), E2 (mbar × nbar) → B1, C, K",
        "finish": "S, B1, C → K",
    }
    problem: ClassVar[Collection[str]] = (
        "n",
        "q",
        "nbar",
        "mbar",
        "key_bits",
        "distribution",
        "role",
    )
    presets: ClassVar[Collection[str]] = ("set",)
    figure_help: ClassVar[Mapping[str, str]] = {
        "bytes_read": "what the main operation reads from the host's memory",
        "bytes_written": "what it writes there",
        "input_bits": "the operand bits that enter in a cycle",
        "output_bits": "the bits of a word of results",
    }
    small: ClassVar[Mapping[str, object]] = {"n": 16, "nbar": 2, "mbar": 3}
    variants: ClassVar[Sequence[Mapping[str, object]]] = (
        {"style": "replicated", "lanes": 5, "multiplier": "plain", "pipelined": True},
        {"distribution": "frodokem640"},
    )

    set: str | None = parameter(
        "frodo-rec",
        "the parameter set; none, once another key changes it",
        choices=list(frodo.SETS),
    )
    n: int | None = parameter(None, "the dimension, in place of the set's")
    q: int | None = parameter(None, "the modulus, a power of two, in place of the set's")
    nbar: int | None = parameter(None, "Alice's secret vectors, in place of the set's")
    mbar: int | None = parameter(None, "Bob's secret vectors, in place of the set's")
    key_bits: int | None = parameter(None, "key bits an entry, in place of the set's")
    distribution: str | None = parameter(
        None, "the noise, in place of the set's", choices=_SMALL_NOISE
    )
    lanes: int | None = parameter(None, "1 to 16; by default one for each of Alice's vectors")
    style: str = parameter(
        "shared",
        "whether the lanes share `a`, or each has its own",
        choices=("shared", "replicated"),
    )
    multiplier: str = parameter("filianore", "each lane's multiplier", choices=list(MULTIPLIERS))
    pipelined: bool = parameter(False, "put registers within and behind the multiplier")
    skip_zeros: bool = parameter(False, "feed no zero secrets; time then depends on the secret")
    role: str = parameter("alice", "whose work the bench runs", choices=("alice", "bob"))

    def __post_init__(self) -> None:
        name = self.set or "frodo-rec"
        if name not in frodo.SETS:
            raise ParameterError(f"set={self.set} is not one of {', '.join(frodo.SETS)}")
        defaults = asdict(frodo.SETS[name])
        self.resolve(**{k: v for k, v in defaults.items() if getattr(self, k) is None})
        scheme = self.scheme
        self.resolve(set=next((k for k in (name, *frodo.SETS) if frodo.SETS[k] == scheme), None))
        for key in ("n", "nbar", "mbar"):
            if not 1 <= getattr(scheme, key) <= _MAX_DIMENSION:
                raise ParameterError(
                    f"{key}={getattr(scheme, key)} is out of range: use 1 to {_MAX_DIMENSION}"
                )
        if not is_power_of_two(scheme.q) or not 8 <= scheme.q <= _MAX_Q:
            raise ParameterError(f"q={scheme.q} must be a power of two from 8 to {_MAX_Q}")
        most = scheme.q.bit_length() - 3
        if not 1 <= scheme.key_bits <= most:
            raise ParameterError(
                f"key_bits={scheme.key_bits} is out of range: q={scheme.q} allows 1 to {most}"
            )
        lanes = min(scheme.nbar, MAX_LANES) if self.lanes is None else self.lanes
        check_lanes(lanes)
        self.resolve(lanes=lanes)

    @property
    def scheme(self) -> frodo.ParameterSet:
        keys = frodo.ParameterSet.__dataclass_fields__
        return frodo.ParameterSet(**{key: getattr(self, key) for key in keys})

    @property
    def _schedule(self) -> Schedule:
        assert self.lanes
        bits = self.scheme.q.bit_length() - 1
        is_narrow = DISTRIBUTIONS[self.scheme.distribution].bound <= NARROW_SECRET
        largest = NARROW_SECRET if is_narrow else WIDE_SECRET
        return Schedule(bits, self.lanes, self.style == "shared", self.skip_zeros, largest)

    def hazards(self) -> Iterator[Hazard]:
        if self.skip_zeros:
            yield Hazard(("skip_zeros",), "its time depends on the secret")
        scheme = self.scheme
        per_entry = failure.reconciliation(
            scheme.n, scheme.q, Noise.of(scheme.distribution), scheme.key_bits
        )
        if (lost := min(per_entry * scheme.nbar * scheme.mbar, 1)) > failure.TOLERATED_LOSS:
            chosen = tuple(name for name in self.problem if name != "role")
            yield Hazard(chosen, f"up to {failure.percent(lost)} of its exchanges fail")

    def circuit(self) -> MacArray:
        schedule = self._schedule
        return MacArray(
            schedule.bits,
            schedule.lanes,
            shared=schedule.shared,
            multiplier=self.multiplier,
            pipelined=self.pipelined,
            largest=schedule.largest,
        )

    def bench(self) -> Iterator[Phase]:
        """Every secret against the extreme residues, with and without gaps; then a whole party."""
        schedule, q = self._schedule, self.scheme.q
        secrets = np.arange(-schedule.largest, schedule.largest + 1)
        residues = np.array([0, 1, q // 2 - 1, q // 2, q // 3, q - 1])
        # Runs of one term, with the secrets turning so that each lane meets them all.
        turns = np.add.outer(secrets, np.arange(schedule.lanes)).reshape(1, -1) % len(secrets)
        edges = Product("edges", residues[:, None], secrets[turns])
        yield from schedule.phases(edges, check=True)
        mixed = np.resize(secrets, (7, schedule.lanes + 1))
        gaps = Product("gaps", self._uniform("gaps", 5, 7), mixed, mixed[:5])
        yield from schedule.phases(gaps, check=True, stalls=True)
        for product in self._party():
            yield from schedule.phases(product, check=True)

    def workload(self) -> Iterator[Phase]:
        """The start of the product with A. Every row costs the same, and so do other products."""
        whole, schedule = self._party()[0], self._schedule
        assert whole.addend is not None
        columns = min(whole.shape[1], MAX_LANES)
        rows = 8 * (1 if schedule.shared else schedule.lanes)
        start = Product(
            whole.name,
            whole.residues[:rows],
            whole.secrets[:, :columns],
            whole.addend[:rows, :columns],
        )
        return schedule.phases(start, check=True)

    def figures(self, trace: Trace) -> dict[str, int]:
        """`cycles` is every matrix product of one party, whose operands stream in as it computes.

        `cycles_offer` and `cycles_finish` are Alice's steps, and `cycles_respond` is Bob's. The
        bytes are those of the terms and the sums, packed without padding.
        """
        steps = {
            step: [seen for seen in trace if seen.name in names] for step, names in _STEPS.items()
        }
        counts = self._counts([seen for phases in steps.values() for seen in phases])
        by_step = {
            f"cycles_{s}": self._counts(phases)["cycles"] for s, phases in steps.items() if phases
        }
        return {
            **counts,
            "cycles_io": counts["cycles"],
            **by_step,
            "input_bits": self._schedule.term_bits,
            "output_bits": self._schedule.bits * self._schedule.lanes,
        }

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        scheme = self.scheme
        n, q, nbar, mbar = scheme.n, scheme.q, scheme.nbar, scheme.mbar

        def noise(name: str, height: int, width: int) -> np.ndarray:
            largest = self._schedule.largest
            return _matrix(request, name, height, width, -largest, largest)

        def public(name: str, height: int, width: int) -> np.ndarray:
            return _matrix(request, name, height, width, 1 - q, q - 1) % q

        def run(*products: Product) -> tuple[list[np.ndarray], Answer]:
            schedule = self._schedule
            trace = simulate(phase for p in products for phase in schedule.phases(p, check=False))
            return [schedule.result(p, trace) for p in products], self._counts(trace)

        if request["op"] == "finish":
            hints = _matrix(request, "C", mbar, nbar, 0, 1)
            (w,), counts = run(Product("W", public("B1", mbar, n), noise("S", n, nbar)))
            return {"K": frodo.reconciled(w, hints, q, scheme.key_bits).tolist(), **counts}
        a = frodo.expand(hex_bytes(request, "seed", frodo.SEED_BYTES), n, q)
        if request["op"] == "offer":
            (b,), counts = run(Product("B", a, noise("S", n, nbar), noise("E", n, nbar)))
            return {"B": b.tolist(), **counts}
        errors = noise("E1", mbar, n), noise("E2", mbar, nbar)
        (b1, v), counts = run(*_response(a, public("B", n, nbar), noise("S1", mbar, n), *errors))
        return {
            "B1": b1.T.tolist(),
            "C": frodo.hints(v.T, q, scheme.key_bits).tolist(),
            "K": frodo.rounded(v.T, q, scheme.key_bits).tolist(),
            **counts,
        }

    def _counts(self, phases: Sequence[PhaseTrace]) -> dict[str, int]:
        """The array never stalls, so an unbroken feed moves one term in each of its cycles."""
        schedule = self._schedule
        terms = sum(seen.span("terms") for seen in phases)
        sums = sum(len(seen.outputs["sums"]) for seen in phases) * schedule.lanes
        return {
            "cycles": sum(seen.cycles for seen in phases),
            "bytes_read": -(-terms * schedule.term_bits // 8),
            "bytes_written": -(-sums * schedule.bits // 8),
        }

    def _party(self) -> list[Product]:
        """This role's products, on seeded operands. The other party's message looks uniform."""
        scheme = self.scheme
        n, nbar, mbar = scheme.n, scheme.nbar, scheme.mbar
        a = frodo.expand(seeded_bytes("frodo/seed", frodo.SEED_BYTES), n, scheme.q)
        if self.role == "bob":
            errors = self._noise("E1", mbar, n), self._noise("E2", mbar, nbar)
            return _response(a, self._uniform("B", n, nbar), self._noise("S1", mbar, n), *errors)
        s = self._noise("S", n, nbar)
        return [
            Product("B", a, s, self._noise("E", n, nbar)),
            Product("W", self._uniform("B1", mbar, n), s),
        ]

    def _noise(self, label: str, height: int, width: int) -> np.ndarray:
        random = seeded_bytes(f"frodo/{label}", 4 * height * width)
        return DISTRIBUTIONS[self.scheme.distribution].sample(random).reshape(height, width)

    def _uniform(self, label: str, height: int, width: int) -> np.ndarray:
        values = seeded_residues(f"frodo/{label}", height * width, self.scheme.q)
        return np.reshape(values, (height, width))


def _response(
    a: np.ndarray, b: np.ndarray, s1: np.ndarray, e1: np.ndarray, e2: np.ndarray
) -> list[Product]:
    """Bob's secret stands on the left, so the array computes the transposes of B1 and V."""
    return [Product("B1", a.T, s1.T, e1.T), Product("V", b.T, s1.T, e2.T)]


def _matrix(
    request: Request, name: str, height: int, width: int, low: int, high: int
) -> np.ndarray:
    rows = field(request, name)
    if not isinstance(rows, list):
        raise BadInput(f"{name} must be a list of {height} rows, each of {width} integers")
    if len(rows) != height:
        raise BadInput(f"{name} has {len(rows)} rows, but needs {height} rows of {width} entries")
    return np.array([integers(r, f"{name}[{i}]", width, low, high) for i, r in enumerate(rows)])
