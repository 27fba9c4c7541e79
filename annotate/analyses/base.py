"""The interface of an analysis: posts in, annotations out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ugcmill.core.annotations import AnalysisInfo, Annotation, Post


class Analysis(ABC):
    """Says something about each post. It touches no table: the runner stores what it says."""

    info: AnalysisInfo
    # Whether a large run may pickle it with each batch and call it in other processes.
    in_workers = False
    # Whether it calls the encoder on the posts' texts. The runner then stores the results.
    uses_encoder = False
    # Whether a new version deletes all results of the old one, so that no figure mixes the two.
    drops_older = False
    # Whether it is given `Post.own_quotes`, and with them the posts that have no other text.
    reads_quotes = False

    @abstractmethod
    def run(self, posts: Sequence[Post]) -> Iterable[Sequence[Annotation]]:
        """Give each post's annotations, in the order of the posts and the main one first.

        Of two with one key, the later is kept. Give none where there is nothing to say, as in a
        language that it cannot judge. No post has an empty text, unless it `reads_quotes`.
        """

    def key_now(self, key: str) -> str | None:
        """Give the present name of a key in a correction, or None if that key is gone."""
        return key
