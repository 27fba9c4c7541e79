"""The secrets in raters' links, API keys and cookies. A corpus stores only their hashes."""

import hashlib


def token_hash(token: str) -> str:
    """Hash a token for storing. It is long and random, so it needs no salt."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
