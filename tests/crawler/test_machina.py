"""Against a real forum engine for which there is no platform rule."""

import json
from collections import defaultdict
from pathlib import Path

from tests.conftest import need
from tests.servers import free_port, listening
from tests.servers.forum import post, posts

TESTS = Path(__file__).parents[1]
PYTHON = TESTS.parent / ".venv-forum/bin/python"


def test_from_the_index_every_post_comes_once_and_in_order(ugcmill, tmp_path):
    need(PYTHON.exists(), "django-machina in .venv-forum (.ci/run makes it)")
    threads = {
        "Three pages and one post over": posts(1, 46),
        "Nobody answers": posts(50, 50),
        "Short ones": [post(60), post(61, "Thanks!"), post(62, "Thanks!"), post(63, "+1")],
        **{f"Filler number {n}": posts(100 + 2 * n, 101 + 2 * n) for n in range(22)},
    }
    written = {title: [[p["author"], p["text"]] for p in said] for title, said in threads.items()}
    topics = [
        {"forum": "Chat" if title.startswith("Filler") else "Help", "title": title, "posts": said}
        for title, said in written.items()
    ]
    (tmp_path / "topics.json").write_text(json.dumps(topics))
    port = free_port()
    with listening([PYTHON, TESTS / "servers/machina_site.py", tmp_path, port], port):
        ugcmill("harvest", "--urls", f"http://127.0.0.1:{port}/forum/", "--delay", 0)
    found = defaultdict(list)
    for row in ugcmill.rows("export", "--identify"):
        found[row["title"]].append([row["author"], row["text"]])
        assert row["date"] and row["position"] == len(found[row["title"]])
    assert found == written
