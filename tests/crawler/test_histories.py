"""Whatever a forum does between harvests, each of its posts is stored once.

UGCMILL_HISTORIES=0:3000 runs those seeds in place of the usual few.
"""

import os
import random
import re
from collections import Counter
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.servers.changing_forum import DATES, IDS, OUTAGES, Forum, Post
from tests.servers.forum import WORDS
from tests.servers.mill import Clock, Harvester
from ugcmill.core.compression import unpacked
from ugcmill.core.records import Page
from ugcmill.core.settings import save_settings
from ugcmill.storage import schema
from ugcmill.storage.posts.fulltext import unindex_texts
from ugcmill.storage.store import open_store

SEEDS = range(*map(int, os.environ.get("UGCMILL_HISTORIES", "0:30").split(":")))
WRITERS = ("Annika", "Borisov", "Carmela", "Dmitrios", "Evgenia", "Anonymous")
SELECTORS = {"post": ".post", "text": ".post-body", "author": ".username"}
SHORT = ("Thanks!", "Same here, sadly.")


def serial(text):
    """Long posts carry their number."""
    return int(found[1]) if (found := re.search(r"zq(\d+)x", text)) else None


class History:
    def __init__(self, seed, store, clock):
        self.random, self.clock, self.log = random.Random(seed), clock, []
        pick, chance = self.random.choice, self.chance
        self.forum = Forum(
            ids=pick(IDS),
            dates=pick(DATES),
            newest_first=chance(0.5),
            size=pick([3, 4, 6]),
            pinned=chance(0.2),
            next_only=chance(0.2),
            past_end=pick(["404", "last", "empty"]),
        )
        if self.forum.dates == "none":  # one post with no date is too little to find unaided
            self.forum.host = "forum.undated.example"
        self.mill = Harvester(store, self.forum, self.random.shuffle)
        self.log.append(repr(self.forum))
        self.written, self.forgotten = {}, set()
        self.owners = {}  # by id: the writer and the serial number that it was first seen with
        self.has_holes = False  # an outage may have hidden posts until the next refresh

    def chance(self, share):
        return self.random.random() < share

    def sentence(self, number):
        said = self.random.choices(WORDS, k=self.random.randint(14, 22))
        return " ".join([*said[:2], f"zq{number}x", *said[2:]]).capitalize() + "."

    def post(self):
        for _ in range(self.random.choice([1, 1, 2, 3, 7])):
            self.clock.advance(minutes=self.random.choice([7, 31, 131, 1013]))
            number = len(self.written) + 1
            is_short = number > 1 and self.chance(0.15)
            text = self.random.choice(SHORT) if is_short else self.sentence(number)
            author = self.random.choice([w for w in WRITERS if w not in self.forum.renamed])
            nearby = [(post.author, post.text) for post in self.forum.posts[-12:]]
            if self.forum.ids == "none" and (author, text) in nearby:
                text = self.sentence(number)  # on one page, extraction takes the two for one
            self.written[number] = Post(number, author, text, self.clock.time)
            self.forum.posts.append(self.written[number])

    def edit(self):
        post = self.random.choice([post for post in self.forum.posts if serial(post.text)])
        if self.forum.ids == "lasting" and post.number in self.stored_with_id and self.chance(0.5):
            post.text = self.sentence(post.number)
        else:
            post.text += f" Edit: {' '.join(self.random.choices(WORDS, k=3))}."
        return post.number

    def delete(self):
        """Never the opening post, which would take the thread with it."""
        replies = self.forum.posts[1:]
        lost = self.random.sample(replies, min(len(replies) // 3, self.random.choice([1, 1, 3])))
        self.forum.posts[:] = [post for post in self.forum.posts if post not in lost]
        return [post.number for post in lost]

    def move(self):
        if self.chance(0.5):
            self.forum.slug = f"solved-{self.forum.slug}"
        else:
            self.forum.host = f"new{self.forum.host}"
        return self.forum.url()

    def repage(self):
        self.forum.size = self.random.choice([3, 4, 6, 10])
        self.forum.ids = (
            "lasting" if self.forum.ids == "none" and self.chance(0.5) else self.forum.ids
        )
        return self.forum.size, self.forum.ids

    def shift_times(self):
        self.forum.shift = timedelta(hours=self.random.choice([-1, 0, 1]))
        return self.forum.shift

    def delete_account(self):
        writer = self.random.choice(WRITERS[:-1])
        self.forum.renamed[writer] = f"Deleted member {WRITERS.index(writer) + 11}"
        return writer

    def forget(self):
        writer = self.random.choice(WRITERS[:-1])
        if writer in {row.author for row in self.mill.posts()}:
            self.mill.forget(authors=(writer,))
            self.forgotten.add(writer)
        return self.forgotten

    def outage(self):
        self.forum.outage = self.random.choice(OUTAGES)
        self.forum.down = self.random.choice([range(1000), [1], [2], [3]])
        self.has_holes = True
        return self.forum.outage, self.forum.down

    def harvest(self, *listed, refresh=False):
        while self.ends_in_one_short_post():
            self.post()
        due = max(self.mill.rows(sa.select(schema.threads.c.due_at)), default=[self.clock.time])[0]
        self.clock.time = max(due, self.clock.time) + timedelta(minutes=3)
        asked = self.mill.harvest(*listed, refresh=refresh)
        self.log.append(f"{'refresh' if refresh else 'harvest'} {[u[7:] for u in asked]}")
        self.log.append(
            f"  shown {[(p.number, p.author[:3], *p.text[:4].split()[: not serial(p.text)]) for p in self.forum.in_order()]}"
        )
        self.check_always()
        if not self.forum.outage and (refresh or not self.has_holes):
            stored = {serial(row.own_text) for row in self.mill.posts()}
            assert {serial(post.text) for post in self.live()} - {None} <= stored, "missed"
            self.has_holes = False
        self.forum.outage = None

    def ends_in_one_short_post(self):
        """A page with nothing but "Thanks!" is too little for extraction, which is not on trial."""
        forum = self.forum
        is_alone = not forum.pinned and len(forum.posts) % forum.size == 1
        return is_alone and forum.dates != "none" and not serial(forum.in_order()[-1].text)

    @property
    def stored_with_id(self):
        return {serial(row.own_text) for row in self.mill.posts() if row.source_id}

    def live(self):
        return [post for post in self.forum.in_order() if post.author not in self.forgotten]

    def check_always(self):
        rows = self.mill.posts()
        self.log.append(
            f"  stored {[(serial(r.own_text) or r.own_text[:4], r.author[:3], *['GONE'] * bool(r.gone_at)) for r in rows]}"
        )
        for row in rows:
            owner = row.author, serial(row.own_text) or row.own_text
            assert self.owners.setdefault(row.id, owner) == owner, "an id changed hands"
        long = [serial(row.own_text) for row in rows if serial(row.own_text)]
        # Until an old address has answered, the new one is another thread with copies.
        is_unsettled = self.has_holes and len({row.thread_id for row in rows}) > 1
        assert is_unsettled or len(long) == len(set(long)), "doubled"
        gone = {serial(row.own_text) for row in rows if row.gone_at} - {None}
        assert not gone & {post.number for post in self.live()}, "wrongly gone"

    def check_finally(self):
        rows = self.mill.posts()
        standing = [row.own_text for row in rows if not row.gone_at]
        assert Counter(standing) == Counter(post.text for post in self.live()), "not as on the site"
        assert standing == [post.text for post in self.live()], "out of order"
        deleted = [post for post in self.written.values() if post not in self.forum.posts]
        short = Counter(row.own_text for row in rows if row.gone_at and not serial(row.own_text))
        assert short <= Counter(post.text for post in deleted), "a short post is doubled"
        assert len({row.thread_id for row in rows}) <= 1, "split"
        raw = self.mill.rows(sa.select(schema.pages.c.url, schema.pages.c.body))
        files = [path.read_bytes() for path in self.mill.store.folder.iterdir() if path.is_file()]
        held = b" ".join([*files, *(unpacked(Page(*row)).body for row in raw)]).lower()
        secrets = [f"zq{p.number}x" for p in self.written.values() if p.author in self.forgotten]
        assert [s for s in (*secrets, *self.forgotten) if s.lower().encode() in held] == [], "leak"

    def run(self):
        steps = {self.post: 6, self.edit: 3, self.delete: 4, self.move: 1, self.repage: 2}
        steps |= {self.shift_times: 1, self.delete_account: 1, self.forget: 1, self.outage: 2}
        while len(self.forum.posts) < 8:
            self.post()
        if self.chance(0.15):
            self.log.append(f"outage {self.outage()}")
        self.harvest(self.forum.url(), self.forum.index)
        for _ in range(3):
            for step in self.random.choices([*steps], [*steps.values()], k=3):
                self.log.append(f"{step.__name__} {step()}")
            found = [self.forum.url()] * self.chance(0.15)  # as by a search, before any redirect
            self.harvest(*found, refresh=self.chance(0.25))
        self.harvest(refresh=True)
        self.check_finally()


class UpgradedHistory(History):
    """The stored pages, which are of different ages, are read again before each harvest."""

    def harvest(self, *listed, refresh=False):
        def state():
            return [(r.id, r.own_text, r.author, r.edited_at, r.gone_at) for r in self.mill.posts()]

        before = state()
        self.mill.reprocess()
        assert state() == before, "changed by reprocess"
        super().harvest(*listed, refresh=refresh)


@pytest.fixture(scope="module")
def store(database, tmp_path_factory):
    """One for all histories, since a new one must prepare every statement again."""
    folder = tmp_path_factory.mktemp("histories")
    save_settings(folder, {"sites": {"undated.example": SELECTORS}})
    with open_store(folder, create=True, durable=False) as opened:
        yield opened


def _empty(store):
    with store.database.write() as connection:
        texts = sa.select(schema.blocks.c.number, schema.blocks.c.own_text)
        unindex_texts(connection, dict(connection.execute(texts).all()))
        for table in reversed(schema.metadata.sorted_tables):
            if table.name != "facts":
                connection.execute(table.delete())


@pytest.mark.parametrize("kind", [History, UpgradedHistory])
@pytest.mark.parametrize("seed", SEEDS)
def test_each_post_is_stored_once_whatever_the_forum_does(seed, kind, store, monkeypatch):
    _empty(store)
    history = kind(seed, store, Clock(monkeypatch))
    try:
        history.run()
    finally:
        print(*history.log, sep="\n")
