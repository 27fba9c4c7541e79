"""What a worker process does with a response: extract, label, pack."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from ugcmill.core.compression import packed
from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.outcomes import READ, Outcome, Verdict
from ugcmill.core.parallel import deadline
from ugcmill.core.records import Page

if TYPE_CHECKING:  # a crawl's own process loads neither models nor extraction
    from ugcmill.classify.labelling import Labeller

MAX_SECONDS = 120  # for one page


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


def read_page(page: Page, rules: Rules, model: str) -> Extraction:
    """Extract and label a page's blocks. One bad page never ends a job."""
    from ugcmill.crawler.extract.page import extract

    labeller = labeller_of(model)
    try:
        with _no_collections():
            extraction = extract(page, rules)
        return replace(extraction, blocks=tuple(labeller.label(extraction.blocks)))
    except (UgcmillError, OSError):  # about this machine, such as a full disk, and not the page
        raise
    except Exception as error:
        return failed(error)


def failed(error: Exception) -> Extraction:
    """Turn an error on a page into its outcome."""
    # Only the kind: a message may quote the page.
    return Extraction(trouble=Verdict(Outcome.EXTRACTION_ERROR, type(error).__name__))


def read_and_pack(page: Page, rules: Rules, model: str) -> tuple[Extraction, Page | None]:
    """Read a page, and pack it if it may be stored. One that we failed on can be tried again."""
    with deadline(MAX_SECONDS):
        extraction = read_page(page, rules, model)
    outcome = extraction.verdict.outcome
    keep = outcome is Outcome.EXTRACTION_ERROR or (outcome in READ and extraction.thread)
    if extraction.stored_body is not None:
        page = replace(page, body=extraction.stored_body)
    return extraction, packed(page) if keep else None


def warm_up(model: str) -> None:
    """Load models while the first pages are still on their way."""
    text = "<p>This is the first page, and all that it does is to load what the others need.</p>"
    read_page(Page("http://example.com/", (text * 5).encode()), Rules(), model)
