"""Ids and fingerprints of posts. They are stored, so a change here needs a migration."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise

DISTINCTIVE_BYTES = 36  # shorter texts recur by chance: "Thanks, that worked for me"
MAX_PLACE = 100_000

_PLACE = re.compile(r"[A-Za-z_-]*(\d{1,6})")
_ROLE = (
    r"(?:[ _-]?(?:user|member|account|coward|customer|benutzer|nutzer|mitglied|membre|compte"
    r"|utilisateur|usuario|utente|пользователь)[ _-]?)?"
)
_DELETED = (
    r"(?:deleted?|removed|former|deactivated|gelöscht|ehemalig|supprimé|ancien|eliminad|cancellat"
    r"|verwijderd|удал[её]н)[^\W\d]{0,3}"
)
_NOBODY = (
    r"(?:anonym\w*|an[oóô]nim\w*|anon|guest|gast|invit(?:é|ado)|ospite|visitor|ghost|unknown"
    r"|unbekannt|unregistered|(?:verified |amazon )?(?:customer|buyer|kunde)|аноним\w*"
    r"|гость|匿名\w*)"
)
_DELETED_ACCOUNT = re.compile(rf"\W*{_ROLE}{_DELETED}{_ROLE}[\W_\d]*", re.IGNORECASE)
_GUEST = re.compile(rf"\W*(?:an? |ein |un )?{_NOBODY}{_ROLE}[\W_\d]*", re.IGNORECASE)


def digest(*parts: str) -> str:
    """Hash some strings to an id."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


def post_id(thread: str, source_id: str) -> str:
    """Give the id of a post that has an id on its site."""
    return digest(thread, "id", source_id)


def post_key(
    thread: str, source_id: str | None, author: str | None, fixed_date: str | None, text: str
) -> str:
    """Give the id that a post gets if it is new, from the best evidence that it has."""
    if source_id:
        return post_id(thread, source_id)
    if author and fixed_date and "T" in fixed_date:
        return digest(thread, "time", author, fixed_date)
    return digest(thread, "text", author or "", fixed_date or "", letters(text))


def letters(text: str) -> str:
    """Remove the white space, in which two renderings of a text may differ."""
    return "".join(text.split())


def plain_name(author: str | None) -> str:
    """Spell a name without differences of case and spacing."""
    return " ".join((author or "").casefold().split())


def is_distinctive(text: str) -> bool:
    """Tell whether a text is too long to be written twice by chance."""
    return len(letters(text[: 8 * DISTINCTIVE_BYTES]).encode(errors="replace")) >= DISTINCTIVE_BYTES


def fingerprint(author: str | None, text: str) -> int:
    """Hash what stays of a post when its id, time and address change."""
    spelled = letters(text) if is_distinctive(text) else f"{plain_name(author)}\0{letters(text)}"
    hashed = blake2b(spelled.encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def is_placeholder(author: str | None) -> bool:
    """Tell whether a name stands for nobody in particular: "Guest", "Deleted member 12"."""
    return not author or is_deleted_account(author) or _GUEST.fullmatch(author[:60]) is not None


def is_deleted_account(author: str | None) -> bool:
    """Tell whether a name is what sites show for a writer whose account was removed."""
    return _DELETED_ACCOUNT.fullmatch((author or "")[:60]) is not None


def places_of(source_ids: Sequence[str | None]) -> list[int]:
    """Read a page's ids as numbers, if they may just count its posts. Otherwise give none."""
    found = [_PLACE.fullmatch(source_id) for source_id in source_ids if source_id]
    numbers = [int(match[1]) for match in found if match]
    if not numbers or len(numbers) < len(found) or max(numbers) > MAX_PLACE:
        return []
    # One may be the opening post, which some forums repeat on every page.
    if len(numbers) <= 2:
        return numbers if max(numbers) < MAX_PLACE // 10 and _may_count(numbers) else []
    ordered = sorted(numbers)
    steps = [b - a for a, b in pairwise(ordered[ordered[0] <= 1 < ordered[1] - 1 :])]
    return numbers if 2 * steps.count(1) >= len(steps) else []


def _may_count(numbers: list[int]) -> bool:
    return min(numbers) <= 1 or max(numbers) - min(numbers) <= 1
