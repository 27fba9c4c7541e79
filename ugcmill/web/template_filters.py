"""How templates write numbers, times and scores."""

from collections.abc import Callable
from datetime import datetime

from ugcmill.core.dates import start_of
from ugcmill.core.formatting import pluralise
from ugcmill.core.sentiment import sentiment_of


def period(iso: str) -> str:
    """Write a year, month or day, as precisely as it is given."""
    try:
        day = start_of(iso[:10]).date()
    except ValueError:
        return iso
    return {4: iso, 7: f"{day:%b %Y}"}.get(len(iso), f"{day.day} {day:%b %Y}")


def when(moment: str | datetime) -> str:
    """Write a site's time as it gives it, and one of ours in this machine's zone."""
    iso = moment if isinstance(moment, str) else moment.astimezone().isoformat()
    return ", ".join(filter(None, (period(iso), iso[11:16])))


def sentence(phrase: str) -> str:
    """Give a phrase a capital, unless it starts with a name that has none."""
    name = phrase.startswith(("robots.txt", "ugcmill"))
    return (phrase if name else phrase[:1].upper() + phrase[1:]).replace("`", "")


FILTERS: dict[str, Callable[..., str]] = {
    "number": "{:,}".format,
    "some": pluralise,
    "period": period,
    "when": when,
    "sentence": sentence,
    "sentiment": lambda valence: sentiment_of(valence) or "neutral",
}
