"""Results that take a whole corpus to compute, kept for as long as nothing changes."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from ugcmill.core.records import now
from ugcmill.storage.store import Store

T = TypeVar("T")
KEPT = 20  # results


def _files(store: Store) -> list[object]:
    """What results depend on in the corpus's folder: the settings, the themes and the model."""
    model = Path(store.settings.model_source(store.folder))
    edited = [path.read_bytes() for path in sorted(store.folder.glob("*.toml")) if path.is_file()]
    return [*edited, store.settings, model.is_file() and model.stat().st_mtime_ns]


class ResultCache:
    def __init__(self, database_state: Callable[[], object]) -> None:
        self._database_state, self._lock = database_state, Lock()
        self._state: object = None
        self._results: dict[str, Any] = {}

    def get(self, store: Store, call: object, compute: Callable[[], T]) -> T:
        """Give the result of a call, which is told from others by its `repr`."""
        key = repr(call)
        with self._lock:
            # Read first, so that a change during the computation outdates its result.
            today = now().date(), now().astimezone().date()
            state = self._database_state(), _files(store), today
            if state != self._state:
                self._state, self._results = state, {}
            results = self._results
            if key in results:
                results[key] = results.pop(key)  # the one used last goes last
                kept: T = results[key]
                return kept
        result = compute()
        with self._lock:
            results[key] = result
            if len(results) > KEPT:
                del results[next(iter(results))]
        return result
