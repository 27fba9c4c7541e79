"""How often a model's flags are upheld at each score, and the threshold that this suggests."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from ugcmill.core.annotations import AnalysisKind
from ugcmill.core.settings import NEVER
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.review import decided_scores
from ugcmill.storage.store import Store

MIN_DECISIONS = 20  # for a suggestion
BANDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)  # where each starts
CANDIDATES = [step / 20 for step in range(1, 21)]


@dataclass(frozen=True, slots=True)
class Band:
    """The decisions on posts that scored from `low` up to `high`."""

    low: float
    high: float
    upheld: int
    dismissed: int

    @property
    def share(self) -> float:
        return self.upheld / max(self.upheld + self.dismissed, 1)


@dataclass(frozen=True, slots=True)
class ThresholdAdvice:
    model: str
    threshold: float  # in use
    bands: list[Band]  # those with a decision
    suggested: Band | None  # from the suggested threshold up; None with too few decisions

    @property
    def decisions(self) -> int:
        return sum(band.upheld + band.dismissed for band in self.bands)

    @property
    def lost(self) -> int:
        """The upheld flags that the suggested threshold would not have raised."""
        kept = self.suggested.upheld if self.suggested else 0
        return sum(band.upheld for band in self.bands) - kept


def advise(model: str, threshold: float, decided: Sequence[tuple[float, bool]]) -> ThresholdAdvice:
    """Suggest the threshold that agrees with most decisions, and is nearest to today's."""

    def band(low: float, high: float, decisions: Sequence[bool]) -> Band:
        return Band(low, high, sum(decisions), len(decisions) - sum(decisions))

    def from_(low: float) -> Band:
        return band(low, NEVER, [upheld for score, upheld in decided if score >= low])

    grouped: list[list[bool]] = [[] for _ in BANDS]
    for score, upheld in decided:
        grouped[bisect_right(BANDS, score) - 1].append(upheld)
    bands = [
        band(*each) for each in zip(BANDS, [*BANDS[1:], NEVER], grouped, strict=True) if each[2]
    ]
    best = max(
        map(from_, [threshold, *CANDIDATES]),
        key=lambda each: (each.upheld - each.dismissed, -abs(each.low - threshold)),
    )
    return ThresholdAdvice(model, threshold, bands, best if len(decided) >= MIN_DECISIONS else None)


def read_advice(corpus: Store) -> list[ThresholdAdvice]:
    """Give the advice for each model that flags."""
    with corpus.database.read() as connection:
        return [
            advise(model.name, model.threshold or NEVER, decided_scores(connection, model))
            for model in all_analyses(connection, AnalysisKind.FLAG)
        ]
