"""A corpus's posts as clauses, with the encoder's vectors if the corpus uses it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ugcmill.annotate.themes.clauses import Array, Text
from ugcmill.annotate.vectors import encode_posts, uses_encoder
from ugcmill.classify.features import encoder
from ugcmill.classify.features.clauses import clause_spans
from ugcmill.core.annotations import Post
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.records import Kind
from ugcmill.core.stored_block import StoredBlock, prefetching_authors
from ugcmill.storage.posts.read import blocks_by_number
from ugcmill.storage.store import Store

MAX_CHARACTERS = encoder.MAX_CHARACTERS  # of one post


class Reader:
    """Reads a corpus's posts as `Text`s."""

    def __init__(self, corpus: Store) -> None:
        self._corpus = corpus
        self.encodes = uses_encoder(corpus)

    def texts(self, posts: Sequence[Post], *, tones_too: bool = False) -> list[Text]:
        """Cut posts into clauses. Those that the encoder does not reach get a vector of zeros."""
        if not self.encodes:
            return [Text(p.text, p.lang, clause_spans(p.text[:MAX_CHARACTERS])) for p in posts]
        texts = []
        for post, encoded in zip(posts, encode_posts(self._corpus, posts), strict=True):
            spans = encoded.spans
            read = spans[-1][1] if spans else 0
            rest = [(read + a, read + b) for a, b in clause_spans(post.text[read:MAX_CHARACTERS])]
            vectors = np.pad(encoded.clauses, ((0, len(rest)), (0, 0))) if rest else encoded.clauses
            tones = np.zeros((len(vectors), 3), np.float32)
            for row, span in enumerate(spans if tones_too else ()):
                if (logits := encoded.sentiment_of(span)) is not None:
                    tones[row] = np.exp(logits) / np.exp(logits).sum()
            texts.append(Text(post.text, post.lang, spans + rest, vectors, tones))
        return texts

    def vectors(self, words: Sequence[str]) -> Array:
        """Encode single words."""
        return encoder.vectors(words)

    def anonymous(self, numbers: Sequence[int]) -> dict[int, Text]:
        """Read stored posts with their personal data blanked, so that none can name a theme."""
        with self._corpus.database.read() as connection:
            blocks = blocks_by_number(connection, numbers)
        posts = [Post(block.own_text, block.lang, number=n) for n, block in blocks.items()]
        texts = self.texts(posts, tones_too=True)
        each = zip(blocks, prefetching_authors(blocks.values(), self._mask), texts, strict=True)
        return {
            # Reviews of one thing do not answer each other, so each is a thread to itself.
            number: replace(
                text,
                text=self._blanked(block),
                thread=block.id if block.kind == Kind.REVIEW else block.thread_id,
                author=block.author,
            )
            for number, block, text in each
        }

    @cached_property
    def _mask(self) -> Mask:
        return self._corpus.mask()

    def _blanked(self, block: StoredBlock) -> str:
        text, mask = block.own_text[:MAX_CHARACTERS], self._mask.within(block.thread_id, block.site)
        for start, end, _ in mask.spans(text, block.site, block.lang, block.author):
            text = text[:start] + "." * (end - start) + text[end:]
        return text
