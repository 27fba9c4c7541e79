"""The parts of a report that come from reading a sample: themes, contrasts and quotes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from statistics import fmean

from ugcmill.annotate.themes.contrast import differences
from ugcmill.annotate.themes.quotes import Passage, typical, varied
from ugcmill.annotate.themes.subjects import Subject, main_terms, subjects
from ugcmill.annotate.themes.tone import tone
from ugcmill.annotate.themes.vocabulary import Post, Vocabulary, thread_sizes
from ugcmill.annotate.themes.words import stems
from ugcmill.core.sentiment import SentimentCounts, sentiment_of
from ugcmill.core.text.topic import Topic
from ugcmill.report.records import Contrast, QuerySide, Quote, Theme
from ugcmill.storage.posts.read import StoredBlock

THEMES = 10
QUOTES = 2  # for each theme
WORDS = 6  # for each contrast
COMPLAINTS = 4
SHORTLIST = 12  # passages whose own tone is read
_OPPOSITE = {"negative": "positive", "positive": "negative"}


def mood(block: StoredBlock) -> str | None:
    return sentiment_of(block.valence)


def moods(blocks: Collection[StoredBlock]) -> SentimentCounts:
    counts = Counter(map(mood, blocks))
    mean = _mean(block.valence for block in blocks)
    return SentimentCounts(
        len(blocks), counts["negative"], counts["neutral"], counts["positive"], mean
    )


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def _belies_its_mood(passage: Passage) -> bool:
    """By its own words or its writer's stars, it would stand under the wrong colour."""
    block = passage.post.block
    stars = block.rating and sentiment_of(block.rating - 3)
    opposite = _OPPOSITE.get(mood(block) or "")
    return opposite is not None and opposite in (stars, sentiment_of(tone(passage.text)))


def _is_complaint(passage: Passage) -> bool:
    """The model takes many a question or a thank-you for one."""
    text = passage.text
    return "?" not in text and tone(text) == -2 and not _belies_its_mood(passage)


def _quote(passage: Passage) -> Quote:
    block, start = passage.post.block, len(passage.before)
    return Quote(
        block.id,
        passage.text,
        (start, start + len(passage.term)),
        block.site,
        block.author,
        block.date and block.date[:10],
        block.rating,
        mood(block),
        block.lang,
        block.link,
    )


class Reader:
    """It quotes a post twice only where there is no other."""

    def __init__(self, vocabulary: Vocabulary, asked: Iterable[str]) -> None:
        """The words of what was `asked` for are in the posts by design, and so are no finding."""
        self._vocabulary = vocabulary
        self._asked = stems(" , ".join(asked))
        self._subjects: list[str] = []
        self._quoted: list[Passage] = []

    def themes(self, blocks: Sequence[StoredBlock]) -> list[Theme]:
        found = subjects(self._vocabulary, self._vocabulary.of(blocks), self._asked, THEMES)
        self._subjects = [subject.term for subject in found]
        return list(map(self._theme, found))

    def _theme(self, subject: Subject) -> Theme:
        blocks = [post.block for post in subject.posts]
        votes: dict[str | None, float] = dict(Counter(map(mood, blocks)))
        quotes = []
        for _ in range(QUOTES):  # moods get quotes as parties get seats, by Sainte-Laguë
            wanted = max(votes, key=votes.__getitem__)
            votes[wanted] /= 3
            quotes += self._example(subject.posts, subject.term, wanted)
        return Theme(
            self._vocabulary.spelling(subject.term),
            list(map(self._vocabulary.spelling, subject.companions)),
            moods(blocks),
            len({block.thread_id for block in blocks}),
            len({block.site for block in blocks}),
            list(dict.fromkeys(quotes)),
        )

    def _example(self, posts: Sequence[Post], term: str, wanted: str | None) -> list[Quote]:
        """One quote, in the `wanted` mood if there is a good one."""

        def favour(post: Post) -> float:
            named = sum(not self._asked.isdisjoint(words) for words in (post.terms, post.title))
            return (3 if mood(post.block) == wanted else 1) * 2.0**named

        def doubts(passage: Passage) -> tuple[bool, bool]:
            shows_it = mood(passage.post.block) == sentiment_of(tone(passage.text)) == wanted
            return _belies_its_mood(passage), "?" in passage.text or not shows_it

        best = sorted(islice(typical(posts, term, favour), SHORTLIST), key=doubts)
        if not (passage := varied(best, self._quoted)):
            return []
        self._quoted.append(passage)
        return [_quote(passage)]

    def complaints(self, negative: Iterable[StoredBlock]) -> list[Quote]:
        """The most negative posts that name the topic or a theme, and do complain."""
        posts = self._vocabulary.of(negative)
        quoted = {passage.post for passage in self._quoted}
        posts = sorted((p for p in posts if p not in quoted), key=lambda p: p.block.valence or 0)
        terms = (*sorted(self._asked), *self._subjects)
        naming = ((post, next((t for t in terms if t in post.terms), None)) for post in posts)
        passages = (each for post, t in naming if t for each in typical([post], t, lambda _: 1))
        found = list(islice(filter(_is_complaint, passages), COMPLAINTS))
        self._quoted += found
        return list(map(_quote, found))

    def contrasts(
        self, these: Iterable[StoredBlock], others: Iterable[StoredBlock]
    ) -> list[Contrast]:
        ours, theirs = self._vocabulary.of(these), self._vocabulary.of(others)
        contrasts = []
        for found in differences(self._vocabulary, ours, theirs, WORDS, self._asked):
            ((usual, _),) = Counter(mood(post.block) for post in found.posts).most_common(1)
            contrasts.append(
                Contrast(
                    self._vocabulary.spelling(found.term),
                    len(found.posts),
                    len(thread_sizes(found.posts)),
                    len(found.posts) / len(ours),
                    found.others / len(theirs),
                    next(iter(self._example(found.posts, found.term, usual)), None),
                )
            )
        return contrasts

    def side(self, query: str, blocks: Sequence[StoredBlock]) -> QuerySide:
        """The posts that name a query, in their own text or their thread's title."""
        topic = Topic([query])
        own = {
            b.id: b for b in blocks if any(topic.matches(t, b.lang) for t in (b.title, b.own_text))
        }
        # Within their languages, or else every German word would set a German query apart.
        spoken = {block.lang for block in own.values()}
        others = (block for block in blocks if block.id not in own and block.lang in spoken)
        ours, theirs = self._vocabulary.of(own.values()), self._vocabulary.of(others)
        found = differences(self._vocabulary, ours, theirs, WORDS, self._asked)
        main = main_terms(self._vocabulary, ours, self._asked, WORDS)
        return QuerySide(
            query,
            moods(own.values()),
            _mean(block.rating for block in own.values()),
            list(map(self._vocabulary.spelling, main)),
            [self._vocabulary.spelling(each.term) for each in found],
        )
