"""Turn a search query into a corpus of user-generated content. See docs/python.md."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a checkout, core/, storage/ and the rest lie beside this folder. A wheel has them inside it.
if not (Path(__file__).parent / "core").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

if TYPE_CHECKING:
    from ugcmill.core.errors import UgcmillError
    from ugcmill.corpus import open_corpus
    from ugcmill.crawler.offline.extract_html import extract
    from ugcmill.models.estimators import estimator, load_model

__all__ = ["UgcmillError", "estimator", "extract", "load_model", "open_corpus"]

# Each is imported when it is first used, so that every command need not wait for all.
_HOMES = {
    "UgcmillError": "core.errors",
    "estimator": "models.estimators",
    "extract": "crawler.offline.extract_html",
    "load_model": "models.estimators",
    "open_corpus": "corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ugcmill' has no attribute {name!r}")
    return getattr(import_module(f"ugcmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
