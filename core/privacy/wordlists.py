"""The word lists that tell names from words, and private people from public ones."""

import re

from ugcmill.core.formats.packaged import packaged_toml
from ugcmill.core.text.tokens import fold

LISTS: dict[str, str] = packaged_toml(__package__, "wordlists.toml")
NOBODY = frozenset(LISTS["nobody"].split())
ORDINARY = NOBODY.union(LISTS["both"].split())

_FIRST_NAMES = frozenset(LISTS["first_names"].split())
# Those that are names even with no capital, or no cue.
SURE_NAMES = frozenset(name for name in _FIRST_NAMES if len(name) > 2).difference(
    ORDINARY, LISTS["lower_case_words"].split()
)
_FAMOUS = frozenset(LISTS["famous"].replace("_", "").split())
_NO_LETTERS = re.compile(r"[\W_]+")


def squeezed(name: str) -> str:
    """Spell a name as an address or a handle does: "Ann Lee" is ann-lee, ann.lee or annlee."""
    return _NO_LETTERS.sub("", fold(name))


def is_first_name(word: str) -> bool:
    """Tell whether a word, or its part before a hyphen, is a common first name."""
    return fold(word).partition("-")[0] in _FIRST_NAMES


def is_famous(name: str) -> bool:
    """Tell whether a name starts as that of a well-known person, character or brand."""
    return squeezed(" ".join(name.split()[:2])) in _FAMOUS
