"""Clusters of clauses: the communities in the graph of their nearest neighbours."""

import numpy as np
from scipy import sparse

from ugcmill.annotate.themes.clauses import Array, one_hot
from ugcmill.classify.features.matrices import Sparse, unit_rows

SEED = 0
TERM_DIMENSIONS, VECTOR_DIMENSIONS = 120, 100
BY_TERMS = 0.38  # how much of a clause's meaning is taken from the other clauses with its terms
NEIGHBOURS = 20
CONTEXT = 2.5  # how much a clause takes from a like one beside it
FIRST_CLUSTERS = 80
RESOLUTION = 1.0
MIN_MIXED = 0.05  # the chance that two clauses differ in language
BLOCK = 1024  # clauses whose neighbours are looked for at once


def embed(terms: Sparse, vectors: Array | None) -> Array:
    """Place clauses by their weighted terms and, if there are any, their centred vectors."""
    by_terms = unit_rows(terms @ _components(terms, min(TERM_DIMENSIONS, terms.shape[0] // 8 + 2)))
    if vectors is None:
        return np.asarray(by_terms)
    spread, axes = np.linalg.eigh(vectors.T @ vectors)
    scale = np.maximum(spread[-VECTOR_DIMENSIONS:], 1e-3) ** -0.15
    meaning = unit_rows(vectors @ (axes[:, -VECTOR_DIMENSIONS:] * scale))
    # A term's mean over its clauses is free of how each of them is worded.
    of_terms = (terms.T @ meaning) / (terms.sum(axis=0)[:, None] + 1)
    meaning = unit_rows((1 - BY_TERMS) * meaning + BY_TERMS * unit_rows(terms @ of_terms))
    return np.asarray(unit_rows(np.hstack([0.35 * by_terms, meaning])))


def without_tone(vectors: Array, tones: Array) -> Array:
    """Take out the direction from blame to praise, which would cut every subject in two."""
    lean = tones[:, 2] - tones[:, 0]
    direction = unit_rows(((lean - lean.mean()) @ vectors)[None])
    return np.asarray(unit_rows(vectors - (vectors @ direction.T) @ direction))


def in_context(points: Array, post: Array) -> Array:
    """Draw each clause towards the like ones of its post, and most so in a short post."""
    member = one_hot(post)
    one, other = (member @ member.T).tocoo().coords
    alike = (points[one] * points[other]).sum(axis=1).clip(min=0) * (one != other)
    pull = CONTEXT * alike / np.maximum(np.bincount(post)[post[one]] - 1, 1) ** 1.5
    ties = sparse.csr_array((pull, (one, other)), shape=(len(post), len(post)), dtype=np.float32)
    return np.asarray(unit_rows(points + ties @ points))


def _components(terms: Sparse, count: int) -> Array:
    """Find the main directions among the terms, by randomised SVD."""
    basis = np.random.default_rng(SEED).standard_normal((terms.shape[1], count + 10), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(terms.T @ (terms @ basis))[0]
    reduced = terms @ basis
    return np.asarray(basis @ np.linalg.eigh(reduced.T @ reduced)[1][:, -count:])


def communities(points: Array, most: int, languages: Array | None = None) -> Array:
    """Label points of length 1 with at most so many clusters, by greedy modularity.

    With `languages`, points have neighbours in other languages too, which shared words would hide.
    """
    random = np.random.default_rng(SEED)
    neighbours = min(max(NEIGHBOURS, len(points) // 200), len(points) // 25 + 2, len(points) - 1)
    graph = _nearest(points, neighbours)
    if languages is not None:
        foreign = 1 - np.bincount(languages)[languages] / len(points)  # each one's share of others
        if foreign.mean() >= MIN_MIXED:
            graph = graph + _nearest(points, neighbours, languages) * foreign.mean()
    labels = _k_means(points, min(FIRST_CLUSTERS, len(points) // 2), random)
    labels = _merged(graph, _moved(graph, labels, random), most)
    return _moved(graph, labels, random)


def _nearest(points: Array, count: int, apart: Array | None = None) -> Sparse:
    columns, weights = [], []
    for start in range(0, len(points), BLOCK):
        alike = points[start : start + BLOCK] @ points.T
        np.fill_diagonal(alike[:, start:], -1)
        if apart is not None:
            alike[apart[start : start + BLOCK, None] == apart] = -1
        columns.append(np.argpartition(alike, -count, axis=1)[:, -count:].copy())
        weights.append(np.take_along_axis(alike, columns[-1], axis=1).clip(min=0))
    starts = np.arange(len(points) + 1) * count
    edges = np.vstack(weights).ravel(), np.vstack(columns).ravel(), starts
    graph = sparse.csr_array(edges, shape=(len(points), len(points)))
    return graph + graph.T


def _k_means(points: Array, count: int, random: np.random.Generator) -> Array:
    centres = points[random.choice(len(points), count, replace=False)]
    for _ in range(10):
        labels: Array = (points @ centres.T).argmax(axis=1)
        centres = unit_rows(one_hot(labels, count).T @ points)
    return labels


def _moved(graph: Sparse, labels: Array, random: np.random.Generator) -> Array:
    """Move each point to the cluster that it is tied to most, beyond what chance would give."""
    degrees = graph.sum(axis=1)[:, None]
    for _ in range(10):
        member = one_hot(labels)
        others = (member.T @ degrees).T - member.toarray() * degrees
        gain = (graph @ member).toarray() - RESOLUTION * degrees * others / (degrees.sum() + 1e-9)
        # Not all at once, or two neighbours would swap places for ever.
        labels = np.where(random.random(len(labels)) < 0.6, gain.argmax(axis=1), labels)
    return np.unique(labels, return_inverse=True)[1]


def _merged(graph: Sparse, labels: Array, most: int) -> Array:
    """Join clusters while they are tied more than chance would give, or are too many."""
    member = one_hot(labels)
    ties, labels = (member.T @ graph @ member).toarray(), labels.copy()
    while len(left := np.unique(labels)) > 1:
        degrees = ties.sum(axis=1)[left]
        lift = ties[np.ix_(left, left)] * degrees.sum() / (np.outer(degrees, degrees) + 1e-9)
        np.fill_diagonal(lift, -1)
        if lift.max() <= RESOLUTION and len(left) <= most:
            break
        kept, gone = left[list(np.unravel_index(lift.argmax(), lift.shape))]
        ties[kept] += ties[gone]
        ties[:, kept] += ties[:, gone]
        ties[gone] = ties[:, gone] = 0
        labels[labels == gone] = kept
    return np.unique(labels, return_inverse=True)[1]
