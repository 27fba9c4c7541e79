"""A moderator's own word lists: words that always raise a flag, and words that never do."""

from collections.abc import Iterable, Iterator

from ugcmill.core.text.tokens import tokens, words

WILDCARD = "*"


class WordRules:
    """Words and phrases, matched whole and whatever their case. `spam*` also matches "spammer"."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._phrases = {(tuple(words(e)), e.rstrip().endswith(WILDCARD)) for e in entries}
        self._sizes = sorted({len(phrase) for phrase, _ in self._phrases}, reverse=True)
        self._stems = sorted({len(phrase[-1]) for phrase, is_stem in self._phrases if is_stem})

    def found(self, text: str) -> list[str]:
        """List the matches, as the text spells them."""
        return list(dict.fromkeys(text[start:end] for start, end in self._spans(text)))

    def removed(self, text: str) -> str:
        """Give the text with blanks in place of the matches."""
        parts, reached = [], 0
        for start, end in self._spans(text):
            parts.append(text[reached:start])
            reached = max(reached, end)
        return " ".join([*parts, text[reached:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        cut = list(tokens(text)) if self._phrases else []
        folded = tuple(token.word for token in cut)
        for at, token in enumerate(cut):
            for size in self._sizes:
                if at + size <= len(cut) and self._is_listed(folded[at : at + size]):
                    yield token.start, cut[at + size - 1].end
                    break

    def _is_listed(self, phrase: tuple[str, ...]) -> bool:
        stems = (((*phrase[:-1], phrase[-1][:size]), True) for size in self._stems)
        return (phrase, False) in self._phrases or any(stem in self._phrases for stem in stems)
