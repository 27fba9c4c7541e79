"""A key that the copies of a text share. Gold items and decisions are stored under it."""

import hashlib
import unicodedata


def text_digest(text: str) -> str:
    """Hash a text, alike for those that differ only in case or spacing."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return hashlib.blake2b(plain.encode(errors="replace"), digest_size=12).hexdigest()
