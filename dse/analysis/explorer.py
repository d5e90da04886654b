"""Which measured NTT core wins, for a ring, a target, a budget and a way of counting area."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd
from matplotlib.figure import Figure

from dse import designs
from dse.analysis import metrics, plots
from dse.analysis.metrics import DEFAULT_WEIGHTS, NOISE, Weights
from dse.analysis.pick import parameters_of, read_rows
from dse.analysis.tables import heading, literal, number
from dse.core import values
from dse.core.errors import unknown
from dse.papers import peers
from dse.sweep.point import words
from dse.sweep.rows import Row
from hdl.rings import RING_ALIASES, RINGS

TARGETS = ("ecp5", "xc7")
#: The columns that a budget can limit.
LIMITS = ("luts", "dsps", "brams", "time_us")
#: The column that each goal minimises, with a clock rate and without one.
GOALS = {
    "area-time": ("atp", "area_cycles"),
    "time": ("time_us", "cycles"),
    "area": ("area", "area"),
}
#: Ways of counting area that are in use.
CONVENTIONS = {
    "default": DEFAULT_WEIGHTS,
    "DSP = 400": Weights(dsps=400),
    "FF = 0.5": Weights(ffs=0.5),
    "LUTs alone": Weights(dsps=0, brams=0),
}

_COUNTS = ("luts", "ffs", "dsps", "brams", "cycles")
_PROBLEM = ("ring", "n", "q", "root")
_NO_CORES = "These results hold no verified NTT core on an FPGA. `dse sweep ntt` measures some."


@dataclass(frozen=True, kw_only=True)
class Question:
    """What the controls set. With no `ring` or `target`, the first that was measured is taken."""

    ring: str | None = None
    target: str | None = None
    goal: str = "area-time"
    budget: Mapping[str, float] = field(default_factory=dict)
    weights: Weights = DEFAULT_WEIGHTS


@dataclass(frozen=True)
class Ranking:
    """The cores of one ring and target, best first. The column `fits` applies the budget."""

    question: Question
    cores: pd.DataFrame
    #: The column that the cores are sorted by.
    by: str

    @property
    def is_timed(self) -> bool:
        return _is_timed(self.cores)

    @property
    def fitting(self) -> pd.DataFrame:
        return self.cores.loc[self.cores["fits"]]

    @property
    def winners(self) -> pd.DataFrame:
        """The best core within the budget, then those that tie with it."""
        return metrics.best(self.fitting, self.by)

    @property
    def winner(self) -> str | None:
        """The name of the best core within the budget."""
        return next(iter(self.fitting["core"]), None)

    @property
    def subject(self) -> str:
        return f"{self.question.ring or 'any ring'} on {self.question.target}"

    @property
    def limits(self) -> str:
        """The budget in words."""
        limits = (f"{heading(c)} ≤ {number(most)}" for c, most in self.question.budget.items())
        return ", ".join(limits) or "no limit"

    def sentence(self) -> str:
        """Markdown that names the winner, or says why there is none."""
        subject = literal(self.subject)
        if self.cores.empty:
            return f"These results hold no verified NTT core for {subject}."
        if self.fitting.empty:
            least = (f"{heading(c)} {number(self.cores[c].min())}" for c in self.question.budget)
            return (
                f"No measured core for {subject} fits {self.limits}. "
                f"The least of any core: {', '.join(least)}."
            )
        winner, *ties = read_rows(self.winners)
        costs = ", ".join(_count(winner[c], heading(c)) for c in ("luts", "dsps", "brams"))
        time = f"{number(winner['cycles'])} cycles"
        if self.is_timed:
            time = f"{number(winner['time_us'])} µs ({time} at {number(winner['fmax_mhz'])} MHz)"
        goal = "area × cycles" if self.by == "area_cycles" else self.question.goal
        tied = "; ".join(literal(row["core"]) for row in ties)
        sentences = [
            f"For {subject}, **{literal(winner['core'])}** has the least {goal}:",
            f"{costs}, and {time} a transform.",
            f"Tied with it, within {NOISE:.0%}: {tied}." if ties else "",
        ]
        if self.question.budget:
            sentences += [f"Cores within {self.limits}: {len(self.fitting)} of {len(self.cores)}."]
        return " ".join(filter(None, sentences))

    def export_command(self) -> str:
        """The command that writes the winner's Verilog, or nothing if there is no winner."""
        if self.fitting.empty:
            return ""
        [row] = read_rows(self.winners.head(1))
        return f"dse export ntt {words(parameters_of(row, designs.family('ntt')))} --out ntt_core"

    def table(self, count: int = 8) -> pd.DataFrame:
        """The best cores within the budget."""
        timing = ["fmax_mhz", "time_us", "atp"] if self.is_timed else ["area_cycles"]
        return self.fitting.head(count).loc[:, ["core", *_COUNTS, "area", *timing]]

    def plot(self) -> Figure:
        """The front of the cores within the budget, with the winner ringed."""
        _, ax = plots.subplots(size=(8.5, 4.6))
        x = "time_us" if self.is_timed else "cycles"
        if len(self.fitting):
            winner = self.winners.head(1)
            ax.scatter(winner[x], winner["area"], 170, "none", edgecolors="black", label="winner")
        return plots.area_time(
            self.fitting,
            colour="arch",
            label="×{butterflies}",
            x=x,
            excluded=self.cores.loc[~self.cores["fits"]],
            peers=self._peers(),
            title=f"{self.subject}, with {self.question.weights}",
            ax=ax,
        )

    def _peers(self) -> pd.DataFrame | None:
        if self.cores.empty:
            return None
        others = peers(str(self.question.target), self.question.weights)
        first = self.cores.iloc[0]
        return others.loc[(others["n"] == first["n"]) & (others["q"] == first["q"])]


class Explorer:
    """The verified FPGA results of the design `ntt`, ready to be ranked."""

    def __init__(self, results: pd.DataFrame) -> None:
        usable = (results["design"] == "ntt") & (results["status"] == "ok")
        cores = results.loc[usable & results["target"].isin(TARGETS)].dropna(subset=list(_COUNTS))
        parameters = [str(name) for name in cores.columns[1 : list(cores).index("target")]]
        leading = ["arch", "butterflies"]
        candidates = dict.fromkeys([*leading, *parameters, "options"])
        choices = [name for name in candidates if name not in _PROBLEM]
        cores = cores.reindex(columns=list(dict.fromkeys([*cores, *_PROBLEM, *choices])))
        # Standards that share a ring, such as NewHope and Falcon-1024, share its cores.
        self._ring_names: dict[tuple[object, ...], str] = {}
        names = [
            self._ring_names.setdefault((row["n"], row["q"], row["root"]), _ring_name(row))
            for row in read_rows(cores)
        ]
        cores = metrics.with_metrics(cores).assign(ring=names)
        cores = _with_most_seeds(cores, [*_PROBLEM, *choices, "target"])
        cores = cores.assign(core=_core_names(read_rows(cores), choices))
        # Results have the columns of every family, and each one slows a ranking.
        clocks = [name for name in map(str, cores) if name.startswith("fmax_")]
        kept = ["core", "target", *_PROBLEM, *choices, *_COUNTS, *clocks, *metrics.DERIVED]
        used = set(cores.dropna(axis="columns", how="all"))
        needed = [name for name in kept if name not in choices or name in used]
        self._cores = cores.loc[:, list(dict.fromkeys([*needed, *leading]))].copy()

    def rings(self) -> list[str]:
        """The rings that were measured, the one with the most cores first."""
        return list(self._cores["ring"].value_counts().index)

    def targets(self, ring: str | None) -> list[str]:
        measured = set(self._cores.loc[self._cores["ring"] == ring, "target"])
        return [target for target in TARGETS if target in measured]

    def span(self, column: str) -> tuple[float, float] | None:
        """The least and the most of a column, over every core."""
        known = self._cores[column].dropna()
        return (float(known.min()), float(known.max())) if len(known) else None

    def rank(self, question: Question | None = None) -> Ranking:
        question = self._complete(question or Question())
        cores = self._cores.loc[
            (self._cores["ring"] == question.ring) & (self._cores["target"] == question.target)
        ]
        cores = metrics.with_metrics(cores, question.weights)
        # Without a clock rate there is no time to limit.
        budget = {
            c: most for c, most in question.budget.items() if c in _COUNTS or _is_timed(cores)
        }
        fits = pd.Series(True, index=cores.index)
        for column, most in budget.items():
            fits &= cores[column].astype(float) <= most
        cores = cores.assign(
            area_cycles=cores["area"] * cores["cycles"].astype(float),
            fits=fits,
        )
        by = GOALS[question.goal][0 if _is_timed(cores) else 1]
        ranked = cores.sort_values(list(dict.fromkeys([by, "area", "cycles"])))
        return Ranking(replace(question, budget=budget), ranked, by)

    def winners(self, questions: Mapping[str, Question]) -> pd.DataFrame:
        """The winner of each question, in a column of its name, with a row for each ring."""
        rows = [
            {"ring": ring}
            | {
                name: self.rank(replace(question, ring=ring)).winner
                for name, question in questions.items()
            }
            for ring in self._rings_on(TARGETS[0])
        ]
        return pd.DataFrame(rows, columns=["ring", *questions])

    def regrets(self) -> pd.DataFrame:
        """How much more area-time the default's winner has than each convention's own, on ECP5.

        A ring with a single core offers no choice, and is left out.
        """
        rows = []
        for ring in self._rings_on(TARGETS[0]):
            chosen, *rivals = self.rank(Question(ring=ring)).cores.index
            if not rivals:
                continue
            row: dict[str, object] = {"ring": ring}
            for name, weights in CONVENTIONS.items():
                ranking = self.rank(Question(ring=ring, weights=weights))
                figures = ranking.cores[ranking.by]
                row[name] = figures[chosen] / figures.min() - 1
            rows.append(row)
        return pd.DataFrame(rows, columns=["ring", *CONVENTIONS]).drop(columns="default")

    def answer(self) -> str:
        """Markdown: the first ring's winner, and how far other weights change the choice."""
        if not self.rings():
            return _NO_CORES
        table = self.regrets().set_index("ring")
        regrets = table.to_numpy(float)
        if table.empty:
            return self.rank().sentence()
        row, column = divmod(int(regrets.argmax()), table.shape[1])
        ring, convention = table.index[row], table.columns[column]
        worst = (
            f"The choice matters most for {literal(ring)} under “{convention}”, where the "
            f"default's winner has {regrets.max():.0%} more area-time than the best."
        )
        return (
            f"{self.rank().sentence()}\n\nThe winner under the default weights still wins, or "
            f"ties, in {(regrets <= NOISE).sum()} of the {regrets.size} pairs of a ring and "
            f"another convention. {worst if regrets.max() > NOISE else ''}"
        )

    def _rings_on(self, target: str) -> list[str]:
        return [ring for ring in self.rings() if target in self.targets(ring)]

    def _complete(self, question: Question) -> Question:
        for column in question.budget:
            if column not in LIMITS:
                raise unknown("limit", column, LIMITS)
        ring = RING_ALIASES.get(question.ring or "", question.ring)
        if known := RINGS.get(ring or ""):
            ring = self._ring_names.get((known.n, known.q, known.root), ring)
        ring = ring or next(iter(self.rings()), None)
        target = question.target or next(iter(self.targets(ring)), TARGETS[0])
        return replace(
            question,
            ring=ring,
            target=values.choose("target", target, TARGETS),
            goal=values.choose("goal", question.goal, GOALS),
        )


def _core_names(rows: list[Row], choices: list[str]) -> list[str]:
    """Each core's architecture and width, and what sets it apart from others with those."""
    rivals: dict[tuple[object, ...], list[Row]] = {}
    keys = [tuple(row[c] for c in ("ring", "target", "arch", "butterflies")) for row in rows]
    for key, row in zip(keys, rows, strict=True):
        rivals.setdefault(key, []).append(row)
    names = []
    for key, row in zip(keys, rows, strict=True):
        alike, apart = rivals[key], {}
        for choice in choices:
            if len(same := [each for each in alike if each[choice] == row[choice]]) < len(alike):
                alike, apart = same, apart | {choice: row[choice]}
        # What most of its rivals also have goes without saying, except for the reducer.
        usual = (c for c in apart if 2 * _sharing(rivals[key], c, row[c]) > len(rivals[key]))
        unsaid = set(usual) - {"reducer"}
        given = {name: value for name, value in apart.items() if name not in unsaid}
        names.append(f"{number(row['arch'])} ×{number(row['butterflies'])} {words(given)}".strip())
    return names


def _sharing(rows: list[Row], column: str, value: object) -> int:
    return sum(row[column] == value for row in rows)


def _with_most_seeds(cores: pd.DataFrame, identity: list[str]) -> pd.DataFrame:
    """One row for each core, although sweeps may have routed it with different seeds."""
    options = [str(text).split() for text in cores["options"].astype(object).fillna("")]
    seeds = [sum(w.count(",") for w in each if w.startswith("seeds=")) for each in options]
    others = [" ".join(w for w in each if not w.startswith("seeds=")) or None for each in options]
    ranked = cores.assign(options=others, more_seeds=seeds).sort_values("more_seeds", kind="stable")
    return ranked.drop_duplicates(identity, keep="last").sort_index().drop(columns="more_seeds")


def _ring_name(row: Row) -> str:
    return row["ring"] or words({name: row[name] for name in ("n", "q", "root")})


def _count(value: float, plural: str) -> str:
    return f"{number(value)} {plural.removesuffix('s') if value == 1 else plural}"


def _is_timed(cores: pd.DataFrame) -> bool:
    return bool(cores["time_us"].notna().any())
