"""A data frame as an HTML, Markdown, LaTeX or CSV table, in which every cell stays text."""

import functools
import html
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from dse.core.files import csv_text
from dse.results import columns

#: A format specification such as ".1%" or "d", or a function from a value to its text.
Format = str | Callable[[Any], str]

# Sizes and moduli are names as much as quantities: nobody writes q = 12,289.
_UNGROUPED = {"n", "q", "root"}
# Characters on a line of a wrapped cell and of a table, and lines in one float.
_LATEX_NARROWEST, _LATEX_COLUMN, _LATEX_WIDTH = 11, 40, 110
_LATEX_LINES = 40
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Link:
    """A cell that links to `target` in HTML, and is plain text elsewhere."""

    text: str
    target: str

    def __str__(self) -> str:
        return self.text


def heading(column: object) -> str:
    """A column's name as a reader sees it, with its unit."""
    if isinstance(column, tuple):
        return " ".join(filter(None, map(heading, column)))
    parts = str(column).split(", ")
    return ", ".join(columns.column(part).heading for part in parts)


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


def plain_number(value: Any) -> str:
    """Like `number`, for a terminal: no thousands marks, and nothing for a missing one."""
    return "" if _missing(value) else number(value).replace(",", "")


def literal(text: object) -> str:
    """`text` escaped, so that Markdown shows it as it is."""
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))
    return html.escape(escaped, quote=False)


def markdown_grid(
    headings: Sequence[str], rows: Iterable[Sequence[object]], rule: Sequence[str] = ()
) -> str:
    """A table of cells that are Markdown already."""

    def cell(value: object) -> str:
        return re.sub(r"(?<!\\)\|", r"\\|", " ".join(str(value).split()))

    lines = [headings, rule or ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


@dataclass(frozen=True)
class Table:
    """A frame with a caption. A named index becomes the first columns; any other is dropped."""

    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[Any, Format] = field(default_factory=dict)
    #: For each row, the title of its section, which Markdown and LaTeX show above its first row.
    sections: Sequence[str] = ()

    def html(self) -> str:
        sides = self._sides(' style="text-align:left"', "")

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
        head, *body = (list(map(literal, row)) for row in [self._headings(), *self._rows()])
        for index, title in reversed(self._titles().items()):
            body.insert(index, [f"**{literal(title)}**", *[""] * (len(head) - 1)])
        grid = markdown_grid(head, body, self._sides("---", "--:")) + "\n"
        return f"{literal(self.caption)}\n\n{grid}" if self.caption else grid

    def latex(self) -> str:
        """`table` environments that fit the page, for the packages array, booktabs and graphicx.

        Sentences wrap, a table wider than the line is scaled down, and a long one is continued.
        """
        rows = [list(map(str, row)) for row in self._rows()]
        headings = self._headings()
        longest = [max((len(row[i]) for row in rows), default=0) for i in range(len(headings))]
        widths = _wrapped_widths(longest)
        layout = "".join(
            # A character is about half an em wide.
            rf">{{\raggedright\arraybackslash}}p{{{width / 2:g}em}}" if length > width else side
            for side, length, width in zip(self._sides("l", "r"), longest, widths, strict=True)
        )
        head = " & ".join(map(_latex_heading, headings, self._sides("l", "r"), widths))
        lines = ["% Needs \\usepackage{array,booktabs,graphicx}"]
        body = [" & ".join(map(_latex_text, row)) + r" \\" for row in rows]
        for at, title in self._titles().items():
            spanning = rf"\multicolumn{{{len(headings)}}}{{l}}{{\emph{{{_latex_text(title)}}}}} \\"
            body[at] = "\n".join([*[r"\midrule"] * bool(at), spanning, body[at]])
        remaining = iter(body)
        for index, part in enumerate(_pages(rows, widths)):
            caption = _latex_text(self.caption) + (" (continued)" if index else "")
            lines += [
                *(r"\begin{table}[htbp]", r"\centering\small"),
                *([r"\addtocounter{table}{-1}"] if index else []),
                rf"\caption{{{caption}}}\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *(rf"\begin{{tabular}}{{{layout}}}", r"\toprule", head + r" \\", r"\midrule"),
                *(next(remaining) for _ in part),
                *(r"\bottomrule", r"\end{tabular}}", r"\end{table}"),
            ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        """Values at full precision. Text that a spreadsheet would run gets a leading quote."""
        flat = self._flat()
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in flat]
        rows = flat.astype(object).to_numpy()
        return csv_text(names, ([None if _missing(v) else _plain(v) for v in row] for row in rows))

    def _titles(self) -> dict[int, str]:
        pairs = enumerate(pairwise([None, *self.sections]))
        return {index: str(title) for index, (earlier, title) in pairs if title != earlier}

    def _flat(self) -> pd.DataFrame:
        named = any(name is not None for name in self.frame.index.names)
        return self.frame.reset_index(drop=not named)

    def _headings(self) -> list[str]:
        return [heading(column) for column in self._flat()]

    def _sides(self, left: str, right: str) -> list[str]:
        """`right` for each column of numbers, and `left` for any other."""
        return [
            right if all(_missing(value) or isinstance(value, Real) for value in column) else left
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


def _plain(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, Real) else str(value)


def _html_cell(cell: str | Link) -> str:
    # JupyterLab typesets whatever lies between two dollar signs of one text node.
    text = html.escape(str(cell)).replace("$", "<span>$</span>")
    return f'<a href="{html.escape(cell.target)}">{text}</a>' if isinstance(cell, Link) else text


def _wrapped_widths(longest: list[int]) -> list[int]:
    """Columns' widths in characters, narrowed by turns until the table needs little scaling."""
    widths = [min(length, _LATEX_COLUMN) for length in longest]
    while sum(widths) + 2 * len(widths) > _LATEX_WIDTH and max(widths) > _LATEX_NARROWEST:
        # Longer text keeps a wider column, so that rows stay short.
        shrinkable = (i for i, width in enumerate(widths) if width > _LATEX_NARROWEST)
        widths[max(shrinkable, key=lambda i: widths[i] ** 2 / longest[i])] -= 1
    return widths


def _pages(rows: list[list[str]], widths: list[int]) -> list[list[list[str]]]:
    pages: list[list[list[str]]] = [[]]
    filled = 0
    for row in rows:
        height = max(len(textwrap.wrap(c, w or 1)) or 1 for c, w in zip(row, widths, strict=True))
        if filled and filled + height > _LATEX_LINES:
            pages.append([])
            filled = 0
        pages[-1].append(row)
        filled += height
    return pages


def _latex_heading(text: str, side: str, width: int) -> str:
    lines = textwrap.wrap(text, max(width, 10), break_long_words=False, break_on_hyphens=False)
    stacked = r" \\ ".join(map(_latex_text, lines))
    if len(lines) < 2:
        return stacked
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _latex_text(cell: object) -> str:
    return _latex_encoder().unicode_to_latex(" ".join(str(cell).split()))


@functools.cache
def _latex_encoder() -> Any:
    from pylatexenc import latexencode

    own = {
        # After a row's closing `\\`, a bare [ or * would be read as that command's argument.
        **{symbol: f"{{{symbol}}}" for symbol in "[]*"},
        **{s: f"$^{{{plain}}}$" for s, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True)},
        **{s: f"$_{{{plain}}}$" for s, plain in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
        **{"|": "$|$", "✓": r"$\surd$", "★": r"$\star$", "−": "$-$", "′": "$'$"},
    }
    rules = [
        latexencode.UnicodeToLatexConversionRule(
            latexencode.RULE_REGEX, [(re.compile("([a-z])\u0304"), r"\\={\1}")]
        ),
        latexencode.UnicodeToLatexConversionRule(
            latexencode.RULE_DICT, {ord(symbol): text for symbol, text in own.items()}
        ),
        "defaults",
    ]
    return latexencode.UnicodeToLatexEncoder(conversion_rules=rules, unknown_char_warning=False)
