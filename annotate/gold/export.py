"""What leaves a gold set: labels, votes, methods, and work for raters without the browser."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from ugcmill.annotate.gold import label_studio, sheets
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.load import find_set, read_study, untrainable
from ugcmill.annotate.gold.masking import mask_for, masked
from ugcmill.annotate.gold.methods_section import methods_paragraph
from ugcmill.annotate.gold.queue import assign_items
from ugcmill.annotate.gold.raters import enrol, pseudonym
from ugcmill.annotate.gold.sets import changed_rules
from ugcmill.annotate.gold.status import status
from ugcmill.annotate.gold.study import Study
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import atomic_write, write_text
from ugcmill.core.gold import Answers, Item, Method, Part
from ugcmill.core.privacy.mask import Mask
from ugcmill.storage.store import Store

SHEET_LEASE = timedelta(days=14)
FILES = {
    "labels.csv": Part.LABELS,
    "votes.csv": Part.VOTES,
    "methods.txt": Part.METHODS,
    "codebook.toml": Part.CODEBOOK,
}


def export(corpus: Store, name: str, part: Part, *, identify: bool = False) -> str:
    """Give the text of one part of a set."""
    study = read_study(corpus, name)
    mask = None if identify else corpus.mask()
    match part:
        case Part.LABELS:
            return sheets.csv_text(_labels(study, untrainable(corpus, study), mask))
        case Part.VOTES:
            return sheets.csv_text(_votes(study, mask))
        case Part.METHODS:
            return methods_paragraph(study, status(study)) + "\n"
        case Part.CODEBOOK:
            return study.gold_set.codebook
        case Part.LABEL_STUDIO:
            # By their random codes, so that the gold questions are spread among the others.
            items = sorted(study.items, key=lambda item: item.code)
            tasks = [label_studio.task(masked(item, mask), study.codebook) for item in items]
            return json.dumps(tasks, indent=1) + "\n"
        case Part.LABEL_STUDIO_CONFIG:
            return label_studio.config(study.codebook) + "\n"


def export_folder(corpus: Store, name: str, folder: Path, *, identify: bool = False) -> list[str]:
    """Write what goes with a paper, and say which files those are."""
    texts = {file: export(corpus, name, part, identify=identify) for file, part in FILES.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        write_text(folder / file, text)
    return list(FILES)


def set_labels(
    corpus: Store, name: str, question: str | None, method: Method | None, threshold: float | None
) -> dict[str, str | None]:
    """Give each item's label, by the set's method and threshold unless others are given."""
    study = read_study(corpus, name)
    rules = changed_rules(study.gold_set.rules, method=method, threshold=threshold)
    study = replace(study, gold_set=replace(study.gold_set, rules=rules))
    asked = study.codebook.question(question).name
    return {outcome.item.id: outcome.labels.get(asked) for outcome in study.outcomes}


def write_sheet(corpus: Store, name: str, rater_name: str, path: Path, size: int | None) -> int:
    """Write a rater's items as XLSX or CSV, and lease them as the browser would."""
    sheets.check_new_sheet(path)
    mask = corpus.mask()
    with atomic_write(path) as draft:
        with corpus.database.write() as connection:
            gold_set = find_set(connection, name)
            rater = enrol(connection, gold_set, rater_name)
            if not rater.active:
                way = "reinstate" if rater.barred else "invite"
                raise UgcmillError(
                    f"{rater.name} may not rate. Change that with: ugcmill gold {way} {name} RATER"
                )
            items = assign_items(connection, rater, size, SHEET_LEASE)
            if not items:
                raise UgcmillError(f'No item of "{name}" is free for {rater.name}. Grow the set.')
        codebook = parse_codebook(gold_set.codebook)
        rows = sheets.rows([masked(item, mask) for item in items], codebook, rater.name)
        draft.write_bytes(sheets.sheet_bytes(path, rows, codebook))
    return len(items)


def _label_columns(study: Study) -> list[str]:
    return ["label", *(question.name for question in study.codebook.questions[1:])]


def _label_cells(study: Study, answers: Answers) -> list[object]:
    labels = (answers.get(question.name, "") for question in study.codebook.questions)
    # As text, -2 would be guarded like a formula.
    return [int(label) if re.fullmatch(r"-[1-9][0-9]*", label) else label for label in labels]


def _labels(study: Study, refused: set[str], mask: Mask | None) -> Iterator[list[object]]:
    first = study.codebook.questions[0].name
    about = ["state", "consensus", "votes", "test", "train_ok", "site", "lang", "group"]
    yield ["id", "text", *_label_columns(study), *about]
    for outcome in study.outcomes:
        item, consensus = outcome.item, outcome.consensus.get(first)
        yield [
            *(item.id, masked(item, mask).text, *_label_cells(study, outcome.labels)),
            *(outcome.state, consensus and round(consensus, 3), len(study.answers_on(item))),
            *(item.test, item.code not in refused, item.site, item.lang, item.group),
        ]


def _votes(study: Study, mask: Mask | None) -> Iterator[list[object]]:
    items: dict[str, Item] = {item.code: item for item in study.items}
    names = {
        r.id: pseudonym(r.name, mask) if mask and not r.is_model else r.name for r in study.raters
    }
    about = ["counted", "gold_question", "note", "seconds", "channel", "cast_at"]
    yield ["task", "worker", *_label_columns(study), *about]
    for vote in study.votes:
        item, note = items[vote.item], vote.note
        if note and mask:
            note = mask_for(item, mask).text(note, item.site, item.lang)
        yield [
            *(item.id, names[vote.rater], *_label_cells(study, vote.answers)),
            *(study.counts(vote), bool(item.key)),
            note,
            *(vote.seconds, vote.channel, vote.cast_at.isoformat(timespec="seconds")),
        ]
