"""Posts read into terms, less boilerplate and people's names."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from ugcmill.annotate.themes.words import Sentence, languages, read_sentence, split_sentences
from ugcmill.classify.features.lexicon import WORD, fold, word_lists
from ugcmill.storage.posts.read import StoredBlock

MAX_CHARACTERS = 4000  # of one post
MIN_POSTS = 3  # by different writers, for a term to count
MIN_REPEATS = 3  # posts with the same sentence, for it to be boilerplate
MIN_ARTICLES = 0.15  # share of its uses in which a noun, unlike a name, follows an article
MIN_NOUN = 0.25  # share of a noun's uses in which its neighbours show it to be one
MAX_LEADING = 0.7  # share of a noun's uses
MIN_ELSEWHERE = 0.3  # of the posts that an even spread would put outside a term's main thread
_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True, slots=True, eq=False)
class Post:
    block: StoredBlock
    sentences: tuple[Sentence, ...]
    terms: frozenset[str]
    lang: str
    title: frozenset[str]  # its stems


@dataclass(slots=True)
class Usage:
    """How a term is written."""

    forms: Counter[str] = field(default_factory=Counter)
    after_article: int = 0
    as_noun: int = 0
    leading: int = 0  # uses with a telling word straight after, as an adjective has
    inside: int = 0  # uses that do not open a sentence
    capitals: int = 0  # of those

    @property
    def article_share(self) -> float:
        return self.after_article / self.forms.total()

    @property
    def noun_share(self) -> float:
        return self.as_noun / self.forms.total()

    @property
    def is_noun(self) -> bool:
        return self.noun_share >= MIN_NOUN and self.leading <= MAX_LEADING * self.forms.total()


def _language(block: StoredBlock) -> str:
    return block.lang or word_lists().likely_language(
        list(map(fold, WORD.findall(block.own_text[:400])))
    )


def _outline(sentence: str) -> tuple[str, ...] | None:
    """What the variants of "Sent from my X using Y" have in common."""
    words = _LETTERS.findall(sentence.lower())
    return (*words[:3], *words[-2:]) if len(words) > 3 else None


@lru_cache(maxsize=64)
def _title_stems(title: str, lang: str) -> frozenset[str]:
    return frozenset(word.stem for word in read_sentence(title[:MAX_CHARACTERS], lang).words)


def _read(blocks: Iterable[StoredBlock]) -> list[Post]:
    known = [(block, lang) for block in blocks if (lang := _language(block)) in languages()]
    texts = [split_sentences(block.own_text[:MAX_CHARACTERS]) for block, _ in known]
    outlines = [list(map(_outline, text)) for text in texts]
    repeats = Counter(outline for each in outlines for outline in set(each) if outline)
    posts = []
    for (block, lang), text, each in zip(known, texts, outlines, strict=True):
        counts = [repeats[outline] if outline else 1 for outline in each]
        # A post's rarest sentence is its message, however many others say it too.
        most = max(MIN_REPEATS - 1, min(counts, default=0))
        own = (sentence for sentence, count in zip(text, counts, strict=True) if count <= most)
        sentences = tuple(read_sentence(sentence, lang) for sentence in own)
        terms = frozenset(term for sentence in sentences for term, _ in sentence.terms())
        posts.append(Post(block, sentences, terms, lang, _title_stems(block.title or "", lang)))
    return posts


def users(posts: Iterable[Post]) -> dict[str, list[Post]]:
    """The posts that use each term."""
    found = defaultdict(list)
    for post in posts:
        for term in post.terms:
            found[term].append(post)
    return found


def thread_sizes(posts: Iterable[Post]) -> Counter[str]:
    return Counter(post.block.thread_id for post in posts)


def is_dominant(thread: str, threads: Counter[str]) -> bool:
    """What a thread with over a third of the posts talks about is what people talk about."""
    return 3 * threads[thread] > threads.total()


def is_shared(posts: Sequence[Post], threads: Counter[str]) -> bool:
    """Whether these are more than one thread's or one writer's, given the sizes of all threads."""
    if len({post.block.author or post.block.id for post in posts}) < MIN_POSTS:
        return False
    ((main, inside),) = thread_sizes(posts).most_common(1)
    even = len(posts) * (1 - threads[main] / threads.total())
    return is_dominant(main, threads) or len(posts) - inside >= MIN_ELSEWHERE * even


class Vocabulary:
    def __init__(self, blocks: Iterable[StoredBlock], authors: Mapping[str, Collection[str]]):
        """`authors` has the real names of those who write in each thread."""
        self.posts = {post.block.id: post for post in _read(blocks)}
        common = {t: ps for t, ps in users(self.posts.values()).items() if len(ps) >= MIN_POSTS}
        self.usage = {term: Usage() for term in common}
        for post in self.posts.values():
            for sentence in post.sentences:
                self._note(sentence)
        names = {
            thread: {part for name in map(fold, each) for part in (name, *_LETTERS.findall(name))}
            for thread, each in authors.items()
        }
        people = {t for t in common if " " not in t and self._is_person(t, common[t], names)}
        self.usage = {t: u for t, u in self.usage.items() if people.isdisjoint(t.split())}

    def _note(self, sentence: Sentence) -> None:
        leading = {word for word, after in pairwise(sentence.words) if after.after_word}
        for term, words in sentence.terms():
            if usage := self.usage.get(term):
                first = words[0]
                usage.forms[" ".join(word.form for word in words)] += 1
                usage.after_article += first.after_article
                usage.as_noun += first.as_noun
                usage.leading += words[-1] in leading
                usage.inside += first.start > 0
                usage.capitals += first.start > 0 and first.form.istitle()

    def _is_person(self, term: str, posts: Sequence[Post], names: Mapping[str, set[str]]) -> bool:
        """It takes no article, and has a capital or names someone in the threads that use it."""
        usage = self.usage[term]
        forms = set(map(fold, usage.forms))
        named = sum(not forms.isdisjoint(names.get(post.block.thread_id, ())) for post in posts)
        suspect = 4 * named >= len(posts) or 2 * usage.capitals > usage.inside
        return suspect and usage.article_share < MIN_ARTICLES

    def of(self, blocks: Iterable[StoredBlock]) -> list[Post]:
        """Less those in a language that there are no word lists for."""
        return [self.posts[block.id] for block in blocks if block.id in self.posts]

    def spelling(self, term: str) -> str:
        return self.usage[term].forms.most_common(1)[0][0]
