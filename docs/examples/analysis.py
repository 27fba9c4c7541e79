"""An analysis of your own: the prices that posts name, each with its place in the text.

Run it with: python analysis.py CORPUS
To offer it as `ugcmill annotate prices`, name `load` in your package's entry points:

    [project.entry-points."ugcmill.analyses"]
    prices = "analysis:load"
"""

import re
import sys
from collections.abc import Iterator, Sequence

from ugcmill import open_corpus
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.core.annotations import AnalysisInfo, Annotation, Post

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP"}
PRICE = re.compile(r"([$€£]) ?(\d+(?:\.\d\d)?)\b(?![.,]\d)")


class Prices(Analysis):
    # Change the version with the pattern, and the next run reads every post again.
    info = AnalysisInfo("prices", version="prices@1")

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Give each post's last price in each currency."""
        for post in posts:
            yield [
                Annotation(key=CURRENCIES[found[1]], score=float(found[2]), span=found.span())
                for found in PRICE.finditer(post.text)
            ]


def load(corpus: object) -> Prices:
    return Prices()


if __name__ == "__main__":
    (tally,) = open_corpus(sys.argv[1]).annotate(Prices()).tallies
    print(f"{tally.judged} new or changed posts name a price.")
