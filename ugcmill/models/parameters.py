"""The parameters of single methods that `--set NAME=VALUE` changes."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ugcmill.classify.estimator import TextClassifier
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.cells import truth


class Parameter(NamedTuple):
    takes: str  # in words
    methods: str  # those that have it, in words
    read: Callable[[str], Any]  # gives None or raises a ValueError for a wrong value


def _number(low: float, high: float) -> Callable[[str], float | None]:
    return lambda typed: value if low <= (value := float(typed.replace(",", "."))) <= high else None


_SHARE, _POSITIVE = _number(0, 1), _number(1e-6, 1e6)
_OPEN_SHARE = _number(math.nextafter(0, 1), math.nextafter(1, 0))
PARAMETERS = {
    "min_df": Parameter("a share from 0 to 1", "dft, dfpr and ugc", _SHARE),
    "min_pr": Parameter("a number from 0 to 1", "dfpr and ugc", _SHARE),
    "top": Parameter("a whole number above 0", "chi2 and ig", lambda n: max(int(n), 0) or None),
    "cost_factor": Parameter("a number from 0 to 1,000", "svm-...", _number(0, 1000)),
    "prior": Parameter("a share above 0 and below 1", "pnb", _OPEN_SHARE),
    "embeddings": Parameter("true or false", "text", truth),
    "ngram_weight": Parameter("a number above 0", "text", _POSITIVE),
    "smoothing": Parameter("a number above 0", "text", _POSITIVE),
}


def read_parameters(typed: Sequence[str]) -> dict[str, Any]:
    """Read each NAME=VALUE."""
    found: dict[str, Any] = {}
    for each in typed:
        name, _, value = (part.strip() for part in each.partition("="))
        key = name.lower().replace("-", "_")
        if key not in PARAMETERS:
            raise UsageError(f"--set {each}: the names are {', '.join(PARAMETERS)}.")
        found[key] = None
        with suppress(ValueError):
            found[key] = PARAMETERS[key].read(value)
        if found[key] is None:
            raise UsageError(f"--set {each}: {key} takes {PARAMETERS[key].takes}.")
    return found


def own_parameters(estimator: TextClassifier, given: Mapping[str, Any]) -> dict[str, Any]:
    """Keep those that a method has. A step of the paper that it leaves out stays out."""
    own = estimator.get_params()
    unused = {name for name in ("min_df", "min_pr") if not own.get(name)}
    unused |= set() if own.get("ranking") else {"top"}
    return {name: value for name, value in given.items() if name in own and name not in unused}
