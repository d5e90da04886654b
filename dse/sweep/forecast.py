"""Guesses where a point will lie once it is routed, and which one would move the front most."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dse.results import area
from dse.results.row import Row

#: Area and time. On a target with no clock, cycles stand for time.
Place = tuple[float, float]

#: A route may beat its forecast by about this factor, so a point that near the front is tried too.
_LUCK = 1.04
_USUAL_MHZ = 150.0


def place(figures: Mapping[str, Any], target: str, rule: area.Convention) -> Place | None:
    derived = area.derived({**figures, "target": target}, rule)
    time = derived["time_us"] or figures.get("cycles")
    return (derived["area"], time) if derived["area"] and time else None


class Forecaster:
    """The clock as a power of the area, fitted to the routed rows of one family on one device."""

    def __init__(self, target: str, rule: area.Convention, alike: Sequence[Row]) -> None:
        self._target, self._rule = target, rule
        self._is_timed = target != "xc7"
        clocks = ((place(row.figures, target, rule), row.figures.get("fmax_mhz")) for row in alike)
        known = np.log(
            [(at[0], mhz) for at, mhz in clocks if at and isinstance(mhz, float)]
            or [(1, _USUAL_MHZ)]
        )
        has_slope = len(known) > 3 and np.ptp(known[:, 0]) > 1
        self._clock = (
            np.polyfit(known[:, 0], known[:, 1], int(has_slope))
            if has_slope
            else [known[:, 1].mean()]
        )
        self._errors: list[np.ndarray] = []

    def _unadjusted(self, forecast: Mapping[str, Any]) -> np.ndarray | None:
        if (at := place(forecast, self._target, self._rule)) is None:
            return None
        size, cycles = np.log(at)
        return np.array([size, cycles - np.polyval(self._clock, size) * self._is_timed])

    def learn(self, forecast: Mapping[str, Any], measured: Place) -> None:
        """Packing adds LUTs, and a user's family has no earlier rows, so guesses are shifted."""
        if (guess := self._unadjusted(forecast)) is not None:
            self._errors.append(np.log(measured) - guess)

    def guess(self, forecast: Mapping[str, Any]) -> Place | None:
        if (guess := self._unadjusted(forecast)) is None:
            return None
        size, time = np.exp(guess + (np.median(self._errors, axis=0) if self._errors else 0))
        return float(size), float(time)


def promise(guess: Place, measured: Sequence[Place], rivals: Sequence[Place]) -> tuple[bool, float]:
    """Whether no other guess beats this one, and how far it may lie beyond the measured front.

    That distance is a factor in area or time. At 1 or less, the point is not worth a route.
    """
    is_unbeaten = not any(
        other != guess and other[0] <= guess[0] and other[1] <= guess[1] for other in rivals
    )
    gains = (max(size / guess[0], _LUCK * time / guess[1]) for size, time in measured)
    return is_unbeaten, min(gains, default=np.inf)
