"""Drawing items for a gold set, from the corpus or from a table."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.annotate.gold.sampling import (
    Candidate,
    draw,
    middle_lengths,
    reserve_groups,
    seeded_random,
)
from ugcmill.core.annotations import Post, story_of
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.cells import truth
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.tables import Table, read_table
from ugcmill.core.gold import Item
from ugcmill.core.query import FILTERS, Query, language_code
from ugcmill.core.stored_block import StoredBlock
from ugcmill.core.text.digests import text_digest
from ugcmill.storage.database import Connection
from ugcmill.storage.gold.pool import pool_blocks
from ugcmill.storage.posts.context import openings
from ugcmill.storage.posts.read import find_block
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store

if TYPE_CHECKING:
    from ugcmill.classify.model import Scorer

DEFAULT_SIZE = 300  # from the corpus; a table is taken whole
STORY_LENGTH = 1000
PREDICTED = "predicted"
CORPUS_STRATA = ("site", "lang", "label", "kind", PREDICTED)
_BATCH = 2000  # texts that a model scores at once


@dataclass(frozen=True, slots=True)
class SampleSpec:
    """How to sample. The same spec on the same texts gives the same items."""

    table: Path | None = None  # or else the corpus
    text_column: str = "text"
    size: int | None = None
    seed: int = 0
    by: tuple[str, ...] = ()  # strata
    equal: bool = False  # as many from each stratum
    middle: bool = False  # only the middle two length quartiles
    selection: Query = field(default_factory=Query)
    unsure: bool = False  # where `model` is least sure
    model: str = "ugc"
    test: float = 0.0  # the share to reserve

    def __post_init__(self) -> None:
        if not 0 <= self.test <= 1 or (self.size is not None and self.size < 1):
            raise UsageError("Give a size of 1 or more, and a test share from 0 to 1.")
        if self.equal and not self.by:
            raise UsageError("--equal needs strata. Add --by, as in --by site.")
        if self.table and (others := self.selection.active().keys() - {"lang", "editorial"}):
            option = FILTERS[min(others)].option
            raise UsageError(f"--{option} selects from the corpus. Drop it or --from.")
        if not self.table and (unknown := set(self.by) - set(CORPUS_STRATA)):
            raise UsageError(f"--by {min(unknown)}: choose from {', '.join(CORPUS_STRATA)}.")


class Drawn(NamedTuple):
    items: list[Item]
    account: str  # for the methods paragraph


class _Entry(NamedTuple):
    id: str
    text: str
    lang: str | None
    strata: tuple[str, ...]
    group: str  # its thread; empty if it has none


class _Pool(NamedTuple):
    name: str
    entries: Callable[[], Iterable[_Entry]]  # can be gone through again
    item: Callable[[str], Item]


def sample(
    corpus: Store,
    connection: Connection,
    spec: SampleSpec,
    codebook: Codebook,
    present: Sequence[Item],
) -> Drawn:
    """Draw new items, none of which repeats one that is `present`."""
    selection = resolve(corpus, spec.selection)
    if spec.table:
        table = read_table(spec.table, [spec.text_column, *_columns(spec)])
        pool, size = _table_pool(table, spec, present), spec.size or len(table.rows)
    else:
        pool = _corpus_pool(connection, selection, spec, codebook)
        size = spec.size or DEFAULT_SIZE

    languages = selection.lang

    def entries() -> Iterator[_Entry]:
        return (
            e for e in pool.entries() if e.text.strip() and (not languages or e.lang in languages)
        )

    lengths = middle_lengths(len(entry.text) for entry in entries()) if spec.middle else None
    taken = {item.id for item in present} | {item.digest for item in present}

    # A thread stays on the side that it is on.
    trained = {item.group for item in present if item.group and not item.test}
    tested = {item.group for item in present if item.group and item.test} - trained

    def drawn(count: int, *, unsure: bool, barred: Collection[str]) -> tuple[list[Item], int]:
        fitting = (e for e in entries() if lengths is None or len(e.text) in lengths)
        found = _candidates(corpus, (e for e in fitting if e.group not in barred), spec, unsure)
        fresh = (c for c in found if c.id not in taken and c.digest not in taken)
        ids, pool_size = draw(fresh, count, spec.seed, equal=spec.equal)
        return list(map(pool.item, ids)), pool_size

    # The hardest items would make an unfair test, so beside those the test part is drawn first.
    apart = spec.unsure and spec.test > 0
    barred = () if spec.test else tested
    items, pool_size = drawn(size, unsure=spec.unsure and not apart, barred=barred)
    if not items:
        raise UgcmillError(
            f"Nothing to sample: {pool.name} has no text that fits, is not yet in the set, and is "
            "not in a thread of its test part. Loosen the filters, or name a table with --from."
        )
    test = _test_part(items, spec, trained, tested)
    if apart:
        taken.update(item.digest for item in test)
        tested.update(item.group for item in test if item.group)
        rest, _ = drawn(len(items) - len(test), unsure=True, barred=tested)
        items = sorted(test + rest, key=lambda item: seeded_random(spec.seed, "order", item.id))
    reserved = {item.id for item in test}
    items = [_for_raters(item, codebook, test=item.id in reserved) for item in items]
    filters = selection.describe(corpus.hide_names) + ["on the corpus's topic"] * selection.on_topic
    among = f"the {pool_size:,} in {pool.name}"
    return Drawn(items, _description(spec, items, ", ".join([among, *filters]), lengths))


def _test_part(
    items: Sequence[Item], spec: SampleSpec, trained: Collection[str], tested: Collection[str]
) -> list[Item]:
    """Choose the test items, in whole threads: part of a thread gives the rest of it away."""
    sizes = Counter(item.group or item.id for item in items)
    wanted = round(len(items) * spec.test) - sum(sizes[group] for group in tested)
    placed = {*trained, *tested}
    free = {group: size for group, size in sizes.items() if group not in placed}
    if wanted >= sum(free.values()) and (spec.test == 1 or trained):
        groups = set(free)
    else:
        groups = reserve_groups(free, wanted, spec.seed)
    test = [item for item in items if (item.group or item.id) in groups or item.group in tested]
    if wanted > 0 and not test:
        raise UgcmillError(
            f"--test {spec.test:g} reserves whole threads, and none of the sample's "
            f"{len(sizes):,} fits. Sample from more threads, or change the share."
        )
    return test


def _language(typed: str | None) -> str | None:
    """Read a language as its code. One that a table names in its own way stays as it is."""
    return language_code(typed) or typed if typed else None


def _columns(spec: SampleSpec) -> list[str]:
    return [name for name in spec.by if name != PREDICTED] + ["lang"] * bool(spec.selection.lang)


def _for_raters(item: Item, codebook: Codebook, test: bool) -> Item:
    """Take out the context that raters are not to see, and mark whether it is a test item."""
    if "story" not in codebook.context:
        item = replace(item, story=None)
    if "parent" not in codebook.context:
        item = replace(item, parent_id=None, parent_text=None)
    return replace(item, test=test)


def _candidates(
    corpus: Store, entries: Iterator[_Entry], spec: SampleSpec, unsure: bool
) -> Iterator[Candidate]:
    if not spec.unsure and PREDICTED not in spec.by:
        yield from (Candidate(e.id, text_digest(e.text), "\n".join(e.strata)) for e in entries)
        return
    from ugcmill.annotate.vectors import encode_posts
    from ugcmill.classify.model_file import load_model

    model = load_model(spec.model)
    languages = model.card.languages
    judged = (e for e in entries if not e.lang or not languages or e.lang in languages)
    while batch := list(islice(judged, _BATCH)):
        texts = [entry.text for entry in batch]
        if getattr(model.scorer, "anchors", None):
            encode_posts(corpus, list(map(Post, texts)), save=False)
        margins = model.scorer.log_odds(texts)
        called = (
            _predicted_strata(model.scorer, texts, margins)
            if PREDICTED in spec.by
            else [""] * len(texts)
        )
        for entry, odds, label in zip(batch, margins, called, strict=True):
            strata = (*entry.strata, label) if label else entry.strata
            certainty = abs(float(odds)) if unsure else 0.0
            yield Candidate(entry.id, text_digest(entry.text), "\n".join(strata), certainty)


def _predicted_strata(
    scorer: "Scorer", texts: Sequence[str], margins: Iterable[float]
) -> list[str]:
    """Name each text's stratum by what the model says of it."""
    from ugcmill.classify.methods.text_scorer import TextScorer

    if isinstance(scorer, TextScorer):
        return [str(marks.nonzero()[0].tolist()) for marks in scorer.classify(texts)[1]]
    return [str(margin >= 0) for margin in margins]


def _corpus_pool(
    connection: Connection, selection: Query, spec: SampleSpec, codebook: Codebook
) -> _Pool:
    selection = replace(selection, editorial=selection.editorial or codebook.editorial)
    by = [name for name in spec.by if name != PREDICTED]

    def entries() -> Iterator[_Entry]:
        for block in pool_blocks(connection, selection):
            strata = tuple(getattr(block, name) or "" for name in by)
            yield _Entry(block.id, block.text, block.lang, strata, block.thread_id)

    def item(block_id: str) -> Item:
        block = find_block(connection, block_id)
        assert block  # the connection sees the corpus as it was when the draw began
        return block_item(connection, block)

    return _Pool("the corpus", entries, item)


def block_item(connection: Connection, block: StoredBlock) -> Item:
    """Make an item of a stored block, with its story and parent."""
    parent = find_block(connection, block.parent_id) if block.parent_id else None
    first, lead = openings(connection, [block.thread_id]).get(block.thread_id, (None, None))
    shown_anyway = first in (block.id, block.parent_id)
    return Item(
        block.id,
        block.own_text,
        text_digest(block.own_text),
        block_id=block.id,
        site=block.site,
        lang=block.lang,
        group=block.thread_id,
        story=_story(block.title, None if shown_anyway else lead),
        parent_id=block.parent_id,
        parent_text=parent.own_text if parent else None,
        train_ok=block.train_ok,
    )


def _table_pool(table: Table, spec: SampleSpec, present: Sequence[Item]) -> _Pool:
    by = [name for name in spec.by if name != PREDICTED]
    digests = {item.id: item.digest for item in present}
    rows: dict[str, Row] = {}
    for row in table.rows:
        digest = text_digest(row[spec.text_column])
        id_ = row["id"] or f"t{digest}"
        if digests.setdefault(id_, digest) != digest:
            raise UgcmillError(
                f'{table.where(row)}: another text already has the id "{id_}". '
                "Give each text its own id, or remove the id column."
            )
        rows.setdefault(id_, row)
    entries = [
        _Entry(
            id_,
            row[spec.text_column],
            _language(row["lang"]),
            tuple(row[n] for n in by),
            row["group"] or row["thread_id"],
        )
        for id_, row in rows.items()
    ]
    return _Pool(
        f"the table {table.path.name}",
        lambda: entries,
        lambda id_: row_item(id_, rows[id_][spec.text_column], rows[id_].cells),
    )


def row_item(id_: str, text: str, cells: Mapping[str, str]) -> Item:
    """Make an item of a table's row."""
    return Item(
        id_,
        text,
        text_digest(text),
        # A corpus export names its threads, and its ids are block ids.
        block_id=id_ if cells.get("thread_id") else None,
        site=cells.get("site") or None,
        lang=cells.get("lang") or None,
        group=cells.get("group") or cells.get("thread_id") or None,
        story=_story(cells.get("title"), cells.get("article") or cells.get("story")),
        parent_text=cells.get("parent_text") or None,
        train_ok=truth(cells.get("train_ok", "")) is not False,
    )


def _story(title: str | None, lead: str | None) -> str | None:
    """Give the story, shortened for raters to read."""
    if lead and len(lead) > STORY_LENGTH:
        # Between words, since half an e-mail address would slip past the mask.
        lead = lead[:STORY_LENGTH].rsplit(" ", 1)[0] + " …"
    return story_of(title, lead) or None


def _description(spec: SampleSpec, items: Sequence[Item], pool: str, lengths: range | None) -> str:
    size, tested = len(items), sum(item.test for item in items)
    how = f"{size:,} texts at random"
    if spec.unsure and tested < size:
        first = f"{tested:,} texts at random and {size - tested:,}" if tested else f"{size:,} texts"
        how = f"{first} on which the model {Path(spec.model).name} was least sure"
    names = {"lang": "language", PREDICTED: f"the label that {Path(spec.model).name} predicts"}
    strata = " and ".join(names.get(name, name) for name in spec.by)
    parts = (
        f"{how} (seed {spec.seed}) from {pool}",
        lengths and f"in the middle length quartiles ({lengths[0]} to {lengths[-1]} characters)",
        strata and f"stratified {'equally' if spec.equal else 'proportionally'} by {strata}",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part)
