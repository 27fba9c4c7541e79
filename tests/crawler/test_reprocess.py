"""A harvest that first reads the stored pages again."""

import pytest

from tests.servers.forum import page, post, posts
from tests.servers.mill import Harvester
from ugcmill import open_corpus
from ugcmill.core.settings import save_settings
from ugcmill.crawler.offline.reprocess import reprocess_if_outdated
from ugcmill.storage.store import open_store

URL = "http://a.example/topic/7"


@pytest.fixture
def store(database, tmp_path):
    save_settings(tmp_path, {"embeddings": False})
    with open_store(tmp_path, create=True, durable=False) as opened:
        yield opened


def texts(mill):
    return [row.own_text for row in mill.posts()]


def with_selectors(store, **selectors):
    save_settings(store.folder, {"sites": {"a.example": selectors}})
    return store.refreshed()


def test_an_interrupted_harvest_goes_on_in_order(store):
    links = [(n, f"{URL}?page={n}") for n in (2, 3, 4)]
    web = {URL: page(posts(1, 3), links=links)}
    web |= {url: page(posts(3 * n - 2, 3 * n), links=links) for n, url in links}
    answers = [URL, links[2][1]]  # the last page overtakes the others

    def failing(url):
        if url not in answers:
            raise InterruptedError
        return web[url]

    def last_first(entries):
        entries.sort(key=lambda entry: entry.url, reverse=True)

    with pytest.raises(InterruptedError):
        Harvester(store, failing, last_first).harvest(URL)
    (mill := Harvester(store, web.get, last_first)).reprocess()
    mill.harvest()
    assert texts(mill) == [each["text"] for each in posts(1, 12)]


def test_a_post_that_was_missed_takes_its_place_before_the_harvest(store):
    shown = page(posts(1, 4)).replace('"post" id="post-70006"', '"post x" id="post-70006"')
    web = {URL: shown}
    Harvester(with_selectors(store, post=".post:not(.x)", text=".post-body"), web.get).harvest(URL)
    (mill := Harvester(with_selectors(store, post=".post", text=".post-body"), web.get)).reprocess()
    assert texts(mill) == [each["text"] for each in posts(1, 4)]


def test_a_text_that_is_read_differently_is_scored_again(store):
    said = "This is about the kettle that I bought. [It is awful, terrible, I hate it so much.]"
    shown = page([post(1, said), *posts(2, 3)])
    web = {URL: shown.replace("[", "<span class=x>").replace("]", "</span>")}
    Harvester(with_selectors(store, remove=".x"), web.get).harvest(URL)
    corpus = open_corpus(store.folder)
    corpus.annotate("valence")
    assert not corpus.blocks(search="kettle", valence="negative").count()
    Harvester(with_selectors(store, remove=".y"), web.get).reprocess()
    assert corpus.blocks(search="kettle", valence="negative").count() == 1


def test_selectors_that_find_nothing_are_named(store):
    Harvester(store, {URL: page(posts(1, 3))}.get).harvest(URL)
    said = []
    reprocess_if_outdated(with_selectors(store, post=".psot"), 1, None, said.append)
    assert "no longer found" in said[1] and '"a.example"] found no post' in said[2]
