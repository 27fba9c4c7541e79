"""One small page for each kind of fault that real sites have shown, with its right posts."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.page import extract

CASES = sorted((Path(__file__).parent / "cases").glob("*.html"))
URLS = {"date-in-profile-link": "http://news.example/story/12/07/24/1"}


def test_the_cases_are_there():
    assert len(CASES) >= 22


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_case_gives_its_posts(path):
    url = URLS.get(path.stem, "file:///saved/page.html")
    page = Page(url, path.read_bytes(), fetched_at=datetime(2027, 1, 1, tzinfo=UTC))
    posts = [block for block in extract(page).blocks if block.kind is not Kind.TEXT]
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert len(posts) == len(expected), [post.text for post in posts]
    for post, right in zip(posts, expected, strict=True):
        assert post.text.startswith(right["text"])
        assert (post.author, post.date, post.rating) == (
            right["author"],
            right["date"],
            right["rating"],
        )
        assert post.parent_id == (None if right["parent"] is None else posts[right["parent"]].id)
        assert right.get("must_contain", "") in post.text
        assert "must_lack" not in right or right["must_lack"] not in post.text
        assert post.staff == right.get("staff", False)
