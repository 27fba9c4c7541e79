"""Who is asked what: further votes on disputed items, and gold questions for each rater."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ugcmill.storage.gold.records import Answers, Item, Rules

LEAD = 2  # votes by which a label must lead to end a disagreement
MISSES_TO_BAR = 3  # so that a slip or two at the start bars nobody
FIRST_GOLD = 5  # gold questions that come early, as training
EARLY_GAP, LATER_GAP = 3, 10  # items for each gold question


class GoldScore(NamedTuple):
    right: int
    asked: int

    def fails(self, bar: float) -> bool:
        return self.asked - self.right >= MISSES_TO_BAR and self.right / self.asked < bar


def gold_score(answered: Iterable[tuple[Answers, Answers]]) -> GoldScore:
    hits = [answers == key for answers, key in answered]
    return GoldScore(sum(hits), len(hits))


def votes_wanted(item: Item, votes: Sequence[Answers], rules: Rules) -> int:
    """How many more raters an item should go to, given the votes that count."""
    if item.key or item.decision is not None:
        return 0
    if len(votes) < rules.votes:
        return rules.votes - len(votes)
    questions = {name for answers in votes for name in answers}
    disagree = any(
        _disagree(Counter(answers[name] for answers in votes if name in answers), rules.threshold)
        for name in questions
    )
    return int(disagree and len(votes) < rules.max_votes)


def _disagree(counts: Counter[str], threshold: float) -> bool:
    if len(counts) == 1:
        return False
    (_, first), (_, second) = counts.most_common(2)
    return first - second < LEAD or first / counts.total() < threshold


def mix_in_gold(
    items: Sequence[Item], gold: Sequence[Item], *, dealt: int, gold_dealt: int, seed: int
) -> list[Item]:
    """The next items for a rater, with gold questions among them at places hard to foresee.

    The rater has had `dealt` items so far, of which `gold_dealt` were gold questions. `gold` holds
    those still to ask.
    """
    waiting = random.Random(seed).sample(gold, len(gold))
    mixed: list[Item] = []
    for item in items:
        if waiting and dealt + len(mixed) >= _place(gold_dealt, seed):
            mixed.append(waiting.pop())
            gold_dealt += 1
        mixed.append(item)
    return mixed


def _place(number: int, seed: int) -> int:
    """How many items come before a rater's gold question of this number."""
    early = min(number, FIRST_GOLD)
    gap = EARLY_GAP if number < FIRST_GOLD else LATER_GAP
    jitter = random.Random(f"{seed} {number}").randrange(gap)
    return early * EARLY_GAP + (number - early) * LATER_GAP + jitter
