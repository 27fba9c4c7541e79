"""Tags: labels of posts, from people, gold sets and own models. Each has a name and a value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ugcmill.core.annotations import AnalysisInfo, Annotation, Origin, Result
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.cells import label_key, truth
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL
from ugcmill.core.query import require_choice

YES = "yes"  # the value of a tag that is given by its name alone
MAX_VALUE = 100  # characters
_ORDER = list(Origin)


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    value: str
    origin: str  # an Origin
    source: str | None  # the gold set, or the model with its version
    confidence: float | None = None  # a model's probability

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


def tag_name(typed: str) -> str:
    """Spell a tag's name in lower case, with _ for anything but letters, digits and -."""
    return re.sub(r"[^\w-]+", "_", typed.strip().casefold())[:60]


def parse_tag(typed: str) -> tuple[str, str | None]:
    """Read NAME=VALUE, or NAME alone."""
    name, has_value, given = typed.partition("=")
    value = label_key(given) if has_value else None
    if not re.search(r"\w", name) or value == "":
        raise UsageError(
            f'"{typed[:60]}" is no tag. Write NAME or NAME=VALUE, as in topic=billing.'
        )
    if value and not (len(value) <= MAX_VALUE and value.isprintable()):
        raise UsageError(f"A tag's value needs 1 to {MAX_VALUE} printable characters.")
    return tag_name(name), value


def resolve_tag(typed: str, known: Mapping[str, Sequence[str]]) -> list[str]:
    """List each NAME=VALUE that a filter means, among the `known` values of each tag.

    A bare word is a value of a tag. Failing that it is a name, with each value but a no.
    """
    name, value = parse_tag(typed) if "=" in typed else (tag_name(typed), None)
    if value:
        meant = [f"{name}={value}"] * (value in known.get(name, ()))
    else:
        value = label_key(typed)
        meant = [f"{each}={value}" for each, values in known.items() if value in values]
        if len(meant) > 1:
            raise UsageError(f"--tag {typed}: say which, {' or '.join(meant[:4])}.")
        meant = meant or [f"{name}={each}" for each in known.get(name, ()) if not _denies(each)]
    every = [f"{name}={value}" for name, values in known.items() for value in values]
    return meant or [require_choice("--tag", typed, every)]


def _denies(value: str) -> bool:
    return truth(value) is False or bool(re.fullmatch(r"none|other|(not|non|no)[ _-].+", value))


def tag_annotations(values: Sequence[str], chances: Sequence[float] = ()) -> list[Annotation]:
    """Put a post's values of a tag as annotations. With no values, they say that it has none."""
    sure = dict(zip(values, chances, strict=False))
    keyed = [Annotation(value, confidence=sure.get(value)) for value in values]
    return [Annotation(label=LABEL_SEPARATOR.join(values) or NO_LABEL), *keyed]


def tags_of(results: Mapping[str, Result], sources: Sequence[AnalysisInfo]) -> tuple[Tag, ...]:
    """Give a post's tags. Of each name only the best source counts: hand, gold, then model."""
    spoke = (info for info in sources if info.name in results and results[info.name].cause)
    best: dict[str, AnalysisInfo] = {}
    for info in sorted(
        spoke, key=lambda one: (one.tag, _ORDER.index(Origin(one.origin)), one.name)
    ):
        best.setdefault(info.tag or "", info)
    return tuple(
        Tag(name, each.key, info.origin, results[info.name].version or None, each.confidence)
        for name, info in best.items()
        for each in results[info.name].keyed
    )
