"""The search services as a person chooses among them."""

from collections.abc import Sequence
from typing import NamedTuple

from ugcmill.core.urls import host_of
from ugcmill.crawler.sources.registry import DEFAULT_CHAINS, sources_with, split_choice


class SearchService(NamedTuple):
    name: str
    host: str  # empty where the user must name the server
    lacks_key: str | None  # the environment variable that must be set first


class SearchServices(NamedTuple):
    known: list[SearchService]
    choices: list[tuple[str, str]]  # of corpus.toml: each name, and the address given for it
    in_use: list[list[str]]  # a query goes to the first of each list that answers

    @property
    def chosen(self) -> dict[str, str]:
        """The chosen services with their addresses: the last, where one has several."""
        return dict(self.choices)


def search_services(choices: Sequence[str]) -> SearchServices:
    """Describe the registered services, beside the choices in corpus.toml."""
    known = {
        source.name: SearchService(
            source.name,
            host_of(source.base_url) if source.base_url else "",
            source.key_variable if source.needs_key and not source.key else None,
        )
        for source in sources_with("search")
    }
    chosen = list(map(split_choice, choices))

    def described(name: str, address: str = "") -> str:
        host = address or (known[name].host if name in known else "")
        return f"{name} ({host})" if host else name

    defaults = [list(map(described, chain)) for chain in DEFAULT_CHAINS]
    in_use = [[described(*choice)] for choice in chosen] or defaults
    return SearchServices(list(known.values()), chosen, in_use)
