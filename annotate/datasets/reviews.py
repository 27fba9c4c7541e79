"""Reviews with stars, from which valence is learnt."""

import math
import re
from dataclasses import replace
from pathlib import Path

from ugcmill.annotate.datasets.blocks import trainable_blocks
from ugcmill.annotate.datasets.rows import Rows, block_items, read_rows, with_context
from ugcmill.classify.datasets.examples import Data, Item, Labelled
from ugcmill.classify.datasets.labels import means_yes
from ugcmill.classify.estimator import SideLabels
from ugcmill.core.errors import UgcmillError, UsageError


def read_reviews(data: Data, test: Path | None) -> Labelled:
    """Read the reviews of a table or of a corpus's folder, less the neutral ones."""
    if not (folder := Path(data.source)).is_dir():
        rows = read_rows(data, test, default_label="")
    elif test:
        raise UsageError("--test goes with a table of reviews, and not with a corpus.")
    else:
        rated = (block for block in trainable_blocks(folder) if block.rating)
        rows = Rows(str(folder), block_items(rated), "thread_id")
    items, scale = [], {} if data.positive else _scale(rows)
    for item in rows.items:
        stars = _rating(item) or scale.get(item.label)
        label = item.label if stars is None else ("negative", "", "positive")[_side(stars)]
        domain = item.cells.get("domain") or item.cells.get("site", "")
        review = with_context(item, data, SideLabels(stars=stars), domain)
        items.append(replace(review, label="" if label == "neutral" else label))
    if not any(item.label for item in items):
        raise UgcmillError(
            f"{rows.name} has no review with other than three stars. Harvest reviews, or give a "
            'table with a column "rating" (1 to 5) or "label" (positive, negative).'
        )
    praise = next((item.label for item in items if means_yes(item.label)), "positive")
    return replace(rows, items=items).labelled(data.positive or praise)


def _scale(rows: Rows) -> dict[str, float]:
    """Give the stars that labels stand for, where they are numbers other than 0 and 1."""
    labels = {item.label for item in rows.items if not _rating(item)}
    numbers = {label: int(label) for label in labels if re.fullmatch(r"-?[0-9]{1,3}", label)}
    if (met := set(numbers.values())) <= {0, 1}:
        return {}
    if -2 <= min(met) < 0 and max(met) <= 2:
        return {label: number + 3 for label, number in numbers.items()}
    if min(met) >= 1 and 4 <= max(met) <= 5:
        return dict(numbers)
    raise UgcmillError(
        f"The labels of {rows.name} run from {min(met)} to {max(met)}, which is neither 1 to 5 "
        "nor -2 to 2. Rescale them, or name the one for praise with --positive."
    )


def _side(stars: float) -> int:
    return (stars > 2.5) + (stars >= 3.5)


def _rating(item: Item) -> float | None:
    cell = item.cells.get("rating") or item.cells.get("stars")
    if not cell:
        return None
    try:
        stars = float(cell.replace(",", ".").removesuffix("/5"))
    except ValueError:
        stars = math.nan
    if not 1 <= stars <= 5:
        raise UgcmillError(f'{item.where}: the rating "{cell[:30]}" is not a number from 1 to 5.')
    return stars
