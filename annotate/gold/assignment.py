"""Who is asked what: further votes on disputed items, and gold questions for each rater."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.core.gold import Answers, Item, VotingRules

LEAD = 2  # votes by which a label must lead to end a disagreement
MISSES_TO_BAR = 3  # so that a slip or two at the start bars nobody
FIRST_GOLD = 5  # gold questions that come early, as training
EARLY_GAP, LATER_GAP = 3, 10  # items for each gold question


class Assignment(NamedTuple):
    """What a rater has been given."""

    items: int
    gold: int  # questions among them


class GoldScore(NamedTuple):
    right: int
    asked: int

    def fails(self, bar: float) -> bool:
        """Say whether there are enough misses, and too few hits, to bar a rater."""
        return self.asked - self.right >= MISSES_TO_BAR and self.right / self.asked < bar


def gold_score(answered: Iterable[tuple[Answers, Answers]], codebook: Codebook) -> GoldScore:
    """Count the right ones among pairs of a rater's answers and the key."""
    hits = [codebook.passes(answers, key) for answers, key in answered]
    return GoldScore(sum(hits), len(hits))


def votes_wanted(item: Item, votes: Sequence[Answers], rules: VotingRules) -> int:
    """Say how many more raters an item should go to, given the votes that count."""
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
    items: Sequence[Item], gold: Sequence[Item], so_far: Assignment, seed: int, *, last: bool
) -> list[Item]:
    """Put some of `gold` among a rater's next items, at places that are hard to foresee.

    If these are the `last` items, the rater also gets enough gold questions to be judged.
    """
    waiting = random.Random(seed).sample(gold, len(gold))
    asked = so_far.gold
    mixed: list[Item] = []
    for item in items:
        if waiting and so_far.items + len(mixed) >= _place(asked, seed):
            mixed.append(waiting.pop())
            asked += 1
        mixed.append(item)
    if last and so_far.items + len(mixed):
        mixed += waiting[: max(FIRST_GOLD - asked, 0)]
    return mixed


def gold_to_come(items: int, gold: int, so_far: Assignment) -> int:
    """Estimate how many of `gold` questions will be mixed into the next `items`."""
    later = (so_far.items + items - FIRST_GOLD * EARLY_GAP) // LATER_GAP
    return max(min(FIRST_GOLD + max(later, 0) - so_far.gold, gold), 0)


def _place(number: int, seed: int) -> int:
    """Say how many items come before a rater's gold question of this number."""
    early = min(number, FIRST_GOLD)
    gap = EARLY_GAP if number < FIRST_GOLD else LATER_GAP
    jitter = random.Random(f"{seed} {number}").randrange(gap)
    return early * EARLY_GAP + (number - early) * LATER_GAP + jitter
