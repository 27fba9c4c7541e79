"""A corpus as the insults paper describes its own: posts by thread and writer, and lengths."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ugcmill.core.formats.text_table import TextTable
from ugcmill.core.query import Query
from ugcmill.core.text.tokens import words
from ugcmill.models.charts import Chart, Series, log_axis
from ugcmill.models.pages import render
from ugcmill.storage.stats.distributions import own_texts, posts_per_thread, posts_per_writer
from ugcmill.storage.store import Store


@dataclass(frozen=True, slots=True)
class Distribution:
    name: str  # such as "Posts per thread"
    of: str  # what is counted, such as "threads"
    count: int
    mean: float
    deviation: float  # of a sample
    median: float
    mode: int
    frequencies: dict[int, int]  # how many have each value


def distribution(name: str, of: str, frequencies: Mapping[int, int]) -> Distribution:
    """Sum up values that are given with their frequencies."""
    values, counts = np.array(sorted(frequencies.items())).T
    count, mean = int(counts.sum()), float(np.average(values, weights=counts))
    deviation = float(np.sqrt(counts @ (values - mean) ** 2 / max(count - 1, 1)))
    middle = values[np.searchsorted(counts.cumsum(), [(count + 1) // 2, count // 2 + 1])]
    figures = mean, deviation, float(middle.mean()), int(values[counts.argmax()])
    return Distribution(name, of, count, *figures, dict(sorted(frequencies.items())))


def corpus_statistics(corpus: Store, selection: Query) -> list[Distribution]:
    """Give the three distributions of a resolved selection, less any that is empty."""
    with corpus.database.read() as connection:
        found = (
            ("Posts per thread", "threads", posts_per_thread(connection, selection)),
            (
                "Words per post",
                "posts",
                Counter(len(words(t)) for t in own_texts(connection, selection)),
            ),
            ("Posts per writer", "writers", posts_per_writer(connection, selection)),
        )
    return [distribution(*each) for each in found if each[2]]


def statistics_table(distributions: list[Distribution]) -> TextTable:
    """Lay them out as the paper's Table 1."""
    rows = [
        [
            d.name,
            f"{d.count:,} {d.of}",
            f"{d.mean:.2f}",
            f"{d.deviation:.2f}",
            f"{d.median:g}",
            f"{d.mode}",
        ]
        for d in distributions
    ]
    return TextTable(
        "Statistics", ["", "Over", "Mean", "Standard\ndeviation", "Median", "Mode"], rows
    )


def statistics_html(distributions: list[Distribution]) -> str:
    """Write a page with the table, and a chart of each on logarithmic axes."""

    def chart(each: Distribution) -> Chart:
        points = [(value, count) for value, count in each.frequencies.items() if value]
        across = log_axis(each.name, [1, 10, *(value for value, _ in points)])
        up = log_axis(each.of.capitalize(), [1, 10, *(count for _, count in points)])
        return Chart(each.name, across, up, {"": Series(points, line=False, dots=True)})

    charts = list(map(chart, distributions))
    return render("statistics.html", statistics=statistics_table(distributions), charts=charts)
