"""Finding a gold set, and reading its labels for `train` and `evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from ugcmill.annotate.gold.sampling import leaking
from ugcmill.annotate.gold.study import Study
from ugcmill.annotate.gold.tags import tag_of
from ugcmill.core.errors import NotFoundError, UgcmillError
from ugcmill.core.gold import MODEL_PREFIX, REVIEW_PREFIX, Answers, GoldSet, Item
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import sets, votes
from ugcmill.storage.store import Store, open_store


@dataclass(frozen=True, slots=True)
class GoldExample:
    id: str
    text: str
    label: str
    test: bool  # reserved for evaluation
    cells: dict[str, str]  # its source, context and answers, by their columns in a table
    by_model: bool = False


@dataclass(frozen=True, slots=True)
class GoldData:
    examples: list[GoldExample]
    tag: str  # the name of the question's tag
    multiple: bool  # a label lists the chosen ones
    leaked: int  # test items that are left out, as they share a thread with training items


def gold_data(
    corpus_dir: Path, name: str, question: str | None, model: str | None = None
) -> GoldData:
    """Read a set's labels. A language `model`'s votes fill in for training items that have none.

    Of several questions with commas between them, the last that applies to an item labels it.
    An item whose site refuses training is left out, unless it is in the test part.
    """
    with open_store(corpus_dir) as corpus:
        study = read_study(corpus, name)
        refused = untrainable(corpus, study)
    asked = [study.codebook.question(each.strip() or None) for each in (question or "").split(",")]
    voted, leaks = _model_votes(study, model) if model else {}, leaking(study.items)
    if not (voted or any(o.labels for o in study.outcomes)) and (why := unlabelled(study)):
        raise UgcmillError(why)
    examples, leaked = [], 0
    for outcome in study.outcomes:
        item = outcome.item
        by_model = not (outcome.labels or item.test or item.decision is not None)
        labels = voted.get(item.code, {}) if by_model else outcome.labels
        last = next((each for each in reversed(asked) if each.applies(labels)), asked[0])
        if last.name not in labels or (item.code in refused and not item.test):
            continue
        if item.code in leaks:
            leaked += 1
        else:
            cells = {**labels, **_cells(item)}
            examples.append(
                GoldExample(item.id, item.text, labels[last.name], item.test, cells, by_model)
            )
    return GoldData(examples, tag_of(name, asked[-1].name), asked[-1].multiple, leaked)


def _model_votes(study: Study, model: str) -> dict[str, Answers]:
    models = {r.name.removeprefix(MODEL_PREFIX): r for r in study.raters if r.is_model}
    if rater := models.get(model.removeprefix(MODEL_PREFIX)):
        return study.answers_of(rater)
    fix = f"Those that have: {', '.join(models)}." if models else "See: ugcmill gold ask --help"
    raise UgcmillError(f'No model "{model}" has voted in "{study.gold_set.name}". {fix}')


def _cells(item: Item) -> dict[str, str]:
    cells = {name: getattr(item, name) for name in ("site", "lang", "group", "parent_text")}
    return {name: cell for name, cell in (cells | {"article": item.story}).items() if cell}


def unlabelled(study: Study) -> str | None:
    """Explain how many items have no label and why, if there are any."""
    waiting, name = sum(not outcome.labels for outcome in study.outcomes), study.gold_set.name
    if not waiting:
        return None
    return (
        f'{waiting:,} of the {len(study.outcomes):,} items of "{name}" have no label. They wait '
        f"for votes, perhaps a new rater's, or for adjudication. See: ugcmill gold status {name}"
    )


def untrainable(corpus: Store, study: Study) -> set[str]:
    """Find the items whose source refused training, at sampling or since."""
    with corpus.database.read() as connection:
        since = sets.opted_out(connection, study.gold_set)
    return since | {item.code for item in study.items if not item.train_ok}


def set_names(corpus: Store) -> list[str]:
    """List the corpus's gold sets."""
    with corpus.database.read() as connection:
        return [gold_set.name for gold_set in sets.all_sets(connection)]


def find_set(connection: Connection, name: str) -> GoldSet:
    """Find a set by name, or raise an error that lists the others."""
    known = {gold_set.name: gold_set for gold_set in sets.all_sets(connection)}
    if name not in known:
        fix = f"The sets are: {', '.join(known)}." if known else "Make one with: ugcmill gold new"
        if name.startswith(REVIEW_PREFIX):
            way = "It starts with your first decision on a flag. Open Review in: ugcmill serve"
            fix = f"{fix} {way}" if known else way
        raise NotFoundError(f'There is no gold set "{name}". {fix}')
    return known[name]


def load_study(connection: Connection, gold_set: GoldSet) -> Study:
    """Read a set's items, raters and votes within a transaction."""
    return Study(
        gold_set,
        sets.items_of(connection, gold_set),
        sets.raters_of(connection, gold_set),
        votes.votes_of(connection, gold_set),
    )


def read_study(corpus: Store, name: str) -> Study:
    """Read the set of that name with its items, raters and votes."""
    with corpus.database.read() as connection:
        return load_study(connection, find_set(connection, name))
