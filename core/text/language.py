"""Which language a page or a block is in, as an ISO 639-1 code."""

import gc
from functools import cache
from typing import Any

PAGE_SAMPLE = 450  # characters; langdetect gains nothing from more
BLOCK_SAMPLE = 250
MIN_PAGE_LETTERS = 30
MIN_BLOCK_BYTES = 60  # bytes, since a character says more in Chinese than in English
MIN_CONFIDENCE = 0.9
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


@cache
def _page_identifier() -> Any:
    from langdetect import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    gc.freeze()  # or the collector would search its 87,000 lists again and again
    return factory


@cache
def _block_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def page_language(text: str, declared: str | None = None) -> str | None:
    """The language of a page's text. Templates misdeclare, so `declared` only fills a gap."""
    sample = text[:PAGE_SAMPLE]
    if sum(map(str.isalpha, sample)) < MIN_PAGE_LETTERS:
        return declared
    if plain := _plain_language(sample) or _sure_language(sample, BEYOND_DOUBT):
        return plain
    from langdetect import LangDetectException

    detector = _page_identifier().create()
    detector.n_trial = 1  # of 7; more trials changed 3 answers in 545, at four times the cost
    detector.append(sample)
    try:
        code: str = detector.detect()
    except LangDetectException:
        return declared
    return declared if code == "unknown" else code[:2]


def block_language(text: str, inherited: str | None = None) -> str | None:
    """The language of a block, or `inherited` where the block is too short to differ."""
    sample = text[:BLOCK_SAMPLE]
    if len(sample.encode(errors="ignore")) < MIN_BLOCK_BYTES:
        return inherited
    if inherited and _plain_language(sample) == inherited:
        return inherited
    return _sure_language(sample, MIN_CONFIDENCE) or inherited


def _sure_language(sample: str, min_confidence: float) -> str | None:
    code, confidence = _block_identifier().classify(sample)
    return str(code) if confidence >= min_confidence and len(code) == 2 else None
