"""The demo: the real pipeline on a small made-up web about two electric bikes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ugcmill.core.errors import UsageError
from ugcmill.core.settings import FILE_NAME, read_settings, save_settings
from ugcmill.core.stored_block import StoredBlock
from ugcmill.corpus import Corpus
from ugcmill.demo.web import SEARCH_URL, serving
from ugcmill.storage.store import DATABASE_NAME

QUERIES = ("Voltra", "Zephra")
SEARCH = f"searxng={SEARCH_URL}"


@contextmanager
def demo_options(folder: Path) -> Iterator[dict[str, Any]]:
    """Give the options of the demo's harvest. Meanwhile the web is the demo's proxy alone."""
    is_used = any((folder / name).exists() for name in (DATABASE_NAME, FILE_NAME))
    if is_used and read_settings(folder).search != (SEARCH,):
        raise UsageError(f"{folder} is a real corpus. Give the demo another folder with --corpus.")
    folder.mkdir(parents=True, exist_ok=True)
    save_settings(folder, {"search": [SEARCH], "embeddings": False})  # it must run offline
    plain = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    }
    with (
        serving() as proxy,
        patch.dict(os.environ, plain | {"http_proxy": proxy, "https_proxy": proxy}, clear=True),
    ):
        yield {"queries": QUERIES, "search": [SEARCH], "delay": 0.2, "workers": 1}


def examples(corpus: Corpus) -> list[StoredBlock]:
    """Pick one block from each site."""
    firsts = {block.site: block for block in corpus.blocks(on_topic=True) if block.position == 1}
    return [firsts[site] for site in sorted(firsts)]
