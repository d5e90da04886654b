"""Labels for points, placed clear of each other and of every marker."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from dse.analysis.plots.style import GREY, INK, SMALL, plain

# Distances are in points.
_MARKER_RADIUS = 4.5
_CLUSTER_RADIUS = 16
_GAPS = (6, 14, 24, 36, 50)
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1))


def label_points(
    ax: Axes, xs: Iterable[float], ys: Iterable[float], texts: Iterable[object], colour: str = INK
) -> None:
    """Label points. Earlier labels get the better places; one with no room is left out.

    Close neighbours with the same text share one label.
    """
    labels = next((artist for artist in ax.artists if isinstance(artist, _Labels)), None)
    if labels is None:
        labels = _Labels(ax)
        ax.add_artist(labels)
    for x, y, text in zip(xs, ys, texts, strict=True):
        if text and np.isfinite([x, y]).all():
            labels.add((x, y), plain(text), colour)


class _Labels(Artist):
    """Places its labels as it is drawn, since only then is the size of the axes known."""

    zorder = 5

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax = ax
        self._labels: list[tuple[tuple[float, float], Text]] = []

    def add(self, point: tuple[float, float], text: str, colour: str) -> None:
        label = Text(text=text, color=colour, fontsize=SMALL - 0.5, ha="center", va="center")
        label.set(transform=IdentityTransform(), figure=self._ax.figure)
        self._labels.append((point, label))

    def get_children(self) -> list[Artist]:
        return [label for _, label in self._labels]

    def draw(self, renderer: RendererBase) -> None:
        unit = float(np.asarray(renderer.points_to_pixels(1.0)))
        taken = self._obstacles(renderer, unit)
        labelled: dict[str, list[np.ndarray]] = {}
        for point, label in self._labels:
            anchor = self._ax.transData.transform(point)
            alike = labelled.setdefault(label.get_text(), [])
            if any(np.hypot(*(anchor - other)) < _CLUSTER_RADIUS * unit for other in alike):
                label.set_visible(False)
                continue
            label.set_visible(True)
            half = np.array(label.get_window_extent(renderer).size) / 2 + unit
            place = self._free_place(anchor, half, taken, unit)
            label.set_visible(place is not None)
            if place is None:
                continue
            alike.append(anchor)
            taken = np.vstack([taken, [*(place - half), *(place + half)]])
            label.set_position((place[0], place[1]))
            label.draw(renderer)
            edge = np.clip(anchor, place - half, place + half)
            if np.hypot(*(edge - anchor)) > (_GAPS[0] + 2) * unit:
                leader = Line2D(*np.transpose([anchor, edge]), color=GREY, linewidth=0.5)
                leader.draw(renderer)

    def _obstacles(self, renderer: RendererBase, unit: float) -> np.ndarray:
        """The boxes, as (left, bottom, right, top), of the markers and of other text."""
        ax = self._ax
        scatters = (each for each in ax.collections if isinstance(each, PathCollection))
        points = [np.asarray(each.get_offsets()) for each in scatters]
        points += [
            np.asarray(line.get_xydata()) for line in ax.lines if line.get_marker() != "None"
        ]
        points += [np.array([point for point, _ in self._labels]).reshape(-1, 2)]
        centres = ax.transData.transform(np.vstack(points))
        radius = _MARKER_RADIUS * unit
        texts = [text.get_window_extent(renderer).extents for text in ax.texts]
        return np.vstack([np.hstack([centres - radius, centres + radius]), *texts, *self._rules()])

    def _rules(self) -> Iterator[np.ndarray]:
        """The boxes of seed bars and of the steps of a front."""
        ax = self._ax
        bars = (each for each in ax.collections if isinstance(each, LineCollection))
        paths = [np.asarray(segment) for each in bars for segment in each.get_segments()]
        steps = (line for line in ax.lines if line.get_drawstyle() != "default")
        paths += [np.asarray(line.get_path().vertices) for line in steps]
        for path in paths:
            if len(path) > 1:
                ends = ax.transData.transform(path)
                yield np.hstack([np.fmin(ends[:-1], ends[1:]), np.fmax(ends[:-1], ends[1:])])

    def _free_place(
        self, anchor: np.ndarray, half: np.ndarray, taken: np.ndarray, unit: float
    ) -> np.ndarray | None:
        frame = self._ax.bbox
        for gap, direction in product(_GAPS, _DIRECTIONS):
            centre = anchor + np.array(direction) * (half + gap * unit / np.hypot(*direction) + 1)
            low, high = centre - half, centre + half
            inside = (low >= frame.min).all() and (high <= frame.max).all()
            if inside and not ((low < taken[:, 2:]) & (high > taken[:, :2])).all(axis=1).any():
                return centre
        return None
