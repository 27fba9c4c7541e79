"""What the reader of an evaluation must be told beside its figures."""

from collections.abc import Iterator, Sequence

from ugcmill.classify.datasets.examples import Labelled, ManyLabelled
from ugcmill.classify.datasets.labels import means_yes
from ugcmill.classify.datasets.splits import CvSpec
from ugcmill.classify.model import Model

SMALL_SAMPLE = 50  # rows of a label; with fewer, a recall is unsure by about 0.1 or more
FEW_ROWS = 10  # of one among many labels


def caveats(
    labelled: Labelled, tested: Labelled, design: CvSpec, models: Sequence[Model], *, trains: bool
) -> Iterator[str]:
    """Say why the figures may mislead. `models` are all those that take part in the scores."""
    positives = sum(item.label == tested.positive for item in tested.items)
    negatives = len(tested.items) - positives
    rows, label = min((positives, tested.positive), (negatives, tested.negative))
    if rows < SMALL_SAMPLE:
        yield (
            f'A small sample: "{label}" has only {rows} of the tested rows, so each moves its '
            f"recall by {1 / rows:.2f}. Test on {SMALL_SAMPLE} or more."
        )
    for model in models:
        if model.card.positive != tested.positive and not means_yes(tested.positive):
            yield (
                f'A high score of {model.id} means "{model.card.positive}". '
                f'It was taken to stand for "{tested.positive}".'
            )
    yield from _any_caveats(labelled, tested, design, models, trains=trains)


def label_caveats(
    labelled: ManyLabelled,
    tested: ManyLabelled,
    design: CvSpec,
    models: Sequence[Model],
    *,
    trains: bool,
) -> Iterator[str]:
    """Say why the figures of an evaluation on many labels may mislead."""
    counts = dict(zip(tested.labels, tested.matrix().marks.sum(axis=0).tolist(), strict=True))
    if few := sorted(
        (label for label in counts if counts[label] < FEW_ROWS), key=counts.__getitem__
    ):
        listed = ", ".join(f'"{label[:30]}" ({counts[label]})' for label in few[:5])
        yield (
            f"Labels with under {FEW_ROWS} tested rows, whose figures are unsure: {listed}"
            + f" and {len(few) - 5} more" * (len(few) > 5)
            + "."
        )
    yield from _any_caveats(labelled, tested, design, models, trains=trains)


def _any_caveats(
    labelled: Labelled, tested: Labelled, design: CvSpec, models: Sequence[Model], *, trains: bool
) -> Iterator[str]:
    if trains:
        yield from untrained_rows(labelled)
        if labelled.frozen and (design.folds or design.repeats):
            yield "--folds and --repeats were not used, as the data has a test part."
        groups = {item.group for item in labelled.items if item.trainable} - {""}
        if shared := sum(item.group in groups for item in labelled.reserved().items):
            yield (
                f"Test rows that share their {labelled.grouped_by} with training rows: {shared:,}. "
                "Expect less on new ones."
            )
    languages = set(tested.languages()) if models else set()
    for model in models:
        if not labelled.frozen and any(s.name == tested.source.name for s in model.card.sources):
            yield (
                f"{model.id} was trained on {tested.source.name}. If these are the same rows, "
                "its figures flatter it: evaluate its method instead, or use other rows."
            )
        if foreign := sorted(languages - set(model.card.languages)):
            yield f"{model.id} was not trained on {', '.join(foreign)}. See --by lang."


def untrained_rows(labelled: Labelled) -> list[str]:
    """Say how many rows refuse training, if any do."""
    barred = sum(not (item.train_ok or item.test) for item in labelled.items)
    return [f"Rows not trained on, as train_ok is false: {barred:,}."] if barred else []
