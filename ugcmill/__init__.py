"""Turn a search query into a corpus of user-generated content. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ugcmill.core.errors import UgcmillError
    from ugcmill.interface.corpus import open_corpus
    from ugcmill.interface.models import estimator, load_model
    from ugcmill.interface.pages import extract

__all__ = ["UgcmillError", "estimator", "extract", "load_model", "open_corpus"]

# Each is imported when it is first used, so that every command need not wait for all.
_HOMES = {
    "UgcmillError": "core.errors",
    "estimator": "interface.models",
    "extract": "interface.pages",
    "load_model": "interface.models",
    "open_corpus": "interface.corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ugcmill' has no attribute {name!r}")
    return getattr(import_module(f"ugcmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
