"""Running analyses on the corpus's posts, but only on those that are new or have changed."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.analyses.registry import load_analysis, usual_analyses
from ugcmill.annotate.gold.sets import refresh_sets
from ugcmill.annotate.moderation.quotes import with_own_quotes
from ugcmill.annotate.vectors import encode_posts
from ugcmill.core.annotations import OWN_QUOTE, AnalysisInfo, Annotation, Post
from ugcmill.core.errors import UsageError
from ugcmill.core.parallel import Workers, open_workers, ordered_map
from ugcmill.core.query import ANY_FLAG, Query, require_choice
from ugcmill.core.records import Progress, no_progress
from ugcmill.core.text.digests import text_digest
from ugcmill.storage.annotations import (
    Analysed,
    all_analyses,
    analysed_before,
    drop_analysis,
    drop_other_versions,
    save_analyses,
    save_annotations,
)
from ugcmill.storage.corrections import Scores, corrections_of
from ugcmill.storage.posts.context import read_posts, selected_numbers
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store, open_store
from ugcmill.storage.unread import note_complete

BATCH = 500  # posts, which commit together
MIN_POSTS_FOR_WORKERS = 3000


@dataclass(slots=True)
class Tally:
    """What one analysis did in one call."""

    analysis: AnalysisInfo
    judged: int = 0
    flagged: int = 0
    unchanged: int = 0
    unknown_languages: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Annotated:
    posts: int
    tallies: list[Tally]
    sources: Sequence[str] = ()  # the names and files of the analyses


class _Task(NamedTuple):
    number: int
    post: Post
    digest: str
    basis: str


_Due: TypeAlias = dict[str, list[_Task]]  # by analysis


def annotate(
    folder: Path,
    analyses: Sequence[str | Analysis] = (),
    selection: Query = Query(),
    progress: Progress = no_progress,
    workers: int = 1,
    cluster: str | None = None,
) -> Annotated:
    """Run analyses, given as objects, names or model files, or else the corpus's usual ones."""
    with open_store(folder, durable=False) as corpus:
        selection = resolve(corpus, selection)
        if not analyses:
            refresh_sets(corpus)
        given = list(dict.fromkeys(analyses or usual_analyses(corpus)))
        loaded = [load_analysis(corpus, each) if isinstance(each, str) else each for each in given]
        with corpus.database.read() as connection:
            # Eight bytes a post. A read left open would keep every write in the log until the end.
            numbers = array("q", selected_numbers(connection, selection))
        worth_workers = len(numbers) >= MIN_POSTS_FOR_WORKERS and any(map(_runs_in_workers, loaded))
        with open_workers(workers, cluster) as pool:
            used = pool if cluster or worth_workers else 1
            done = annotate_posts(corpus, loaded, numbers, progress, used)
        corpus.refresh_statistics()
        note_complete(corpus.database, [analysis.info.name for analysis in loaded])
    return replace(done, sources=[each for each in given if isinstance(each, str)])


def annotate_posts(
    corpus: Store,
    analyses: Sequence[Analysis],
    numbers: Sequence[int],
    progress: Progress = no_progress,
    workers: Workers = 1,
) -> Annotated:
    """Run analyses on the blocks with these numbers. An interrupted call keeps what it has done."""
    infos = [analysis.info for analysis in analyses]
    tallies: dict[str, Tally] = {}
    for info in infos:
        if info.name in (ANY_FLAG, *tallies):
            raise UsageError(f'The name "{info.name}" is taken. Rename the model\'s file.')
        tallies[info.name] = Tally(info, unchanged=len(numbers))
    with corpus.database.write() as connection:
        for analysis in analyses:
            if analysis.drops_older:
                drop_other_versions(connection, analysis.info)
        save_analyses(connection, infos)

    def batches() -> Iterator[_Due]:
        for start in range(0, len(numbers), BATCH):
            due = _due(corpus, list(numbers[start : start + BATCH]), analyses)
            if any(due.values()):
                yield due
            progress(min(start + BATCH, len(numbers)), len(numbers))

    by_name = {analysis.info.name: analysis for analysis in analyses}
    remote = [analysis for analysis in analyses if _runs_in_workers(analysis)]
    local = [analysis for analysis in analyses if not _runs_in_workers(analysis)]
    for due, results in ordered_map(partial(_run_each, remote), batches(), workers):
        encoded = {t.number: t.post for a in local if a.uses_encoder for t in due[a.info.name]}
        encode_posts(corpus, [post for post in encoded.values() if post.text])
        results |= _run_each(local, due)
        # Analysed outside the transaction, so that a harvest or a rater need not wait.
        with corpus.database.write() as connection:
            corrections = corrections_of(
                connection, [*{t.number for ts in due.values() for t in ts}]
            )
            for name, analysed in results.items():
                shown = [
                    _with_corrections(
                        by_name[name], task.post, one, corrections.get((task.number, name))
                    )
                    for task, one in zip(due[name], analysed, strict=True)
                ]
                save_annotations(connection, tallies[name].analysis, shown)
                _count(tallies[name], due[name], analysed)
    return Annotated(len(numbers), list(tallies.values()))


def _runs_in_workers(analysis: Analysis) -> bool:
    """Say whether it runs in the workers. The encoder's results are in this process."""
    return analysis.in_workers and not analysis.uses_encoder


def _task(post: Post) -> _Task:
    assert post.number is not None
    shown = [post.text, post.lang or "", post.parent_text, post.story]
    shown += filter(None, [post.full_text])
    basis = blake2b("\0".join(shown).encode(errors="replace"), digest_size=8).hexdigest()
    return _Task(post.number, post, text_digest(post.text), basis)


def _due(corpus: Store, numbers: list[int], analyses: Sequence[Analysis]) -> _Due:
    with corpus.database.read() as connection:
        tasks = list(map(_task, read_posts(connection, numbers)))
        known = analysed_before(connection, numbers)
        due = {
            info.name: [
                t for t in tasks if (t.number, info.name, info.version, t.basis) not in known
            ]
            for info in (analysis.info for analysis in analyses)
        }
        readers = [analysis.info.name for analysis in analyses if analysis.reads_quotes]
        posts = {task.number: task.post for name in readers for task in due[name]}
        quoting = {post.number: post for post in with_own_quotes(connection, posts.values())}
    for name in readers:
        due[name] = [task._replace(post=quoting.get(task.number, task.post)) for task in due[name]]
    return due


def _run_each(analyses: Sequence[Analysis], due: _Due) -> dict[str, list[Analysed]]:
    return {a.info.name: _run(a, tasks) for a in analyses if (tasks := due[a.info.name])}


def _run(analysis: Analysis, tasks: Sequence[_Task]) -> list[Analysed]:
    worded = [task for task in tasks if task.post.text or task.post.own_quotes]
    found = analysis.run([task.post for task in worded]) if worded else []
    said = dict(zip((task.number for task in worded), found, strict=True))
    return [_analysed(task, said.get(task.number, ())) for task in tasks]


def _analysed(task: _Task, said: Sequence[Annotation]) -> Analysed:
    """Pair annotations with the digest of the text that was judged, which decisions are about."""
    post, digest = task.post, task.digest
    if post.own_quotes and (not post.text or any(each.label == OWN_QUOTE for each in said)):
        digest = text_digest(post.full_text)
    return Analysed(task.number, digest, task.basis, said)


def _with_corrections(
    analysis: Analysis, post: Post, said: Analysed, scores: Scores | None
) -> Analysed:
    """Apply a person's corrections. A key that only they gave spans the whole text."""
    if not scores:
        return said
    by_key = {each.key: each for each in said.annotations}
    for old_key, score in scores.items():
        if (key := old_key and analysis.key_now(old_key)) is None:
            continue
        if score is None:
            by_key.pop(key, None)
        else:
            added = Annotation(key, span=(0, len(post.text)) if key else None)
            by_key[key] = replace(by_key.get(key, added), score=score)
    return said._replace(annotations=list(by_key.values()))


def _count(tally: Tally, tasks: Sequence[_Task], analysed: Sequence[Analysed]) -> None:
    for task, (_, _, _, said) in zip(tasks, analysed, strict=True):
        tally.unchanged -= 1
        tally.judged += bool(said)
        tally.flagged += any(each.flagged for each in said)
        # A model with labels is silent only on a language that it does not know.
        if tally.analysis.positive and task.post.text and not said:
            tally.unknown_languages[task.post.lang or "unknown"] += 1


def drop_models(corpus: Store, names: Sequence[str]) -> None:
    """Take these analyses' scores and flags out of the corpus."""
    with corpus.database.write() as connection:
        known = [info.name for info in all_analyses(connection)]
        for name in names:
            drop_analysis(connection, require_choice("--drop", name, known))
