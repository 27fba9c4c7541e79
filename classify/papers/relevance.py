"""How much a comment has to do with its story, by tf-idf."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from ugcmill.classify.features.lexicon import WordLists, word_lists
from ugcmill.classify.model import Floats, Indices
from ugcmill.classify.papers.terms import NLTK, SNOWBALL, content_words

ON_STORY = 0.1  # the relevance from which a comment counts as about its story


@dataclass(frozen=True, eq=False)
class Relevance:
    """The document frequencies of a collection of `documents` texts."""

    documents: int
    words: list[str]
    frequencies: Indices
    lists: WordLists = field(default_factory=word_lists)  # function words
    stemmer: str = SNOWBALL  # in a file that names none

    def __post_init__(self) -> None:
        possible = (self.frequencies > 0) & (self.frequencies <= float(self.documents))
        if possible.shape != (len(self.words),) or not possible.all():
            raise ValueError("each word needs a number of documents")

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Count the document frequencies of some texts."""
        documents, counts = 0, Counter[str]()
        for text in texts:
            documents += 1
            counts.update(set(content_words(text, word_lists())))
        words = sorted(word for word, count in counts.items() if count > 1)  # 1 is the default
        frequencies = np.array([counts[word] for word in words], dtype=np.intp)
        return cls(documents, words, frequencies, stemmer=NLTK)

    def scores(self, comments: Sequence[str], stories: Sequence[str]) -> Floats:
        """Sum, over each comment's words, their tf-idf in its story. NaN with no story."""
        vectors = {story: self._vector(story) for story in set(stories)}
        return np.array(
            [
                math.fsum(vectors[story].get(word, 0) for word in set(self._words(comment)))
                if story
                else np.nan
                for comment, story in zip(comments, stories, strict=True)
            ]
        )

    def _words(self, text: str) -> list[str]:
        return content_words(text, self.lists, self.stemmer)

    def _vector(self, story: str) -> dict[str, float]:
        """Give a story's tf-idf at unit length, so that one threshold suits all lengths."""
        values = {
            word: count * math.log(max(self.documents, 1) / self._frequency.get(word, 1))
            for word, count in Counter(self._words(story)).items()
        }
        length = math.hypot(*values.values()) or 1
        return {word: value / length for word, value in values.items()}

    @cached_property
    def _frequency(self) -> dict[str, int]:
        return dict(zip(self.words, self.frequencies.tolist(), strict=True))
