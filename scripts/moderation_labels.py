"""One table of passages with a label for each abuse model, made of sources that disagree.

Each source labels only some things, and draws its own line. Cues fill the gaps where they leave no
doubt: a post that names no group is not hate, and one with no violent word is no threat. Every
other gap stays unknown.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scripts.moderation_data import (
    ABUSE,
    Row,
    calm_posts,
    comments,
    model_labels,
    sample,
    written_posts,
)
from ugcmill.classify.features.lexicon_features import SUBJECTS
from ugcmill.classify.features.preprocess import LINK
from ugcmill.classify.methods.lexicon_scorer import text_evidence
from ugcmill.classify.methods.passages import PASSAGE, passages

SUBJECT = "abuse"
# The most abusive rows, and the most others, that a source gives.
SOURCES = {
    "civil_spans": 4500,
    "cmv": 2000,
    "convabuse": 700,
    "toxichat": 1800,
    "reddit_incivility": 2000,
    "jigsaw_sample": 1200,
    "davidson": 1000,
    "surge": 400,
    "fox_news": 900,
    "germeval2018": 3400,
    "moderation_samples": 600,
    "goemotions": 0,
    "wiki_context": 0,
}
_HARD = re.compile(
    r"fuck|shit|\bass\b|stupid|idiot|dumb|kill|\bhate|loser|jerk|asshole", re.IGNORECASE
)
_HARSH = ("insult", "trait", "name", "accusation", "slur", "hostile", "menace", "swear", "bigotry")
_AT_YOU = ("insult at you", "trait at you", "name at you", "hostile", "insult at your")
_VIOLENT = ("menace", "harm ", "harmed meant", "harmed told", "force meant")
_PERSONAL = (
    *(
        "insult",
        "slur",
        "hostile",
        "accusation",
        "group with",
        "name at y",
        "name at p",
        "name at them",
        "name at a name",
        "name as",
    ),
    *("trait at", "trait as", "trait near", "rudeness at"),
)


def abuse_passages(data: Path) -> list[Row]:
    """Give every passage that the abuse models learn from."""
    rows = list(_calm(data))
    for source, most in SOURCES.items():
        whole = comments(data, source)
        ours = [row for row in whole if row.id in model_labels()]
        if source == "cmv":  # long arguments, in which "you" is anyone and harsh words are ideas
            ours += [row for row in whole if not _is_abusive(row) and _HARD.search(row.text)]
        rude = sample((row for row in whole if _is_abusive(row)), most)
        polite = sample((row for row in whole if not _is_abusive(row)), most)
        for row in {row.id: row for row in (*rude, *polite, *ours)}.values():
            rows += _labelled_passages(row)
    rows += [row for row in written_posts() if not row.labels["spam"]]
    return rows


def spam_passages(data: Path) -> list[Row]:
    """Gather the passages that `spam` learns from. Of other sources, those with links first."""
    others = [
        replace(row, id=f"{row.id}:{at}", text=passage, labels={"spam": False})
        for source in ("cmv", "wiki_context", "reddit_incivility")
        for row in comments(data, source)
        for at, passage in enumerate(passages(row.text))
    ]
    linking = [row for row in others if LINK.search(row.text)]
    calm = [replace(r, text=p) for r in calm_posts(data) for p in passages(r.text)[:3]]
    youtube = [row for row in comments(data, "youtube_spam") if len(row.text) <= 2 * PASSAGE]
    rows = [*sample(linking, 1500), *sample(others, 1500), *calm, *youtube, *written_posts()]
    return [row for row in rows if row.lang == "en"]


def _calm(data: Path) -> Iterator[Row]:
    for row in calm_posts(data):
        passage = max(passages(row.text), key=_harshness)
        labels = dict(row.labels)
        if _has(passage, ("swear", "mild")):
            del labels["offensive"]
        if not _has(passage, (*_AT_YOU, "insult at person", "insult at a name", "slur")):
            yield replace(row, text=passage, labels=labels)


def _labelled_passages(row: Row) -> Iterator[Row]:
    """The harshest passage, which stands for the post; and a mild one, as a harmless example."""
    cut = sorted(passages(row.text), key=_harshness, reverse=True)
    group = row.group or row.id
    if not _is_abusive(row) or len(cut) <= 2 or _harshness(cut[0]) >= 2:
        yield replace(row, text=cut[0], labels=_labels(row, cut[0]), group=group)
    # Every comment of civil_spans is toxic. Without these, its topics would seem to be.
    if row.source == "civil_spans" and _harshness(cut[0]) >= 2 and not _harshness(cut[-1]):
        labels = dict.fromkeys(ABUSE, False)
        yield replace(row, id=f"{row.id}:mild", text=cut[-1], labels=labels, group=group)


def _labels(row: Row, passage: str) -> dict[str, bool]:
    given = row.labels
    if not _is_abusive(row):
        labels: dict[str, bool | None] = dict.fromkeys(ABUSE, False)
        if "offensive" not in given or row.source == "jigsaw_sample":  # only judged for one thing
            labels |= dict.fromkeys(
                ("offensive", "insult"), None if _has(passage, _HARSH) else False
            )
        if _has(passage, ("swear",)):
            labels["offensive"] = None
        if _has(passage, ("insult at person", "insult at a name", "slur")):
            labels["insult"] = None
        if _has(passage, _AT_YOU):
            labels["malicious"] = labels["insult"] = None
    else:
        addressed = (
            _has(passage, ("you", "hostile", "curt", "insult as a name")) or len(passage) < 30
        )
        if not _has(passage, _PERSONAL) and _has(passage, ("swear", "mild")):
            addressed = False
        target = given.get("insult_target")
        malicious = given.get("malicious", target and target == "participant")
        if row.source in ("cmv", "convabuse") and not _has(
            passage, (*_HARSH, "curt", "rudeness at y")
        ):
            malicious = None  # removed for its tone, or for another passage
        elif malicious is None:
            malicious = True if _has(passage, _AT_YOU) else None if addressed else False
        personal = _has(passage, _PERSONAL) or target or given.get("hate") or malicious
        impersonal = _has(passage, ("trait of", "word at thing", "swear", "mild", "name at large"))
        hate = given.get("hate")
        if row.source in ("davidson", "fox_news", "germeval2018") and hate:  # of any target
            hate = _has(passage, ("group", "slur", "bigotry")) or None
        if (
            hate is None
            and not given.get("hate")
            and not _has(passage, ("group", "slur", "bigotry"))
        ):
            hate = False
        if row.source == "davidson" and not hate and _has(passage, ("slur",)):
            hate = None
        labels = {
            "offensive": True,
            "insult": True if personal else False if impersonal else given.get("insult") or None,
            "malicious": malicious,
            "hate": hate,
            "threat": given.get("threat", None if _has(passage, _VIOLENT) else False),
        }
    if "insults" in given:  # we read this very passage
        labels |= {"malicious": given["malicious"], "insult": given["insults"]}
        labels["offensive"] = True if given["insults"] else labels["offensive"]
    return {name: bool(value) for name, value in labels.items() if value is not None}


def _is_abusive(row: Row) -> bool:
    return any(row.labels.get(name) for name in (*ABUSE, "harassment"))


def _cues(passage: str) -> list[str]:
    return list(text_evidence(passage, SUBJECT, SUBJECTS[SUBJECT].lists()).cues)


def _has(passage: str, starts: tuple[str, ...]) -> bool:
    return any(cue.startswith(starts) for cue in _cues(passage))


def _harshness(passage: str) -> int:
    cues = _cues(passage)
    strong = sum(
        cue.startswith((*_HARSH, "group with", "harm meant", "harmed meant")) for cue in cues
    )
    return 2 * strong + sum(cue.startswith(("rudeness", "curt", "group", "mild")) for cue in cues)
