"""The notebooks' controls, which name the winner again as they move."""

import html
import math

import ipywidgets as widgets
from markdown_it import MarkdownIt

from dse.analysis.tables import Table, heading, number
from dse.report.display import small_png
from dse.results.area import CONVENTIONS, Weights
from dse.studies.explorer import GOALS, LIMITS, Explorer, Question
from dse.studies.levels import Levels

# Each weight's slider: its name, its end and its step.
_WEIGHTS = {"ffs": ("an FF", 2, 0.05), "dsps": ("a DSP", 800, 10), "brams": ("a BRAM", 800, 10)}
_OWN = "these weights"
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


class Controls(widgets.VBox):
    """A panel for JupyterLab. `question` is what its controls ask at the moment."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        rings = explorer.rings()
        self.ring = widgets.Dropdown(description="ring", options=rings)
        self.target = widgets.Dropdown(
            description="target", options=explorer.targets(self.ring.value)
        )
        self.goal = widgets.Dropdown(description="least", options=list(GOALS))
        self.limits = {column: _limit(column, explorer.span(column)) for column in LIMITS}
        self.convention = widgets.Dropdown(description="convention", options=[*CONVENTIONS, _OWN])
        self.weights = {column: _weight(column) for column in _WEIGHTS}
        self.winner, self.ranking = widgets.HTML(), widgets.HTML()
        self.front = widgets.Image(format="png", layout={"max_width": "100%", "width": "860px"})
        groups = {
            "Problem": [self.ring, self.target, self.goal],
            "Budget: at most": self.limits.values(),
            "Area, or the worth in LUTs of": [self.convention, *self.weights.values()],
        }
        columns = [
            widgets.VBox([widgets.HTML(f"<b>{title}</b>"), *controls])
            for title, controls in groups.items()
        ]
        panel = widgets.HBox(columns, layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.winner, self.front, self.ranking])
        self.ring.observe(self._offer_targets, "value")
        for control in (self.target, self.goal, self.convention, *self.limits.values()):
            control.observe(self._redraw, "value")
        for slider in self.weights.values():
            slider.observe(self._use_weights, "value")
        self._redraw()

    @property
    def question(self) -> Question:
        weights = Weights(**{column: slider.value for column, slider in self.weights.items()})
        return Question(
            ring=self.ring.value,
            target=self.target.value,
            goal=str(self.goal.value),
            budget={c: limit.value for c, limit in self.limits.items() if limit.value < math.inf},
            weights=weights if self.convention.value == _OWN else str(self.convention.value),
        )

    def _use_weights(self, _change: object) -> None:
        if self.convention.value == _OWN:
            self._redraw()
        self.convention.value = _OWN

    def _offer_targets(self, _change: object) -> None:
        chosen, targets = self.target.value, self._explorer.targets(self.ring.value)
        self.target.unobserve(self._redraw, "value")
        self.target.options = targets
        self.target.value = chosen if chosen in targets else targets[0]
        self.target.observe(self._redraw, "value")
        self._redraw()

    def _redraw(self, _change: object = None) -> None:
        ranking = self._explorer.rank(self.question)
        self.limits["time_us"].disabled = not ranking.is_timed
        sentence = _MARKDOWN.render(ranking.sentence())
        # The class gives prose and tables the look that they have in a cell's output.
        self.winner.value = f'<div class="jp-RenderedHTMLCommon">{sentence}</div>'
        self.front.value = small_png(ranking.plot())
        self.ranking.value = ""
        if command := ranking.export_command():
            best = Table(ranking.table(), "The best cores within the budget.").html()
            export = f"<p>The winner's Verilog: <code>{html.escape(command)}</code></p>"
            self.ranking.value = f'<div class="jp-RenderedHTMLCommon">{best}{export}</div>'


def _limit(column: str, span: tuple[float, float] | None) -> widgets.SelectionSlider:
    """A slider over round numbers that cover `span`, whose last stop is no limit."""
    low, high = span or (math.inf, 0)
    if column in ("dsps", "brams"):
        stops = [0, 1, *(step << power for power in range(12) for step in (2, 3))]
    else:
        stops = [step * 10**power / 100 for power in range(9) for step in (1, 1.5, 2, 3, 4, 5, 7)]
    options = [(number(stop), stop) for stop in stops if low / 1.5 <= stop < high]
    return widgets.SelectionSlider(
        description=heading(column),
        options=[*options, ("any", math.inf)],
        value=math.inf,
        continuous_update=False,
    )


def _weight(column: str) -> widgets.FloatSlider:
    name, end, step = _WEIGHTS[column]
    return widgets.FloatSlider(
        description=name,
        value=getattr(Weights(), column),
        max=end,
        step=step,
        readout_format=".2f" if step < 1 else ".0f",
        continuous_update=False,
    )


class LevelControls(widgets.VBox):
    """Sliders for a security level and a failure rate, above each scheme's cheapest core."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        look = {"continuous_update": False, "style": {"description_width": "9em"}}
        self.security = widgets.IntSlider(128, 48, 256, 4, description="quantum bits", **look)
        self.failure = widgets.IntSlider(128, 8, 256, 4, description="failure: 2^−", **look)
        self.outcome = widgets.HTML()
        super().__init__([self.security, self.failure, self.outcome])
        for slider in (self.security, self.failure):
            slider.observe(self._redraw, "value")
        self._redraw()

    def _redraw(self, _change: object = None) -> None:
        asked = self.security.value, self.failure.value
        shown = Table(self._levels.cheapest(*asked)).html()
        shown += _MARKDOWN.render(self._levels.sentence(*asked))
        self.outcome.value = f'<div class="jp-RenderedHTMLCommon">{shown}</div>'
