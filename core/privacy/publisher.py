"""Whom a thread's site, title and article name: they are its subject, not private people."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ugcmill.core.privacy.spans import before
from ugcmill.core.privacy.wordlists import is_first_name, squeezed

_WORD = re.compile(r"\w+")
_ASKED = re.compile(
    r"(?i)(?:\b(?:ask|attn|calling|(?:question|help|message) (?:for|to)|thanks?(?: you| to)?|by"
    r"|welcome|birthday|frage an|danke(?: an)?|willkommen)[ ,:]{1,2}|@)\Z"
)
_WORD_BEFORE = re.compile(r"(\w+) \Z")
_MIN_SURNAME, _MIN_INNER_SURNAME = 4, 6  # letters; "Rust" is in "trustpilot" by chance


@dataclass(frozen=True)
class Publisher:
    site: str = ""
    title: str = ""
    article: Callable[[], str] = str  # few threads need it, so it is fetched when they do

    @cached_property
    def _label(self) -> str:
        return self.site.partition(".")[0]

    def names(self, name: str) -> bool:
        """Tell whether the site is named after someone, or the article mentions them."""
        surname, own_name = squeezed(name.split()[-1]), squeezed(self._label)
        at_edge = own_name.startswith(surname) or own_name.endswith(surname)
        if surname in own_name and len(surname) >= (
            _MIN_SURNAME if at_edge else _MIN_INNER_SURNAME
        ):
            return True
        return bool(self._places(name))

    def has_namesake(self, first_name: str) -> bool:
        """Tell whether a first name is the title's subject, or the article's "Daniel Craig"."""
        if _subjects([first_name], self.title):
            return True
        leads = (_WORD_BEFORE.search(before(self.article(), at)) for at in self._places(first_name))
        return any(lead and lead[1].istitle() and is_first_name(lead[1]) for lead in leads)

    def guarded(self, writers: Mapping[str, bool], openers: Collection[str]) -> set[str]:
        """Give the writers, each with whether they are staff, who may be firms or namesakes."""
        own_name = squeezed(self._label)
        # A title's words are the thread's subject, unless its own writer put their name there.
        others = [name for name in writers if name not in openers]
        return {
            *_subjects(others, self.title),
            *_subjects(writers, self._label.title()),
            *(name for name in writers if squeezed(name) == own_name),
            # Staff write as their company, or under their own names.
            *(name for name in writers if writers[name] and not is_first_name(name.split(" ")[0])),
        }

    def _places(self, name: str) -> list[int]:
        article = self.article()
        spelled = re.finditer(rf"\b{re.escape(name)}(?!\w)", article) if name in article else ()
        return [found.start() for found in spelled]


def _subjects(names: Iterable[str], title: str) -> set[str]:
    """The one-word names that are proper nouns of a title which does not speak to them."""
    nouns = {
        word[0].casefold()
        for word in _WORD.finditer(title)
        if word[0].istitle() and not _ASKED.search(before(title, word.start()))
    }
    return {name for name in names if name.casefold() in nouns}
