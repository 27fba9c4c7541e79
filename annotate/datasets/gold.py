"""The labelled items of a gold set, as training rows."""

from collections.abc import Sequence

from ugcmill.annotate.datasets.rows import Rows
from ugcmill.annotate.gold.load import read_study, unlabelled, untrainable
from ugcmill.annotate.gold.sampling import leaking
from ugcmill.annotate.gold.study import Study
from ugcmill.annotate.gold.tags import tag_of
from ugcmill.classify.datasets.examples import Data, Item
from ugcmill.core import gold
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import column_key, label_key
from ugcmill.core.gold import MODEL_PREFIX, Answers
from ugcmill.storage.store import open_store


def gold_rows(data: Data) -> Rows:
    """Read a set's labels. A language model's votes can fill in for training items with none.

    Of several questions with commas between them, the last that applies to an item labels it.
    An item whose site refuses training is left out, unless it is in the test part.
    """
    name, group = str(data.source), column_key(data.group_column or "group")
    if not data.corpus.is_dir():
        raise UgcmillError(
            f"There is no table {name}, and no corpus at {data.corpus} to hold a gold set of that "
            "name. Check the name, or give the folder with --corpus."
        )
    with open_store(data.corpus) as corpus:
        study = read_study(corpus, name)
        refused = untrainable(corpus, study)
    questions = (data.question or "").split(",")
    asked = [study.codebook.question(each.strip() or None) for each in questions]
    voted = _model_votes(study, data.model_votes) if data.model_votes else {}
    if not (voted or any(o.labels for o in study.outcomes)) and (why := unlabelled(study)):
        raise UgcmillError(why)
    items, leaks, leaked = [], leaking(study.items), 0
    for outcome in study.outcomes:
        item = outcome.item
        by_model = not (outcome.labels or item.test or item.decision is not None)
        labels = voted.get(item.code, {}) if by_model else outcome.labels
        last = next((each for each in reversed(asked) if each.applies(labels)), asked[0])
        if last.name not in labels or (item.code in refused and not item.test):
            continue
        if item.code in leaks:
            leaked += 1
            continue
        cells = {**labels, **_cells(item)}
        items.append(
            Item(
                id=item.id,
                text=item.text,
                label=label_key(labels[last.name]),
                group=cells.get(group, ""),
                where=f"{name}, item {item.id}",
                cells=cells,
                test=item.test,
                by_model=by_model,
            )
        )
    _check_columns(data, items)
    grouped_by = group if any(group in item.cells for item in items) else None
    return Rows(name, items, grouped_by, tag_of(name, asked[-1].name), asked[-1].multiple, leaked)


def _check_columns(data: Data, items: Sequence[Item]) -> None:
    columns = dict.fromkeys(column for item in items for column in item.cells)
    for column in filter(None, (data.group_column, data.category_column)):
        if column_key(column) not in columns:
            raise UgcmillError(
                f'{data.source} has no column "{column}". It has: {", ".join(columns)}.'
            )


def _model_votes(study: Study, model: str) -> dict[str, Answers]:
    models = {r.name.removeprefix(MODEL_PREFIX): r for r in study.raters if r.is_model}
    if rater := models.get(model.removeprefix(MODEL_PREFIX)):
        return study.answers_of(rater)
    fix = f"Those that have: {', '.join(models)}." if models else "See: ugcmill gold ask --help"
    raise UgcmillError(f'No model "{model}" has voted in "{study.gold_set.name}". {fix}')


def _cells(item: gold.Item) -> dict[str, str]:
    cells = {name: getattr(item, name) for name in ("site", "lang", "group", "parent_text")}
    return {name: cell for name, cell in (cells | {"article": item.story}).items() if cell}
