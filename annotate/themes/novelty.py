"""Subjects that new posts raise and earlier ones did not."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from ugcmill.annotate.themes.clauses import Array, Clauses
from ugcmill.classify.features.matrices import Sparse, unit_rows

MIN_POSTS = 4
NEIGHBOURS = 30  # posts, among which the new ones are counted
CANDIDATES = 48  # clauses whose groups are refined
MIN_SURPRISE = 14.5  # minus the logarithm of a chance
BY_TERMS = 0.25


def new_groups(
    clauses: Clauses, is_new: Array, terms: Sparse, vectors: Array | None
) -> Iterator[Array]:
    """Give groups of clauses whose nearest neighbours are new posts far more often than by chance.

    `is_new` has a truth value for each post. The most surprising group comes first.
    """
    present = is_new[np.unique(clauses.post)]
    if not MIN_POSTS <= present.sum() <= len(present) - MIN_POSTS:
        return
    scan = _Scan(clauses.post, is_new, terms, None if vectors is None else _whitened(vectors))
    seeds = np.flatnonzero(is_new[clauses.post])
    rough = np.concatenate(
        [scan.surprises(block) for block in np.array_split(seeds, len(seeds) // 256 + 1)]
    )
    found: list[tuple[float, Array]] = []
    tried = np.zeros(len(clauses), bool)
    for seed in seeds[np.argsort(-rough, kind="stable")]:
        if not tried[seed]:  # or one large subject would use up all candidates
            found.append(scan.grown(seed))
            tried[found[-1][1]] |= found[-1][0] >= MIN_SURPRISE
        if len(found) == CANDIDATES:
            break
    taken: set[int] = set()
    for surprise, rows in sorted(found, key=lambda pair: -pair[0]):
        if surprise >= MIN_SURPRISE and taken.isdisjoint(rows.tolist()):
            yield rows
        taken.update(rows.tolist())


def _whitened(vectors: Array) -> Array:
    """Damp the directions that the corpus often takes, so that a mouse at the buffet is no food."""
    spread, axes = np.linalg.eigh(vectors.T @ vectors)
    return np.asarray(unit_rows(vectors @ (axes / np.sqrt(spread + spread.mean() + 1e-6))))


class _Scan:
    def __init__(self, post: Array, is_new: Array, terms: Sparse, vectors: Array | None) -> None:
        self._post, self._terms, self._vectors = post, terms, vectors
        self._starts = np.flatnonzero(np.diff(post, prepend=-1))
        self._is_new = is_new[post[self._starts]]
        self._place = np.cumsum(np.diff(post, prepend=-1) != 0) - 1  # of each clause's post

    def _alike(self, rows: Array) -> Array:
        """Give the cosines of some clauses with all."""
        alike: Array = (self._terms[rows] @ self._terms.T).toarray()
        if self._vectors is None:
            return alike
        return np.asarray(
            BY_TERMS * alike + (1 - BY_TERMS) * (self._vectors[rows] @ self._vectors.T)
        )

    def _ranked(self, alike: Array) -> tuple[Array, Array]:
        """Give for each row of cosines the nearest posts, and the surprise of each first few."""
        by_post = np.maximum.reduceat(alike, self._starts, axis=1)
        count = min(NEIGHBOURS, by_post.shape[1])
        nearest = np.argpartition(-by_post, count - 1, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(by_post, nearest, axis=1), axis=1, kind="stable")
        nearest = np.take_along_axis(nearest, order, axis=1)
        close = np.take_along_axis(by_post, nearest, axis=1) > 0
        hits = np.cumsum(self._is_new[nearest] & close, axis=1)
        drawn = np.arange(1, nearest.shape[1] + 1)
        new, posts = self._is_new.sum(), len(self._is_new)
        chance = log_ways(new, hits) + log_ways(posts - new, drawn - hits) - log_ways(posts, drawn)
        return nearest, np.where((hits >= 0.6 * drawn) & close, -chance, 0)

    def surprises(self, rows: Array) -> Array:
        return np.asarray(self._ranked(self._alike(rows))[1].max(axis=1))

    def grown(self, seed: int) -> tuple[float, Array]:
        """Grow a group from one clause, and give how surprising it is."""
        rows, surprise = np.array([seed]), 0.0
        for _ in range(4):
            each = self._alike(rows)
            # A clause must be like the rest of the group: it is like itself in any case.
            others = (self._post[rows, None] != self._post) | (len(rows) == 1)
            alike = (each * others).sum(axis=0) / np.maximum(others.sum(axis=0), 1)
            (nearest,), (surprises,) = self._ranked(alike[None])
            surprise, posts = surprises.max(), nearest[: surprises.argmax() + 1]
            posts = posts[self._is_new[posts]]
            if len(posts) < 2:
                return 0, rows
            rows = np.array([np.where(self._place == post, alike, -1).argmax() for post in posts])
        return (float(surprise) if len(rows) >= MIN_POSTS else 0), rows


def log_ways(of: int, chosen: Array | int) -> Array:
    """Give the logarithm of a binomial coefficient."""
    return np.asarray(gammaln(of + 1) - gammaln(chosen + 1) - gammaln(of - chosen + 1))
