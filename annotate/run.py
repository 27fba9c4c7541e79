"""Applying models to the corpus's posts, but only to those that are new or have changed."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ugcmill.annotate.analyses.flags import (
    SHIPPED_MODERATORS,
    NamedModel,
    Post,
    load_named_model,
    own_model,
)
from ugcmill.annotate.gold.sampling import text_digest
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.parallel import open_workers, ordered_map
from ugcmill.core.query import ANY_FLAG, Query, require_choice
from ugcmill.core.records import Progress, no_progress
from ugcmill.storage.annotations import (
    VALENCE,
    Annotator,
    Prediction,
    all_annotators,
    drop_annotator,
    save_annotators,
    save_predictions,
)
from ugcmill.storage.posts.context import InContext, in_context, judged_before, selected_numbers
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.stats.facets import count_without_valence
from ugcmill.storage.store import Store, open_store

BATCH = 500  # posts, which commit together
MIN_POSTS_FOR_WORKERS = 3000
SCORED_IN_PASSING = 20_000  # posts, which take some seconds


@dataclass(slots=True)
class Tally:
    """What one model did in one call."""

    model: Annotator
    judged: int = 0
    flagged: int = 0
    unchanged: int = 0
    unknown_languages: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Annotated:
    posts: int
    tallies: list[Tally]
    sources: Sequence[str]  # shipped names and files


class _Task(NamedTuple):
    number: int
    post: Post
    digest: str
    basis: str


class _Source(NamedTuple):
    model: Annotator
    place: str  # its shipped name or its file


_Due: TypeAlias = dict[_Source, list[_Task]]


def _task(found: InContext) -> _Task:
    post = Post(found.text, found.lang, found.parent_text, found.story)
    shown = "\0".join(part or "" for part in (post.text, post.lang, post.parent_text, post.article))
    basis = blake2b(shown.encode(errors="replace"), digest_size=8).hexdigest()
    return _Task(found.number, post, text_digest(post.text), basis)


def _usual(corpus: Store) -> list[str]:
    """The shipped models and those applied before. The corpus's own file of a name comes first."""
    with corpus.database.read() as connection:
        names = [*SHIPPED_MODERATORS, *(model.name for model in all_annotators(connection))]
    files = (own_model(corpus.folder, name) for name in names)
    own = {file.stem: str(file) for file in files if file.is_file()}
    return list(({name: name for name in SHIPPED_MODERATORS} | own).values())


def has_own_valence(corpus: Store) -> bool:
    """Scores from another model are neither replaced nor mixed with the shipped one's."""
    with corpus.database.read() as connection:
        versions = [model.version for model in all_annotators(connection) if model.name == VALENCE]
    return any(version != load_named_model(VALENCE).version for version in versions)


def _load(sources: Sequence[str]) -> dict[_Source, NamedModel]:
    loaded: dict[_Source, NamedModel] = {}
    for source in dict.fromkeys(sources):
        one = load_named_model(source)
        name = re.sub(r"[^\w-]+", "-", one.name)[:50]  # it goes into options and a set's name
        if name in (ANY_FLAG, *(other.model.name for other in loaded)):
            raise UsageError(f'{source}: the name "{name}" is taken. Rename the file.')
        model = Annotator(name, one.version, one.threshold, one.positive, one.negative)
        path = Path(source)
        loaded[_Source(model, str(path.resolve()) if path.is_file() else source)] = one
    return loaded


@lru_cache(maxsize=16)
def _load_in_worker(source: _Source) -> NamedModel:
    moderator = load_named_model(source.place)
    if moderator.version != source.model.version:
        raise UgcmillError(f"A worker has another version of {source.place}. Copy yours there.")
    return moderator


def _predictions(
    moderator: NamedModel, model: Annotator, tasks: Sequence[_Task]
) -> Iterator[Prediction]:
    # A post of nothing but quotes has no words of its own to judge.
    worded = [task for task in tasks if task.post.text]
    judgements = moderator.judge([task.post for task in worded]) if worded else []
    by_number = dict(zip((task.number for task in worded), judgements, strict=True))
    for number, post, digest, basis in tasks:
        about = (number, model.name, model.version, digest, basis)
        if (said := by_number.get(number)) is None:
            yield Prediction(*about)
            continue
        words = moderator.words(post) if said.flagged else None
        cause = said.cause and " ".join(said.cause.split())
        yield Prediction(*about, round(said.score, 4), said.flagged, cause, words)


def _judge(load: Callable[[_Source], NamedModel], due: _Due) -> dict[_Source, list[Prediction]]:
    return {s: list(_predictions(load(s), s.model, tasks)) for s, tasks in due.items() if tasks}


def _due(corpus: Store, numbers: list[int], sources: Iterable[_Source]) -> _Due:
    with corpus.database.read() as connection:
        tasks = list(map(_task, in_context(connection, numbers)))
        known = judged_before(connection, numbers)
    return {
        s: [t for t in tasks if (t.number, s.model.name, s.model.version, t.basis) not in known]
        for s in sources
    }


def _count(tally: Tally, tasks: Sequence[_Task], predictions: Sequence[Prediction]) -> None:
    for task, prediction in zip(tasks, predictions, strict=True):
        tally.unchanged -= 1
        tally.judged += prediction.score is not None
        tally.flagged += prediction.flagged
        if prediction.score is None and task.post.text:
            tally.unknown_languages[task.post.lang or "unknown"] += 1


def annotate(
    folder: Path,
    models: Sequence[str] = (),
    selection: Query = Query(),
    report: Callable[[int, int], None] = lambda done, total: None,
    workers: int = 1,
    cluster: str | None = None,
) -> Annotated:
    """An interrupted call keeps what it has done."""
    with open_store(folder, durable=False) as corpus, open_workers(workers, cluster) as pool:
        selection = resolve(corpus, selection)
        sources = models or _usual(corpus)
        moderators = _load(sources)
        with corpus.database.write() as connection:
            save_annotators(connection, [source.model for source in moderators])
        with corpus.database.read() as connection:
            # Eight bytes a post. A read left open would keep every write in the log until the end.
            numbers = array("q", selected_numbers(connection, selection))
        tallies = {source: Tally(source.model, unchanged=len(numbers)) for source in moderators}
        if not cluster and len(numbers) < MIN_POSTS_FOR_WORKERS:
            pool = 1

        def batches() -> Iterator[_Due]:
            for start in range(0, len(numbers), BATCH):
                due = _due(corpus, numbers[start : start + BATCH].tolist(), moderators)
                if any(due.values()):
                    yield due
                report(min(start + BATCH, len(numbers)), len(numbers))

        judge = partial(_judge, moderators.__getitem__ if pool == 1 else _load_in_worker)
        for due, judged in ordered_map(judge, batches(), pool):
            # Judged outside the transaction, so that a harvest or a rater need not wait.
            with corpus.database.write() as connection:
                for source, predictions in judged.items():
                    save_predictions(connection, predictions)
                    _count(tallies[source], due[source], predictions)
    return Annotated(len(numbers), list(tallies.values()), sources)


def score_missing(
    corpus: Store, selection: Query, most: int | None = None, progress: Progress = no_progress
) -> None:
    """Give a sentiment to the selected posts that have none, unless they are more than `most`."""
    posts = resolve(corpus, replace(selection, valence=None, editorial=False))
    with corpus.database.read() as connection:
        missing = count_without_valence(connection, posts, (most or 0) + 1)
    if missing and missing <= (most or missing) and not has_own_valence(corpus):
        annotate(corpus.folder, [VALENCE], posts, progress)


def drop_models(folder: Path, names: Sequence[str]) -> None:
    """Take these models' scores and flags out of the corpus."""
    with open_store(folder) as corpus, corpus.database.write() as connection:
        known = [model.name for model in all_annotators(connection)]
        for name in names:
            drop_annotator(connection, require_choice("--drop", name, known))
