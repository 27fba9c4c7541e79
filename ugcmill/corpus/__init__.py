"""`Corpus`, which the commands, the web pages and scripts all call.

Each area's methods are in a module of this package. A method imports its feature when it is
called, so that no command waits for the imports of the others.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ugcmill.core.formats.files import user_path
from ugcmill.corpus.annotate import AnnotateMethods
from ugcmill.corpus.base import File
from ugcmill.corpus.collect import CollectMethods
from ugcmill.corpus.moderate import ModerationMethods
from ugcmill.corpus.read import ReadMethods
from ugcmill.corpus.themes import ThemeMethods
from ugcmill.corpus.upkeep import UpkeepMethods
from ugcmill.storage.store import open_store

if TYPE_CHECKING:
    from ugcmill.corpus.gold import GoldSets


class Corpus(
    CollectMethods, ThemeMethods, AnnotateMethods, ModerationMethods, UpkeepMethods, ReadMethods
):
    """All that it gives is masked, unless `identify` is set. `filters` are those of `Query`."""

    @property
    def gold(self) -> GoldSets:
        """The methods of gold sets, such as `corpus.gold.new("pilot")`."""
        from ugcmill.corpus.gold import GoldSets

        return GoldSets(self)


def open_corpus(folder: File = "corpus", *, identify: bool = False, create: bool = False) -> Corpus:
    """Open a corpus, or with `create` begin one. There is nothing to close."""
    with open_store(user_path(folder), create=create) as store:
        return Corpus(store.folder.resolve(), identify)
