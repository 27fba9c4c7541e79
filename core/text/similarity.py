"""The words and word pairs by which texts are compared."""

import re
from itertools import pairwise

# Not `tokens.words`: corpora store hashes of these words, by which copies are found.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")
_SPACES = {code: " " for code in range(128) if not _WORD.match(chr(code))}


def words(text: str) -> list[str]:
    """Cut a text into lower-case words."""
    folded = text.casefold()
    return folded.translate(_SPACES).split() if folded.isascii() else _WORD.findall(folded)


def word_pairs(text: str) -> set[str]:
    """Give the pairs of neighbouring words, or the text itself if it has none."""
    found = words(text)
    return set(map(" ".join, pairwise(found))) or {" ".join(found) or text}
