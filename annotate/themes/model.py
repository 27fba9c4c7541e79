"""A corpus's themes, and which clauses belong to each."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ugcmill.annotate.themes.clauses import Array, Clauses, one_hot
from ugcmill.classify.features.matrices import unit_rows

BY_TERMS = 0.3  # the share of a clause's fit that its terms decide, where it has a vector too
SURE = 0.36  # the fit from which a clause needs no keyword
WITH_KEYWORD = 0.25  # the fit that will do with one
WITH_NAME = 0.08  # or with a word of the theme's name
ALONE = 0.12  # and for a post that has no other theme
OPENING = 1.4  # the weight of a post's first clause


@dataclass(frozen=True, slots=True)
class Theme:
    """The centre of some clauses."""

    name: str  # empty for talk of nothing in particular, which draws such clauses from the themes
    terms: dict[str, float]  # a vector of length 1
    vector: Array | None = None
    keywords: dict[str, str] = field(default_factory=dict)  # terms of its own, and their spelling
    heads: Sequence[str] = ()  # those of them that its name is made of
    least: float | None = None  # for a theme of a few examples: the fit that any clause needs
    new_in: dict[str, Any] | None = None  # for a new subject: the filter for the posts it came with


@dataclass(frozen=True, slots=True)
class ThemeModel:
    themes: Sequence[Theme] = ()
    weights: dict[str, float] = field(default_factory=dict)  # of the themes' terms
    centre: Array | None = None  # the mean vector of all clauses

    def as_json(self) -> dict[str, Any]:
        """Give the model as plain values, which `from_json` reads."""
        plain = (asdict(replace(theme, vector=None)) for theme in self.themes)
        themes = [
            p | {"vector": _listed(t.vector)} for p, t in zip(plain, self.themes, strict=True)
        ]
        return {"themes": themes, "weights": self.weights, "centre": _listed(self.centre)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ThemeModel":
        """Read what `as_json` gave."""
        themes = [Theme(**each | {"vector": _array(each["vector"])}) for each in stored["themes"]]
        return cls(themes, stored["weights"], _array(stored["centre"]))

    def centred(self, clauses: Clauses) -> Array | None:
        """Give the clauses' vectors as the themes hold theirs, if both have any."""
        if self.centre is None or clauses.vectors is None:
            return None
        encoded = clauses.vectors.any(axis=1, keepdims=True)
        return np.asarray(unit_rows((clauses.vectors - self.centre) * encoded))

    def fits(self, clauses: Clauses) -> Array:
        """Give the cosine of each clause with each theme."""
        columns = {term: column for column, term in enumerate(self.weights)}
        centres = np.zeros((len(columns), len(self.themes)), np.float32)
        for at, theme in enumerate(self.themes):
            centres[[columns[term] for term in theme.terms], at] = list(theme.terms.values())
        fits: Array = clauses.weighted(self.weights) @ centres
        if (vectors := self.centred(clauses)) is not None:
            for at, theme in enumerate(self.themes):
                if theme.vector is not None:
                    fits[:, at] = BY_TERMS * fits[:, at] + (1 - BY_TERMS) * (vectors @ theme.vector)
        return fits

    def _needed(self, clauses: Clauses) -> Array:
        """Give the fit that each clause needs for each theme that is not its nearest."""
        owners = {
            term: (at, WITH_NAME if term in theme.heads else WITH_KEYWORD)
            for at, theme in enumerate(self.themes)
            for term in theme.keywords
        }
        needed = np.tile([theme.least or np.inf for theme in self.themes], (len(clauses), 1))
        for row, terms in enumerate(clauses.terms):
            for at, fit in (owners[term] for term in terms if term in owners):
                needed[row, at] = min(needed[row, at], fit)
        return needed

    def assign(self, clauses: Clauses) -> Array:
        """Give the fit of each clause with each theme that it belongs to, and else 0."""
        fits = self.fits(clauses)
        if not fits.size:
            return fits
        # A theme of a few examples takes no clause from another, so old counts stay as they were.
        competing = np.where([theme.least is None for theme in self.themes], fits, -np.inf)
        named = np.array([bool(theme.name) and theme.least is None for theme in self.themes])
        best = (competing == competing.max(axis=1, keepdims=True)) & named
        belongs = (best & (fits >= SURE)) | (fits >= self._needed(clauses))
        # A post with no clear theme takes its nearest one.
        near = np.where(best & (fits >= ALONE), fits, 0)
        nearest = np.zeros(len(clauses.texts), fits.dtype)
        np.maximum.at(nearest, clauses.post, near.max(axis=1))
        nearest[clauses.post[(belongs & named).any(axis=1)]] = np.inf
        belongs |= (near > 0) & (near >= nearest[clauses.post, None])
        return np.where(belongs, fits, 0)


def _listed(vector: Array | None) -> list[float] | None:
    return None if vector is None else [round(value, 5) for value in vector.tolist()]


def _array(values: list[float] | None) -> Array | None:
    return None if values is None else np.array(values, np.float32)


def likeness(one: Theme, other: Theme) -> float:
    """Give the cosine of two themes."""
    if one.vector is not None and other.vector is not None:
        return float(one.vector @ other.vector)
    return sum(weight * other.terms.get(term, 0) for term, weight in one.terms.items())


def prominence(fits: Array, clauses: Clauses) -> Array:
    """Give how much each post is about each theme. Long clauses and its first one count more."""
    sizes = np.sqrt([end - start for start, end in clauses.spans])
    sizes *= np.where(np.diff(clauses.post, prepend=-1), OPENING, 1)
    return np.asarray(one_hot(clauses.post, len(clauses.texts)).T @ (fits**2 * sizes[:, None]))
