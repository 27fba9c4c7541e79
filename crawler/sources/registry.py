"""Finds the sources, ours and other packages', in the entry-point group `ugcmill.sources`."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.urls import clean_url
from ugcmill.crawler.sources.base import Source

GROUP = "ugcmill.sources"
# The services of one chain stand in for each other.
DEFAULT_CHAINS = (("tavily", "keenable"), ("hackernews",))


def _entry_points() -> Iterator[EntryPoint]:
    """List the installed entry points, and a checkout's, which change without an install."""
    yield from entry_points(group=GROUP)
    if (file := Path(__file__).resolve().parents[2] / "pyproject.toml").is_file():
        project = tomllib.loads(file.read_text("utf-8")).get("project", {})
        declared = project.get("entry-points", {}).get(GROUP, {})
        yield from (EntryPoint(name, value, GROUP) for name, value in declared.items())


def _load(entry: EntryPoint) -> type[Source]:
    try:
        kind = entry.load()
        if not issubclass(kind, Source) or kind.name != entry.name:
            raise TypeError("it is no Source of that name")
    except Exception as error:
        raise UgcmillError(
            f'The source "{entry.name}" ({entry.value}) cannot be loaded: {error}. '
            "Repair or uninstall its package."
        ) from error
    return kind  # type: ignore[no-any-return]


@cache
def source_types() -> dict[str, type[Source]]:
    """Load every registered source, by name."""
    entries = {entry.name: entry for entry in _entry_points()}
    return {name: _load(entries[name]) for name in sorted(entries)}


@cache
def sources_with(method: str) -> tuple[Source, ...]:
    """Give the sources that implement a method, each at its default address."""
    kinds = source_types().values()
    return tuple(k() for k in kinds if getattr(k, method) is not getattr(Source, method))


def chains_of(choices: Sequence[str]) -> list[list[Source]]:
    """Give the sources that a query goes to: all that the user chose, and no other."""
    chains = [(choice,) for choice in choices] or DEFAULT_CHAINS
    return [[chosen_source(choice) for choice in chain] for chain in chains]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def split_choice(choice: str) -> tuple[str, str]:
    """Split NAME=BASE_URL. A service's name is given as it is registered, however it was typed."""
    typed, _, base_url = map(str.strip, choice.partition("="))
    names = {_plain(source.name): source.name for source in sources_with("search")}
    return ({"hn": "hackernews"} | names).get(_plain(typed), typed), base_url


def chosen_source(choice: str) -> Source:
    """Make the source that NAME or NAME=BASE_URL means, and check its address and key."""
    name, base_url = split_choice(choice)
    kinds = {source.name: type(source) for source in sources_with("search")}
    if not (kind := kinds.get(name)):
        raise UsageError(f'"{name}" is not a search service. Choose from {", ".join(kinds)}.')
    if re.fullmatch(r"(?:[\w-]+\.)+[^\W\d_]{2,}/?", base_url):  # as people name a server
        base_url = f"https://{base_url}"
    source, variable = kind(base_url), kind.key_variable
    if "@" in source.base_url:
        raise UsageError(f"Take the login out of the {name} URL, and put it in {variable}.")
    if not clean_url(source.base_url):
        raise UsageError(f"{name} needs its address, as in: --search {name}=https://example.org")
    if kind.needs_key and not source.key:
        raise UsageError(f"{name} needs a key in the environment variable {variable}.")
    if not (source.key.isascii() and source.key.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Set it again.")
    return source
