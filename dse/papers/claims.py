"""What a paper claims, the rule that gives each claim its verdict, and what it misprints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

VERDICT_RULE = """\
A claim rests on one or more published figures. Each is compared with its **recomputed** value (from
the paper's own inputs, to within 1% for rounding) and its **measured** value (from a verified
circuit on this flow, to within 5% for tool noise). A figure that is allowed another margin shows
it. The measured value decides a figure; where nothing can be measured, the recomputed one does.

- **holds**: every recomputed and measured value agrees with the paper.
- **does not hold**: no deciding value agrees.
- **holds in part**: anything between those two.
- **cannot be tested here**: no figure has a deciding value. The row says why.
"""
ROUNDING = 0.01
TOOL_NOISE = 0.05


class Verdict(StrEnum):
    HOLDS = "holds"
    IN_PART = "holds in part"
    FAILS = "does not hold"
    UNTESTABLE = "cannot be tested here"


@dataclass(frozen=True)
class Check:
    """One published figure, beside its recomputed and measured values.

    `None` means that there can be no such value. A `measured` of NaN means that the results lack
    the row, and leaves the figure undecided. Text and booleans must be equal to agree.

    `relation` is what the paper asserts of the true value: that it is about `published`, at
    least that, or at most that. The margins are fractions of `published`: `rounding` for the
    recomputed value, and `tolerance` for the measured one.
    """

    what: str
    published: float | str
    recomputed: float | str | None = None
    measured: float | str | None = None
    unit: str = ""
    relation: Literal["about", "at least", "at most"] = "about"
    tolerance: float = TOOL_NOISE
    rounding: float = ROUNDING

    def __post_init__(self) -> None:
        if self.relation not in ("about", "at least", "at most"):
            raise ValueError(f"relation is about, at least or at most, not {self.relation!r}")

    @property
    def lacks_results(self) -> bool:
        return self.measured is not None and _absent(self.measured)

    @property
    def recomputed_agrees(self) -> bool | None:
        return self._agrees(self.recomputed, self.rounding)

    @property
    def measured_agrees(self) -> bool | None:
        return self._agrees(self.measured, self.tolerance)

    @property
    def verdict(self) -> Verdict:
        deciding = self.recomputed_agrees if self.measured is None else self.measured_agrees
        if deciding is None:
            return Verdict.UNTESTABLE
        if not deciding:
            return Verdict.FAILS
        return Verdict.IN_PART if self.recomputed_agrees is False else Verdict.HOLDS

    def _agrees(self, value: float | str | None, margin: float) -> bool | None:
        if value is None or _absent(value):
            return None
        if isinstance(self.published, str | bool) or isinstance(value, str):
            return bool(value == self.published)
        excess = float(value) - float(self.published)
        allowed = margin * abs(float(self.published))
        too_low, too_high = excess < -allowed, excess > allowed
        wrong = {"about": too_low or too_high, "at least": too_low, "at most": too_high}
        return not wrong[self.relation]


@dataclass(frozen=True)
class Claim:
    """A table or a headline claim. `where` is its place in the paper, such as "Table 2".

    The scorecard shows the values of the first check, and counts the rest. `untested` says what
    cannot be tested here and why, and `note` is any other caveat on the verdict.
    """

    where: str
    statement: str
    checks: Sequence[Check] = ()
    untested: str = ""
    note: str = ""

    def __post_init__(self) -> None:
        testable = any(c.recomputed is not None or c.measured is not None for c in self.checks)
        if not testable and not self.untested:
            raise ValueError(f"{self.where}: a claim with nothing to compare must say why")

    @property
    def verdict(self) -> Verdict:
        """The verdict under `VERDICT_RULE`."""
        decided = {check.verdict for check in self.checks} - {Verdict.UNTESTABLE}
        if not decided:
            return Verdict.UNTESTABLE
        return decided.pop() if len(decided) == 1 else Verdict.IN_PART

    @property
    def reason(self) -> str:
        """How many figures agree, and the caveats."""
        verdicts = [check.verdict for check in self.checks]
        decided = len(verdicts) - verdicts.count(Verdict.UNTESTABLE)
        lacking = sum(check.lacks_results for check in self.checks)
        differing = [c.what for c in self.checks if c.verdict in (Verdict.FAILS, Verdict.IN_PART)]
        example = "The exception" if len(differing) == 1 else "One that differs"
        sentences = [
            f"{verdicts.count(Verdict.HOLDS)} of {decided} figures agree." if decided > 1 else "",
            f"{example}: “{differing[0]}”." if 0 < len(differing) < decided else "",
            f"The results lack the rows for {lacking} of its figures." if lacking else "",
            self.untested,
            self.note,
        ]
        return " ".join(filter(None, sentences))


@dataclass(frozen=True, kw_only=True)
class Erratum:
    """A place where a paper, as printed, differs from what computation gives.

    `recomputed` quotes the computed values, and `confirmed` is the comparison that shows the
    difference: both come from running code. `remedy` is what this project does instead. `origin`
    is where the fault seems to lie, since the papers were read as extracted text; a
    "convention" is no fault, but differs from what other implementations do.
    """

    where: str
    printed: str
    recomputed: str
    confirmed: bool
    remedy: str
    origin: Literal["paper", "extraction", "unclear", "convention"] = "paper"


def _absent(value: float | str) -> bool:
    return not isinstance(value, str) and math.isnan(value)
