"""What a page adds to a notebook's markup: anchors, and tables that fit a phone and paper."""

import re

from bs4 import BeautifulSoup
from markupsafe import Markup

#: The characters that fit across a phone, a sheet of A4 and a laptop's page, in a table's type.
_WIDTHS = {"past-phone": 40, "past-paper": 108, "past-laptop": 132}
#: A column of sentences needs this many to be read.
_PROSE_WIDTH = 24


def with_anchors(markup: str) -> tuple[Markup, list[tuple[str, str]]]:
    """`markup` with its sections named as JupyterLab names them, and each one's name and title."""
    soup, sections = BeautifulSoup(markup, "html.parser"), []
    for heading in soup.find_all("h2"):
        heading["id"] = name = heading.get_text().replace(" ", "-")
        sections.append((name, heading.get_text()))
    return Markup(str(soup)), sections


def adaptive_table(markup: str) -> Markup:
    """Where its columns cannot fit, each row becomes a card whose cells carry their headings."""
    soup = BeautifulSoup(markup, "html.parser")
    if not (table := soup.table):
        return Markup(markup)
    headings = [cell.get_text() for cell in table.find_all("th")]
    widths = [_needed(heading, 0) for heading in headings]
    for row in table.find_all("tr"):
        for at, (heading, cell) in enumerate(zip(headings, row.find_all("td"), strict=False)):
            text = cell.get_text()
            widths[at] = max(widths[at], _needed(text, min(len(text) // 3, _PROSE_WIDTH)))
            cell["data-label"] = heading
            if heading == "verdict":
                cell["class"] = f"verdict {re.sub('[^a-z]+', '-', text)}"
            elif len(text) > _PROSE_WIDTH or text == "–":
                cell["class"] = "none" if text == "–" else "long"
    total = sum(widths) + 2 * len(widths)
    table["class"] = " ".join(name for name, most in _WIDTHS.items() if total > most)
    return Markup(str(soup))


def _needed(text: str, least: int) -> int:
    return max(least, *map(len, text.split()), 0)
