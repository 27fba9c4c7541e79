"""Which of the labels in a user's data is the positive one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ugcmill.classify.datasets.examples import Item
from ugcmill.classify.model import Card
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import label_key, truth
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL, listed_labels

_NO = re.compile(r"editorial|-1|negative|none|other|(not|non|no)[ _-].+")


def means_yes(label: str) -> bool:
    """Say whether a label is a plain yes, such as "true" or "positive"."""
    return label == "positive" or truth(label) is True


def means_no(label: str) -> bool:
    """Say whether a label is a plain no."""
    return bool(_NO.fullmatch(label)) or truth(label) is False


def positive_and_negative(
    name: str, items: Sequence[Item], chosen: str | None, card: Card | None
) -> tuple[str, str]:
    """Give the positive label, and a name for all the others."""
    counts = Counter(item.label for item in items)
    labels = [label for label, _ in counts.most_common()]
    listed = ", ".join(f'"{label[:30]}" ({counts[label]:,})' for label in labels[:8])
    if not labels:
        raise UgcmillError(f"{name} has no row with both a text and a label. Label some rows.")
    if len(labels) == 1:
        raise UgcmillError(f"{name} has only one class: {listed}. Add rows with another label.")
    if card and card.positive in labels:
        if chosen and label_key(chosen) not in (card.positive, card.negative):
            raise UgcmillError(
                f'A high score of {card.name} means "{card.positive}", not "{chosen}". '
                "Leave out --positive."
            )
        chosen = chosen or card.positive
    if chosen is None and len(labels) > 2:
        rarest = next(item for item in items if item.label == labels[-1])
        raise UgcmillError(
            f'{rarest.where}: "{rarest.label[:30]}" is one of {len(labels)} labels: {listed}. '
            "Use the method text, correct the stray ones, or set one against the rest with "
            "--positive."
        )
    positive = label_key(chosen) if chosen else _likely_positive(labels, card)
    if positive not in labels:
        raise UgcmillError(
            f'{name} has no label "{positive}", only {listed}. Name one of them with --positive.'
        )
    if card and positive == card.negative:
        raise UgcmillError(
            f'A high score of {card.name} means "{card.positive}", so "{positive}" cannot be the '
            "positive label. Leave out --positive, or name the other label."
        )
    others = [label for label in labels if label != positive]
    return positive, others[0] if len(others) == 1 else f"not {positive}"


def _likely_positive(labels: list[str], card: Card | None) -> str:
    """Guess which of two labels is the positive one. `labels` has the commoner first."""
    common, rare = labels
    if card and card.positive in labels:
        return card.positive
    for label, other in ((rare, common), (common, rare)):
        plain = label == "ugc" or means_yes(label) or means_no(other)
        if plain and (card is None or card.negative == other or means_yes(label)):
            return label
    return card.positive if card else rare


def split_labels(items: Sequence[Item], multiple: bool | None) -> tuple[list[Item], bool]:
    """Spell lists of labels alike, and say whether there are any, unless `multiple` does.

    A comma sets labels apart only where each of its parts is also a label by itself.
    """
    lists = {label: listed_labels(label) for label in {item.label for item in items} if label}
    alone = {part for parts in lists.values() for part in parts if "," not in part}

    def split(part: str) -> list[str]:
        pieces = [piece.strip() for piece in part.split(",")]
        return pieces if alone.issuperset(pieces) else [part]

    lists = {label: [p for part in parts for p in split(part)] for label, parts in lists.items()}
    if multiple is None:
        multiple = any(
            len(parts) != 1 or label[0] + label[-1] == "[]" for label, parts in lists.items()
        )
    if not multiple:
        return list(items), False
    spelt = {
        label: LABEL_SEPARATOR.join(sorted(set(map(label_key, parts)) - {NO_LABEL})) or NO_LABEL
        for label, parts in lists.items()
    }
    return [replace(item, label=spelt.get(item.label, "")) for item in items], True
