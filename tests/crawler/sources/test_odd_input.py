"""Whatever an API answers or a file holds, the result can be stored, or there is a clear error."""

import asyncio
import json
import re
from dataclasses import asdict

import pytest
from scrapy.http import Response

from tests.crawler.sources.test_import_exports import EXPORTS, FIXTURES, comment, wxr
from tests.fuzz_support import ODD_TEXTS, check_storable, damaged, refusal_allowed
from tests.moderation_support import stored
from tests.servers import forum, platforms
from tests.servers.web import Asked, Web
from ugcmill.core.extraction import Rules, Thread
from ugcmill.core.links import Follow
from ugcmill.core.records import Page
from ugcmill.core.settings import Settings
from ugcmill.corpus import Corpus
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.search import Searcher
from ugcmill.crawler.sources.registry import chains_of
from ugcmill.crawler.sources.tables.columns import ImportOptions
from ugcmill.crawler.sources.tables.importing import import_table
from ugcmill.crawler.sources.tables.posts import PostReader
from ugcmill.crawler.sources.tables.rows import open_rows
from ugcmill.crawler.sources.url_lists import read_urls

BASE = "http://a.example"
JSON = {"content-type": "application/json"}
POSTS = [
    forum.post(1, "The lid sticks.", tagged=True, answer="Sorry."),
    forum.post(2, "Oil it.", tagged=True, parent=1),
]
APIS = {
    "discourse": "/t/7.json",
    "flarum": "/api/posts?filter%5Bdiscussion%5D=55",
    "nodebb": "/api/topic/9/help?page=1",
    "wordpress": "/wp-json/wp/v2/comments?post=8&offset=0",
    "mastodon": "/api/v1/statuses/1/context?thread=k",
    "bluesky": "/xrpc/app.bsky.feed.getPostThread?uri=at://did:plc:member1/app.bsky.feed.post/k1",
    "yotpo": f"/v1/widget/{platforms.YOTPO_KEY}/products/4471/reviews.json?page=1",
    "hackernews": "/api/v1/items/1",
}
PAGES = {"flarum": "/d/55-help", "nodebb": "/topic/9/help"}


def served(path):
    web = Web(BASE)
    for name in APIS.keys() - {"yotpo", "hackernews"}:
        getattr(platforms, name)(web, BASE, POSTS)
    platforms.yotpo(web, BASE, BASE, POSTS)
    reply = {"id": 2, "parent_id": 1, "text": "Oil it.", "created_at": "2026-01-01T01:00:00Z"}
    web.pages[BASE + APIS["hackernews"]] = {"id": 1, "title": "Lids", "children": [reply]}
    body = web.reply(Asked(BASE + path, {}, b"", 0)).body
    return json.loads(body) if isinstance(body, str) and body[0] in "[{" else body


def sound_blocks(path, body, headers):
    known = Thread("t", BASE, None, "en") if "wp-json" in path else None  # its API names no page
    rules = Rules(follow=Follow.THREADS, thread=known)
    found = extract(Page(BASE + path, body.encode(), headers), rules)
    check_storable(asdict(found) | {"stored_body": None})
    for block in found.blocks:
        assert block.text.strip()
        assert block.parent_id != block.id
        assert "1980" < (block.date or "2026") < "2201"
    return found.blocks


@pytest.mark.parametrize("name", APIS)
def test_any_response_of_an_api_gives_sound_blocks(name):
    data = served(path := APIS[name])
    assert sound_blocks(path, json.dumps(data), JSON)
    for changed in (*damaged(data, 200), *damaged(data, values=["1", "0001-01-01T00:00:00Z"])):
        sound_blocks(path, json.dumps(changed), JSON)


@pytest.mark.parametrize("name", PAGES)
def test_any_data_in_a_platforms_page_gives_sound_blocks(name):
    before, data, after = re.split(r'(?<=json">)|(?=</script>)', served(path := PAGES[name]))
    assert sound_blocks(path, before + data + after, {})
    for changed in damaged(json.loads(data), 100):
        sound_blocks(path, before + json.dumps(changed) + after, {})


HITS = [{"url": f"{BASE}/t/7", "link": f"{BASE}/t/7"}]
ANSWERS = {
    "tavily": {"results": HITS},
    "keenable": {"results": HITS},
    "serper": {"organic": HITS},
    "searxng": {"results": HITS, "unresponsive_engines": [["engine", "timeout"]]},
    "hackernews": {"hits": [{"objectID": "2", "story_id": 1, "title": "Lid"}], "nbPages": 1},
    "mastodon": [served("/api/v1/statuses/1")],
    "bluesky": served("/xrpc/app.bsky.feed.searchPosts?q=lid") | {"cursor": "2"},
}
REFUSAL = {"error": {"code": "limit", "message": "Too many.", "retry_after_seconds": 60}}


@pytest.mark.parametrize("name", ANSWERS)
def test_any_answer_of_a_search_service_can_be_stored(name, monkeypatch):
    monkeypatch.setenv("SERPER_API_KEY", "key")
    chains = chains_of([f"{name}={BASE}"])

    async def answer(data, status=200):
        async def download(request):
            return Response(request.url, status, JSON, json.dumps(data).encode())

        (found,) = [one async for one in Searcher(chains, Settings()).answers(download, "lid")]
        check_storable(asdict(found))
        return found

    async def try_all():
        assert (await answer(ANSWERS[name])).urls
        for changed in damaged(ANSWERS[name], 40):
            await answer(changed)
        for changed in damaged(REFUSAL, values=[10**400, float("nan"), "\0\ud83d", [], None]):
            assert not (await answer(changed, 429)).urls

    asyncio.run(try_all())


ROW = {
    "text": "The lid sticks.",
    **dict.fromkeys(("id", "thread_id", "parent_id", "position", "rating"), "1"),
    **dict.fromkeys(("title", "author", "parent_text", "article", "site", "fields", "city"), "Lid"),
    "date": "2026-01-02",
    "url": f"{BASE}/1",
    "lang": "en",
    "kind": "post",
}
RECORDS = {"table": ROW, "reddit": comment(1)} | {
    name: export for name, export in EXPORTS.items() if not isinstance(export, str)
}


def check_posts(path, content):
    path.write_bytes(content.encode(errors="replace"))
    with refusal_allowed():
        with open_rows(path, ImportOptions()) as (layout, stream):
            rows = list(stream)
        for found in PostReader(path, layout, ImportOptions(), lambda: iter(rows)).posts():
            check_storable(asdict(found))


@pytest.mark.parametrize("name", RECORDS)
def test_any_record_gives_storable_posts_or_a_message(tmp_path, name):
    for changed in damaged(RECORDS[name], 100):
        check_posts(tmp_path / "export", json.dumps(changed))


def with_odd_texts(xml):
    """Give XML with an odd text in place of each tag or text in turn."""
    for number, part in enumerate(re.finditer(r"<[^<>]+>|[^<>]+", xml)):
        yield xml[: part.start()] + ODD_TEXTS[number % len(ODD_TEXTS)] + xml[part.end() :]


@pytest.mark.parametrize(
    "xml",
    [wxr({"type": "review"}), (FIXTURES / "comments-xml.xml").read_text("utf-8")],
    ids=["wordpress", "disqus"],
)
def test_any_xml_export_gives_storable_posts_or_a_message(tmp_path, xml):
    for changed in (*with_odd_texts(xml), '<disqus:post xmlns:disqus="a"/><!--</disqus>-->'):
        check_posts(tmp_path / "export", changed)


@pytest.mark.parametrize(
    "xml",
    [
        f"<rss><channel><item><title>A</title><link>{BASE}/1</link></item></channel></rss>",
        f'<feed><entry><title>A</title><link href="{BASE}/1"/><updated>1</updated></entry></feed>',
        f"<urlset><url><loc>{BASE}/1</loc></url></urlset>",
    ],
    ids=["rss", "atom", "sitemap"],
)
def test_any_feed_gives_urls_or_a_message(tmp_path, xml):
    (path := tmp_path / "feed").write_text(xml)
    assert read_urls(str(path)) == [f"{BASE}/1"]
    for title in ("&#55357;&#56832;", "&#xD83D;", f"&#{10**30};", "\0"):
        path.write_text(xml.replace("A", title).replace("/1", f"/1{title}"))
        assert read_urls(str(path)) == [f"{BASE}/1"]
    for changed in with_odd_texts(xml):
        path.write_bytes(changed.encode(errors="replace"))
        with refusal_allowed():
            check_storable(read_urls(str(path)))


@pytest.mark.usefixtures("database")
def test_odd_names_and_values_are_stored_and_exported(tmp_path):
    long = "".join(str(number**7) for number in range(400))  # which does not compress
    texts = (long, "a\0b", "half \ud83d", "\x1b[31m\ufffe", '{"\\u0000\\ud83d": "\\ud83d"}')
    rows = [
        {name: value.replace("Lid", text) for name, value in ROW.items()} | {text: text}
        for text in texts
    ]
    (path := tmp_path / "posts").write_text(json.dumps(rows))
    folder = tmp_path / "corpus"
    assert import_table(folder, path).new == len(texts)
    assert {"ab", "half ?", long} < {post.author for post in stored(folder)}
    for name in ("posts.jsonl", "posts.csv", "posts.xlsx"):
        Corpus(folder).export(tmp_path / name)
        assert (tmp_path / name).stat().st_size > len(long)


def test_a_site_typed_in_another_encoding_can_be_stored(tmp_path):
    (path := tmp_path / "posts").write_text("text\nThe lid sticks.\n")
    import_table(tmp_path / "corpus", path, ImportOptions(site="Caf\udce9"))
    assert [post.site for post in stored(tmp_path / "corpus")] == ["caf?"]
