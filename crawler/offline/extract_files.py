"""Extraction from files, with no corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.classify.labelling import SMALL
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.formats.files import write_text
from ugcmill.core.parallel import cores, ordered_map
from ugcmill.core.records import Page
from ugcmill.core.urls import clean_url, host_of
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.offline.files import files_in, pages_in
from ugcmill.crawler.worker import Job, is_full, labeller_of, read_pages

if TYPE_CHECKING:
    from ugcmill.core.settings import Settings

# Below this, starting processes that each load the models costs more than it saves.
MIN_BYTES_FOR_WORKERS = 20 * 2**20


def _settings_of(corpus: Path | None) -> tuple["Settings | None", str]:
    """Give a corpus's settings and model. Without a corpus, their import is not waited for."""
    if not corpus:
        return None, SMALL
    from ugcmill.core.settings import read_settings

    settings = read_settings(corpus, must_exist=True)
    return settings, settings.model_source(corpus)


def _rules(page: Page, settings: "Settings | None") -> Rules:
    if not (settings and settings.sites):
        return Rules()
    url = parse(page).base_url if page.url.startswith("file:") else page.url
    return Rules(settings.site(host_of(url)).selectors)


def _batches(pages: Iterable[Page], settings: "Settings | None") -> Iterator[list[Job]]:
    batch: list[Job] = []
    try:
        for page in pages:
            batch.append((page, _rules(page, settings)))
            if is_full(batch):
                yield batch
                batch = []
    except (UgcmillError, OSError):
        yield batch  # the pages before a damaged file are still wanted
        raise
    yield batch


def extract_files(
    sources: Sequence[Path],
    workers: int | None = None,
    corpus: Path | None = None,
    url: str | None = None,
) -> Iterator[tuple[Page, Extraction]]:
    """Extract the pages in files, folders and archives.

    `corpus` lends its selectors and its model. `url` says where a single page came from.
    """
    files = files_in(sources)
    settings, model = _settings_of(corpus)
    labeller_of(model)  # a model that cannot be used fails here, before any page is read
    pages = (page for path in files for page in pages_in(path))
    if url:
        if not clean_url(url):
            raise UsageError(f"--url {url} is not an http(s) URL.")
        pages = (replace(page, url=url) for page in [_only(pages, "--url")])
    small = sum(path.stat().st_size for path in files) < MIN_BYTES_FOR_WORKERS
    read = partial(read_pages, model=model)
    results = ordered_map(read, _batches(pages, settings), workers or (1 if small else cores()))
    return (
        (page, extraction)
        for batch, extractions in results
        for (page, _), extraction in zip(batch, extractions, strict=True)
    )


def _only(pages: Iterator[Page], option: str) -> Page:
    first = next(pages, None)
    if first is None or next(pages, None):
        raise UsageError(f"{option} is for one page. Name a single HTML file.")
    return first


def explain_file(
    sources: Sequence[Path], output: Path, corpus: Path | None = None, url: str | None = None
) -> tuple[Page, Extraction]:
    """Write a page that shows what was found in a file, and by what."""
    from ugcmill.crawler.extract.explain import explain

    files = files_in(sources)
    _only((page for path in files for page in pages_in(path)), "--explain")
    if output.resolve() == files[0].resolve():
        raise UsageError(f"--explain would overwrite {output}. Name another file.")
    page, extraction = next(extract_files(sources, 1, corpus, url))
    write_text(output, explain(parse(page), extraction.blocks))
    return page, extraction
