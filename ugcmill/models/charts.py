"""Line charts, laid out for the SVG template in templates/parts.html."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
WIDTH, HEIGHT = 400, 270  # of the area within the axes
MAX_TICKS = 6


@dataclass(frozen=True, slots=True)
class Series:
    points: Sequence[Point]
    band: Sequence[Point] = ()  # the outline of its interval
    line: bool = True
    dots: bool = False


@dataclass(frozen=True, slots=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]
    scale: Callable[[float], float] = float

    def share(self, value: float) -> float:
        """Say how far along the axis a value lies, from 0 to 1."""
        low, high = self.scale(self.low), self.scale(self.high)
        return (self.scale(value) - low) / (high - low) if high > low else 0.5


def share_axis(title: str, low: float = 0.0) -> Axis:
    """Make an axis that ends at 1, and starts at the last tenth or fifth below `low`."""
    step = 2 if low < 0.5 else 1
    first = min(math.floor(low * 10 / step) * step, 9)
    return Axis(title, first / 10, 1, {at / 10: f"{at / 10:.1f}" for at in range(first, 11, step)})


def log_axis(title: str, values: Iterable[float], *, at_values: bool = False) -> Axis:
    """Make a logarithmic axis, with ticks at powers of ten or at the values."""
    met = sorted(set(values))
    powers = range(math.floor(math.log10(met[0])), math.ceil(math.log10(met[-1])) + 1)
    ticks = met if at_values else [10.0**power for power in powers]
    shown = ticks[:: math.ceil(len(ticks) / MAX_TICKS)]
    return Axis(title, ticks[0], ticks[-1], {tick: f"{tick:,.0f}" for tick in shown}, math.log)


@dataclass(frozen=True, slots=True)
class Chart:
    description: str  # for those who cannot see it
    x: Axis
    y: Axis
    series: Mapping[str, Series]
    guessing: float | None = None  # the height of a baseline
    width: int = WIDTH
    height: int = HEIGHT

    def across(self, value: float) -> float:
        """Place a value on the horizontal axis."""
        return round(self.x.share(value) * self.width, 1)

    def down(self, value: float) -> float:
        """Place a value on the vertical axis, from the top."""
        return round((1 - self.y.share(value)) * self.height, 1)

    def path(self, points: Iterable[Point]) -> str:
        """Write points as SVG takes them, less those that fall on the same spot."""
        spots = (f"{self.across(x):.0f},{self.down(y):.0f}" for x, y in points)
        return " ".join(spot for spot, _ in groupby(spots))

    def coloured(self) -> list[tuple[str, Series, str]]:
        """Give each series with its name and its colour."""
        return [(*named, colour) for named, colour in zip(self.series.items(), cycle(COLOURS))]
