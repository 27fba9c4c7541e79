"""The shipped sentiment models, which weigh negative, neutral and positive against each other."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features import encoder
from ugcmill.classify.features.clauses import Span, clause_spans
from ugcmill.classify.features.sentiment_terms import Part, sentiment_parts
from ugcmill.classify.model import Floats, PostScorer
from ugcmill.core.annotations import Post
from ugcmill.core.batches import batched
from ugcmill.core.errors import UgcmillError
from ugcmill.core.text.tokens import fold, stem, tokens

BATCH = 500  # texts
DAMPING = 4  # words; keeps a text of one word from scoring at an extreme
SHORT, LONG = 160, 640  # bytes
CLEAR = 0.7  # the valence from which a part of a text takes a side
# The weights of a term read in its clause alone and in its text, and of that clause and that text.
TERM_VIEWS = (2, 1, 1, 0.5)
MAX_MENTIONS = 5  # of an aspect, that are read


class Reading(NamedTuple):
    """Logits of negative, neutral and positive."""

    whole: Floats
    parts: Floats  # a row for each sentence or clause


def valence_of(logits: Floats) -> Floats:
    """Turn logits into twice the chance of positive less that of negative: -2 to +2."""
    shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
    valence: Floats = 2 * (shares[..., 2] - shares[..., 0]) / shares.sum(axis=-1)
    return valence


def balance_of(valences: Floats) -> float:
    """Say how evenly the parts of a text praise and blame: 0 if they take one side, up to 1."""
    praise, blame = (np.maximum(sign * valences - CLEAR, 0).sum() for sign in (1, -1))
    return float(min(praise, blame) / max(praise, blame, 1e-9))


def aspect_spans(post: Post) -> list[Span]:
    """Find where a post names its aspect, in any case or inflection."""
    wanted = [stem(token.word, post.lang or "en") for token in tokens(post.aspect)]
    words = list(tokens(post.text))
    stems = [stem(token.word, post.lang or "en") for token in words]
    starts = (at for at in range(len(words)) if wanted and stems[at : at + len(wanted)] == wanted)
    spans = [(words[at].start, words[at + len(wanted) - 1].end) for at in starts]
    within_words = re.finditer(re.escape(post.aspect.strip()), post.text, re.IGNORECASE)
    return (spans or [found.span() for found in within_words])[:MAX_MENTIONS]


def _clause_around(text: str, span: Span) -> Span:
    touched = [each for each in clause_spans(text) if each[0] < span[1] and span[0] < each[1]]
    return (touched[0][0], touched[-1][1]) if touched else span


class SentimentScorer(PostScorer):
    """Scores a post, its aspect if it has one, or any parts of its text."""

    mixing: float  # the share of its score that a text loses if it praises and blames alike
    calming: float  # how much a long text is drawn towards neutral

    @abstractmethod
    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Judge each text and its parts."""

    @abstractmethod
    def span_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        """Judge one span of each text."""

    @abstractmethod
    def term_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        """Judge what each text says of the thing that it names at its span."""

    def valences(self, posts: Sequence[Post]) -> Floats:
        """Score posts from -2 to +2. An aspect that its post does not name scores 0."""
        batches = batched(posts, BATCH)
        return np.concatenate([[], *map(self._valences, batches)])

    def span_valences(self, texts: Sequence[str], spans: Sequence[Sequence[Span]]) -> list[Floats]:
        """Score any number of spans of each text, such as its clauses."""
        repeated = [text for text, own in zip(texts, spans, strict=True) for _ in own]
        scores = valence_of(self.span_logits(repeated, list(chain(*spans))))
        return [scores[a:b] for a, b in pairwise(np.cumsum([0, *map(len, spans)]))]

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        return 2 * np.arctanh(np.clip(self.valences(posts) / 2, -0.9999, 0.9999))

    def _valences(self, posts: Sequence[Post]) -> Floats:
        scores = np.zeros(len(posts))
        plain = [row for row, post in enumerate(posts) if not post.aspect.strip()]
        readings = self.read(texts := [posts[row].text for row in plain])
        balances = [balance_of(valence_of(parts)) if len(parts) > 1 else 0 for _, parts in readings]
        # Any long post holds a few harsh words, which are no complaint yet.
        sizes = np.clip([len(text.encode(errors="ignore")) for text in texts], SHORT, LONG)
        calmed = np.array([whole for whole, _ in readings], float).reshape(-1, 3)
        calmed[:, 1] += self.calming * np.log(sizes / SHORT)
        scores[plain] = valence_of(calmed) * (1 - self.mixing * np.array(balances))
        named = {row: aspect_spans(post) for row, post in enumerate(posts) if post.aspect.strip()}
        if rows := [row for row, spans in named.items() for _ in spans]:
            logits = self.term_logits([posts[row].text for row in rows], [*chain(*named.values())])
            np.add.at(scores, rows, valence_of(logits) / [len(named[row]) for row in rows])
        return scores


def term_ids(terms: Iterable[str]) -> Iterator[int]:
    """Hash terms, so that a model holds no text."""
    return map(crc32, map(str.encode, terms))


@dataclass(frozen=True, eq=False)
class TermSentiment(SentimentScorer):
    """Logits are the bias plus the weights of a text's terms over the root of its length."""

    terms: NDArray[np.uint32]
    weights: NDArray[np.float16]  # a row of three for each term
    bias: list[float]
    mixing: float
    calming: float
    context: float  # the share of the whole text in the score of a span

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return self.read_parts(list(map(sentiment_parts, texts)))

    def read_parts(self, texts: Sequence[Sequence[Part]]) -> list[Reading]:
        """Judge texts that are already cut into parts."""
        rows = [[self._rows(part.terms) for part in parts] for parts in texts]
        sizes = [[len(part.words) for part in parts] for parts in texts]
        wholes = self._logits([set(chain(*each)) for each in rows], list(map(sum, sizes)))
        parts = self._logits(list(chain(*rows)), list(chain(*sizes)))
        ends = np.cumsum([0, *map(len, texts)])
        return [Reading(w, parts[a:b]) for w, (a, b) in zip(wholes, pairwise(ends), strict=True)]

    def span_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        pieces = [text[start:end] for text, (start, end) in zip(texts, spans, strict=True)]
        distinct = list({*pieces, *texts})
        of = {text: each.whole for text, each in zip(distinct, self.read(distinct), strict=True)}
        own, whole = (np.reshape([of[text] for text in each], (-1, 3)) for each in (pieces, texts))
        return own + self.context * (whole - own)

    def term_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        return self.span_logits(texts, list(map(_clause_around, texts, spans)))

    def familiarity(self, parts: Sequence[Part]) -> float:
        """Give the share of a text's words that the model knows."""
        words = [word for part in parts for word in part.words]
        return len(self._rows(words)) / len(words) if words else 0.0

    def explain_post(self, post: Post) -> dict[str, float]:
        """Say how far each word moves the text from negative to positive."""
        parts, shares = sentiment_parts(post.text), defaultdict[str, float](float)
        words = list(dict.fromkeys(word for part in parts for word in part.words))
        root = np.sqrt(sum(len(part.words) for part in parts) + DAMPING)
        for term in sorted(set(chain(*(part.terms for part in parts)))):
            negative, _, positive = self._table[self._rows([term])].sum(axis=0)
            start = term.lstrip("?~>¬").removesuffix("*")
            stems = [word for word in words if word.startswith(start)] if term[-1] == "*" else []
            for word in (owners := stems or [word for word in start.split() if word in words]):
                shares[word] += float(positive - negative) / root / len(owners)
        written = {fold(post.text[a:b]): post.text[a:b] for _, a, b in tokens(post.text)}
        return {written.get(word, word): share for word, share in shares.items()}

    def _rows(self, terms: Collection[str]) -> list[int]:
        return [row for row in map(self._row_of.get, term_ids(terms)) if row is not None]

    def _logits(self, rows: Sequence[Collection[int]], sizes: Sequence[int]) -> Floats:
        weights = self._table[np.fromiter(chain(*rows), np.intp)]
        owners = np.repeat(np.arange(len(rows)), np.fromiter(map(len, rows), np.intp))
        sums = np.column_stack([np.bincount(owners, each, len(rows)) for each in weights.T])
        logits: Floats = sums / np.sqrt(np.add(sizes, DAMPING))[:, None] + self.bias
        return logits

    @cached_property
    def _row_of(self) -> dict[int, int]:
        return dict(zip(self.terms.tolist(), range(len(self.weights)), strict=True))

    @cached_property
    def _table(self) -> Floats:
        return self.weights.astype(float)


@dataclass(frozen=True, eq=False)
class EncodedSentiment(SentimentScorer):
    """The encoder's sentiment branch, with a second opinion.

    That comes from a linear head on the frozen vectors, which carry over to new languages and
    sites better than the tuned layers do, and from the small model where it knows the words.
    """

    version: str  # of the encoder
    small: TermSentiment
    head: NDArray[np.float32]  # a row for each dimension, and one for the bias
    share: float  # of the second opinion
    span_shift: list[float]  # of the logits of a span
    mixing: float
    calming: float

    uses_encoder = True

    def __post_init__(self) -> None:
        shapes = self.head.shape, len(self.span_shift)
        if shapes != ((encoder.WIDTH + 1, 3), 3):
            raise ValueError("the head does not fit the encoder")
        if self.version != encoder.version():
            raise UgcmillError(
                "That model was made for the encoder of another ugcmill. Use valence-embeddings."
            )

    def read(self, texts: Sequence[str]) -> list[Reading]:
        cut, readings = list(map(sentiment_parts, texts)), []
        rows = zip(encoder.encode(texts), cut, self.small.read_parts(cut), strict=True)
        for encoded, parts, small in rows:
            second = encoded.vector @ self.head[:-1] + self.head[-1]
            second += self._trust(parts) * (small.whole - second)
            whole = encoded.sentiment + self.share * (second - encoded.sentiment)
            clauses = np.reshape([encoded.sentiment_of(span) for span in encoded.spans], (-1, 3))
            readings.append(Reading(whole, clauses + self.span_shift))
        return readings

    def span_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        """Read spans off the one pass over their text, or alone if that did not reach them."""
        pieces = [text[start:end] for text, (start, end) in zip(texts, spans, strict=True)]
        cut, logits = list(map(sentiment_parts, pieces)), np.zeros((len(texts), 3))
        found = zip(encoder.encode(texts), spans, self.small.read_parts(cut), strict=True)
        for row, (encoded, span, small) in enumerate(found):
            if (tuned := encoded.sentiment_of(span)) is None:
                tuned = encoder.encode([pieces[row]])[0].sentiment
            logits[row] = tuned + self.share * self._trust(cut[row]) * (small.whole - tuned)
        return logits + self.span_shift

    def term_logits(self, texts: Sequence[str], spans: Sequence[Span]) -> Floats:
        """Read each term in its text, and again in its clause alone, where no other can tint it."""
        clauses = list(map(_clause_around, texts, spans))
        alone = [text[start:end] for text, (start, end) in zip(texts, clauses, strict=True)]
        moved = [(a - start, b - start) for (a, b), (start, _) in zip(spans, clauses, strict=True)]
        logits = np.zeros((len(texts), 3))
        found = zip(encoder.encode(texts), spans, encoder.encode(alone), moved, strict=True)
        for row, (text, span, clause, in_clause) in enumerate(found):
            own = clause.sentiment_of(in_clause), text.sentiment_of(span)
            views = [clause.sentiment if each is None else each for each in own]
            views += [clause.sentiment, clause.sentiment if own[1] is None else text.sentiment]
            logits[row] = np.average(views, axis=0, weights=TERM_VIEWS)
        return logits

    def explain_post(self, post: Post) -> dict[str, float]:
        """Give the small model's words, and the rest of the score as one term."""
        trust = self.share * self._trust(sentiment_parts(post.text))
        shares = {word: trust * each for word, each in self.small.explain_post(post).items()}
        return shares | {"(embedding)": float(self.score_posts([post])[0]) - sum(shares.values())}

    def _trust(self, parts: Sequence[Part]) -> float:
        """Give the small model's part in the second opinion: none for a text foreign to it."""
        return min(max(2 * self.small.familiarity(parts) - 1, 0.0), 0.5)
