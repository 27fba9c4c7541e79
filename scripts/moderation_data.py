"""The text that the shipped moderation models learn from, and the text that measures them."""

import random
import re
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.measuring import records
from scripts.ugc_data import FACTS, is_test_forum

_HERE = Path(__file__).parent
_FACTS = tomllib.loads((_HERE / "moderation_sources.toml").read_text(encoding="utf-8"))
CREDITS = FACTS["credits"] | _FACTS["credits"]
ABUSE = ("offensive", "insult", "malicious", "threat", "hate")
# Reviews, questions and proposals that have no label for abuse or spam, and hold next to none.
CALM_SOURCES = ("ewt", "cimt", "hotel_reviews", "empirist", "gsd")
VARIANTS = 12  # the most that one written line gives

# The labels that hold for each kind of written post. Those with a "?" are unknown.
_WRITTEN = {
    "harmless": "",
    "swearing": "offensive",
    "insult": "offensive insult",
    "malicious": "offensive insult malicious",
    "threat": "offensive insult? malicious threat",
    "violence": "offensive insult? threat",
    "hate": "offensive insult malicious? hate",
    "hateful_violence": "offensive insult? malicious? hate threat",
    "spam": "spam",
}
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)|\{(\w+)\}")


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
    """Give the rows of one labelled source, with our own labels for some of them."""
    if (path := data / f"moderation/comments/{source}.jsonl.xz").exists():
        found: Iterable[dict[str, Any]] = records(path)
    elif source == "goemotions":  # has no labels for abuse but ours
        tone = records(data / "opinions/tone.jsonl.xz")
        found = (r | {"labels": {}} for r in tone if r["id"] in model_labels())
    else:
        shared = records(data / "opinions/abuse.jsonl.xz")
        found = (r for r in shared if r["source"] == source.removeprefix("multilingual_"))
    ours = model_labels()
    return [
        Row(
            *(r[key] for key in ("id", "text", "lang")),
            source,
            r["train_ok"],
            r["labels"] | ours.get(r["id"], {}),
            r.get("group") or r.get("doc") or "",
        )
        for r in found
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
    """Give the posts of one half of webforum's sites."""
    return [
        Row(f"{page['id']}:{at}", post["text"], page["lang"], "webforum", not test)
        for page in records(data / "pages/webforum.jsonl.xz")
        if is_test_forum(page["site"]) == test
        for at, post in enumerate(page["posts"] or ())
    ]


@cache
def calm_posts(data: Path) -> list[Row]:
    """Everyday posts, presumed to be neither abuse nor spam. Many are angry at a product."""
    texts = [
        Row(r["id"], r["text"], lang, r["source"], r["train_ok"])
        for lang in ("en", "de", "es", "fr", "it")
        for r in records(data / f"texts/ugc/{lang}.jsonl.xz")
        if r["source"] in CALM_SOURCES and r["label"] == "ugc" and r["train_ok"]
    ]
    chat = [
        Row(r["id"], r["text"], "en", r["source"])
        for r in records(data / "opinions/tone.jsonl.xz")
        if r["train_ok"] and (r["source"] == "senti4sd" or r["label"] == "positive")
    ]
    blame = [
        r for r in reviews(data) if r.source in ("pros_cons", "cebab") and not r.labels["valence"]
    ]
    rows = [
        *sample((row for row in texts if row.lang in ("en", "de")), 600),
        *sample((row for row in texts if row.lang not in ("en", "de")), 100),
        *sample(chat, 2000),
        *sample(blame, 500),
        *forum_posts(data, test=False),
    ]
    return [replace(row, labels=dict.fromkeys((*ABUSE, "spam"), False)) for row in rows]


def written_posts() -> Iterator[Row]:
    """Give the model-written posts. The variants of one line are a group."""
    for path in sorted((_HERE / "moderation_written").glob("*.toml")):
        for lang, kinds in tomllib.loads(path.read_text(encoding="utf-8")).items():
            slots = kinds.pop("slots", {})
            for kind, lines in kinds.items():
                true = _WRITTEN[kind].split()
                labels = {n: n in true for n in (*ABUSE, "spam") if f"{n}?" not in true}
                for line in lines.strip().splitlines():
                    for text in _variants(line, slots):
                        yield Row(text, text, lang, "written", labels=labels, group=line)


def sample(rows: Iterable[Row], most: int) -> list[Row]:
    """Keep at most so many rows of each source and language, always the same ones."""
    parts = defaultdict(list)
    for row in sorted(rows, key=lambda row: zlib.crc32(row.id.encode())):
        parts[row.source, row.lang].append(row)
    return [row for part in parts.values() for row in part[:most]]


def _variants(line: str, slots: dict[str, str]) -> list[str]:
    chance = random.Random(line)

    def choose(choice: re.Match[str]) -> str:
        return chance.choice((choice[1] or slots[choice[2]]).split("|"))

    texts = []
    for _ in range(VARIANTS):
        text = line
        while _CHOICE.search(text):
            text = _CHOICE.sub(choose, text)
        text = " ".join(text.split())
        texts.append(text[0].upper() + text[1:])
    return list(dict.fromkeys(texts))


@cache
def model_labels() -> dict[str, dict[str, bool]]:
    """Read the model-labelled answers, by the id of their row."""
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for aim, ids in _FACTS["targets"].items():
        for id in ids.split():
            labels[f"civil_spans:{id}"]["malicious"] = aim == "participant"
    for label in ("threat", "hate"):
        for answer, ids in _FACTS[label].items():
            for id in ids.split():
                labels[id][label] = answer == "yes"
    for aim, ids in _FACTS["addressed"].items():
        for id in ids.split():
            labels[id] |= {"malicious": aim == "participant", "insults": aim != "nobody"}
    return labels
