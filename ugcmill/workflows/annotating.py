"""Applying models to the corpus's posts, but only to those that are new or have changed."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from ugcmill.annotate.gold.sampling import text_digest
from ugcmill.core.errors import UsageError
from ugcmill.storage.context import InContext, in_context, judged_before, selected_numbers
from ugcmill.storage.corpus import Corpus, open_corpus
from ugcmill.storage.predictions import (
    Annotator,
    Prediction,
    all_annotators,
    drop_annotator,
    save_annotators,
    save_predictions,
)
from ugcmill.storage.selection import ANY_FLAG, Selection
from ugcmill.workflows.filters import among, resolve
from ugcmill.workflows.models.moderators import SHIPPED_MODERATORS, Moderator, Post, load_moderator

BATCH = 1000  # posts, which commit together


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


def _task(found: InContext) -> _Task:
    post = Post(found.text, found.lang, found.parent_text, found.story)
    shown = "\0".join(part or "" for part in (post.text, post.lang, post.parent_text, post.article))
    basis = blake2b(shown.encode(errors="replace"), digest_size=8).hexdigest()
    return _Task(found.number, post, text_digest(post.text), basis)


def _usual(corpus: Corpus) -> list[str]:
    """The shipped models and those applied before. The corpus's own file of a name comes first."""
    with corpus.database.read() as connection:
        names = [*SHIPPED_MODERATORS, *(model.name for model in all_annotators(connection))]
    files = (corpus.folder / "models" / f"{name}.model" for name in names)
    own = {file.stem: str(file) for file in files if file.is_file()}
    return list(({name: name for name in SHIPPED_MODERATORS} | own).values())


def _load(sources: Sequence[str]) -> dict[Annotator, Moderator]:
    loaded: dict[Annotator, Moderator] = {}
    for source in dict.fromkeys(sources):
        one = load_moderator(source)
        name = re.sub(r"[^\w-]+", "-", one.name)[:50]  # it goes into options and a set's name
        if name in (ANY_FLAG, *(model.name for model in loaded)):
            raise UsageError(f'{source}: the name "{name}" is taken. Rename the file.')
        loaded[Annotator(name, one.version, one.threshold, one.positive, one.negative)] = one
    return loaded


def _predictions(
    moderator: Moderator, tasks: Sequence[_Task], tally: Tally
) -> Iterator[Prediction]:
    # A post of nothing but quotes has no words of its own to judge.
    worded = [task for task in tasks if task.post.text]
    judgements = moderator.judge([task.post for task in worded]) if worded else []
    by_number = dict(zip((task.number for task in worded), judgements, strict=True))
    for number, post, digest, basis in tasks:
        about = (number, tally.model.name, tally.model.version, digest, basis)
        if (said := by_number.get(number)) is None:
            tally.unknown_languages.update([post.lang or "unknown"] if post.text else [])
            yield Prediction(*about)
            continue
        tally.judged += 1
        tally.flagged += said.flagged
        words = moderator.words(post) if said.flagged else None
        cause = said.cause and " ".join(said.cause.split())
        yield Prediction(*about, round(said.score, 4), said.flagged, cause, words)


def annotate(
    folder: Path,
    models: Sequence[str] = (),
    selection: Selection = Selection(),  # noqa: B008
    since: str | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Annotated:
    """An interrupted call keeps what it has done."""
    with open_corpus(folder, durable=False) as corpus:
        selection = resolve(corpus, selection, since)
        sources = models or _usual(corpus)
        moderators = _load(sources)
        tallies = [Tally(model) for model in moderators]
        with corpus.database.write() as connection:
            save_annotators(connection, list(moderators))
        with corpus.database.read() as connection:
            # Eight bytes a post. A read left open would keep every write in the log until the end.
            numbers = array("q", selected_numbers(connection, selection))
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH].tolist()
            with corpus.database.read() as connection:
                tasks = list(map(_task, in_context(connection, batch)))
                known = judged_before(connection, batch)
            new: list[Prediction] = []
            for tally in tallies:
                name, version = tally.model.name, tally.model.version
                due = [t for t in tasks if (t.number, name, version, t.basis) not in known]
                tally.unchanged += len(tasks) - len(due)
                new += _predictions(moderators[tally.model], due, tally)
            if new:  # judged outside the transaction, so that a harvest or a rater need not wait
                with corpus.database.write() as connection:
                    save_predictions(connection, new)
            report(start + len(batch), len(numbers))
    return Annotated(len(numbers), tallies, sources)


def drop_models(folder: Path, names: Sequence[str]) -> None:
    """Take these models' scores and flags out of the corpus."""
    with open_corpus(folder) as corpus, corpus.database.write() as connection:
        known = [model.name for model in all_annotators(connection)]
        for name in names:
            drop_annotator(connection, among("--drop", name, known))
