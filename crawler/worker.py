"""What a worker process does with a response: extract, label, pack."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from ugcmill.core.compression import packed
from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.outcomes import READ, Outcome, Verdict
from ugcmill.core.parallel import deadline
from ugcmill.core.records import Page

if TYPE_CHECKING:  # a crawl's own process loads neither models nor extraction
    from ugcmill.classify.labelling import Labeller

Job: TypeAlias = tuple[Page, Rules]
Reading: TypeAlias = tuple[Extraction, Page | None]  # the page is packed

BATCH, BATCH_BYTES = 8, 2**21  # of pages that are read together
MAX_SECONDS = 120  # for them; then each is tried alone


@cache
def labeller_of(model: str) -> "Labeller":
    """Load the model that labels blocks, once in a process."""
    from ugcmill.classify.labelling import load_labeller

    return load_labeller(model)


@contextmanager
def _no_collections() -> Iterator[None]:
    """A page makes thousands of objects that go with it, so a search for cycles is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def is_full(batch: Sequence[Job]) -> bool:
    """Tell whether these are enough pages to read together."""
    return len(batch) >= BATCH or sum(len(page.body) for page, _ in batch) >= BATCH_BYTES


def read_pages(batch: Sequence[Job], model: str) -> list[Extraction]:
    """Extract and label the blocks of some pages. One bad page never ends a job."""
    from ugcmill.crawler.extract.page import extract

    labeller = labeller_of(model)

    def label(extraction: Extraction) -> Extraction:
        return replace(extraction, blocks=tuple(labeller.label(extraction.blocks)))

    with _no_collections():
        extractions = [_or_failed(extract, page, rules) for page, rules in batch]
    # Apart, since each extraction would push the model out of the processor's caches.
    return [_or_failed(label, extraction) for extraction in extractions]


def read_page(page: Page, rules: Rules, model: str) -> Extraction:
    """Extract and label one page's blocks."""
    return read_pages([(page, rules)], model)[0]


def _or_failed(step: Callable[..., Extraction], *arguments: object) -> Extraction:
    try:
        return step(*arguments)
    except (UgcmillError, OSError):  # about this machine, such as a full disk, and not the page
        raise
    except Exception as error:
        return failed(error)


def failed(error: Exception) -> Extraction:
    """Turn an error on a page into its outcome."""
    # Only the kind: a message may quote the page.
    return Extraction(trouble=Verdict(Outcome.EXTRACTION_ERROR, type(error).__name__))


def read_and_pack_all(batch: Sequence[Job], model: str) -> list[Reading]:
    """Read some pages, and pack those that may be stored."""
    with deadline(MAX_SECONDS):
        extractions = read_pages(batch, model)
    return [_with_page(found, page) for found, (page, _) in zip(extractions, batch, strict=True)]


def read_and_pack(page: Page, rules: Rules, model: str) -> Reading:
    """Read one page, and pack it if it may be stored."""
    return read_and_pack_all([(page, rules)], model)[0]


def _with_page(extraction: Extraction, page: Page) -> Reading:
    """A page that we failed on is kept too, so that it can be tried again."""
    outcome = extraction.verdict.outcome
    keep = outcome is Outcome.EXTRACTION_ERROR or (outcome in READ and extraction.thread)
    if extraction.stored_body is not None:
        page = replace(page, body=extraction.stored_body)
    return extraction, packed(page) if keep else None


def warm_up(model: str) -> None:
    """Load models while the first pages are still on their way."""
    text = "<p>This is the first page, and all that it does is to load what the others need.</p>"
    read_page(Page("http://example.com/", (text * 5).encode()), Rules(), model)
