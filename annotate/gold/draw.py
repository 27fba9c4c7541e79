"""Drawing items for a gold set, from the corpus or from a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.annotate.gold.sampling import Candidate, draw, middle_lengths, shuffled, text_digest
from ugcmill.core.annotations import story_of
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.tables import Row, Table, read_table, truth
from ugcmill.core.gold import Item
from ugcmill.core.query import FILTERS, Query, language_code
from ugcmill.storage.database import Connection
from ugcmill.storage.gold.pool import find_block, pool_blocks
from ugcmill.storage.posts.context import openings
from ugcmill.storage.posts.read import StoredBlock
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store

DEFAULT_SIZE = 300  # from the corpus; a table is taken whole
STORY_LENGTH = 1000
PREDICTED = "predicted"
CORPUS_STRATA = ("site", "lang", "label", "kind", PREDICTED)
_BATCH = 2000  # texts that a model scores at once


@dataclass(frozen=True, slots=True)
class SampleSpec:
    """How to sample. The same recipe on the same texts gives the same items."""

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


class _Pool(NamedTuple):
    name: str
    entries: Callable[[], Iterable[_Entry]]  # can be gone through again
    item: Callable[[str], Item]


def sample(
    corpus: Store,
    connection: Connection,
    recipe: SampleSpec,
    codebook: Codebook,
    present: Sequence[Item],
) -> Drawn:
    """New items, none of which repeats one that is `present`."""
    selection = resolve(corpus, recipe.selection)
    if recipe.table:
        table = read_table(recipe.table, [recipe.text_column, *_columns(recipe)])
        pool, size = _table_pool(table, recipe, present), recipe.size or len(table.rows)
    else:
        pool, size = (
            _corpus_pool(connection, selection, recipe, codebook),
            recipe.size or DEFAULT_SIZE,
        )

    languages = selection.lang

    def entries() -> Iterator[_Entry]:
        return (
            e for e in pool.entries() if e.text.strip() and (not languages or e.lang in languages)
        )

    lengths = middle_lengths(len(entry.text) for entry in entries()) if recipe.middle else None
    taken = {item.id for item in present} | {item.digest for item in present}

    def candidates(unsure: bool) -> Iterator[Candidate]:
        fitting = (e for e in entries() if lengths is None or len(e.text) in lengths)
        found = _candidates(fitting, recipe, unsure)
        return (c for c in found if c.id not in taken and c.digest not in taken)

    # The hardest items would make an unfair test, so beside those the test part is drawn first.
    apart = recipe.unsure and recipe.test > 0
    ids, pool_size = draw(
        candidates(recipe.unsure and not apart), size, recipe.seed, equal=recipe.equal
    )
    test = shuffled(ids, recipe.seed, "test")[: round(len(ids) * recipe.test)]
    if apart:
        taken.update(pool.item(id_).digest for id_ in test)
        rest = draw(candidates(True), len(ids) - len(test), recipe.seed, equal=recipe.equal).ids
        ids = shuffled(test + rest, recipe.seed, "order")
    if not ids:
        raise UgcmillError(
            f"Nothing to sample: {pool.name} has no text that fits and is not yet in the set. "
            "Loosen the filters, or name a table with --from."
        )
    reserved = set(test)
    items = [_as_asked(pool.item(id_), codebook, test=id_ in reserved) for id_ in ids]
    filters = selection.describe(corpus.hide_names) + ["on the corpus's topic"] * selection.on_topic
    among = f"the {pool_size:,} in {pool.name}"
    return Drawn(items, _account(recipe, items, ", ".join([among, *filters]), lengths))


def _language(typed: str | None) -> str | None:
    """A table may also name its languages in its own way."""
    return language_code(typed) or typed if typed else None


def _columns(recipe: SampleSpec) -> list[str]:
    return [name for name in recipe.by if name != PREDICTED] + ["lang"] * bool(
        recipe.selection.lang
    )


def _as_asked(item: Item, codebook: Codebook, test: bool) -> Item:
    """Without the context that raters are not to see."""
    if "story" not in codebook.context:
        item = replace(item, story=None)
    if "parent" not in codebook.context:
        item = replace(item, parent_id=None, parent_text=None)
    return replace(item, test=test)


def _candidates(entries: Iterator[_Entry], recipe: SampleSpec, unsure: bool) -> Iterator[Candidate]:
    if not recipe.unsure and PREDICTED not in recipe.by:
        yield from (Candidate(e.id, text_digest(e.text), "\n".join(e.strata)) for e in entries)
        return
    from ugcmill.classify.model_file import load_model

    model = load_model(recipe.model)
    languages = model.card.languages
    judged = (e for e in entries if not e.lang or not languages or e.lang in languages)
    while batch := list(islice(judged, _BATCH)):
        for entry, odds in zip(batch, model.scorer.log_odds([e.text for e in batch]), strict=True):
            strata = (*entry.strata, str(odds >= 0)) if PREDICTED in recipe.by else entry.strata
            certainty = abs(float(odds)) if unsure else 0.0
            yield Candidate(entry.id, text_digest(entry.text), "\n".join(strata), certainty)


def _corpus_pool(
    connection: Connection, selection: Query, recipe: SampleSpec, codebook: Codebook
) -> _Pool:
    selection = replace(selection, editorial=selection.editorial or codebook.editorial)
    by = [name for name in recipe.by if name != PREDICTED]

    def entries() -> Iterator[_Entry]:
        for block in pool_blocks(connection, selection):
            strata = tuple(getattr(block, name) or "" for name in by)
            yield _Entry(block.id, block.text, block.lang, strata)

    def item(block_id: str) -> Item:
        block = find_block(connection, block_id)
        assert block  # the connection sees the corpus as it was when the draw began
        return block_item(connection, block)

    return _Pool("the corpus", entries, item)


def block_item(connection: Connection, block: StoredBlock) -> Item:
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


def _table_pool(table: Table, recipe: SampleSpec, present: Sequence[Item]) -> _Pool:
    by = [name for name in recipe.by if name != PREDICTED]
    digests = {item.id: item.digest for item in present}
    rows: dict[str, Row] = {}
    for row in table.rows:
        digest = text_digest(row[recipe.text_column])
        id_ = row["id"] or f"t{digest}"
        if digests.setdefault(id_, digest) != digest:
            raise UgcmillError(
                f'{table.where(row)}: another text already has the id "{id_}". '
                "Give each text its own id, or remove the id column."
            )
        rows.setdefault(id_, row)
    entries = [
        _Entry(id_, row[recipe.text_column], _language(row["lang"]), tuple(row[n] for n in by))
        for id_, row in rows.items()
    ]
    return _Pool(
        f"the table {table.path.name}",
        lambda: entries,
        lambda id_: row_item(id_, rows[id_][recipe.text_column], rows[id_].cells),
    )


def row_item(id_: str, text: str, cells: Mapping[str, str]) -> Item:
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


def _account(recipe: SampleSpec, items: Sequence[Item], pool: str, lengths: range | None) -> str:
    size, tested = len(items), sum(item.test for item in items)
    how = f"{size:,} texts at random"
    if recipe.unsure and tested < size:
        first = f"{tested:,} texts at random and {size - tested:,}" if tested else f"{size:,} texts"
        how = f"{first} on which the model {Path(recipe.model).name} was least sure"
    names = {"lang": "language", PREDICTED: f"the label that {Path(recipe.model).name} predicts"}
    strata = " and ".join(names.get(name, name) for name in recipe.by)
    parts = (
        f"{how} (seed {recipe.seed}) from {pool}",
        lengths and f"in the middle length quartiles ({lengths[0]} to {lengths[-1]} characters)",
        strata and f"stratified {'equally' if recipe.equal else 'proportionally'} by {strata}",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part)
