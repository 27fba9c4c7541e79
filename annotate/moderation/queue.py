"""What a moderator reads: flagged posts in their context, and where flags gather."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.filters import resolve
from ugcmill.annotate.gold.sampling import text_digest
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.records import Kind
from ugcmill.core.text.expressions import Phrase
from ugcmill.core.text.highlights import Piece, highlight
from ugcmill.storage.annotations import DISMISSED, UPHELD, Annotator, all_annotators
from ugcmill.storage.database import Connection
from ugcmill.storage.gold.pool import find_block
from ugcmill.storage.posts.context import openings
from ugcmill.storage.posts.read import ANY_FLAG, Selection, StoredBlock
from ugcmill.storage.review import Flag, ReviewStatus, count_texts, flags_of, neighbour, queued
from ugcmill.storage.stats.flag_rates import FlagRate, all_shares, worst_shares
from ugcmill.storage.store import Store, open_store

PAGE = 20  # texts


@dataclass(frozen=True, slots=True)
class Case:
    block: StoredBlock
    copies: int  # other blocks with the same text
    flags: list[Flag]  # the ones to decide on
    others: list[Flag]  # the other models, whose flag a moderator may add
    opening: StoredBlock | None
    before: StoredBlock | None  # its parent, or else the post above it
    after: StoredBlock | None
    author: FlagRate | None
    thread: FlagRate | None

    @property
    def pieces(self) -> list[Piece]:
        words = (Phrase(word) for flag in self.flags for word in flag.words or ())
        return highlight(self.block.own_text, words)

    @property
    def stale(self) -> bool:
        """The post was edited after the models read it."""
        return any(flag.digest != text_digest(self.block.own_text) for flag in self.flags)


@dataclass(frozen=True, slots=True)
class Queue:
    cases: list[Case]
    more: bool
    counts: dict[
        ReviewStatus, int
    ]  # of texts; the unflagged ones are too many to count on every page


def flagging_models(corpus: Store) -> list[Annotator]:
    with corpus.database.read() as connection:
        return [model for model in all_annotators(connection) if model.threshold is not None]


def _at_issue(flags: Sequence[Flag], tray: ReviewStatus, models: Sequence[str]) -> list[Flag]:
    """All of a post's flags are decided at once, even where only one model's are listed."""
    if tray is ReviewStatus.OPEN:
        return [flag for flag in flags if flag.flagged and not flag.decision]
    if tray is ReviewStatus.UNFLAGGED:
        missed = (flag for flag in flags if not flag.flagged and not flag.decision)
        return [flag for flag in missed if not models or flag.model in models][:1]
    return [flag for flag in flags if flag.decision in (UPHELD, DISMISSED)]


def _case(
    connection: Connection, block_id: str, blocks: int, tray: ReviewStatus, models: Sequence[str]
) -> Case:
    def find(id_: str | None) -> StoredBlock | None:
        return find_block(connection, id_) if id_ else None

    def share(by: str, selection: Selection) -> FlagRate | None:
        return next(iter(list(all_shares(connection, selection, by))), None)

    block = find(block_id)
    assert block  # the connection sees the corpus as it was when the queue was read
    said = flags_of(connection, block_id)
    flags = _at_issue(said, tray, models)
    in_talk = block.kind in (Kind.POST, Kind.COMMENT)
    before = find(block.parent_id) or (neighbour(connection, block, -1) if in_talk else None)
    first, _ = openings(connection, [block.thread_id]).get(block.thread_id, (None, None))
    by_author = Selection(authors=(block.author or "",), sites=(block.site,))
    return Case(
        block,
        blocks - 1,
        flags,
        others=[flag for flag in said if flag not in flags and not flag.decision],
        opening=None if first in (block.id, before and before.id) else find(first),
        before=before,
        after=neighbour(connection, block, 1) if in_talk else None,
        author=share("author", by_author) if block.author else None,
        thread=share("thread", Selection(threads=(block.thread_id,))),
    )


def read_queue(corpus: Store, selection: Selection, tray: ReviewStatus, skip: int = 0) -> Queue:
    """With real names and unmasked texts: this is for the corpus's owner."""
    selection = resolve(corpus, selection)
    with corpus.database.read() as connection:
        found = queued(connection, selection, tray, skip, PAGE + 1)
        counted = (one for one in ReviewStatus if one is not ReviewStatus.UNFLAGGED)
        return Queue(
            [_case(connection, *one, tray, selection.flags) for one in found[:PAGE]],
            more=len(found) > PAGE,
            counts={one: count_texts(connection, selection, one) for one in counted},
        )


def read_shares(
    corpus: Store, selection: Selection, by: str, limit: int | None, since: str | None = None
) -> list[FlagRate]:
    selection = resolve(corpus, replace(selection, flags=selection.flags or (ANY_FLAG,)), since)
    with corpus.database.read() as connection:
        return worst_shares(connection, selection, by, limit)


def _masked(share: FlagRate, by: str, mask: Mask) -> FlagRate:
    if by == "author":
        pseudonym = mask.author(share.key, share.site) or ""
        return replace(share, key=pseudonym, name=pseudonym)
    if by == "thread" and share.name:
        return replace(share, name=mask.text(share.name, share.site))
    return share


def flagged_shares(
    folder: Path,
    by: str,
    selection: Selection = Selection(),  # noqa: B008
    since: str | None = None,
    *,
    limit: int | None = None,
    identify: bool = False,
) -> list[FlagRate]:
    """By thread, author, site or model, the most surely flagged first."""
    with open_store(folder) as corpus:
        shares, mask = read_shares(corpus, selection, by, limit, since), corpus.mask()
    return shares if identify else [_masked(share, by, mask) for share in shares]
