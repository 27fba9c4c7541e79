"""py3langid and langdetect, loaded in a small part of the time that their own loaders take."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import atomic_write

_ARRAYS = ("weights", "priors", "codes", "moves", "rows", "features")  # in py3langid's order


@cache
def py3langid_identifier() -> Any:
    """Load py3langid's identifier, which gives probabilities."""
    from py3langid import __version__
    from py3langid.langid import LanguageIdentifier

    try:
        model = _cached_model(user_cache_path("ugcmill") / f"py3langid-{__version__}.npy")
    except (OSError, RuntimeError, UgcmillError):  # no home folder, or no writing in it
        model = _unpacked_model()
    weights, priors, codes, *automaton = (model[name] for name in _ARRAYS)
    moves, rows, features = (array.data for array in automaton)  # quicker to index than arrays
    return LanguageIdentifier(
        weights, priors, codes.tolist(), moves, features, norm_probs=True, tk_row=rows
    )


def _cached_model(path: Path) -> NDArray[np.void]:
    """Map an unpacked copy of the model, which all processes share. Unpacking takes 0.4 s."""
    if (model := _mapped(path)) is not None:
        return model
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), timeout=10):
        if (model := _mapped(path)) is None:
            _save(model := _unpacked_model(), path)
    return model


def _mapped(path: Path) -> NDArray[np.void] | None:
    try:
        model = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, EOFError, ValueError):
        return None
    return model if model.dtype.names == _ARRAYS else None


def _unpacked_model() -> NDArray[np.void]:
    """Give the model's arrays as one record, which NumPy can map from one file."""
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    arrays = tuple(map(np.asarray, load_model(MODEL_DIR / MODEL_FILE)))
    fields = [(name, each.dtype, each.shape) for name, each in zip(_ARRAYS, arrays, strict=True)]
    return np.array(arrays, np.dtype(fields, align=True))


def _save(model: NDArray[np.void], path: Path) -> None:
    with atomic_write(path) as draft, draft.open("wb") as file:
        np.save(file, model, allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave a file of zeros


class _NgramShares:
    """An n-gram's share of each of langdetect's languages, worked out only when it is asked for."""

    def __init__(self, profiles: list[dict[str, Any]]) -> None:
        self._counts = [(profile["freq"], profile["n_words"]) for profile in profiles]

    def __contains__(self, ngram: str) -> bool:
        return any(ngram in counts for counts, _ in self._counts)

    def __getitem__(self, ngram: str) -> list[float]:
        return [counts.get(ngram, 0) / totals[len(ngram) - 1] for counts, totals in self._counts]


@cache
def langdetect_factory() -> Any:
    """Load langdetect's factory of detectors, with a fixed seed."""
    from langdetect import PROFILES_DIRECTORY, DetectorFactory

    profiles = [
        json.loads(path.read_bytes()) for path in sorted(Path(PROFILES_DIRECTORY).iterdir())
    ]
    factory = DetectorFactory()
    factory.langlist = [profile["name"] for profile in profiles]
    factory.word_lang_prob_map = _NgramShares(profiles)
    factory.set_seed(0)
    return factory
