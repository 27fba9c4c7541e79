"""Read the causes of a removal from what the moderator wrote."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from ugcmill.classify.papers.terms import stem_of, unigrams
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.toml import parse_toml, read_source

DEFAULTS = Path(__file__).with_name("causes.toml")
LONG_KEYWORD = 6  # letters; from here on it may end a longer word, as in "downramping"


def _named(name: str) -> str:
    if not (words := unigrams(name)):
        raise ValueError("a name needs at least one word")
    return " ".join(words)


_Name = Annotated[str, AfterValidator(_named)]
_Names = Annotated[list[_Name], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class CauseRules(BaseModel):
    """The settings of causes.toml: which causes to discard, cluster and find by keywords."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    discard: _Names
    cluster: bool
    clusters: dict[_Name, _Names]
    keywords: dict[_Name, _Names]

    def causes(self, cause: str, comment: str) -> tuple[str, ...] | None:
        """Find the causes or clusters of a removed post. None means that it is discarded."""
        stated = [" ".join(unigrams(each)) for each in re.split(r"[;,|]", cause) if unigrams(each)]
        kept = [each for each in stated if each not in self.discard]
        found = [name for each in kept for name in self._mentioned(each) or [each]]
        found += self._mentioned(comment)
        if not (usable := [name for name in found if name not in self.discard]):
            return None if stated or found else ()
        return tuple(dict.fromkeys(c for name in usable for c in self._clusters_of(name)))

    def _mentioned(self, text: str) -> list[str]:
        names = [*self.clusters, *(c for each in self.clusters.values() for c in each)]
        return [
            name
            for name in dict.fromkeys([*names, *self.keywords])
            if _mentions(text, [name, *self.keywords.get(name, [])])
        ]

    def _clusters_of(self, cause: str) -> list[str]:
        holding = [name for name, causes in self.clusters.items() if cause in causes]
        return holding if self.cluster and holding else [cause]


def read_cause_rules(path: Path | None = None) -> CauseRules:
    """Read the paper's settings. A user's file replaces those that it names."""
    settings: dict[str, object] = {}
    for each in filter(None, (DEFAULTS, path)):
        settings |= parse_toml(read_source(each), each)
    try:
        rules = CauseRules.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(part for part in problem["loc"] if isinstance(part, str))
        raise UgcmillError(
            f"{path}: {place}: {problem['msg']}. "
            f"The settings are: {', '.join(CauseRules.model_fields)}."
        ) from None
    if "discard" in {*rules.clusters, *rules.keywords}:
        raise UgcmillError(f"{path}: move discard above the first heading in brackets.")
    return rules


def _mentions(text: str, keywords: Iterable[str]) -> bool:
    words = unigrams(text)
    plain, stemmed = f"{' '.join(words)} ", _stemmed(words)
    return any(
        _stemmed(each.split()) in stemmed or (len(each) >= LONG_KEYWORD and f"{each} " in plain)
        for each in keywords
    )


def _stemmed(words: Iterable[str]) -> str:
    return f" {' '.join(stem_of(word, 'en') for word in words)} "
