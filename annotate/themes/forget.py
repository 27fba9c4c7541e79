"""Taking the words of forgotten posts out of the stored themes."""

from collections.abc import Set
from contextlib import closing
from dataclasses import replace

from ugcmill.annotate.themes.catalogue import Catalogue, read_catalogue, save_catalogue
from ugcmill.annotate.themes.model import Theme
from ugcmill.annotate.themes.terms import read_words, terms_of
from ugcmill.core.query import Query
from ugcmill.storage import themes as stored
from ugcmill.storage.database import Connection


def prune_themes(connection: Connection) -> None:
    """Remove the terms that no post holds any more, and the themes that were named by them."""
    catalogue = read_catalogue(connection)
    if not catalogue.model.themes:
        return
    model, gone = catalogue.model, _unused_terms(connection, catalogue)
    dropped = {theme.name for theme in model.themes if _is_named_by(theme, gone, catalogue.lang)}
    themes = [
        replace(
            theme,
            terms={term: weight for term, weight in theme.terms.items() if term not in gone},
            keywords={term: form for term, form in theme.keywords.items() if term not in gone},
        )
        for theme in model.themes
        if theme.name not in dropped
    ]
    weights = {term: weight for term, weight in model.weights.items() if term not in gone}
    pruned = replace(
        catalogue,
        model=replace(model, themes=themes, weights=weights),
        # The next posts take the numbers of the last ones that went.
        seen=min(catalogue.seen, stored.extent(connection, Query(editorial=True)).last_number),
        clustered=0 if dropped else catalogue.clustered,
    )
    save_catalogue(connection, pruned)
    if dropped:
        stored.drop_themes(connection, dropped)


def _unused_terms(connection: Connection, catalogue: Catalogue) -> set[str]:
    """Find the themes' terms that no post holds. Being common, most are soon met."""
    model = catalogue.model
    unused = set(model.weights).union(*(theme.keywords for theme in model.themes))
    with closing(stored.newest_texts(connection)) as posts:
        for text, lang in posts:
            unused -= terms_of(read_words(text, lang or catalogue.lang))
            if not unused:
                break
    return unused


def _is_named_by(theme: Theme, terms: Set[str], lang: str | None) -> bool:
    return not terms.isdisjoint({*theme.heads, *terms_of(read_words(theme.name, lang))})
