"""Odd values, and valid data with one of them in each place in turn."""

import json
import random
from contextlib import contextmanager
from copy import deepcopy

from ugcmill.core.errors import UgcmillError

NESTED = "[" * 2000 + "]" * 2000
ODD_TEXTS = [
    *("", " ", "\0", "a\0b", "half \ud83d", "\x1b[31m", "\ufffe", "a\nb", "İſ", "=1+1", "%", "'\""),
    *("0", "-1", "²", "٣", "nan", "inf", "1e999", str(2**31), str(2**63), "9" * 5000, "x" * 5000),
    *("0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "0001-01-01", "9999-12-31"),
    *("http://[", "http://a.example/\0\ud83d", "javascript:x", "..", "/", "<", "&#0;&#xd800;"),
    *(NESTED, '{"a": ' + NESTED + "}", '{"\\u0000\\ud83d": "\\u0000\\ud83d"}'),
]
ODD_VALUES = [
    *ODD_TEXTS,
    *(None, True, 0, -1, 0.5, 2**31, 2**63, 10**400, 1e300, float("nan"), float("inf")),
    *([], [None], ["\0"], [[]], {}, {"a": None}),
]
MISSING = object()


def _paths(data, above=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield *above, key
        if isinstance(value, dict | list):
            yield from _paths(value, (*above, key))


def damaged(data, most=None, values=ODD_VALUES):
    """Give copies of JSON data with one value changed or missing: all, or always the same few."""
    changes = [(path, value) for path in _paths(data) for value in (*values, MISSING)]
    for path, value in random.Random(0).sample(changes, min(most or len(changes), len(changes))):
        holder = copy = deepcopy(data)
        for key in path[:-1]:
            holder = holder[key]
        if value is MISSING:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
        yield copy


def check_storable(value):
    """Fail on what a database or a file would refuse: NUL, half an emoji or NaN."""
    written = json.dumps(value, ensure_ascii=False, allow_nan=False, default=str)
    written.encode()
    assert "\\u0000" not in written.replace("\\\\", "")


@contextmanager
def refusal_allowed():
    """Input may be refused, with a message that is short enough to read."""
    try:
        yield
    except UgcmillError as error:
        assert len(str(error)) < 1500, str(error)[:200]
