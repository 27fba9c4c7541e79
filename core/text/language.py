"""Which language a page or a block is in, as an ISO 639-1 code."""

import re
from collections import Counter
from collections.abc import Iterable

from ugcmill.core.text.language_identifiers import langdetect_factory, py3langid_identifier

PAGE_SAMPLE = 450  # characters; langdetect gains nothing from more
BLOCK_SAMPLE = 250
MIN_PAGE_LETTERS = 30
MIN_CONFIDENCE = 0.7  # below it, a block's language is unknown
BEYOND_DOUBT = 0.95  # so langdetect, which is slow, need not be asked about the page
# Frequent in one language, and no common word in its neighbours: not "in", "was", "die" or "de".
_TELLING_WORDS = {
    "en": "the and that with this you your have has had are were would could should they their "
    "there what which when where who how why from about been not but just it it's its i'm don't "
    "she his our out if any some than then only because does did get know think very more thanks "
    "of to into like people many other these those him said new great good really",
    "de": "und ist nicht ich sich auch auf für mit ein eine einen einem einer dass aber oder wenn "
    "nur noch nach bei sind wird werden habe haben kann schon sehr wir zu zum zur von vom aus "
    "über mir mich diese dieser dann jetzt gibt ihr sein keine",
    "fr": "est pas une dans pour avec je vous nous sur au aux cette sont mais c'est j'ai ça très "
    "être été fait ont aussi même peut votre tout bonjour merci à",
    # Any of these raises a doubt: Spanish, Portuguese, Italian, Dutch, Nordic, Polish and more.
    None: "el los las una por para pero não uma com che della sono het een niet ik och att jag og "
    "ikke się jest yang bir",
}
_LANGUAGE_OF = {word: code for code, words in _TELLING_WORDS.items() for word in words.split()}
MIN_TELLING_SHARE = 0.08

# How much more is written in a language than in a rare one. A few words fit many languages, and
# without this, short English is often taken for Nigerian Pidgin, and Spanish for Galician.
_COMMON = "ar de es fr hi id it ja ko nl pl pt ru th tr vi zh"
_LESS_COMMON = "bg bn ca cs da el et fa fi he hr hu lt lv ms no ro sk sl sr sv ta tl uk ur"
_WEIGHTS: dict[str | None, float] = {
    "en": 1000,
    **dict.fromkeys(_COMMON.split(), 100),
    **dict.fromkeys(_LESS_COMMON.split(), 17),
}
_DIALECT_WEIGHT = 0.1  # for what has no two-letter code
THREAD_WEIGHT = 50_000  # about nine in ten posts are in their thread's language
TABLE_WEIGHT = 1000  # a table's rows are unrelated, so its language only breaks ties
SHARPNESS = 2  # py3langid's probabilities are too flat for short texts
_NO_LANGUAGE = re.compile(r"(?:https?://|www\.|[@#])\S+|\[\w+\]|\b(?:RT|URL)\b|[\d_]+")
_LETTERS = re.compile(r"[^\W\d_]+")
# Other threads borrow "ok", "thanks" and names from English, so two such words prove nothing.
_MAX_BORROWED_WORDS = 2


def _plain_language(text: str) -> str | None:
    """The language, if small words leave no doubt. The identifiers take a hundred times as long."""
    words = text.lower().split()
    telling = _LANGUAGE_OF.keys() & words
    languages = {_LANGUAGE_OF[word] for word in telling}
    is_plain = len(languages) == 1 and len(telling) >= max(2, MIN_TELLING_SHARE * len(words))
    return languages.pop() if is_plain and _is_latin(text) else None


def _is_latin(text: str) -> bool:
    """A script without spaces can fill a text and still count as one word."""
    return len(text.encode(errors="ignore")) < 1.2 * len(text)


def page_language(text: str, declared: str | None = None) -> str | None:
    """Give the language of a page's text. Templates misdeclare, so `declared` never beats it."""
    sample = text[:PAGE_SAMPLE]
    if sum(map(str.isalpha, sample)) < MIN_PAGE_LETTERS:
        return declared
    if plain := _plain_language(sample) or _sure_language(sample):
        return plain
    if declared and block_language(sample) == declared:
        return declared
    from langdetect import LangDetectException

    detector = langdetect_factory().create()
    detector.n_trial = 1  # of 7; more trials changed 3 answers in 545, at four times the cost
    detector.append(sample)
    try:
        code: str = detector.detect()
    except LangDetectException:
        return declared
    # It takes traditional Chinese for Korean, so its answer is only a prior.
    return declared if code == "unknown" else block_language(sample, code[:2]) or code[:2]


def block_language(
    text: str, thread_lang: str | None = None, *, table_lang: str | None = None
) -> str | None:
    """Give the language of a block, or None if its text leaves that open.

    Its own text comes first. Its thread's language decides only where the text says little.
    """
    if thread_lang and _plain_language(text[:BLOCK_SAMPLE]) == thread_lang:
        return thread_lang
    sample = _NO_LANGUAGE.sub(" ", text[: 2 * BLOCK_SAMPLE])[:BLOCK_SAMPLE].lower()
    words = _LETTERS.findall(sample)
    if not words:
        return thread_lang
    if thread_lang and len(words) <= _MAX_BORROWED_WORDS and "".join(words).isascii():
        return thread_lang
    weights = _WEIGHTS | {table_lang: TABLE_WEIGHT, thread_lang: THREAD_WEIGHT}
    odds: dict[str, float] = {
        code: likelihood**SHARPNESS * weights.get(code, 1 if len(code) == 2 else _DIALECT_WEIGHT)
        for code, likelihood in py3langid_identifier().rank(f" {sample} ")
    }
    best, total = max(odds, key=odds.__getitem__), sum(odds.values())
    if len(best) == 2 and odds[best] >= MIN_CONFIDENCE * total:
        return best
    return thread_lang if odds.get(thread_lang or "", 0) >= total / 10 else None


def main_language(texts: Iterable[str], table_lang: str | None = None) -> str | None:
    """Give the language of most of some imported texts, or None if none of them says."""
    met = Counter(filter(None, (block_language(text, table_lang=table_lang) for text in texts)))
    return met.most_common(1)[0][0] if met else None


def may_be_english(text: str) -> bool:
    """Say whether a text is English, or too short to tell.

    The scores of stored models with English embeddings rest on this rule, so it must not change.
    """
    sample = text[:250]
    if len(sample.encode(errors="ignore")) < 60 or _plain_language(sample) == "en":
        return True
    return _sure_language(sample, 0.9) in (None, "en")


def _sure_language(sample: str, min_confidence: float = BEYOND_DOUBT) -> str | None:
    code, confidence = py3langid_identifier().classify(sample)
    return str(code) if confidence >= min_confidence and len(code) == 2 else None
