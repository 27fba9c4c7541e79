"""One spelling for each URL, and the site that it belongs to."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from ugcmill.core.formatting import storable

MAX_URL_LENGTH = 2000
MAX_SITE_LENGTH = 253  # as of a domain; PostgreSQL cannot index names of any length

_NOISE = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|srsltid|mc_[ce]id|_ga|hilit|highlight|replytocom"
    r"|phpsessid|jsessionid|aspsessionid\w*|sessionid|session_id|cfid|cftoken|csrfkey)="
    # Short values are story or section ids, which must stay.
    r"|(?:s|sid|oscsid|zenid)=[0-9a-z]{24,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/?]*", re.IGNORECASE)
_SMF_SESSION = re.compile(r"PHPSESSID=\w+;", re.IGNORECASE)
_HOST = re.compile(r"[\w.:-]+", re.ASCII)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def fetchable(url: str) -> str | None:
    """Normalise a URL, without fragment and login. Give None if it is not a web address.

    Hits and listed URLs are fetched like this: they are known to work as they are.
    """
    from w3lib.url import safe_url_string  # which imports an HTTP client

    try:
        parts = urlsplit(safe_url_string(url.strip()))
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host or not _HOST.fullmatch(host):
        return None
    netloc = f"[{host}]" if ":" in host else host
    if port is not None and port != _DEFAULT_PORTS[parts.scheme]:
        netloc += f":{port}"
    whole = urlunsplit((parts.scheme, netloc, parts.path or "/", parts.query, ""))
    return whole if len(whole) <= MAX_URL_LENGTH else None


@lru_cache(maxsize=1024)
def clean_url(url: str) -> str | None:
    """Normalise a URL, and drop session ids and tracking, which make each link look new."""
    whole = fetchable(url)
    if not whole or ("?" not in whole and ";" not in whole):
        return whole
    path, _, query = whole.partition("?")
    fields = _SMF_SESSION.sub("", query).split("&")
    query = "&".join(field for field in fields if field and not _NOISE.match(field))
    return _PATH_SESSION.sub("", path) + (f"?{query}" if query else "")


def host_of(url: str) -> str:
    """Give a URL's host name, or ""."""
    return urlsplit(url).hostname or ""


def same_host(url: str, other: str) -> bool:
    """Tell whether two URLs have one host, with or without "www."."""
    return host_of(url).removeprefix("www.") == host_of(other).removeprefix("www.")


@cache
def _suffixes() -> Any:
    from tldextract import TLDExtract

    # No list URLs: the bundled list is used, and nothing is downloaded.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """Give the registered domain: example.co.uk for forum.example.co.uk."""
    return str(_suffixes()(host).top_domain_under_public_suffix) or host.removeprefix("www.")


def covers(pattern: str, host: str) -> bool:
    """Tell whether a site name in the settings means this host. `amazon.*` means any ending."""
    if pattern.endswith(".*"):
        return pattern[:-1] in host and site_of(host).startswith(pattern[:-1])
    return host == pattern or host.endswith(f".{pattern}")


def blocked_by(sites: Iterable[str], host: str) -> str | None:
    """Find the first of these site names that means the host, which may end in the root's dot."""
    return next((site for site in sites if covers(site, host.rstrip("."))), None)


def site_name(typed: str) -> str:
    """Give the registered domain of an address, or else the name itself."""
    url = fetchable(typed if "://" in typed else f"http://{typed}") if "." in typed else None
    return site_of(host_of(url)) if url else storable(typed).strip().lower()[:MAX_SITE_LENGTH]


def shape_of(url: str) -> str:
    """Give what similar URLs share: /forum/topic/12-help?page=2 gives /forum/topic/*?page."""
    parts = urlsplit(url)
    steps = parts.path.strip("/").split("/")
    named = r"[A-Za-z_]{1,20}(?:-[A-Za-z]{1,20})?(?:\.\w{3,4})?"
    shape = [step if re.fullmatch(named, step) else "*" for step in steps]
    if len(shape) > 1 and "." not in shape[-1]:
        shape[-1] = "*"
    fields = sorted({re.split(r"[=\d]", field)[0] for field in parts.query.split("&")})
    return f"/{'/'.join(shape)}?{'&'.join(fields)}"
