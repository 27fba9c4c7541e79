"""Keys for live scoring. The corpus keeps only their digests, so a key is shown once."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from ugcmill.core.errors import UsageError
from ugcmill.core.privacy.access_tokens import token_hash
from ugcmill.core.query import require_choice
from ugcmill.storage.database import Connection, read_metadata, write_metadata
from ugcmill.storage.store import Store

_KEYS = "api_keys"


@dataclass(frozen=True, slots=True)
class ApiKey:
    name: str
    created: str  # a date


def create_key(corpus: Store, name: str) -> str:
    """Make a key, and give its secret."""
    if not re.fullmatch(r"\w[\w.-]{0,49}", name):
        raise UsageError('Name the key with up to 50 letters, digits, "." and "-", such as forum.')
    secret = f"ugcmill-{secrets.token_urlsafe(32)}"
    with corpus.database.write() as connection:
        if name in (keys := _stored(connection)):
            raise UsageError(f"There is a key {name} already. Revoke it, or choose another name.")
        entry = {"digest": token_hash(secret), "created": datetime.now(UTC).date().isoformat()}
        write_metadata(connection, _KEYS, keys | {name: entry})
    return secret


def revoke_key(corpus: Store, name: str) -> None:
    """Remove a key. A running server refuses it from the next request on."""
    with corpus.database.write() as connection:
        if not (keys := _stored(connection)):
            raise UsageError("This corpus has no keys.")
        del keys[require_choice("NAME", name, list(keys))]
        write_metadata(connection, _KEYS, keys)


def list_keys(corpus: Store) -> list[ApiKey]:
    """List the keys by name, without their secrets."""
    with corpus.database.read() as connection:
        return [ApiKey(name, each["created"]) for name, each in sorted(_stored(connection).items())]


def key_name(corpus: Store, secret: str) -> str | None:
    """Give the name of the key with this secret, if there is one."""
    digest = token_hash(secret)
    with corpus.database.read() as connection:
        keys = _stored(connection)
    return next((name for name, each in keys.items() if each["digest"] == digest), None)


def _stored(connection: Connection) -> dict[str, dict[str, str]]:
    return dict(read_metadata(connection, _KEYS) or {})
