from datetime import UTC, datetime

import pytest

from ugcmill.core.dates import start_of


@pytest.mark.parametrize(
    ("iso", "moment"),
    [
        ("2026", (2026, 1, 1)),
        ("2026-03", (2026, 3, 1)),
        ("2026-03-15", (2026, 3, 15)),
        ("2026-03-15T10:30", (2026, 3, 15, 10, 30)),
        ("2026-03-15T10:30:00+02:00", (2026, 3, 15, 8, 30)),
    ],
)
def test_a_date_of_any_precision_starts_at_one_moment(iso, moment):
    assert start_of(iso) == datetime(*moment, tzinfo=UTC)


@pytest.mark.parametrize("iso", ["", "26", "2026-13", "last"])
def test_what_is_no_date_is_refused(iso):
    with pytest.raises(ValueError):
        start_of(iso)
