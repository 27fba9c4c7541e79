"""How a corpus's themes change as it grows: old ones stay, and others join them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ugcmill.annotate.themes.clauses import Array, Clauses
from ugcmill.annotate.themes.discovery import (
    MAX_THEMES,
    Describer,
    find_themes,
    theme_name,
    with_themes,
)
from ugcmill.annotate.themes.model import Theme, ThemeModel, likeness
from ugcmill.annotate.themes.novelty import new_groups
from ugcmill.annotate.themes.vocabulary import Vocabulary
from ugcmill.classify.features.matrices import unit_rows

MAX_NEW = 3  # subjects, from one batch of posts
SAME = 0.62  # the cosine from which two themes are one
LEAST = 0.33  # the lowest fit that a new subject may ask of a clause

Encode = Callable[[Sequence[str]], Array]


def with_more_themes(model: ThemeModel, clauses: Clauses, vocabulary: Vocabulary) -> ThemeModel:
    """Add the themes that a larger sample shows and the model lacks."""
    found = find_themes(clauses, vocabulary, model.centre)
    known = {term for theme in model.themes for term in theme.keywords}
    named = [theme for theme in model.themes if theme.name]
    fresh = [
        theme
        for theme in found.themes
        if theme.name and known.isdisjoint(theme.heads) and not _is_known(theme, named)
    ]
    general = [theme for theme in found.themes if not theme.name and not _is_known(theme, named)]
    kept = replace(model, themes=named, centre=found.centre)
    return with_themes(kept, fresh[: max(0, MAX_THEMES - len(named))] + general, vocabulary)


def with_vectors(model: ThemeModel, clauses: Clauses) -> ThemeModel:
    """Give themes that were found without the encoder the vectors of their clauses."""
    assert clauses.vectors is not None
    fits = model.fits(clauses)
    members = (model.assign(clauses) > 0) | ((fits == fits.max(axis=1, keepdims=True)) & (fits > 0))
    model = replace(model, centre=clauses.vectors.mean(axis=0))
    vectors = unit_rows(members.T.astype(np.float32) @ model.centred(clauses))
    pairs = zip(model.themes, vectors, strict=True)
    return replace(model, themes=[replace(theme, vector=vector) for theme, vector in pairs])


def with_new_subjects(
    model: ThemeModel,
    clauses: Clauses,
    vocabulary: Vocabulary,
    is_new: Array,
    latest: dict[str, Any],
    encode: Encode | None = None,
) -> ThemeModel:
    """Add the subjects that the posts marked in `is_new` raise, and the others hardly do."""
    terms, vectors = clauses.weighted(vocabulary.weights), model.centred(clauses)
    describer, before = Describer(clauses, vocabulary, terms, vectors), len(model.themes)
    for rows in new_groups(clauses, is_new, terms, vectors):
        theme = describer.centre(rows)
        named = [other for other in model.themes if other.name]
        if _is_known(theme, named) or not describer.is_shared(rows):
            continue
        # Another airline or shop is no new subject.
        if sum(not clauses.terms[row].isdisjoint(vocabulary.names) for row in rows) > len(rows) / 2:
            continue
        if not (words := _own_words(clauses, rows, is_new, vocabulary, theme, model, encode)):
            continue
        lang = clauses.texts[clauses.post[rows[0]]].lang
        name = theme_name(list(words.values())[:3], lang)
        theme = replace(theme, name=name, keywords=words, heads=[*words][:3], new_in=latest)
        fits = with_themes(model, [theme], vocabulary).fits(clauses)[:, -1]
        earlier = fits[~is_new[clauses.post]].max()
        least = max(LEAST, min(earlier + 0.01, 0.98 * np.quantile(fits[rows], 0.25)))
        model = with_themes(model, [replace(theme, least=float(least))], vocabulary)
        if len(model.themes) == before + MAX_NEW:
            break
    return model


def _own_words(
    clauses: Clauses,
    rows: Array,
    is_new: Array,
    vocabulary: Vocabulary,
    theme: Theme,
    model: ThemeModel,
    encode: Encode | None,
) -> dict[str, str]:
    """Give the words that set a group apart, with their spelling: the most telling first."""
    local = Vocabulary(clauses.only(rows), vocabulary.product, fewest=1)
    earlier = Counter(
        term for row in np.flatnonzero(~is_new[clauses.post]) for term in clauses.terms[row]
    )
    scores = {
        term: len(use.posts) * (1 if local.is_noun(term) else 0.6)
        for term, use in local.usage.items()
        if " " not in term and earlier[term] < len(use.posts)
        if local.is_subject(term) and term not in vocabulary.names
    }
    if encode and scores and theme.vector is not None:
        vectors = encode([local.usage[term].spelling for term in scores])
        alike = (unit_rows(vectors - model.centre) @ theme.vector).clip(min=0).tolist()
        scores = {t: score**0.5 * a**2 for (t, score), a in zip(scores.items(), alike, strict=True)}
    best = max(scores.values(), default=0)
    ranked = sorted(scores, key=lambda term: -scores[term])
    return {term: local.usage[term].heading for term in ranked[:6] if scores[term] > 0.4 * best}


def _is_known(theme: Theme, others: Sequence[Theme]) -> bool:
    return any(likeness(theme, other) >= SAME for other in others)
