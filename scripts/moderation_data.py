"""The text that the shipped moderation models learn from, and the text that measures them."""

import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from scripts.ugc_data import FACTS, is_test_forum, records
from ugcmill.classify.features.lexicon_features import SUBJECTS, abuse_cues
from ugcmill.classify.features.preprocess import read

_HERE = Path(__file__).parent
_FACTS = tomllib.loads((_HERE / "moderation_sources.toml").read_text(encoding="utf-8"))
CREDITS = FACTS["credits"] | _FACTS["credits"]
LISTS = SUBJECTS["abuse"].lists()
COARSE = ("swear", "insult", "slur")
HARSH = (*COARSE, "mild", "rude", "hostile", "threat", "accusing", "sexual")
ABUSE = ("offensive", "insult", "malicious")
# Reviews, questions and proposals that have no label for abuse or spam, and hold next to none.
CALM_SOURCES = ("ewt", "cimt", "hotel_reviews", "empirist", "gsd")


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    text: str
    lang: str
    source: str
    train_ok: bool = True
    labels: dict[str, Any] = field(default_factory=dict)  # a missing label is unknown
    group: str = ""


@cache
def comments(data: Path, source: str) -> list[Row]:
    return [
        Row(
            *(r[key] for key in ("id", "text", "lang", "source", "train_ok", "labels")),
            group=r.get("group") or "",
        )
        for r in records(data / f"moderation/comments/{source}.jsonl.xz")
    ]


@cache
def reviews(data: Path) -> list[Row]:
    """English and German reviews that are not neutral."""
    return [
        Row(r["id"], r["text"], lang, r["source"], r["train_ok"], {"valence": positive})
        for lang in ("en", "de")
        for r in records(data / f"texts/valence/{lang}.jsonl.xz")
        if (positive := r["polarity"] == "positive") or r["polarity"] == "negative"
    ]


def forum_posts(data: Path, *, test: bool) -> list[Row]:
    """The posts of one half of webforum's sites."""
    return [
        Row(f"{page['id']}:{at}", post["text"], page["lang"], "webforum", not test)
        for page in records(data / "pages/webforum.jsonl.xz")
        if is_test_forum(page["site"]) == test
        for at, post in enumerate(page["posts"] or ())
    ]


def calm_posts(data: Path) -> list[Row]:
    """Everyday posts, presumed to be neither abuse nor spam."""
    texts = [
        Row(r["id"], r["text"], lang, r["source"], r["train_ok"])
        for lang in ("en", "de")
        for r in records(data / f"texts/ugc/{lang}.jsonl.xz")
        if r["source"] in CALM_SOURCES and r["label"] == "ugc"
    ]
    harmless = dict.fromkeys((*ABUSE, "spam", "profanity"), False)
    rows = [*sample(texts, 600), *forum_posts(data, test=False)]
    return [replace(row, labels=harmless) for row in rows if row.lang in ("en", "de")]


def written_posts() -> list[Row]:
    meanings = {
        "harmless": dict.fromkeys((*ABUSE, "spam"), False),
        "malicious": dict.fromkeys(ABUSE, True),
        "insult": dict.fromkeys(ABUSE, True) | {"malicious": False},
        "spam": {"spam": True},
    }
    tables = tomllib.loads((_HERE / "moderation_written.toml").read_text(encoding="utf-8"))
    return [
        Row(text, text, lang, "written", labels=meanings[kind])
        for lang, kinds in tables.items()
        for kind, texts in kinds.items()
        for text in texts.strip().splitlines()
    ]


def civil_targets(data: Path) -> list[Row]:
    """The toxic news comments of which we know whom they attack."""
    aims = {id: aim for aim, ids in _FACTS["targets"].items() for id in ids.split()}
    return [
        replace(row, source="civil_targets", labels={"malicious": aims[id] == "participant"})
        for row in comments(data, "civil_spans")
        if (id := row.id.partition(":")[2]) in aims
    ]


def civil_asides(data: Path) -> list[Row]:
    """The mild sentences of comments that insult in another sentence.

    Every comment of civil_spans is toxic. Without these, its topics would seem to be.
    """
    asides = []
    for row in comments(data, "civil_spans"):
        sentences = [sentence.text for sentence in read(row.text, LISTS).sentences]
        mild = " ".join(text for text in sentences if not has_cue(text, HARSH))
        if len(mild) > 40 and has_cue(row.text, COARSE):
            labels = dict.fromkeys(ABUSE, False)
            asides.append(
                replace(row, id=f"{row.id}:mild", text=mild, labels=labels, group=row.text)
            )
    return asides


@cache
def has_cue(text: str, names: tuple[str, ...]) -> bool:
    return any(cue.name in names for cue in abuse_cues(read(text, LISTS)))


def sample(rows: Iterable[Row], most: int) -> list[Row]:
    """At most so many rows of each source and language; always the same ones."""
    parts = defaultdict(list)
    for row in sorted(rows, key=lambda row: zlib.crc32(row.id.encode())):
        parts[row.source, row.lang].append(row)
    return [row for part in parts.values() for row in part[:most]]
