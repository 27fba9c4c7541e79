"""The trained weights of hashed terms, whichever way the terms were cut from the text."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.model import Floats, Indices

NEGLIGIBLE = 0.02  # such a term moves the log-odds of a usual text by about 0.001


@dataclass(frozen=True, eq=False)
class HashedWeights:
    """A linear model, stored sparsely and at half precision."""

    TERM_IDS: ClassVar[int]  # the size of the hash space

    terms: NDArray[np.uint32]
    weights: NDArray[np.float16]
    bias: float

    def __post_init__(self) -> None:
        if not np.isfinite(self.weights).all():
            raise ValueError("a weight is not a number")

    @classmethod
    def of(cls, terms: Indices, weights: Floats, bias: float) -> Self:
        """Make the model with these weights, less the negligible ones."""
        used = np.abs(weights) >= NEGLIGIBLE
        return cls(terms[used].astype(np.uint32), weights[used].astype(np.float16), bias)

    @cached_property
    def _weight_of(self) -> NDArray[np.float16]:
        table = np.zeros(self.TERM_IDS, dtype=self.weights.dtype)
        table[self.terms] = self.weights
        return table
