"""How alike two texts are, and which stored post a changed one continues."""

import re
from itertools import pairwise

# Not `tokens.words`: corpora store hashes of these words, by which copies are found.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")
MIN_LIKENESS = 0.6
DISTINCTIVE_WORDS = 8  # shorter posts recur by chance: "Thanks, that worked"
COMMON_PAIR = 20  # a pair of words in more posts than this points to none of them


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def word_pairs(text: str) -> set[str]:
    found = words(text)
    return set(map(" ".join, pairwise(found))) or {" ".join(found) or text}
