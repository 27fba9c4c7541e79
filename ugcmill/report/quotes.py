"""The passages that show a complaint or praise best."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np

from ugcmill.annotate.themes.catalogue import ThemeInfo
from ugcmill.annotate.themes.terms import read_words, terms_of
from ugcmill.classify.features.lexicon import Lexicon, word_lists
from ugcmill.core.formats.packaged import packaged_toml
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.sentiment import sentiment_of
from ugcmill.core.stored_block import StoredBlock
from ugcmill.core.text.tokens import fold, sentence_spans, words
from ugcmill.report.records import Quote
from ugcmill.report.table import Mentions, PostTable
from ugcmill.storage.posts.read import blocks_by_number

SHORTLIST = 50  # posts that are read for each finding
CLOSE = 0.55  # the fit that a clause needs if it has none of its theme's words
IDEAL, LONGEST = 80, 220  # characters
_UNFIT = ("insult", "slur", "threat", "sexual", "identity", "swear", "group")
_CLUTTER = re.compile(r"://|[|{}<>=\\*_\[]|\d{5,}|user-[0-9a-f]{6}")


class Quoter:
    """Chooses quotes. It takes a post twice only where there is no other."""

    def __init__(
        self, table: PostTable, mask: Mask | None, excluded: Collection[str], lang: str | None
    ) -> None:
        """Favour posts in English, as the page is, and in the corpus's main `lang`."""
        self._table, self._mask, self._excluded = table, mask, tuple(excluded)
        readable = np.array([code in ("en", lang) for code in table.values["lang"]], bool)
        self._favour = np.where(readable[table.posts["lang"]], 1, 0.7)
        self._quoted: set[str] = set()
        self._passages: set[str] = set()

    def quotes(
        self, theme: str, mentions: Mentions, info: ThemeInfo | None, count: int, sided: bool = True
    ) -> list[Quote]:
        """Quote some mentions: to show their sentiment if `sided`, and else just their subject."""
        table, side = self._table, np.sign(mentions.valence)
        # The post's own sentiment and stars speak against a clause that was misread.
        leaning = np.where(np.isnan(table.rating), table.valence, table.rating - 3)[mentions.rows]
        agreement = 1 + 0.4 * np.nan_to_num(leaning * side).clip(-2, 1)
        merits = np.sqrt(mentions.fit) * np.abs(mentions.valence).clip(max=1.6) * agreement
        merits = (merits if sided else mentions.fit) * self._favour[mentions.rows]
        keywords, heads = (info.terms, info.heads) if info else ([], [])
        best = np.argsort(-merits, kind="stable")[:SHORTLIST]
        numbers = table.posts["number"][mentions.rows[best]].tolist()
        blocks = blocks_by_number(table.connection, numbers)
        said = {number: _terms(block, theme) for number, block in blocks.items()}
        fits = dict(zip(numbers, mentions.fit[best].tolist(), strict=True))
        ranked: dict[int, float] = {
            number: merit
            * _readability(blocks[number], theme, said[number], keywords, heads)
            * plainness
            for number, merit in zip(numbers, merits[best].tolist(), strict=True)
            if fits[number] >= CLOSE or not (keywords and said[number].isdisjoint(keywords))
            if self._may_quote(blocks[number])
            if (plainness := _plainness(blocks[number], theme) if sided else 1)
        }
        found: dict[int, Quote] = {}

        def worth(number: int) -> float:
            block = blocks[number]
            repeated = max((_overlap(said[number], said[other]) for other in found), default=0)
            same_writer = any(block.author and block.author == blocks[n].author for n in found)
            return (
                ranked[number] * (1 - repeated) * 0.4 ** ((block.id in self._quoted) + same_writer)
            )

        while ranked and len(found) < count:
            number = max(ranked, key=worth)
            del ranked[number]
            block = blocks[number].masked(self._mask) if self._mask else blocks[number]
            quote = _quote(block, theme)
            if quote.text not in self._passages and is_presentable(
                quote.text, block.lang, keywords
            ):
                found[number] = quote
                self._quoted.add(block.id)
                self._passages.add(quote.text)
        return list(found.values())

    def _may_quote(self, block: StoredBlock) -> bool:
        """Say whether a post may be quoted: not if it is deleted, flagged or excluded."""
        return not (block.gone_at or block.flags or block.id.startswith(self._excluded))


def _span(block: StoredBlock, theme: str) -> tuple[int, int]:
    return next((each.start, each.end) for each in block.themes if each.theme == theme)


def _terms(block: StoredBlock, theme: str) -> set[str]:
    return terms_of(read_words(block.own_text[slice(*_span(block, theme))], block.lang))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) + 1)


def _sentence(text: str, start: int, end: int) -> tuple[int, int]:
    around = [(first, last) for first, last in sentence_spans(text) if first < end and last > start]
    return (min(around[0][0], start), max(around[-1][1], end)) if around else (start, end)


def _readability(
    block: StoredBlock,
    theme: str,
    said: set[str],
    keywords: Collection[str],
    heads: Collection[str],
) -> float:
    """Score a clause: best is a short, whole sentence that names the theme and no other."""
    start, end = _span(block, theme)
    clause, size = block.own_text[start:end], end - start
    first, last = _sentence(block.own_text, start, end)
    others = sum(each.start < end and each.end > start for each in block.themes) - 1
    flaws = (
        size > LONGEST,
        "?" in block.own_text[start:last],
        bool(_CLUTTER.search(clause)),
        bool(keywords) and said.isdisjoint(keywords),
    )
    whole = 1 if last - first <= size + 3 else 0.65
    named = 0.6 if said.isdisjoint(heads) else 1
    return float(min(size / IDEAL, 1) ** 0.6 * whole * named * 0.65**others * 0.35 ** sum(flaws))


def _cues(block: StoredBlock, theme: str) -> tuple[bool, bool, bool]:
    """Say whether the clause has a word for its sentiment, one against it, and an "if"."""
    own = next(each for each in block.themes if each.theme == theme)
    lexicon = word_lists("valence").lexicon("valence", block.lang or "")
    kinds = {kind for kind, _, _ in lexicon.find(words(block.own_text[own.start : own.end]))}
    praises, blames = bool(kinds & {"praise", "delight"}), bool(kinds & {"blame", "disgust"})
    if "negation" in kinds:
        praises, blames = False, True
    agrees, differs = (praises, blames) if (own.valence or 0) > 0 else (blames, praises)
    return agrees, differs, "doubt" in kinds


def _plainness(block: StoredBlock, theme: str) -> float:
    """Score how plainly the clause shows its sentiment, with 0 if nothing backs it."""
    agrees, differs, doubts = _cues(block, theme)
    if not _is_borne_out(block, theme, agrees, differs):
        return 0
    return (1 if agrees else 0.6) * (0.6 if differs else 1) * (0.4 if doubts else 1)


def _is_borne_out(block: StoredBlock, theme: str, agrees: bool, differs: bool) -> bool:
    """Say whether a word, the stars or a strong score back the clause's sentiment."""
    valence = next(each.valence or 0 for each in block.themes if each.theme == theme)
    if block.rating and (block.rating - 3) * valence > 0:
        return agrees or not differs
    asks = "?" in block.own_text[slice(*_span(block, theme))]
    return not asks and abs(valence) >= (0.9 if agrees else 1.5)


def _quote(block: StoredBlock, theme: str) -> Quote:
    text, (start, end) = block.own_text, _span(block, theme)
    first, last = _sentence(text, start, end)
    # A short clause may need its sentence to be understood.
    fits = last - first <= LONGEST and end - start < IDEAL and "://" not in text[first:last]
    clause = " ".join(text[start:end].split())
    if len(clause) > LONGEST:
        clause, last = clause[:LONGEST].rsplit(" ", 1)[0], end + 1
    before = re.sub(r"\s+", " ", text[first:start]) if fits else "… " * (first < start)
    after = re.sub(r"\s+", " ", text[end:last]) if fits else " …" * (last > end)
    clause = clause if fits else clause.rstrip(",;")
    return Quote(
        block.id,
        before + clause + after,
        (len(before), len(before) + len(clause)),
        block.site,
        block.author,
        block.date and block.date[:10],
        block.rating,
        sentiment_of(next(each.valence for each in block.themes if each.theme == theme)),
        block.lang,
        block.link,
    )


@cache
def _groups() -> Lexicon:
    lists = packaged_toml(__package__, "groups.toml")
    return Lexicon({"group": fold(" ".join(lists.values())).split()})


def is_presentable(text: str, lang: str | None, keywords: Collection[str] = ()) -> bool:
    """Tell whether a passage is free of swearing, insults and talk about groups of people.

    A theme's `keywords` are no insults: a complaint may well be about cockroaches. Nothing else is
    excused by them.
    """
    words, lists = read_words(text, lang), word_lists("abuse", "profanity")
    listed = lang if lang and lang in lists.stop_words else "en"
    found = (
        (kind, words[start:end])
        for lexicon in (lists.lexicon("abuse+profanity", listed), _groups())
        for kind, start, end in lexicon.find([word.folded for word in words])
    )
    return not any(
        kind in _UNFIT and not (kind == "insult" and all(word.term in keywords for word in said))
        for kind, said in found
    )
