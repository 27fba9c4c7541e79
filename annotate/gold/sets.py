"""Making, growing and changing gold sets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ugcmill.annotate.gold.codebook import BUILT_IN, Codebook, built_in_source, parse_codebook
from ugcmill.annotate.gold.draw import Drawn, SampleSpec, row_item, sample
from ugcmill.annotate.gold.load import find_set
from ugcmill.annotate.gold.recount import recount_all
from ugcmill.annotate.gold.tags import drop_tags
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.tables import read_table
from ugcmill.core.formats.toml import read_source
from ugcmill.core.gold import Answers, GoldSet, Item, Method, VotingRules
from ugcmill.core.text.digests import text_digest
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import sets, votes
from ugcmill.storage.store import Store

MAX_VOTES = 99


def codebook_source(name: str) -> str:
    """Read and check the TOML of a built-in codebook or of a file."""
    if name in BUILT_IN:
        return built_in_source(name)
    path = Path(name)
    if not path.is_file():
        raise UgcmillError(
            f"There is no codebook {name}. Name a TOML file or one of: {', '.join(BUILT_IN)}."
        )
    source = read_source(path)
    parse_codebook(source, name)
    return source


def create_set(
    corpus: Store,
    name: str,
    source: str,
    spec: SampleSpec,
    rules: VotingRules,
    *,
    with_gold: bool = True,
) -> Drawn:
    """Make a set under the codebook `source`, by default with that codebook's gold questions."""
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise UsageError(f'"{name}" cannot name a set. Use letters, digits, - and _.')
    codebook = parse_codebook(source)
    gold = list(_codebook_gold(codebook)) if with_gold else []
    with corpus.database.read() as connection:  # a long draw must not hold up voters
        _refuse_taken(connection, name)
        drawn = sample(corpus, connection, spec, codebook, gold)
    with corpus.database.write() as connection:
        _refuse_taken(connection, name)
        gold_set = sets.add_set(connection, name, source, rules)
        _add_new(connection, gold_set, [_blended_in(item, drawn.items) for item in gold])
        _add_drawn(connection, gold_set, drawn)
    return drawn


def _blended_in(question: Item, items: Sequence[Item]) -> Item:
    """Drop a gold question's story if no item has one, since it would stand out."""
    return question if any(item.story for item in items) else replace(question, story=None)


def refresh_sets(corpus: Store) -> None:
    """Bring every set's tags up to date. A set that is older than tags has none before this."""
    with corpus.database.write() as connection:
        for gold_set in sets.all_sets(connection):
            recount_all(connection, gold_set)


def grow_set(corpus: Store, name: str, spec: SampleSpec) -> Drawn:
    """Sample more items into a set."""
    with corpus.database.read() as connection:
        gold_set = find_set(connection, name)
        present = sets.items_of(connection, gold_set)
        drawn = sample(corpus, connection, spec, parse_codebook(gold_set.codebook), present)
    with corpus.database.write() as connection:
        _add_drawn(connection, find_set(connection, name), drawn)
    return drawn


def _refuse_taken(connection: Connection, name: str) -> None:
    if any(gold_set.name == name for gold_set in sets.all_sets(connection)):
        raise UgcmillError(f'The set "{name}" exists. Add to it with: ugcmill gold grow {name}')


def _add_drawn(connection: Connection, gold_set: GoldSet, drawn: Drawn) -> None:
    _add_new(connection, gold_set, drawn.items)
    sets.save_set(connection, replace(gold_set, draws=(*gold_set.draws, drawn.account)))


def _add_new(connection: Connection, gold_set: GoldSet, items: Sequence[Item]) -> int:
    present = {item.digest for item in sets.items_of(connection, gold_set)}
    new = {item.digest: item for item in items if item.digest not in present}
    sets.add_items(connection, gold_set, list(new.values()))
    return len(new)


def _gold_question(cells: Mapping[str, str], key: Answers) -> Item:
    item = row_item(f"gold-{text_digest(cells['text'])}", cells["text"], cells)
    return replace(item, block_id=None, key=key, explanation=cells.get("explanation"))


def _codebook_gold(codebook: Codebook) -> Iterator[Item]:
    for gold in codebook.gold:
        cells = gold.model_dump(exclude={"answers"}, exclude_none=True)
        yield _gold_question(cells, codebook.read(gold.answers))


def typed_answers(row: Row, codebook: Codebook) -> dict[str, str]:
    """Read a row's column for each question. `label` may stand for the first."""
    typed = {question.name: row[question.name] for question in codebook.questions}
    first = codebook.questions[0].name
    return typed | {first: typed[first] or row["label"]}


def add_gold_questions(corpus: Store, name: str, path: Path) -> int:
    """Add those of a table that the set lacks, and say how many that were."""
    table = read_table(path, ["text", "explanation"])
    with corpus.database.write() as connection:
        gold_set = find_set(connection, name)
        codebook = parse_codebook(gold_set.codebook)
        keys = {item.digest: item.key for item in sets.items_of(connection, gold_set)}
        gold = []
        for row in table.rows:
            try:
                if not (row["text"] and row["explanation"]):
                    raise ValueError("give both a text and an explanation")
                item = _gold_question(row.cells, codebook.read(typed_answers(row, codebook)))
                if keys.setdefault(item.digest, item.key) != item.key:
                    raise ValueError("the set has this text already; use another")
            except ValueError as error:
                raise UgcmillError(f"{table.where(row)}: {error}.") from None
            gold.append(item)
        return _add_new(connection, gold_set, gold)


def changed_rules(rules: VotingRules, **changes: Any) -> VotingRules:
    """Apply the changes that are not None. The cap gives way to the votes, unless it is named."""
    given = {name: value for name, value in changes.items() if value is not None}
    rules = replace(rules, **given)
    counts, shares = (rules.votes, rules.max_votes), (rules.threshold, rules.bar)
    if not (all(1 <= n <= MAX_VOTES for n in counts) and all(0 <= share <= 1 for share in shares)):
        raise UsageError(f"Give 1 to {MAX_VOTES} votes, and a threshold and bar from 0 to 1.")
    if rules.method not in set(Method):
        raise UsageError(f"The method is one of: {', '.join(Method)}.")
    if rules.max_votes < rules.votes and "max_votes" in given:
        raise UsageError(
            f"--max-votes must be at least the {rules.votes} votes that all items get."
        )
    return replace(rules, max_votes=max(rules.votes, rules.max_votes))


def change_set(corpus: Store, name: str, source: str | None = None, **changes: Any) -> VotingRules:
    """Change the rules, or put in a codebook that words the same questions better."""
    with corpus.database.write() as connection:
        gold_set = find_set(connection, name)
        if source and _structure(source) != _structure(gold_set.codebook):
            raise UgcmillError(
                f'That codebook has other questions, labels or context than "{name}". '
                "Change only the wording, or make a new set."
            )
        rules = changed_rules(gold_set.rules, **changes)
        gold_set = replace(gold_set, rules=rules, codebook=source or gold_set.codebook)
        sets.save_set(connection, gold_set)
        recount_all(connection, gold_set)
    return rules


def _structure(source: str) -> object:
    codebook = parse_codebook(source)
    return codebook.context, [(q.name, q.labels, q.only_if, q.multiple) for q in codebook.questions]


def delete_set(corpus: Store, name: str, *, with_votes: bool = False) -> None:
    """Delete a set and its tags. One with votes needs `with_votes`."""
    with corpus.database.write() as connection:
        gold_set = find_set(connection, name)
        if not with_votes and (cast := len(votes.votes_of(connection, gold_set))):
            raise UgcmillError(f'"{name}" has {cast:,} votes. To delete them too, add --yes.')
        drop_tags(connection, gold_set)
        sets.delete_set(connection, gold_set)
