"""The search services as a person chooses among them."""

from collections.abc import Sequence
from typing import NamedTuple

from ugcmill.core.urls import host_of
from ugcmill.crawler.sources.registry import DEFAULT_CHAINS, sources_with


class SearchService(NamedTuple):
    name: str
    host: str  # empty where the user must name the server
    lacks_key: str | None  # the environment variable that must be set first


class SearchServices(NamedTuple):
    known: list[SearchService]
    chosen: dict[str, str]  # in corpus.toml, each with the address that was given for it
    in_use: list[list[str]]  # a query goes to the first of each list that answers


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
    parts = (choice.partition("=") for choice in choices)
    chosen = {name.strip().lower(): address.strip() for name, _, address in parts}

    def named(name: str) -> str:
        host = chosen.get(name) or (known[name].host if name in known else "")
        return f"{name} ({host})" if host else name

    chains = [(name,) for name in chosen] or DEFAULT_CHAINS
    return SearchServices(list(known.values()), chosen, [list(map(named, c)) for c in chains])
