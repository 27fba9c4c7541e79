import os

import pytest

from ugcmill.core.errors import UgcmillError
from ugcmill.core.parallel import ordered_map


class Deadly:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_job_that_kills_its_worker_costs_no_other_job():
    jobs = [*range(-20, 0), Deadly(), *range(20)]
    results = [result for _, result in ordered_map(abs, jobs, 2, lost=lambda _: "lost")]
    assert results == [*range(20, 0, -1), "lost", *range(20)]
    with pytest.raises(UgcmillError, match="A worker died"):
        list(ordered_map(abs, jobs, 2))
