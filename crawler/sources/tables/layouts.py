"""The layouts of well-known exports, from layouts.toml."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ugcmill.core.formats.cells import column_key
from ugcmill.core.formats.packaged import packaged_toml


@dataclass(frozen=True, slots=True)
class Layout:
    """How one maker's export is laid out. layouts.toml describes the fields."""

    key: str = ""
    name: str | None = None
    needs: Sequence[Sequence[str]] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    patterns: Mapping[str, str] = field(default_factory=dict)
    keep: Sequence[str] = ()
    keeps_all: bool = False  # and then our own names for columns hold too
    anonymous: Sequence[str] = ()
    site: str | None = None
    kind: str | None = None
    markup: str = "plain"
    utc: bool = False
    day_first: bool | None = None
    instead: Mapping[str, str] = field(default_factory=dict)

    def fits(self, columns: Collection[str]) -> bool:
        """Tell whether a table with these columns is of this layout."""
        return any(all(column_key(name) in columns for name in names) for names in self.needs)


PLAIN = Layout(keeps_all=True)


@cache
def layouts() -> dict[str, Layout]:
    """Load the layouts, by key and in the order in which they are tried."""
    declared = packaged_toml(__package__, "layouts.toml")
    return {key: Layout(key, **values) for key, values in declared.items()}


def layout_of(columns: Collection[str]) -> Layout:
    """Recognise a table by its columns."""
    found = next((layout for layout in layouts().values() if layout.fits(columns)), PLAIN)
    return PLAIN if found.keeps_all and "text" in columns else found


def exports_for(sites: Iterable[str]) -> list[tuple[str, str]]:
    """Name the exports that can be imported in place of these sites, each with its site."""
    known = layouts().values()
    return [(site, one.instead[site]) for site in sites for one in known if site in one.instead]
