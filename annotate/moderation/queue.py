"""What a moderator reads: flagged posts in their context, and where flags gather."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ugcmill.annotate.moderation.decisions import judged_text
from ugcmill.core.annotations import DISMISSED, UPHELD, AnalysisInfo, AnalysisKind
from ugcmill.core.flag_rates import RANKINGS, FlagRate, worst_rates
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import ANY_FLAG, Query, require_choice
from ugcmill.core.records import Kind
from ugcmill.core.stored_block import StoredBlock
from ugcmill.core.text.expressions import Phrase
from ugcmill.core.text.highlights import Piece, highlight
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import openings
from ugcmill.storage.posts.read import find_block
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.review import Flag, ReviewStatus, count_texts, flags_of, neighbour, queued
from ugcmill.storage.stats.flag_rates import flag_rates
from ugcmill.storage.store import Store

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
    stale: bool  # the post was edited after the models read it
    with_quotes: bool  # a flag is for a quote that nobody else wrote

    @property
    def pieces(self) -> list[Piece]:
        words = (Phrase(word) for flag in self.flags for word in flag.words or ())
        return highlight(self.block.text if self.with_quotes else self.block.own_text, words)


@dataclass(frozen=True, slots=True)
class Queue:
    cases: list[Case]
    more: bool
    counts: dict[
        ReviewStatus, int
    ]  # of texts; the unflagged ones are too many to count on every page


def flagging_models(corpus: Store) -> list[AnalysisInfo]:
    """List the applied models that raise flags."""
    with corpus.database.read() as connection:
        return all_analyses(connection, AnalysisKind.FLAG)


def _at_issue(flags: Sequence[Flag], status: ReviewStatus, models: Sequence[str]) -> list[Flag]:
    """Choose the flags to decide on: all of a post's, even where one model's are listed."""
    if status is ReviewStatus.OPEN:
        return [flag for flag in flags if flag.flagged and not flag.decision]
    if status is ReviewStatus.UNFLAGGED:
        missed = (flag for flag in flags if not flag.flagged and not flag.decision)
        return [flag for flag in missed if not models or flag.model in models][:1]
    return [flag for flag in flags if flag.decision in (UPHELD, DISMISSED)]


def _case(
    connection: Connection, block_id: str, blocks: int, status: ReviewStatus, models: Sequence[str]
) -> Case:
    def find(id_: str | None) -> StoredBlock | None:
        return find_block(connection, id_) if id_ else None

    def share(by: str, selection: Query) -> FlagRate | None:
        return next(iter(list(flag_rates(connection, selection, by))), None)

    block = find(block_id)
    assert block  # the connection sees the corpus as it was when the queue was read
    said = flags_of(connection, block_id)
    flags = _at_issue(said, status, models)
    judged = {judged_text(block, flag) for flag in flags}
    in_talk = block.kind in (Kind.POST, Kind.COMMENT)
    before = find(block.parent_id) or (neighbour(connection, block, -1) if in_talk else None)
    first, _ = openings(connection, [block.thread_id]).get(block.thread_id, (None, None))
    by_author = Query(author=(block.author or "",), site=(block.site,))
    return Case(
        block,
        blocks - 1,
        flags,
        others=[flag for flag in said if flag not in flags and not flag.decision],
        opening=None if first in (block.id, before and before.id) else find(first),
        before=before,
        after=neighbour(connection, block, 1) if in_talk else None,
        author=share("author", by_author) if block.author else None,
        thread=share("thread", Query(thread=(block.thread_id,))),
        stale=None in judged,
        with_quotes=block.text != block.own_text and block.text in judged,
    )


def _masked_rate(rate: FlagRate, by: str, mask: Mask) -> FlagRate:
    if by == "author":
        pseudonym = mask.author(rate.key, rate.site) or ""
        return replace(rate, key=pseudonym, name=pseudonym)
    if by == "thread" and rate.name:
        return replace(rate, name=mask.text(rate.name, rate.site))
    return rate


def _masked_case(case: Case, mask: Mask) -> Case:
    block = case.block.masked(mask)

    def masked(flags: list[Flag]) -> list[Flag]:
        return [replace(f, words=[w for w in f.words or () if w in block.text]) for f in flags]

    return replace(
        case,
        block=block,
        flags=masked(case.flags),
        others=masked(case.others),
        opening=case.opening and case.opening.masked(mask),
        before=case.before and case.before.masked(mask),
        after=case.after and case.after.masked(mask),
        author=case.author and _masked_rate(case.author, "author", mask),
        thread=case.thread and _masked_rate(case.thread, "thread", mask),
    )


def read_queue(corpus: Store, mask: Mask | None, selection: Query, status: str, skip: int) -> Queue:
    """Read a page of the posts with one review status, for a resolved query."""
    wanted = ReviewStatus(require_choice("status", status, list(ReviewStatus)))
    with corpus.database.read() as connection:
        found = queued(connection, selection, wanted, skip, PAGE + 1)
        cases = (_case(connection, *one, wanted, selection.flag) for one in found[:PAGE])
        counted = (one for one in ReviewStatus if one is not ReviewStatus.UNFLAGGED)
        return Queue(
            [_masked_case(case, mask) if mask else case for case in cases],
            more=len(found) > PAGE,
            counts={one: count_texts(connection, selection, one) for one in counted},
        )


def read_flag_rates(
    corpus: Store, mask: Mask | None, selection: Query, by: str, limit: int | None, sort: str
) -> list[FlagRate]:
    """Read the share flagged by thread, author, site or model, the worst first."""
    require_choice("by", by, ("model", "thread", "author", "site"))
    require_choice("sort", sort, list(RANKINGS))
    selection = resolve(corpus, replace(selection, flag=selection.flag or (ANY_FLAG,)))
    with corpus.database.read() as connection:
        rates = worst_rates(flag_rates(connection, selection, by), by, limit, sort)
    return [_masked_rate(rate, by, mask) for rate in rates] if mask else rates
