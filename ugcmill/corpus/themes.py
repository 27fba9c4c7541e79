"""The methods of `Corpus` that list and edit themes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ugcmill.core.errors import UsageError
from ugcmill.core.query import Query
from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.base import CorpusBase
from ugcmill.storage.posts.resolve import resolve

if TYPE_CHECKING:
    from ugcmill.annotate.themes.edits import Editor
    from ugcmill.annotate.themes.update import ThemeCount


class ThemeMethods(CorpusBase):
    def themes(self, *, progress: Progress = no_progress, **filters: Any) -> list[ThemeCount]:
        """List the themes, with how many posts have each. It finds them if that is still to do."""
        from ugcmill.annotate.themes.update import list_themes

        with self.store() as store:
            self._update_themes(store, selection := Query.parse(filters), progress)
            return self._cached(
                store, ("themes", selection), lambda: list_themes(store, resolve(store, selection))
            )

    def rename_theme(self, name: str, new_name: str, progress: Progress = no_progress) -> None:
        """Give a theme another name. One that is in use merges the two."""
        self._edit_themes(lambda editor: editor.merge([name], new_name), progress)

    def merge_themes(
        self, *names: str, into: str | None = None, progress: Progress = no_progress
    ) -> None:
        """Make one theme of several, by default under the first one's name."""
        if len(names) + bool(into) < 2:
            raise UsageError("Name two or more themes to merge.")
        self._edit_themes(lambda editor: editor.merge(names, into), progress)

    def hide_theme(self, name: str, hidden: bool = True, progress: Progress = no_progress) -> None:
        """Take a theme from all posts, or with `hidden=False` give it back."""
        self._edit_themes(lambda editor: editor.hide(name, hidden), progress)

    def add_theme(
        self,
        name: str,
        words: str | Sequence[str] = (),
        examples: str | Sequence[str] = (),
        progress: Progress = no_progress,
    ) -> None:
        """Add a theme by words or example sentences, or add those to a theme."""
        self._edit_themes(lambda editor: editor.add(name, words, examples), progress)

    def reset_theme(self, name: str, progress: Progress = no_progress) -> None:
        """Undo all changes to a theme. One that was added goes."""
        self._edit_themes(lambda editor: editor.reset(name), progress)

    def refit_themes(self, progress: Progress = no_progress) -> None:
        """Forget the found themes, and find them anew."""
        from ugcmill.annotate.themes.update import update_themes

        with self.store() as store:
            update_themes(store, progress=progress, anew=True)

    def exclude_quotes(self, *ids: str) -> None:
        """Keep reports from quoting these posts. The first eight characters of an id will do."""
        from ugcmill.annotate.themes.update import exclude_quotes

        with self.store() as store:
            exclude_quotes(store, ids)

    def _edit_themes(self, change: Callable[[Editor], None], progress: Progress) -> None:
        from ugcmill.annotate.themes.update import edit_themes

        with self.store() as store:
            edit_themes(store, change, progress)
