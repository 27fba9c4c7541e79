"""Analysed corpora of any size, for timing.

Ten thousand posts are stored and analysed as usual, and SQL then repeats them under other ids,
threads and sites. The repeats are not marked as copies, so every count has to take them all in.
Two more threads are not repeated: they hold the rare value of each filter.
"""

import json
import lzma
import random
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from benchmarks.measuring import SHARED, unbarred
from ugcmill import open_corpus
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.analyses.registry import load_analysis
from ugcmill.annotate.themes.catalogue import read_catalogue, save_catalogue
from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Annotation, Post
from ugcmill.core.extraction import Extraction, Thread
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Block, Kind, Label, Page
from ugcmill.core.runs import RunKind
from ugcmill.core.settings import save_settings
from ugcmill.core.text.index_terms import fts5_text
from ugcmill.crawler.offline.reprocess import record_extractor
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visit
from ugcmill.storage.database import Connection, is_postgres
from ugcmill.storage.posts.fields import save_fields
from ugcmill.storage.schema import metadata
from ugcmill.storage.store import open_store
from ugcmill.storage.unread import note_complete

SEED = 10_000  # posts, and as many queued URLs
POSTS, THREADS, QUEUED = 20, 50, 100  # to a thread, to a site, to a host
LARGE_SITE, RARE_SITE, RARE_WORD, RARE_LANG = "large.example", "rare.example", "zeppelin", "fi"
FILTERED = ("valence", "themes")  # a command that reads would run these again if they had changed
IN_RARE_LANG, ON_RARE_SITE = SEED // POSTS, SEED // POSTS + 1  # the numbers of two threads


class RareFlag(Analysis):
    info = AnalysisInfo("rare", "rare@1", AnalysisKind.FLAG, 0.5, "rare", "usual")

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        for is_rare in (RARE_WORD in post.text for post in posts):
            yield [Annotation(score=0.9 * is_rare, flagged=is_rare)]


def sentences() -> list[str]:
    with lzma.open(SHARED / "data/texts/ugc/en.jsonl.xz") as lines:
        texts = [row["text"] for row in map(json.loads, lines) if row["label"] == "ugc"]
    return [part for text in texts for part in re.findall(r"\w[^.!?]{20,200}.", text)]


def thread(number: int, said: list[str]) -> Extraction:
    """Ids end in 00, where a repeat has its own number."""
    chance, is_rare = random.Random(number), number == ON_RARE_SITE
    site = LARGE_SITE if number % 3 == 0 else f"site{number // THREADS}.example"
    url = f"http://{RARE_SITE if is_rare else site}/topic/{number}"
    name, lang = f"{chance.getrandbits(72):018x}00", RARE_LANG if number == IN_RARE_LANG else "en"
    begun = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=2000 * chance.random())
    rare = [f"The {RARE_WORD} was awful."] * is_rare
    texts = (" ".join(rare + chance.choices(said, k=3)) for _ in range(POSTS))
    kind = Kind.REVIEW if is_rare else Kind.POST
    blocks = (
        Block(
            *(f"{chance.getrandbits(72):018x}00", url, kind, text, text, name),
            author=f"member{chance.randrange(5000)}",
            date=(begun + timedelta(hours=place)).isoformat(timespec="seconds"),
            position=place,
            lang=lang,
            label=Label.UGC,
        )
        for place, text in enumerate(texts, 1)
    )
    return Extraction(Thread(name, url, chance.choice(said), lang, POSTS), tuple(blocks))


def _build_seed(folder: Path) -> None:
    unbarred(folder, "embeddings = false\n")
    said = sentences()
    with (
        open_store(folder, create=True, durable=False) as store,
        store.exclusive(),
        store.database.write() as connection,
    ):
        run = runs.begin_run(connection, RunKind.HARVEST)
        for number in range(ON_RARE_SITE + 1):
            url = (read := thread(number, said)).blocks[0].url
            frontier.enqueue(connection, [Link(url, LinkRole.THREAD)], store.topic)
            visit = Visit(frontier.find_entry(connection, url), read, Page(url, b""))
            store_visit(connection, run, visit, store.topic)
            plan = "trial" if number == ON_RARE_SITE else ("free", "paid")[number % 2]
            save_fields(connection, {block.id: {"plan": plan} for block in read.blocks})
        urls = (f"http://host{n // QUEUED}.example/topic/{n}" for n in range(SEED))
        frontier.enqueue(connection, (Link(url, LinkRole.ENTRY) for url in urls), store.topic)
        runs.finish_run(connection, run)
    corpus = open_corpus(folder)
    corpus.add_theme(RARE_WORD, RARE_WORD)
    corpus.annotate(*FILTERED, "offensive", RareFlag())
    corpus.tag("batch=common", site=LARGE_SITE)
    corpus.tag("batch=rare", site=RARE_SITE)


def _repeat(connection: Connection, copy: int, last_block: int, last_url: int) -> None:
    """Store the seed's rows once more, less the rare ones."""

    def insert(table: str, rows: str, **changes: str) -> None:
        names = metadata.tables[table].c.keys()
        columns = ", ".join(f'"{name}"' for name in names)
        values = ", ".join(changes.get(name, f'"{name}"') for name in names)
        statement = f"INSERT INTO {table} ({columns}) SELECT {values} FROM seed_{table}"
        connection.execute(sa.text(f"{statement} WHERE {rows} ON CONFLICT DO NOTHING"))

    def ids(*columns: str) -> dict[str, str]:
        return {name: f"substr(\"{name}\", 1, 18) || '{copy:02x}'" for name in columns}

    def moved(*columns: str) -> dict[str, str]:
        """To other sites, but for the large one, which gets other paths."""
        site = "replace(replace({}, 'site', 'site{copy}-'), 'host', 'host{copy}-')"
        both = f"replace({site}, '/topic/', '/topic/{{copy}}-')"
        return {name: both.format(name, copy=copy) for name in columns}

    usual = f"url NOT LIKE '%/{IN_RARE_LANG}' AND url NOT LIKE '%/{ON_RARE_SITE}'"
    blocks, urls = copy * last_block, copy * last_url
    of_block, number = f"block_number <= {SEED}", f"block_number + {blocks}"
    places = moved("url", "host", "site")
    insert("urls", f"queued OR {usual}", id=f"id + {urls}", **places, **ids("thread_id"))
    insert("pages", usual, url_id=f"url_id + {urls}", **moved("url"))
    insert("threads", usual, **ids("id"), **moved("url", "site", "end_url"), stored_posts="NULL")
    insert(
        "blocks",
        f"number <= {SEED}",
        number=f"number + {blocks}",
        url_id=f"url_id + {urls}",
        **ids("id", "key", "thread_id", "parent_id", "duplicate_of"),
        **moved("url"),
    )
    insert("annotations", of_block, block_number=number, digest=f"digest || '{copy}'")
    insert("block_fields", of_block, block_number=number)
    insert("bands", of_block, block_number=number, band=f"band / 256 * 256 + {copy}")
    connection.exec_driver_sql(
        f"INSERT INTO block_words (rowid, words) SELECT number + {blocks}, words FROM seed_words"
    )


def _multiply(folder: Path, times: int) -> None:
    with (
        open_store(folder, durable=False) as store,
        store.exclusive(),
        store.database.write() as connection,
    ):
        run = connection.exec_driver_sql
        for name in "urls pages threads blocks annotations block_fields bands".split():  # noqa: SIM905
            run(f"CREATE TEMPORARY TABLE seed_{name} AS SELECT * FROM {name}")
        words = "CREATE TEMPORARY TABLE seed_words AS SELECT"
        if is_postgres(connection):
            run("SET LOCAL session_replication_role = replica")  # checks no foreign key
            run(f"{words} rowid AS number, words FROM block_words WHERE rowid <= {SEED}")
        else:
            run("PRAGMA cache_size = -2000000")
            connection.connection.create_function("fts5_text", 1, fts5_text)
            run(f"{words} number, fts5_text(own_text) words FROM blocks WHERE number <= {SEED}")
        last = run("SELECT max(number), (SELECT max(id) FROM urls) FROM blocks").one()
        for copy in range(1, times):
            _repeat(connection, copy, *last)
        if is_postgres(connection):
            run("SELECT setval('urls_id_seq', max(id)) FROM urls")
            run("SELECT setval('blocks_number_seq', max(number)) FROM blocks")
            run("ANALYZE")
        posts = times * last[0]  # no repeat is to be searched for new themes
        themes = replace(read_catalogue(connection), clustered=posts, seen=posts)
        save_catalogue(connection, themes)


def corpus_of(folder: Path, posts: int, server: str | None = None) -> Path:
    """Give a corpus of a multiple of SEED posts, and build it unless `folder` has it already.

    With the address of a PostgreSQL database, as a superuser, it gets a database beside it.
    """
    seed, path = folder / "seed", folder / f"{'postgres' if server else 'sqlite'}_{posts}"
    if not seed.exists():
        _build_seed(seed)
    if not path.exists():
        shutil.rmtree(draft := path.with_suffix(".draft"), ignore_errors=True)
        shutil.copytree(seed, draft)
        if server:
            open_corpus(draft).move(address := _new_database(server, path.name))
        _multiply(draft, posts // SEED)
        with open_store(draft) as store:
            note_complete(store.database, FILTERED)
        if server:
            _on_server(address, "VACUUM")  # as the server would do by itself within minutes
        draft.rename(path)
    with open_store(path) as store:  # which migrates one that an earlier version built
        with store.database.read() as connection:
            versions = {info.version for info in all_analyses(connection)}
        if not {load_analysis(store, name).info.version for name in FILTERED} <= versions:
            raise SystemExit(f"Other models analysed {path}. Delete {folder} to build it anew.")
    return path


def scratch_copy(corpus: Path, server: str | None = None) -> Path:
    """Copy a corpus for jobs that change it, in place of the last such copy."""
    shutil.rmtree(copy := corpus.with_name("scratch"), ignore_errors=True)
    shutil.copytree(corpus, copy)
    if server:
        save_settings(copy, {"database": _new_database(server, copy.name, corpus.name)})
    with open_store(copy) as store, store.database.write() as connection:
        record_extractor(connection, store)  # or a harvest would first reprocess all pages
    return copy


def _new_database(server: str, name: str, template: str = "template0") -> str:
    _on_server(server, f"DROP DATABASE IF EXISTS {name}")
    _on_server(server, f"CREATE DATABASE {name} TEMPLATE {template} ENCODING UTF8")
    return str(sa.make_url(server).set(database=name))


def _on_server(address: str, statement: str) -> None:
    import psycopg

    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(statement)
