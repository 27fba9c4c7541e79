"""The passages that show best what posts say with a term."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ugcmill.annotate.themes.vocabulary import Post

IDEAL, LONGEST = 110, 220  # characters
_CLUTTER = re.compile(r"://|[|{}<>=\\*_\[]|\d{4,}")


@dataclass(frozen=True, slots=True)
class Passage:
    post: Post
    before: str
    term: str  # as written here
    after: str

    @property
    def text(self) -> str:
        return self.before + self.term + self.after


def typical(posts: Sequence[Post], term: str, favour: Callable[[Post], float]) -> Iterator[Passage]:
    """A passage from each post that may be quoted, the most typical first."""
    # Its writer took a post that is gone back, and a flagged one is no fair example.
    quotable = [post for post in posts if not (post.block.gone_at or post.block.flags)]
    shared = Counter(t for post in posts for t in post.terms if t != term)
    scored = [max(_passages(post, term, shared), key=lambda pair: pair[0]) for post in quotable]
    scored.sort(key=lambda pair: -pair[0] * favour(pair[1].post))
    return (passage for _, passage in scored)


def _passages(post: Post, term: str, shared: Counter[str]) -> Iterator[tuple[float, Passage]]:
    texts = [" ".join(sentence.text.split()) for sentence in post.sentences]
    length = sum(map(len, texts))
    for at, sentence in enumerate(post.sentences):
        terms = dict(sentence.terms())
        if not (words := terms.get(term)):
            continue
        start, end = words[0].start, words[-1].start + len(words[-1].form)
        before, after = _widened(sentence.text[:start], sentence.text[end:], texts, at)
        size = len(before) + len(after)
        common = sum((shared[other] - 1) ** 0.5 for other in terms if other != term)
        # The valence is the whole post's, so the more of it a passage shows, the better they agree.
        score = (
            (1 + common / (len(terms) + 3)) * min(size / IDEAL, 1) * min(size / length, 1) ** 0.5
        )
        for flawed in (size > LONGEST, _CLUTTER.search(before + after), "?" in sentence.text):
            score *= 0.4 if flawed else 1
        yield score, Passage(post, *_trimmed(before, sentence.text[start:end], after))


def _widened(before: str, after: str, texts: Sequence[str], at: int) -> tuple[str, str]:
    """With the sentences around it that fit. A line with no full stop would run into the next."""
    first, last = at, at + 1
    room = LONGEST - len(before) - len(after)
    while last < len(texts) and len(texts[last]) < room and not texts[last - 1][-1].isalnum():
        after, room, last = f"{after} {texts[last]}", room - len(texts[last]) - 1, last + 1
    while first and len(texts[first - 1]) < room and not texts[first - 1][-1].isalnum():
        before, room, first = (
            f"{texts[first - 1]} {before}",
            room - len(texts[first - 1]),
            first - 1,
        )
    return "… " * (first > 0) + before, after + " …" * (last < len(texts))


def _trimmed(before: str, term: str, after: str) -> tuple[str, str, str]:
    room = max(LONGEST // 2, LONGEST - len(after)) + 4
    if len(before) > room:
        before = "… " + before[-room:].partition(" ")[2]
    room = LONGEST + 8 - len(before)
    return before, term, after if len(after) <= room else after[:room].rpartition(" ")[0] + " …"


def varied(passages: Iterable[Passage], taken: Sequence[Passage]) -> Passage | None:
    """One of the best, from a thread that is not `taken` yet, or else from a post that is not."""
    threads, posts = {p.post.block.thread_id for p in taken}, {p.post for p in taken}
    ranked = sorted(passages, key=lambda passage: passage.post in posts)
    fresh = (passage for passage in ranked[:3] if passage.post.block.thread_id not in threads)
    return next(fresh, ranked[0] if ranked else None)
