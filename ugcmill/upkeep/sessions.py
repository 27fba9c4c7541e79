"""The browsers in which the owner is signed in. They stay so when the server restarts."""

import secrets
import threading
from datetime import timedelta

from ugcmill.core.privacy.access_tokens import token_hash
from ugcmill.core.records import now
from ugcmill.jobs import place_of
from ugcmill.storage.database import read_metadata, write_metadata
from ugcmill.storage.store import Store

SESSION = timedelta(days=30)
MAX_SESSIONS = 20
_KEY = "owner_sessions"


class OwnerSessions:
    """Only hashes are stored, and they hold only here: a copy of the corpus lets nobody in."""

    def __init__(self, store: Store) -> None:
        self._database, self._changing = store.database, threading.Lock()
        self._place = place_of(store.folder)
        with self._database.read() as connection:
            self._ends: dict[str, float] = read_metadata(connection, _KEY) or {}

    def _hash(self, token: str) -> str:
        return token_hash(f"{self._place} {token}")

    def admits(self, token: str) -> bool:
        """Say whether a cookie's token is that of a session which has not ended."""
        return self._ends.get(self._hash(token), 0) > now().timestamp()

    def begin(self) -> str:
        """Begin a session, and give the token for its cookie."""
        token = secrets.token_urlsafe(24)
        with self._changing:
            kept = sorted(self._ends.items(), key=lambda session: session[1])[1 - MAX_SESSIONS :]
            self._save(dict(kept) | {self._hash(token): (now() + SESSION).timestamp()})
        return token

    def end_all(self) -> None:
        """Sign every browser out."""
        with self._changing:
            self._save({})

    def _save(self, ends: dict[str, float]) -> None:
        self._ends = ends
        if not self._database.read_only:
            with self._database.write() as connection:
                write_metadata(connection, _KEY, ends)
