"""The demo: the real pipeline on a small made-up web about two electric bikes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from ugcmill.core.errors import UsageError
from ugcmill.core.settings import FILE_NAME, read_settings
from ugcmill.crawler.harvest import HarvestOptions
from ugcmill.demo.web import SEARCH_URL, serving
from ugcmill.storage.posts.read import Selection, StoredBlock, select_blocks
from ugcmill.storage.store import DATABASE_NAME, open_store

QUERIES = ("Voltra", "Zephra")
SEARCH = f"searxng={SEARCH_URL}"


@contextmanager
def demo_options(folder: Path) -> Iterator[HarvestOptions]:
    """While it is open, this process reaches the web only through the demo's proxy."""
    is_used = any((folder / name).exists() for name in (DATABASE_NAME, FILE_NAME))
    if is_used and read_settings(folder).search != (SEARCH,):
        raise UsageError(f"{folder} is a real corpus. Give the demo another folder with --corpus.")
    plain = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    }
    with (
        serving() as proxy,
        patch.dict(os.environ, plain | {"http_proxy": proxy, "https_proxy": proxy}, clear=True),
    ):
        yield HarvestOptions(folder, QUERIES, search=[SEARCH], delay=0.2, workers=1)


def examples(folder: Path) -> list[StoredBlock]:
    """One block from each site."""
    with open_store(folder) as corpus, corpus.database.read() as connection:
        blocks = select_blocks(connection, Selection(on_topic=True))
        firsts = {block.site: block for block in blocks if block.position == 1}
        return [firsts[site].masked(corpus.mask()) for site in sorted(firsts)]
