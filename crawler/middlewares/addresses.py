"""Where a request may not go: barred sites, and private addresses that the user did not name."""

import socket
from collections.abc import Callable, Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, Self, cast
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import TimeoutError as LookupTimeout
from twisted.internet.error import DNSLookupError

from ugcmill.core.outcomes import Outcome
from ugcmill.core.urls import blocked_by, clean_url
from ugcmill.crawler.middlewares.errors import Refused

_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".localdomain")
_GLOBAL_UNICAST = ip_network("2000::/3")
_HOLD_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::/96"), ip_network("::ffff:0:0/96"))


def literal(host: str) -> IPv4Address | IPv6Address | None:
    """Read the address that a host spells out, in any form that the system would connect to."""
    try:
        return ip_address(host) if ":" in host else IPv4Address(socket.inet_aton(host))
    except (ValueError, OSError):
        return None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Tell whether an address, and any IPv4 address within it, is on the public internet."""
    if isinstance(address, IPv6Address):
        if any(address in network for network in _HOLD_IPV4):
            return is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour or address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast


def looks_local(host: str) -> bool:
    """Tell whether a host is local, as far as that shows without resolving its name."""
    name = host.rstrip(".")
    if address := literal(name):
        return not is_public(address)
    return "." not in name or name.endswith(_LOCAL_ENDINGS)


def place_of(url: str) -> str:
    """Give a URL's host and port. Naming one local server does not open its neighbours."""
    return urlsplit(clean_url(url) or url).netloc


class AddressGuard:
    """Refuses a request to a barred site, or to a private address that was not named."""

    def __init__(self, barred_sites: Collection[str], is_named: Callable[[str], bool]) -> None:
        self.barred_sites, self.is_named = barred_sites, is_named

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            crawler.settings.getlist("BARRED_SITES"),
            lambda url: cast(Any, crawler.spider).is_named(url),
        )

    async def process_request(self, request: Request) -> None:
        parts = urlparse_cached(request)
        host = parts.hostname or ""
        if parts.scheme not in ("http", "https") or parts.username is not None:
            raise Refused(Outcome.NETWORK_ERROR, "redirected to something that is not a web page")
        if barred := blocked_by(self.barred_sites, host):
            raise Refused(Outcome.TERMS, barred)
        if looks_local(host):
            if not self.is_named(request.url):
                raise Refused(Outcome.PRIVATE_ADDRESS, parts.netloc)
        elif not request.meta.get("proxy") and not literal(host):
            address = await _resolve(host)
            if not is_public(ip_address(address)) and not self.is_named(request.url):
                raise Refused(Outcome.PRIVATE_ADDRESS, f"{host} is {address}")


async def _resolve(host: str) -> str:
    """Resolve a host through our cache, so that the connection goes to the checked address."""
    from twisted.internet import reactor

    try:
        return str(await maybe_deferred_to_future(cast(Any, reactor).resolve(host)))
    except (DNSLookupError, LookupTimeout):
        raise Refused(Outcome.NETWORK_ERROR, f"no address for {host}", counts=True) from None
