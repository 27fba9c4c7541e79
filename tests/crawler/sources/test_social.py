"""Mastodon and Bluesky, which the user chooses with --search."""

import gzip

from tests.servers import platforms
from tests.servers.forum import post

QUICK = ("--delay", 0, "--workers", 1)


def parents(rows):
    text_of = {row["id"]: row["text"] for row in rows}
    assert len(set(text_of.values())) == len(rows)
    return {row["text"]: text_of.get(row["parent_id"]) for row in rows}


def everything_kept(ugcmill):
    """The raw pages, and every file of the corpus."""
    ugcmill("export", "--format", "warc", "--identify", "-o", "all.warc.gz")
    files = (path.read_bytes() for path in (ugcmill.folder / "corpus").iterdir() if path.is_file())
    return gzip.decompress((ugcmill.folder / "all.warc.gz").read_bytes()) + b"".join(files)


def test_mastodon_gives_threads_once_from_two_servers_and_honours_opt_outs(ugcmill, web):
    toots = [
        post(1, "Root"),
        post(2, "Tagged reply", parent=1, tagged=True),
        post(3, "Its answer", parent=2),
        post(4, "SECRET not indexable", parent=1, account={"indexable": False}),
        post(5, "SECRET for followers", parent=1, visibility="private"),
        post(6, "SECRET noindex", tagged=True, account={"noindex": True}),
        post(7, "SECRET no bots", tagged=True, account={"note": "<p>#<span>nobot</span></p>"}),
        post(8, "SECRET boost", tagged=True, reblog={"id": "1"}),
        post(9, "No tag, but a bread box"),
        *(post(n, f"Alone {n}", tagged=True) for n in range(10, 55)),
    ]
    platforms.mastodon(web, "http://one.example", toots, token="tok-secret")
    platforms.mastodon(web, "http://two.example", toots[:5], shift=500)
    env = web.as_proxy | {"MASTODON_TOKEN": "tok-secret"}
    said = ugcmill(
        "harvest", "bread box", "--search", "mastodon=http://one.example", *QUICK, env=env
    ).stderr
    assert "47 hits" in said and "opt out" in said
    alone = dict.fromkeys(["No tag, but a bread box", *(f"Alone {n}" for n in range(10, 55))])
    expected = {"Root": None, "Tagged reply": "Root", "Its answer": "Tagged reply"} | alone
    assert parents(ugcmill.rows("export")) == expected
    assert "member" not in ugcmill("export").stdout
    assert not web.asked("statuses/10")  # the search held it already
    assert b"SECRET" not in (kept := everything_kept(ugcmill)) and b"tok-secret" not in kept

    toots.append(post(60, "A late answer", parent=10))
    ugcmill("harvest", *QUICK, env=env)
    ugcmill(
        "harvest",
        "--search",
        "mastodon=http://two.example",
        *QUICK,
        env=web.as_proxy | {"MASTODON_TOKEN": ""},
    )
    ugcmill("reprocess", "--workers", 1)
    assert parents(ugcmill.rows("export")) == expected | {"A late answer": "Alone 10"}


def test_bluesky_gives_whole_threads_and_is_not_searched_unattended(ugcmill, web):
    chain = [post(n, f"Level {n}", parent=n - 1) for n in range(2, 9)]
    chain[3]["tagged"] = True
    skeets = [
        post(1, "Level 1"),
        *chain,
        post(20, "SECRET hidden", parent=1, hidden=True, tagged=True),
        post(21, "Answers the hidden one", parent=20),
        post(22, "From the future <3", tagged=True, claimed="2099-01-01T00:00:00Z"),
    ]
    platforms.bluesky(web, web.url, skeets, password="app-secret")
    env = {"BLUESKY_LOGIN": "me.test:app-secret"}
    ugcmill("harvest", "level", "--search", f"bluesky={web.url}", *QUICK, env=env)
    rows = ugcmill.rows("export")
    levels = {f"Level {n}": f"Level {n - 1}" if n > 1 else None for n in range(1, 9)}
    expected = levels | {"Answers the hidden one": None, "From the future <3": None}
    assert parents(rows) == expected and len({row["thread_id"] for row in rows}) == 2
    assert max(row["date"] for row in rows) == skeets[-1]["date"].isoformat()
    assert len(web.asked("createSession")) == 1
    assert not any("authorization" in asked.headers for asked in web.asked("getPostThread"))
    kept = everything_kept(ugcmill)
    assert not any(secret in kept for secret in (b"SECRET", b"app-secret", b"jwt-secret"))

    web.log.clear()
    skeets.append(post(30, "A late answer", parent=1))
    assert "only when you name it" in ugcmill("harvest", *QUICK, env=env).stderr
    assert not web.asked("searchPosts")
    ugcmill("reprocess", "--workers", 1)
    assert parents(ugcmill.rows("export")) == expected | {"A late answer": "Level 1"}
