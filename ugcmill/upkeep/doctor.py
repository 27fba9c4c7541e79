"""Checks of everything that a harvest depends on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from ugcmill.annotate.analyses.models import DEFAULT_MODELS, ModelAnalysis
from ugcmill.classify.features import encoder
from ugcmill.classify.features.encoder_files import prepared_folder
from ugcmill.classify.labelling import load_labeller
from ugcmill.core.errors import MissingExtraError, UgcmillError
from ugcmill.core.parallel import RetryingPool
from ugcmill.core.settings import FILE_NAME, Settings, read_settings
from ugcmill.crawler.engine import run_searches
from ugcmill.crawler.rendering import check_browser_extra
from ugcmill.crawler.search import Answer, Download, Searcher
from ugcmill.crawler.sources.registry import chains_of
from ugcmill.storage.store import location_of, may_exist, open_store
from ugcmill.upkeep.post_harvest import check_deliveries

PROBE = "coffee"  # not the user's query, and sure to have hits
_EXTRAS = {
    "alerts": "apprise",
    "browser": "scrapy_playwright",
    "cluster": "distributed",
    "embeddings": "tokenizers",
    "parquet": "pyarrow",
    "postgres": "psycopg",
}


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    state: Literal["ok", "note", "failed"]
    detail: str


def _check(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, "ok", check())
    except (UgcmillError, OSError) as error:
        return Finding(subject, "failed", str(error))


def _settings(folder: Path) -> str:
    settings = read_settings(folder)
    chains_of(settings.search)
    if settings.renders:
        check_browser_extra()
    return str(folder / FILE_NAME) if (folder / FILE_NAME).exists() else "the defaults"


def _database(folder: Path) -> str:
    with open_store(folder, create=True) as corpus:
        return f"{corpus.database.name}, {corpus.database.check() / 2**20:,.0f} MB"


def _deliveries(folder: Path) -> str:
    check_deliveries(folder)
    return "as `schedule` can write them"


def _probe(settings: Settings) -> list[Answer]:
    """Ask each search source for one hit, also those that only stand in for another."""
    chains = [[source] for chain in chains_of(settings.search) for source in chain]
    searcher = Searcher(chains, settings.model_copy(update={"lang": None, "max_hits": 1}))
    answers: list[Answer] = []

    async def ask(download: Download) -> None:
        answers.extend([answer async for answer in searcher.answers(download, PROBE)])

    run_searches(searcher, ask)
    return answers


def _search(answer: Answer) -> str:
    if answer.searched:
        return "answers"
    raise UgcmillError(f"{answer.detail}. Check the network, or choose another with --search.")


def examine(folder: Path, offline: bool = False) -> Iterator[Finding]:
    """Check a corpus and the installation, one subject at a time."""
    yield (finding := _check("settings", partial(_settings, folder)))
    sound = finding.state == "ok"
    settings = read_settings(folder) if sound else Settings()
    if not sound:
        yield Finding("database", "note", "not checked, since the settings say where it is")
    elif may_exist(location_of(folder, settings)):
        yield _check("database", partial(_database, folder))
    else:
        yield Finding("database", "note", f"none in {folder} yet; a harvest or import makes it")
    if sound:
        yield _check("exports and reports", partial(_deliveries, folder))
    yield _check("model ugc", lambda: load_labeller(settings.model_source(folder)).model.id)
    for name in DEFAULT_MODELS:
        yield _check(f"model {name}", lambda: ModelAnalysis(name).info.version)  # noqa: B023
    if sound and settings.embeddings:
        yield _encoder(settings, folder)
    for extra, module in _EXTRAS.items():
        if find_spec(module):
            yield Finding(f"extra {extra}", "ok", "installed")
        else:
            yield Finding(f"extra {extra}", "note", str(MissingExtraError(extra, "Using it")))
    if sound and not offline:  # with broken settings we do not know which services were chosen
        with RetryingPool(1) as pool:  # Scrapy runs once in a process
            answers = pool.submit(_probe, settings).result()
        yield from (_check(f"search {a.label}", partial(_search, a)) for a in answers)


def _encoder(settings: Settings, folder: Path) -> Finding:
    if not encoder.is_usable(settings, folder, download=False):
        return Finding("encoder", "note", "not here yet; the first harvest or report fetches it")

    def tried() -> str:
        encoder.encode(["A trial."])
        return f"{encoder.NAME}, in {prepared_folder()}"

    return _check("encoder", tried)
