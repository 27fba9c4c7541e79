"""Raters: their links and their standing."""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from ugcmill.annotate.gold.codebook import Codebook, parse_codebook
from ugcmill.annotate.gold.load import find_set
from ugcmill.annotate.gold.recount import recount_all, set_standing
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.gold import MODEL_PREFIX, GoldSet, Rater, Standing
from ugcmill.core.privacy.access_tokens import token_hash
from ugcmill.core.privacy.mask import Mask
from ugcmill.storage.database import Connection, read_metadata, write_metadata
from ugcmill.storage.gold import leases, sets
from ugcmill.storage.store import Store

DEFAULT_URL = "http://127.0.0.1:8765"
MAX_NAME = 100
_URL_KEY = "serve_url"


def name_key(name: str) -> str:
    """Give a key that is the same however a name is capitalised or spaced."""
    return " ".join(name.casefold().split())


def pseudonym(name: str, mask: Mask) -> str:
    """Give the name under which a rater appears in exports."""
    return str(mask.author(name, "raters")).replace("user", "rater")


def _find_rater(connection: Connection, gold_set: GoldSet, name: str) -> Rater | None:
    raters = sets.raters_of(connection, gold_set)
    found = next((rater for rater in raters if name_key(rater.name) == name_key(name)), None)
    return found and as_person(found)


def as_person(rater: Rater) -> Rater:
    """Refuse a language model, whose votes must never pass for a person's."""
    if rater.is_model:
        raise UsageError(f"{rater.name} is a language model. Only gold ask casts its votes.")
    return rater


def _require_rater(connection: Connection, gold_set: GoldSet, name: str) -> Rater:
    if rater := _find_rater(connection, gold_set, name):
        return rater
    names = ", ".join(rater.name for rater in sets.raters_of(connection, gold_set)[:12])
    raise NotFoundError(f'"{gold_set.name}" has no rater "{name}". Its raters: {names or "none"}.')


def add_rater(connection: Connection, gold_set: GoldSet, name: str) -> Rater:
    """Check a person's name, and add them to a set."""
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise UsageError(f"A rater's name needs 1 to {MAX_NAME} printable characters.")
    if name_key(name).startswith(MODEL_PREFIX):
        raise UsageError(f'Names that start with "{MODEL_PREFIX}" are for gold ask. Use another.')
    return sets.add_rater(connection, gold_set, name)


def enrol(connection: Connection, gold_set: GoldSet, name: str) -> Rater:
    """Find the rater of that name, or add one."""
    return _find_rater(connection, gold_set, name) or add_rater(connection, gold_set, name)


def invite(
    corpus: Store,
    set_name: str,
    names: Sequence[str],
    url: str | None = None,
    *,
    renew: bool = True,
) -> dict[str, str]:
    """Make a private link for each rater, or with no names for one guest.

    Only its hash is kept, so a link cannot be shown again, and replaces the rater's earlier one.
    That takes `renew` and the name spelt as before, since a namesake would take over their votes.
    """
    links = {}
    with corpus.database.write() as connection:
        gold_set = find_set(connection, set_name)
        url = url or read_metadata(connection, _URL_KEY) or DEFAULT_URL
        for name in names or [f"guest-{secrets.token_hex(3)}"]:
            known = _find_rater(connection, gold_set, name)
            if known and not (renew and known.name == " ".join(name.split())):
                raise UsageError(
                    f'"{set_name}" already has a rater {known.name}. For someone else, choose '
                    f"another name. To replace the link of {known.name}, "
                    + ("spell the name just so." if renew else "press New link beside that name.")
                )
            rater, token = enrol(connection, gold_set, name), secrets.token_urlsafe(24)
            sets.save_rater(connection, replace(rater, token_hash=token_hash(token), revoked=False))
            links[rater.name] = f"{url}/rate/{rater.id}/?token={token}"
        recount_all(connection, gold_set)  # items may now wait for the newcomers
    return links


def link_warning(link: str) -> str | None:
    """Say what to do about a link that opens on no other machine."""
    host = urlsplit(link).hostname or ""
    if host not in ("localhost", "::1") and not host.startswith("127."):
        return None
    return (
        "This link works only on this machine. For raters elsewhere, send a spreadsheet, or start "
        "the server with --host 0.0.0.0 (or with --url, behind an HTTPS proxy) and make a new link."
    )


def remember_url(corpus: Store, url: str) -> None:
    """Store where the server can be reached, for the links to come."""
    with corpus.database.write() as connection:
        write_metadata(connection, _URL_KEY, url)


def admit(corpus: Store, rater_id: int, token: str) -> Rater | None:
    """Give the rater whom a link's token admits, if any."""
    with corpus.database.read() as connection:
        rater = sets.find_rater(connection, rater_id)
    valid = rater and rater.token_hash and hmac.compare_digest(rater.token_hash, token_hash(token))
    return rater if valid else None


def codebook_for(corpus: Store, rater: Rater) -> Codebook:
    """Give the rater's codebook, less its gold questions."""
    with corpus.database.read() as connection:
        codebook = parse_codebook(sets.set_of(connection, rater).codebook)
    return codebook.model_copy(update={"gold": ()})


def revoke(corpus: Store, set_name: str, name: str) -> str:
    """End a rater's link and free their items. Returns what to tell the owner."""
    with corpus.database.write() as connection:
        gold_set = find_set(connection, set_name)
        rater = _require_rater(connection, gold_set, name)
        sets.save_rater(connection, replace(rater, token_hash=None, revoked=True))
        leases.release(connection, rater)
        recount_all(connection, gold_set)
    return f"The link of {rater.name} no longer works. Their votes are kept."


def change_standing(corpus: Store, set_name: str, name: str, to: Standing) -> str:
    """Bar or reinstate a rater. Returns what to tell the owner."""
    with corpus.database.write() as connection:
        gold_set = find_set(connection, set_name)
        rater = set_standing(connection, _require_rater(connection, gold_set, name), to)
        recount_all(connection, gold_set)
    return f"{rater.name} is {to}. Their votes {'no longer ' * rater.barred}count."
