"""Apply a model to a table. This needs no scikit-learn, so it starts quickly."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ugcmill.classify.datasets.cells import language, row_ids, row_post
from ugcmill.classify.judgements import (
    Judgement,
    as_judged,
    can_judge,
    has_causes,
    judgements,
    label_of,
)
from ugcmill.classify.methods.sentiment import SentimentScorer, aspect_spans
from ugcmill.classify.model import Model, Role, explain_post
from ugcmill.classify.model_file import load_model
from ugcmill.core.annotations import Post
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.tables import read_table
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL

EXPLAINED_TERMS = 10
LANGUAGE_SAMPLE = 200  # rows


@dataclass(frozen=True, slots=True)
class Prediction:
    """A row with no text, or foreign to a moderation model, has no label and no score."""

    id: str
    label: str | None
    score: float | None
    model: str
    terms: dict[str, float] | None = None  # what each adds to the log-odds, the weightiest first
    cause: str | None = None
    # From a model of the method `text`: the labels that it gives, and the probability of each.
    labels: list[str] | None = None
    scores: dict[str, float] | None = None


@dataclass(frozen=True, slots=True)
class Predicted:
    predictions: list[Prediction]
    notes: list[str]
    has_causes: bool = False
    has_scores: bool = False


def predict(
    model: str | Path,
    table: Path,
    *,
    text_column: str = "text",
    id_column: str | None = None,
    category_column: str | None = None,
    explain: bool = False,
) -> Predicted:
    """Apply a model to every row of a table, in order."""
    loaded = load_model(model)
    rows = read_table(table, list(filter(None, [text_column, id_column, category_column]))).rows
    posts = [row_post(row[text_column], row.cells, category_column) for row in rows]
    known = [can_judge(loaded.card, post) for post in posts]

    def prediction(id: str, post: Post, found: Judgement | None) -> Prediction:
        if not found:
            return Prediction(id, None, None, loaded.id)
        score, terms = round(found.score, 6), _terms(loaded, post) if explain else None
        return Prediction(id, label_of(loaded.card, score), score, loaded.id, terms, found.cause)

    ids, blank = row_ids(rows, id_column or "id"), sum(not post.text for post in posts)
    scores_any = loaded.card.role == Role.LABELLING
    notes = _foreign_languages(loaded, rows, text_column) if scores_any else []
    if foreign := known.count(False) - blank:
        notes.append(
            f"{foreign:,} of {len(rows):,} rows have no score, as {loaded.card.name} knows only "
            f"{', '.join(loaded.card.languages)}. A column lang overrides the guess of a language."
        )
    if isinstance(loaded.scorer, SentimentScorer):
        asked = (row for row, post in enumerate(posts) if known[row] and post.aspect.strip())
        silent = [row for row in asked if not aspect_spans(posts[row])]
        for row in silent:
            known[row] = False
        if silent:
            notes.append(
                f"{len(silent):,} of {len(rows):,} rows do not name their aspect, "
                "and so have no score."
            )
    elif loaded.card.role == Role.VALENCE and any(post.aspect.strip() for post in posts):
        notes.append(f"{loaded.card.name} scores whole texts. For aspects, use a shipped model.")
    if blank:
        notes.append(f"{blank:,} of {len(rows):,} rows have no text, and so no label.")
    if hasattr(loaded.scorer, "answers"):
        return Predicted(list(_answers(loaded, ids, posts, explain)), notes, has_scores=True)
    predictions = map(prediction, ids, posts, judgements(loaded, posts, known))
    return Predicted(list(predictions), notes, has_causes(loaded))


def _answers(
    model: Model, ids: Sequence[str], posts: Sequence[Post], explain: bool
) -> Iterator[Prediction]:
    from ugcmill.classify.methods.text_scorer import TextScorer

    assert isinstance(model.scorer, TextScorer)
    answers = iter(model.scorer.answers([post.text for post in posts if post.text]))
    for id_, post in zip(ids, posts, strict=True):
        if not post.text:
            yield Prediction(id_, None, None, model.id)
            continue
        labels, score, scores = next(answers)
        label = LABEL_SEPARATOR.join(labels) or NO_LABEL
        terms = _terms(model, post) if explain else None
        yield Prediction(id_, label, score, model.id, terms, labels=labels, scores=scores)


def _terms(model: Model, post: Post) -> dict[str, float]:
    ranked = sorted(
        explain_post(model.scorer, as_judged(model, post)).items(), key=lambda term: -abs(term[1])
    )
    return {term: round(weight, 3) for term, weight in ranked[:EXPLAINED_TERMS]}


def _foreign_languages(model: Model, rows: list[Row], text_column: str) -> list[str]:
    sample = rows[:: len(rows) // LANGUAGE_SAMPLE + 1]
    met = Counter(language(row["lang"], row[text_column]) for row in sample)
    foreign = [lang for lang, _ in met.most_common() if lang and lang not in model.card.languages]
    share = sum(met[lang] for lang in foreign) / max(len(sample), 1)
    if share < 0.05:  # no more than misjudged short texts explain
        return []
    return [
        f"About {share:.0%} of the rows are in a language that {model.card.name} was not trained "
        f"on ({', '.join(foreign[:5])}). Do not rely on their scores."
    ]
