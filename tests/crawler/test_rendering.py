import json
from importlib.util import find_spec

from tests.conftest import need
from tests.servers.forum import page, posts
from tests.servers.web import Reply, serve


def test_a_chosen_site_is_rendered_under_the_same_rules(chromium, ugcmill, web, tmp_path):
    need(find_spec("scrapy_playwright"), "the browser extra")
    with serve() as local:
        script = f"""
            fetch("/api/posts").then(r => r.json()).then(html => document.body.innerHTML = html);
            fetch("/private/data");
            fetch("{local.url}/admin");
            new WebSocket("{local.url.replace("http", "ws")}/socket");
        """
        for site in ("http://chosen.example", "http://other.example"):
            web.pages[f"{site}/topic/1"] = '<div id="app"></div><script src="/app.js"></script>'
            web.pages[f"{site}/app.js"] = Reply(script, headers={"Content-Type": "text/javascript"})
            web.pages[f"{site}/api/posts"] = json.dumps(page(posts(1, 3)))
            web.pages[f"{site}/robots.txt"] = "User-agent: *\nDisallow: /private"
        (tmp_path / "corpus").mkdir()
        (tmp_path / "corpus/corpus.toml").write_text('[sites."chosen.example"]\nrender = true')
        urls = [f"--urls=http://{name}.example/topic/1" for name in ("chosen", "other")]
        ugcmill("harvest", *urls, "--delay", 0.5, env=web.as_proxy | {"no_proxy": "127.0.0.1"})
    assert [row["text"] for row in ugcmill.rows("export")] == [p["text"] for p in posts(1, 3)]
    assert ugcmill.outcomes()["http://other.example/topic/1"][0] == "needs_javascript"
    assert local.log == web.asked("/private") == []
    asked = web.asked("chosen.example")
    assert len(asked) == 5 and asked[-1].at - asked[0].at > 3 * 0.5
