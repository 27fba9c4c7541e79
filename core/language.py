"""Which language a page or a block is in, as an ISO 639-1 code."""

from functools import cache
from typing import Any

PAGE_SAMPLE = 450  # characters; langdetect gains nothing from more
BLOCK_SAMPLE = 250
MIN_PAGE_LETTERS = 30
MIN_BLOCK_BYTES = 60  # bytes, since a character says more in Chinese than in English
MIN_CONFIDENCE = 0.9


@cache
def _page_identifier() -> Any:
    from langdetect import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory


@cache
def _block_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def page_language(text: str, declared: str | None = None) -> str | None:
    """The language of a page's text. Templates misdeclare, so `declared` only fills a gap."""
    from langdetect import LangDetectException

    sample = text[:PAGE_SAMPLE]
    if sum(map(str.isalpha, sample)) < MIN_PAGE_LETTERS:
        return declared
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
    code, confidence = _block_identifier().classify(sample)
    return str(code) if confidence >= MIN_CONFIDENCE and len(code) == 2 else inherited
