"""How a corpus uses its terms: which are nouns, which are names, and what each weighs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from ugcmill.annotate.themes.clauses import Clauses
from ugcmill.annotate.themes.terms import PLAIN, Word, WordLists, term_places, word_lists
from ugcmill.core.text.tokens import UNSPACED, fold

MINOR = 0.3  # the weight of a plain word or a pair of words, against a noun's 1
NAME = 0.15  # and that of a name
MIN_NOUN = 0.2  # the share of a noun's uses in which its neighbours show it to be one
MAX_LEADING = 0.65  # the share in which another content word follows it
MIN_ARTICLES = 0.15  # the share in which a noun, unlike a person's name, follows an article
MIN_POINTED = 0.06  # the share in which the product's own name follows "this"
MIN_PRODUCT = 0.08  # the share of the posts that use that name
MIN_KIND = 0.25  # the share in which a word stands before that name, to be part of it


@dataclass(slots=True)
class Usage:
    """How a term is written."""

    forms: Counter[str] = field(default_factory=Counter)
    languages: Counter[str | None] = field(default_factory=Counter)
    posts: set[int] = field(default_factory=set)
    uses: int = 0
    after_article: int = 0
    after_pointer: int = 0
    as_noun: int = 0
    leading: int = 0  # uses with a content word straight after, as an adjective or a brand has
    inside: int = 0  # uses that do not open a clause
    capitals: int = 0  # of those

    def note(self, words: list[Word], first: int, last: int, lists: WordLists) -> None:
        """Count one use of the term, which runs from one word of a clause to another."""
        word = words[first]
        before = words[first - 1].folded if word.joined else ""
        after = words[last + 1] if last + 1 < len(words) and words[last + 1].joined else None
        gap = "" if UNSPACED.match(word.form) else " "
        self.forms[word.form if first == last else word.form + gap + words[last].form] += 1
        self.uses += 1
        self.after_article += before in lists.articles
        self.after_pointer += before in lists.pointers
        self.leading += bool(after and after.term)
        self.inside += first > 0
        self.capitals += first > 0 and word.form.istitle()
        if lists.capital_nouns:
            self.as_noun += words[last].form[0].isupper() and (last > 0 or not after)
        else:
            by_next = after is not None and after.folded in lists.after_nouns
            self.as_noun += by_next or before in lists.articles or before in lists.before_nouns

    @property
    def lang(self) -> str | None:
        return self.languages.most_common(1)[0][0]

    @property
    def spelling(self) -> str:
        return self.forms.most_common(1)[0][0]

    @property
    def heading(self) -> str:
        """The spelling for a theme's name: in the plural, if people often use that."""
        usual = self.spelling
        if not word_lists(self.lang).capital_nouns and self.forms[usual.lower()] > 0.2 * self.uses:
            usual = usual.lower()
        if usual.istitle() and not (self.capitals or word_lists(self.lang).capital_nouns):
            usual = usual.lower()  # it only ever opened a clause
        return usual + "s" if self.forms[usual + "s"] >= 0.3 * self.uses else usual

    @property
    def noun_share(self) -> float:
        """Where a language has no lists, any word may be a noun."""
        lists = word_lists(self.lang)
        if not lists.articles or self.spelling in lists.qualities.values():
            return 0.6
        return (self.as_noun + 0.3) / (self.uses + 1)


class Vocabulary:
    """The terms that at least `fewest` posts use."""

    def __init__(
        self,
        clauses: Clauses,
        asked: Collection[str] = (),
        fewest: int = 2,
    ) -> None:
        """Count how clauses use their terms. `asked` are the terms of the queries."""
        counts = Counter(term for terms in clauses.terms for term in terms)
        usage: dict[str, Usage] = defaultdict(Usage)
        for post, words in zip(clauses.post.tolist(), clauses.words, strict=True):
            lang = clauses.texts[post].lang
            for term, first, last in term_places(words):
                if counts[term] >= (fewest if first == last else 3):
                    use = usage[term]
                    use.note(words, first, last, word_lists(lang))
                    use.posts.add(post)
                    use.languages[lang] += 1
        self.usage = {
            term: usage[term] for term in sorted(usage) if len(usage[term].posts) >= fewest
        }
        single = {term: use for term, use in self.usage.items() if " " not in term}
        spoken = Counter(text.lang for text in clauses.texts)
        # The language of the themes' names. The report's own goes first, if it is common.
        usual = max(spoken, key=spoken.__getitem__, default=None)
        self.lang = "en" if 4 * spoken["en"] > spoken[usual] else usual
        shares = {term: len(use.posts) / spoken[use.lang] for term, use in single.items()}
        own = {term for term, use in single.items() if _is_product(use, shares[term])}
        self.product = {*asked, *_with_variants(own | {*asked} & {*single}, single, shares)}
        self.names = {term for term, use in single.items() if _is_name(use)}
        # So is a word that often stands before the product's, as "class" in "first class lounge".
        self.names |= {
            term
            for term, use in single.items()
            if shares[term] >= MIN_PRODUCT and not self.is_quality(term)
            if not word_lists(use.lang).capital_nouns
            if sum(counts[f"{term} {own}"] for own in self.product) >= MIN_KIND * counts[term]
        }
        self.weights = {
            term: self._weight(term) * math.log(1 + len(clauses) / counts[term]) ** 0.5
            for term in self.usage
        }

    def _weight(self, term: str) -> float:
        if not (self.product.isdisjoint(term.split()) and self.names.isdisjoint(term.split())):
            return NAME
        if " " in term:
            return 1 if UNSPACED.match(term) else MINOR
        noun = 0.4 + min(self.usage[term].noun_share, 0.6)
        return noun * MINOR if term.endswith(PLAIN) else noun

    def is_quality(self, term: str) -> bool:
        """Say whether a term stands for adjectives such as clean and dirty."""
        use = self.usage[term]
        return use.spelling in word_lists(use.lang).qualities.values()

    def is_noun(self, term: str) -> bool:
        """Say whether a term, or the end of a pair, mostly stands as a noun does."""
        use = self.usage[term]
        last = self.usage.get(term.rpartition(" ")[2], use)
        if self.is_quality(term) or not word_lists(use.lang).articles:
            return True
        return (
            max(use.noun_share, last.noun_share) >= MIN_NOUN
            and use.leading <= MAX_LEADING * use.uses
        )

    def is_subject(self, term: str) -> bool:
        """Say whether a term could name a theme: it is not plain, a name or the product."""
        parts = term.split()
        if not (self.product.isdisjoint(parts) and self.names.isdisjoint(parts)):
            return False
        if UNSPACED.match(term):  # hiragana writes endings and particles
            return len(parts) == 2 and not any("\u3040" <= part < "\u30a0" for part in parts)
        use = self.usage[term]
        if word_lists(use.lang).capital_nouns and use.noun_share < 0.5:
            return False
        return not all(part.endswith(PLAIN) for part in parts)


def _with_variants(own: set[str], usage: dict[str, Usage], shares: dict[str, float]) -> set[str]:
    """Add other spellings, such as Café for Kaffee, and both parts of common compounds."""
    outlines = {term: _outline(use.spelling) for term, use in usage.items()}
    known = {outlines[term] for term in own}
    for ending in sorted(
        outlines[term] for term in own if word_lists(usage[term].lang).capital_nouns
    ):
        for term, outline in outlines.items():
            if shares[term] >= MIN_PRODUCT / 2 and outline.endswith(ending):
                known |= {outline, outline.removesuffix(ending)}
    return own | {term for term, outline in outlines.items() if outline in known and outline[3:]}


def _outline(spelling: str) -> str:
    return re.sub(r"(.)\1+", r"\1", fold(spelling).replace("c", "k"))


def _is_product(use: Usage, share: float) -> bool:
    """Say whether a term names the product, as "this hotel" or a common abbreviation does."""
    pointed = use.after_pointer >= max(4, MIN_POINTED * use.uses)
    shouted = use.spelling.isupper() and share >= 3 * MIN_PRODUCT
    return (pointed and share >= MIN_PRODUCT) or shouted


def _is_name(use: Usage) -> bool:
    """Say whether a term is the name of a person, a brand or a place."""
    bare = use.after_article < MIN_ARTICLES * use.uses
    if use.spelling.isupper():
        return 2 * use.leading > use.uses or (bare and use.uses > 5)
    if word_lists(use.lang).capital_nouns:
        return False
    return use.capitals > 0.75 * use.inside
