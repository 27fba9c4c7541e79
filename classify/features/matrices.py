"""Sparse matrices of texts by their terms, and rows of unit length."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array

from ugcmill.classify.features.ngrams import BATCH, present_terms, readable
from ugcmill.core.batches import batched

Sparse: TypeAlias = Any  # SciPy has no types


def presence(
    documents: Iterable[Iterable[str]], columns: Mapping[str, int], dtype: DTypeLike = float
) -> Sparse:
    """Give a 0/1 matrix of documents, each with distinct terms, by the terms that have a column."""
    rows = [sorted(columns[term] for term in each if term in columns) for each in documents]
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    found = np.fromiter(chain.from_iterable(rows), np.int32)
    return csr_array((np.ones(len(found), dtype), found, ends), shape=(len(rows), len(columns)))


def ngram_presence(texts: Sequence[str], *, topical: bool = False) -> Sparse:
    """Give a 0/1 matrix of texts by the ids of the hashed n-grams that they hold."""
    found = [
        present_terms([readable(text) for text in batch], topical=topical)
        for batch in batched(texts, BATCH)
    ]
    sizes = np.concatenate([np.bincount(rows) for rows, _ in found])
    ids = np.concatenate([ids for _, ids in found]).astype(np.int32)
    ends = np.append(0, sizes).cumsum(dtype=np.int32)
    return csr_array((np.ones(len(ids), np.float32), ids, ends))


def unit_rows(matrix: Any) -> Any:
    """Scale each row of a dense or sparse matrix to length 1. A row of zeros stays."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix
