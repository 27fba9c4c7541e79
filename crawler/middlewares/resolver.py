"""Name look-ups that give one address for each host, of either IP version."""

import socket
from collections.abc import Sequence
from typing import Any

from scrapy.resolver import CachingThreadedResolver, dnscache
from twisted.internet import defer, threads
from twisted.internet.error import DNSLookupError


def look_up(name: str) -> str:
    """Give a host's IPv4 address, which every network can reach, or else its IPv6 address."""
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise DNSLookupError(name) from error
    return str(min(found, key=lambda answer: answer[0] != socket.AF_INET)[4][0])


class OneAddressResolver(CachingThreadedResolver):
    """With one cached address a name, a connection goes to the address that the guard checked."""

    def getHostByName(self, name: str, timeout: Sequence[int] = ()) -> defer.Deferred[str]:
        if name in dnscache:
            return defer.succeed(dnscache[name])
        reactor: Any = self.reactor
        answer = threads.deferToThreadPool(reactor, reactor.getThreadPool(), look_up, name)
        return answer.addTimeout(self.timeout, reactor).addCallback(_remember, name)


def _remember(address: str, name: str) -> str:
    """The first answer stays, also when two look-ups of a name were under way."""
    if name not in dnscache:
        dnscache[name] = address
    return str(dnscache[name])
