"""Reading ISO 8601 dates, which pages give at any precision and often without a zone."""

from datetime import UTC, datetime

FIRST_YEAR, LAST_YEAR = 1980, 2200  # of a post; programs write "never" as 1, 1970 or 9999


def assume_utc(moment: datetime) -> datetime:
    """Put a time that has no zone into UTC, so that the machine's own zone never counts."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def start_of(iso: str) -> datetime:
    """Give the first moment of a year, month, day or time. Raise ValueError if it is none."""
    padding = {len("2026"): "-01-01", len("2026-03"): "-01"}.get(len(iso), "")
    return assume_utc(datetime.fromisoformat(iso + padding))
