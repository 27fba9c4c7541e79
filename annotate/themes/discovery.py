"""Finding themes in a sample of posts, and naming them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ugcmill.annotate.themes.clauses import Array, Clauses
from ugcmill.annotate.themes.clusters import communities, embed, in_context, without_tone
from ugcmill.annotate.themes.model import Theme, ThemeModel, likeness
from ugcmill.annotate.themes.terms import PLAIN
from ugcmill.annotate.themes.vocabulary import Vocabulary
from ugcmill.classify.features.matrices import Sparse, unit_rows

MAX_THEMES, MAX_CLUSTERS = 30, 45
MIN_WRITERS = 3
TERMS = 100  # that a theme keeps
KEYWORDS = 12  # in each language
MIN_OWN = 0.42  # the share of a keyword's uses that are in its theme
MIN_COVERED = 0.15  # the share of a theme's clauses that hold a keyword
MAX_NAMING = 0.6  # the share that may name the product, a brand or a place
SECOND = 0.45  # how often a second keyword stands without the first, for the name to have both
MIN_COMMON = 0.05  # the share of the posts from which a word can be a theme without a cluster
PART_OF = 0.62  # the likeness from which a theme can be part of another
MIN_ELSEWHERE = 0.3  # of the posts that an even spread would put outside a theme's main thread


def find_themes(
    clauses: Clauses, vocabulary: Vocabulary, centre: Array | None = None
) -> ThemeModel:
    """Cluster clauses into themes. The same clauses always give the same themes."""
    if centre is None and clauses.vectors is not None and len(clauses):
        centre = clauses.vectors.mean(axis=0)
    model = ThemeModel((), vocabulary.weights, centre)
    terms, vectors = clauses.weighted(vocabulary.weights), model.centred(clauses)
    # With no vector and no shared word, a clause is like no other.
    rows = np.flatnonzero(terms.sum(axis=1)) if vectors is None else np.arange(len(clauses))
    if len(rows) < 2 * MIN_WRITERS or not vocabulary.weights:
        return replace(model, weights={})
    toneless = vectors
    if vectors is not None and clauses.tones is not None:
        toneless = without_tone(vectors, clauses.tones)
    points = embed(terms[rows], None if toneless is None else toneless[rows])
    points = in_context(points, clauses.post[rows])
    labels = communities(
        points, MAX_CLUSTERS, None if vectors is None else clauses.languages()[rows]
    )
    groups = [rows[labels == label] for label in np.argsort(-np.bincount(labels), kind="stable")]
    describer = Describer(clauses, vocabulary, terms, vectors)
    themes = describer.themes(groups)
    if (joined_groups := describer.with_parts_joined(groups, themes)) is not None:
        themes = describer.themes(joined_groups)
    left_over = map(describer.of_term, _left_over(themes, vocabulary, len(clauses.texts)))
    themes += {theme.name: theme for theme in left_over if theme}.values()
    return with_themes(replace(model, weights={}), _largest(themes, vocabulary), vocabulary)


def _left_over(themes: Sequence[Theme], vocabulary: Vocabulary, posts: int) -> list[str]:
    """List common subjects that no cluster has to itself, such as a quality of many things."""
    heads = {word for theme in themes for term in theme.heads for word in term.split()}
    taken = {word for theme in themes for term in theme.keywords for word in term.split()}
    return [
        term
        for term, use in vocabulary.usage.items()
        if len(use.posts) >= _common(posts) and " " not in term
        if use.lang == vocabulary.lang
        if term not in (heads if vocabulary.is_quality(term) else taken)
        if vocabulary.is_subject(term) and use.noun_share >= 0.5
    ]


def _common(posts: int) -> float:
    return max(2 * MIN_WRITERS, MIN_COMMON * posts)


def _largest(themes: Sequence[Theme], vocabulary: Vocabulary) -> list[Theme]:
    """Rank themes by size. Those beyond the limit lose their names."""

    def size(theme: Theme) -> int:
        return len({post for term in theme.keywords for post in vocabulary.usage[term].posts})

    ranked = sorted(themes, key=size, reverse=True)
    return ranked[:MAX_THEMES] + [Theme("", t.terms, t.vector) for t in ranked[MAX_THEMES:]]


def with_themes(model: ThemeModel, themes: Sequence[Theme], vocabulary: Vocabulary) -> ThemeModel:
    """Add themes to a model, each with a name and keywords that no other has."""
    kept = list(model.themes)
    heads = {term for theme in themes for term in theme.heads}
    for theme in themes:
        taken = heads.difference(theme.heads).union(*(other.keywords for other in kept))
        keywords = {term: form for term, form in theme.keywords.items() if term not in taken}
        names = {other.name.casefold() for other in kept}
        name, number = theme.name, 1
        while name and name.casefold() in names:
            name = f"{theme.name} {(number := number + 1)}"
        kept.append(replace(theme, name=name, keywords=keywords))
    weights = {term: vocabulary.weights[term] for theme in themes for term in theme.terms}
    return ThemeModel(kept, dict(sorted((weights | model.weights).items())), model.centre)


def without_boilerplate(clauses: Clauses) -> Clauses:
    """Leave out what posts repeat beside their own words, such as a signature."""
    outlines = [
        tuple(word.folded for word in (*words[:3], *words[-2:])) if len(words) > 3 else None
        for words in clauses.words
    ]
    posts = clauses.post.tolist()
    repeats = Counter(outline for outline, _ in set(zip(outlines, posts, strict=True)) if outline)
    counts = np.array([repeats[outline] if outline else 0 for outline in outlines])
    # A post's rarest clause is its message, however many others say it too.
    rarest = np.full(len(clauses.texts), len(clauses))
    np.minimum.at(rarest, clauses.post, counts)
    last = np.diff(clauses.post, append=-1) != 0
    return clauses.only(np.flatnonzero(~last | (counts <= np.maximum(2, rarest[clauses.post]))))


class Describer:
    """Makes a theme of any group of a sample's clauses."""

    def __init__(
        self, clauses: Clauses, vocabulary: Vocabulary, terms: Sparse, vectors: Array | None
    ) -> None:
        self._clauses, self._vocabulary = clauses, vocabulary
        self._terms, self._vectors = terms, vectors
        self._names = list(vocabulary.weights)
        self._held = (terms > 0).astype(np.float32)
        self._uses = self._held.sum(axis=0)
        names = vocabulary.product | vocabulary.names
        self._names_any = np.array([not terms.isdisjoint(names) for terms in clauses.terms], float)
        self._common_subjects = {
            term
            for term, use in vocabulary.usage.items()
            if len(use.posts) >= _common(len(clauses.texts)) and vocabulary.is_subject(term)
        }
        self._threads = Counter(text.thread for text in clauses.texts)

    def _counts(self, rows: Array) -> Array:
        """Count for each term the clauses among these that hold it."""
        return np.asarray(self._held[rows].sum(axis=0))

    def themes(self, groups: Sequence[Array]) -> list[Theme]:
        """Describe groups of clauses. One gets a name only if several people share its subject."""
        most = np.max([self._counts(group) for group in groups], axis=0)
        return [self._theme(group, most) for group in groups]

    def with_parts_joined(
        self, groups: Sequence[Array], themes: Sequence[Theme]
    ) -> list[Array] | None:
        """Join groups with one main word, and a group to a like one whose word it uses more."""
        columns = {term: column for column, term in enumerate(self._names)}
        named = [at for at, theme in enumerate(themes) if theme.name]
        parts = {at: [group] for at, group in enumerate(groups)}
        for at in named[::-1]:
            counts = self._counts(groups[at])
            uses = {
                other: counts[columns[themes[other].heads[0]]] for other in named if other in parts
            }
            whole = max(uses, key=lambda other: (uses[other], other == at))
            twins = (o for o in uses if o != at and themes[o].heads[0] == themes[at].heads[0])
            if (twin := next(twins, None)) is not None:
                parts[twin] += parts.pop(at)
            elif whole != at and likeness(themes[at], themes[whole]) >= PART_OF:
                parts[whole] += parts.pop(at)
        return list(map(np.concatenate, parts.values())) if len(parts) < len(groups) else None

    def _theme(self, rows: Array, most: Array) -> Theme:
        """Make a theme of some clauses. `most` has each term's highest count in any group."""
        theme, usage = self.centre(rows), self._vocabulary.usage
        said = [self._clauses.terms[row] for row in rows]
        keywords = self._keywords(rows, most)
        keyed = rows[[not terms.isdisjoint(keywords) for terms in said]]
        if len(keyed) < MIN_COVERED * len(rows) or not self.is_shared(keyed):
            return theme
        heads = self._heads(keywords, said)
        # If those who write the usual language name nothing here, the others name the product.
        usual = [
            self._clauses.texts[p].lang == self._vocabulary.lang for p in self._clauses.post[rows]
        ]
        if usage[next(iter(heads))].lang != self._vocabulary.lang and sum(usual) >= 0.1 * len(rows):
            return theme
        if self._names_any[rows].mean() > max(
            MAX_NAMING, 1.3 * sum(keywords[t] for t in heads) / len(rows)
        ):
            return theme
        if self._vectors is None:  # words alone bring strangers together too
            strangers = self._common_subjects - {w for term in keywords for w in term.split()}
            others = rows[[terms.isdisjoint(strangers) for terms in said]]
            theme = self.centre(np.concatenate([keyed, keyed, others]))
        name = theme_name(
            [usage[phrase].heading for phrase in heads.values()], usage[next(iter(heads))].lang
        )
        spelled = {term: usage[term].spelling for term in keywords}
        return replace(theme, name=name, keywords=spelled, heads=[*heads])

    def of_term(self, term: str) -> Theme | None:
        """Describe the clauses that hold a term, if it is a subject that several people share."""
        vocabulary = self._vocabulary
        rows = np.flatnonzero([term in terms for terms in self._clauses.terms])
        phrase = self._phrase(term, [self._clauses.terms[row] for row in rows])
        is_setting = self._is_setting(self._names.index(term)) and not vocabulary.is_quality(term)
        if is_setting or not (vocabulary.is_noun(phrase) and self.is_shared(rows)):
            return None
        name = vocabulary.usage[phrase].heading
        return replace(
            self.centre(rows), name=theme_name([name], None), keywords={term: name}, heads=[term]
        )

    def centre(self, rows: Array) -> Theme:
        """Give the centre of some clauses, as a theme with no name."""
        sums = self._terms[rows].sum(axis=0)
        top = [column for column in np.argsort(-sums, kind="stable")[:TERMS] if sums[column]]
        weights = zip(top, unit_rows(sums[None, top])[0].tolist(), strict=True)
        vector = (
            None if self._vectors is None else unit_rows(self._vectors[rows].sum(axis=0)[None])[0]
        )
        return Theme("", {self._names[column]: weight for column, weight in weights}, vector)

    def _keywords(self, rows: Array, most: Array) -> dict[str, int]:
        """Give the terms that these clauses use and others seldom do, with their counts."""
        counts, vocabulary = self._counts(rows), self._vocabulary
        own = counts / (self._uses + 1)
        typical = (counts >= most) & (counts >= 0.5 * len(rows)) & (own >= MIN_OWN / 2)
        candidates = np.flatnonzero(((own >= MIN_OWN) | typical) & (counts >= MIN_WRITERS))
        scores: dict[int, float] = {
            column: counts[column] * own[column] ** 0.5 * (1 if vocabulary.is_noun(term) else 0.4)
            for column in candidates.tolist()
            if vocabulary.is_subject(term := self._names[column])
            if not (self._stands_alone(column) and counts[column] < 0.4 * len(rows))
        }
        # Names are in one language, if the theme has words in it.
        usual = {c for c in scores if vocabulary.usage[self._names[c]].lang == vocabulary.lang}
        ranked = sorted(scores, key=lambda column: -scores[column] * (12 if column in usual else 1))
        larger = np.flatnonzero((own >= MIN_OWN) & (counts > 0.8 * counts[ranked[:1]].sum()))
        left_out = (
            c for c in larger.tolist() if c not in scores and vocabulary.is_subject(self._names[c])
        )
        if any(map(self._is_setting, left_out)):
            return {}  # it tells where and when, and its other words are strangers to each other
        found = ranked[:1]
        for column in ranked[1:]:
            term = self._names[column]
            lang = vocabulary.usage[term].lang
            alike = sum(vocabulary.usage[self._names[other]].lang == lang for other in found)
            if alike == KEYWORDS or scores[column] < 0.04 * scores[ranked[0]]:
                continue
            fresh = all(self._names[other] not in term.split() for other in found)
            if fresh and vocabulary.is_noun(term) and self._goes_with(column, found):
                found.append(column)
        return {self._names[column]: int(counts[column]) for column in found}

    def _stands_alone(self, column: int) -> bool:
        """Say whether a common word belongs to no one subject, as a quality or a setting."""
        term = self._names[column]
        if len(self._vocabulary.usage[term].posts) < _common(len(self._clauses.texts)):
            return False
        return self._vocabulary.is_quality(term) or self._is_setting(column)

    def _is_setting(self, column: int) -> bool:
        """Say whether a word mostly stands beside a name, as in "Oslo airport"."""
        beside = (self._held.T @ self._names_any)[column] / self._uses[column]
        return bool(beside > max(0.5, 1.3 * self._names_any.mean()))

    def _goes_with(self, column: int, others: list[int]) -> bool:
        """Say whether a term shares the others' subject. Without vectors, they must co-occur."""
        if self._vectors is not None:
            return True
        beside = self._held[:, others].sum(axis=1) > 0
        together = (self._held.T @ beside)[column]
        return bool(together >= max(3, max(0.2, 1.5 * beside.mean()) * self._uses[column]))

    def is_shared(self, rows: Array) -> bool:
        """Say whether these are more than one writer's, and more than one small thread's."""
        texts = {post: self._clauses.texts[post] for post in self._clauses.post[rows].tolist()}
        if len({text.author or post for post, text in texts.items()}) < MIN_WRITERS:
            return False
        ((main, inside),) = Counter(text.thread for text in texts.values()).most_common(1)
        share = self._threads[main] / self._threads.total()
        return share > 1 / 3 or len(texts) - inside >= MIN_ELSEWHERE * len(texts) * (1 - share)

    def _heads(self, keywords: dict[str, int], said: Collection[set[str]]) -> dict[str, str]:
        """Choose the main keyword and perhaps a second, each with its usual phrase."""
        usage = self._vocabulary.usage
        first, *others = keywords
        heads = {first: self._phrase(first, said)}
        rest = [terms for terms in said if first not in terms]
        for term in others[:4]:
            if sum(term in terms for terms in rest) >= SECOND * keywords[first]:
                phrase = self._phrase(term, rest)
                if usage[term].lang == usage[first].lang and not _overlap(phrase, heads[first]):
                    return heads | {term: phrase}
        return heads

    def _phrase(self, term: str, said: Collection[set[str]]) -> str:
        holding = [terms for terms in said if term in terms]
        pairs = Counter(
            pair for terms in holding for pair in terms if " " in pair and term in pair.split()
        )
        known = (pair for pair in sorted(pairs) if pair in self._vocabulary.usage)
        best = max(filter(self._vocabulary.is_subject, known), key=pairs.__getitem__, default=term)
        least = 0.6 if PLAIN in best else 0.4
        return best if pairs[best] >= least * len(holding) else term


_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "it": "e", "nl": "en", "pt": "e"}


def theme_name(phrases: Sequence[str], lang: str | None) -> str:
    """Make a name of one or more phrases: "Ants, flies and mice"."""
    first = ", ".join(phrases[:-1])
    name = f"{first} {_AND.get(lang or '', '/')} {phrases[-1]}" if first else phrases[0]
    return name if name[1:2].isupper() else name[0].upper() + name[1:]  # but "iPhone"


def _overlap(one: str, other: str) -> bool:
    """Say whether two terms share a word, or a part of one, as Mail and Email do."""
    return any(a[:5] in b or b[:5] in a for a in one.split() for b in other.split())
