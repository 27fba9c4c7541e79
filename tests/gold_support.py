"""What the tests of gold sets share: texts, a corpus, a blog to harvest and a real server."""

import csv
import os
import random
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ugcmill.annotate.datasets.gold import gold_rows
from ugcmill.annotate.gold.codebook import built_in_source
from ugcmill.annotate.gold.draw import SampleSpec
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.queue import cast_vote, open_queue
from ugcmill.annotate.gold.raters import invite
from ugcmill.annotate.gold.sets import create_set
from ugcmill.classify.datasets.examples import Data
from ugcmill.core.gold import VotingRules
from ugcmill.storage.store import open_store

THINGS = "kettle bicycle printer mattress camera blender tent lamp heater router".split()  # noqa: SIM905
UGC, EDITORIAL = {"ugc": "ugc"}, {"ugc": "editorial"}
TOPICS = """
title = "Topics"
[[questions]]
name = "topic"
prompt = "What is it about?"
multiple = true
choices = ["price", { label = "delivery", title = "Late, or lost" }, "quality"]
[[questions]]
name = "late"
prompt = "Did it come late?"
only_if = { topic = "delivery" }
choices = ["yes", "no"]
"""


def post(number):
    thing = THINGS[number % len(THINGS)]
    return f"I bought my {thing} {number + 2} days ago and honestly I am not sure I like it, lol"


def news(number):
    thing = THINGS[number % len(THINGS)]
    return (
        f"The company said on Monday that {thing} sales rose {number + 2} percent, a report shows."
    )


def write_table(path, rows, **dialect):
    with path.open("w", encoding=dialect.pop("encoding", "utf-8"), newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines(keepends=True)))


@pytest.fixture(name="corpus")
def corpus_fixture(tmp_path):
    with open_store(tmp_path / "corpus", create=True, durable=False) as corpus:
        yield corpus


def make_set(corpus, rows, raters=(), *, codebook="ugc", gold=False, name="s", test=0.0, **rules):
    """A set of `rows`, or of that many posts. Gives the raters."""
    if isinstance(rows, int):
        rows = [{"id": f"p{number}", "text": post(number)} for number in range(rows)]
    recipe = SampleSpec(table=write_table(corpus.folder / f"{name}.csv", rows), test=test)
    create_set(
        corpus,
        name,
        codebook if "\n" in codebook else built_in_source(codebook),
        recipe,
        VotingRules(**rules),
        with_gold=gold,
    )
    if raters:
        invite(corpus, name, raters)
    return read_study(corpus, name).raters


def rate_all(corpus, rater, answer):
    """Vote until nothing is left. `answer` is answers, or a function from a card to them."""
    queue, seen = open_queue(corpus, rater), []
    while queue.cards:
        seen.append(card := queue.cards[0])
        queue = cast_vote(corpus, rater, card.code, answer(card) if callable(answer) else answer)
    return seen


@contextmanager
def running(folder, *args):
    """The real command, in a process of its own."""
    env = {name: v for name, v in os.environ.items() if not name.lower().endswith("_proxy")}
    command = [sys.executable, "-m", "ugcmill", *map(str, args), "--corpus", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(folder, port=0):
    """Gives the server's process and the owner's link."""
    with running(folder, "serve", "--port", port) as process:
        link = process.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:")
        yield process, link


def comment(story, number):
    words = random.Random(f"{story} {number}").choices(THINGS, k=3 + number)
    return f"In thread {story} I wrote as number {number} that my {' and my '.join(words)} broke."


def _story_page(story):
    comments = "".join(
        f'<li id="comment-{story * 100 + n}" class="comment"><article class="comment-body">'
        f'<footer class="comment-meta"><div class="comment-author vcard"><b class="fn">Reader {n}'
        f'</b></div><time datetime="2024-03-{n + 1:02}T10:00:00Z">March {n + 1}, 2024</time>'
        f'</footer><div class="comment-content"><p>{comment(story, n)}</p></div></article></li>'
        for n in range(8)
    )
    article = "".join(f"<p>{news(story * 10 + n)} {news(n)}</p>" for n in range(5))
    return (
        f'<html lang="en"><title>Story {story}</title><body><article><h1>Story {story}</h1>'
        f'{article}</article><div id="comments"><ol class="comment-list">{comments}</ol></div>'
        "</body></html>"
    ).encode()


@contextmanager
def blog(before_page=lambda story: None, headers=lambda story: {}):
    """Serves /story/N with eight comments each. Gives its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            story = self.path.removeprefix("/story/")
            if not story.isdecimal():
                self.send_error(404)
                return
            before_page(int(story))
            self.send_response(200)
            for name, value in {"Content-Type": "text/html", **headers(int(story))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(_story_page(int(story)))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def harvesting(folder, address, stories):
    urls = folder.parent / "urls.txt"
    urls.write_text("".join(f"{address}/story/{story}\n" for story in range(stories)))
    options = ("--follow", "none", "--delay", 0, "--workers", 1)
    return running(folder, "harvest", "--urls", urls, *options)


def gold_examples(folder, name, question=None):
    return gold_rows(Data(name, folder, question)).items
