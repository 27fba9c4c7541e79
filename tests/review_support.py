"""Made-up reviews of a kettle, whose subjects and verdicts are known."""

import random
from datetime import date, timedelta

from tests.moderation_support import import_rows
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus

BAD = ("terrible", "really awful", "horrible", "totally useless", "very disappointing")
GOOD = (
    "absolutely excellent",
    "really great",
    "very good",
    "absolutely amazing",
    "really excellent",
)
FRAMES = ("The {} is {}", "My {} is {}", "The {} was {}", "My {} was {}")
FIRST_DAY = date(2025, 1, 1)


def saying(thing, verdicts, count, first=0, more="", **fields):
    """Reviews by as many writers, spread over a year. No two are alike enough to be copies."""
    return [
        {
            "id": number,
            "author": f"writer{number}",
            "date": str(FIRST_DAY + timedelta(pick.randrange(360))),
            "rating": pick.choice((1, 2) if verdicts is BAD else (4, 5)),
            "lang": "en",
            "text": f"{pick.choice(FRAMES).format(thing, pick.choice(verdicts))}, {number} times {number * 7}.{more}",
        }
        | fields
        for number in range(first, first + count)
        for pick in [random.Random(number)]
    ]


def usual():
    """30 complaints about the lid, 20 that praise the handle, and 10 of each on the cord."""
    return [
        *saying("lid", BAD, 30),
        *saying("handle", GOOD, 20, 100),
        *saying("cord", BAD, 10, 200),
        *saying("cord", GOOD, 10, 300),
    ]


def corpus_of(folder, rows, **settings):
    """Import rows, which need not have the same columns."""
    blank = dict.fromkeys((name for row in rows for name in row), "")
    import_rows(folder, [blank | row for row in rows])
    if settings:
        save_settings(folder, settings)
    return Corpus(folder)
