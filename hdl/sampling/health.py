"""The two continuous health tests of NIST SP 800-90B, section 4.4, for a source of single bits."""

from itertools import accumulate
from math import ceil, comb

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

#: The standard's window for binary sources. Its start-up test takes as many samples.
WINDOW = 1024
#: The min-entropy of a bit that the cutoffs allow for. It is an assumption, not a measurement.
ASSUMED_ENTROPY = 0.5
#: A false alarm a sample, as 2^-this: the rarest that the standard advises. At a bit a cycle, its
#: usual 2^-20 would stop a source with the assumed entropy within milliseconds.
FALSE_ALARM_BITS = 40


def repetition_cutoff(entropy: float, false_alarm_bits: int) -> int:
    """The length of a run of equal bits that fails."""
    return 1 + ceil(false_alarm_bits / entropy)


def proportion_cutoff(entropy: float, false_alarm_bits: int) -> int:
    """The count of a window's first bit that fails."""
    p = 2**-entropy
    counts = range(WINDOW, -1, -1)
    tails = accumulate(comb(WINDOW, k) * p**k * (1 - p) ** (WINDOW - k) for k in counts)
    return 1 + next(k for k, tail in zip(counts, tails, strict=True) if tail > 2**-false_alarm_bits)


#: From the first bit of a source that has stuck, until `failed` is high.
DETECTION_CYCLES = repetition_cutoff(ASSUMED_ENTROPY, FALSE_ALARM_BITS) + 1


class HealthTests(wiring.Component):
    """The repetition count and adaptive proportion tests, on a `bit` in each cycle of `enable`.

    `failed` rises two cycles after the bit that fails a test, and stays until a reset. `started`
    rises once a whole window has passed. Neither test can see a short pattern such as 0101.
    """

    bit: Signal
    enable: Signal
    started: Signal
    failed: Signal

    def __init__(self) -> None:
        super().__init__({"bit": In(1), "enable": In(1), "started": Out(1), "failed": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        longest = repetition_cutoff(ASSUMED_ENTROPY, FALSE_ALARM_BITS)
        most = proportion_cutoff(ASSUMED_ENTROPY, FALSE_ALARM_BITS)
        previous, first, has_wrapped = Signal(), Signal(), Signal()
        run, matches = Signal(range(longest + 1)), Signal(range(WINDOW + 1))
        position = Signal(range(WINDOW))
        with m.If(self.enable):
            m.d.sync += [
                previous.eq(self.bit),
                run.eq(Mux(self.bit == previous, run + 1, 1)),
                position.eq(position + 1),
                has_wrapped.eq(has_wrapped | position.all()),
            ]
            with m.If(position == 0):
                m.d.sync += [first.eq(self.bit), matches.eq(1)]
            with m.Elif(self.bit == first):
                m.d.sync += matches.eq(matches + 1)
        m.d.sync += [
            self.failed.eq(self.failed | (run == longest) | (matches == most)),
            self.started.eq(has_wrapped),
        ]
        return m
