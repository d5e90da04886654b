"""A data frame as an HTML, Markdown, LaTeX or CSV table, in which every cell stays text."""

import csv
import html
import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

#: A format specification such as ".1%" or "d", or a function from a value to its text.
Format = str | Callable[[Any], str]

_HEADINGS = {
    "luts": "LUTs",
    "ffs": "FFs",
    "dsps": "DSPs",
    "brams": "BRAMs",
    "fmax_mhz": "Fmax (MHz)",
    "time_us": "time (µs)",
    "latency_us": "latency (µs)",
    "cycles_io": "cycles with I/O",
    "atp": "area-time",
    "area_nand2": "area (NAND2)",
    "delay_ns": "delay (ns)",
    "power_uw": "power (µW)",
    "power_mw": "power (mW)",
    "energy_nj": "energy (nJ)",
    "energy_pj_per_cycle": "energy a cycle (pJ)",
    "nand2": "area (NAND2)",
}
# Sizes and moduli are names as much as quantities: nobody writes q = 12,289.
_UNGROUPED = {"n", "q", "root"}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True))
_SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
_MATH = {
    "µ": r"\mu", "μ": r"\mu", "×": r"\times", "·": r"\cdot", "−": "-", "±": r"\pm", "≤": r"\le",
    "≥": r"\ge", "≈": r"\approx", "≠": r"\ne", "→": r"\to", "∞": r"\infty", "√": r"\surd",
    "σ": r"\sigma", "χ": r"\chi", "ψ": r"\psi", "φ": r"\phi", "ω": r"\omega", "γ": r"\gamma",
    "Φ": r"\Phi", "Σ": r"\Sigma", "★": r"\star", "′": "'", "<": "<", ">": ">", "|": "|",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "≡": r"\equiv", "∈": r"\in",
    "⊕": r"\oplus", "✓": r"\surd", "∘": r"\circ",
}  # fmt: skip
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # After a row's closing `\\`, a bare [ or * would be read as that command's argument.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {symbol: f"${command}$" for symbol, command in _MATH.items()}
    | {symbol: f"$^{{{plain}}}$" for symbol, plain in _SUPERSCRIPTS.items()}
    | {symbol: f"$_{{{plain}}}$" for symbol, plain in _SUBSCRIPTS.items()}
)


@dataclass(frozen=True)
class Link:
    """A cell that links to `target` in HTML and Markdown, and is plain text elsewhere."""

    text: str
    target: str

    def __str__(self) -> str:
        return self.text


def heading(column: object) -> str:
    """A column's name as a reader sees it, with its unit."""
    if isinstance(column, tuple):
        return " ".join(filter(None, map(heading, column)))
    return _HEADINGS.get(str(column), str(column).replace("_", " "))


def number(value: Any) -> str:
    """Whole numbers in full, others to four significant digits, and a dash for a missing one."""
    if _missing(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return str(value)
    real = float(value)
    return f"{real:,.0f}" if math.isfinite(real) and 1000 <= abs(real) < 1e15 else f"{real:.4g}"


def literal(text: object) -> str:
    """`text` escaped, so that Markdown shows it as it is."""
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))
    return html.escape(escaped, quote=False)


@dataclass(frozen=True)
class Table:
    """A frame with a caption. A named index becomes the first columns; any other is dropped."""

    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[Any, Format] = field(default_factory=dict)

    def html(self) -> str:
        sides = [' style="text-align:left"' if not right else "" for right in self._numeric()]

        def row(tag: str, cells: list[Any]) -> str:
            pairs = zip(sides, map(_html_cell, cells), strict=True)
            return (
                "<tr>" + "".join(f"<{tag}{side}>{cell}</{tag}>" for side, cell in pairs) + "</tr>"
            )

        caption = ""
        if self.caption:
            style = "caption-side:top;text-align:left"
            caption = f'<caption style="{style}">{html.escape(self.caption)}</caption>'
        head = f"<table>{caption}<thead>{row('th', self._headings())}</thead><tbody>"
        return "\n".join([head, *(row("td", cells) for cells in self._rows()), "</tbody></table>"])

    def markdown(self) -> str:
        rule = ["--:" if right else "---" for right in self._numeric()]
        head, *body = (list(map(_markdown_cell, row)) for row in [self._headings(), *self._rows()])
        grid = "".join(f"| {' | '.join(cells)} |\n" for cells in [head, rule, *body])
        return f"{literal(self.caption)}\n\n{grid}" if self.caption else grid

    def latex(self) -> str:
        """A `table` environment, for a document that uses the booktabs package."""
        rows = [self._headings(), *self._rows()]
        longest = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
        # Columns of sentences wrap, and share most of the line.
        share = 0.6 / max(sum(length > 40 for length in longest), 1)
        columns = "".join(
            "r" if right else rf"p{{{share:.2f}\linewidth}}" if length > 40 else "l"
            for right, length in zip(self._numeric(), longest, strict=True)
        )
        head, *body = (" & ".join(map(_latex_text, cells)) + r" \\" for cells in rows)
        lines = [
            *(r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(self.caption)}}}"),
            *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body),
            *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
        ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        """Values at full precision. Text that a spreadsheet would run gets a leading quote."""
        flat = self._flat()
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in flat]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for row in [names, *flat.astype(object).to_numpy()]:
            writer.writerow(map(_csv_cell, row))
        return text.getvalue()

    def _flat(self) -> pd.DataFrame:
        named = any(name is not None for name in self.frame.index.names)
        return self.frame.reset_index(drop=not named)

    def _headings(self) -> list[str]:
        return [heading(column) for column in self._flat()]

    def _numeric(self) -> list[bool]:
        return [
            all(_missing(value) or isinstance(value, Real) for value in column)
            for _, column in self._flat().items()
        ]

    def _rows(self) -> list[list[str | Link]]:
        flat = self._flat()
        return [
            [self._cell(column, value) for column, value in zip(flat, row, strict=True)]
            for row in flat.astype(object).to_numpy()
        ]

    def _cell(self, column: Any, value: Any) -> str | Link:
        if isinstance(value, Link | str):
            return value
        if _missing(value):
            return number(value)
        style = self.formats.get(column, "d" if column in _UNGROUPED else number)
        if callable(style):
            return style(value)
        return format(int(value) if style.endswith("d") else value, style)


def _missing(value: Any) -> bool:
    return pd.isna(value) is True or pd.isna(value) is np.True_


def _html_cell(cell: str | Link) -> str:
    # JupyterLab typesets whatever lies between two dollar signs of one text node.
    text = html.escape(str(cell)).replace("$", "<span>$</span>")
    return f'<a href="{html.escape(cell.target)}">{text}</a>' if isinstance(cell, Link) else text


def _markdown_cell(cell: str | Link) -> str:
    return f"[{literal(cell)}]({cell.target})" if isinstance(cell, Link) else literal(cell)


def _latex_text(cell: object) -> str:
    text = " ".join(str(cell).split()).translate(_LATEX)
    return re.sub("(\\w)\u0304", r"\\={\1}", text)


def _csv_cell(value: Any) -> Any:
    if _missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, Real):
        return value
    text = str(value)
    runs = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if runs and not re.fullmatch(r"[-+][\d.,]*%?", text) else text
