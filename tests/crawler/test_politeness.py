"""One harvest of a web in which each host sets a different trap."""

import gzip
import itertools
import socket
import ssl
from types import SimpleNamespace

import pytest
import trustme

from tests.conftest import Command, need
from tests.servers import free_port
from tests.servers.forum import add_thread, page, posts
from tests.servers.web import Reply, redirect, serve

DELAY = 0.2
THREAD = page(posts(1, 3))
LONG = page(posts(101, 130)).encode()


def endless(_):
    return Reply(itertools.repeat(b"<p>and on</p>" * 10_000))


def busy_once():
    replies = iter([Reply("", 429, {"Retry-After": 2})])
    return lambda _: next(replies, THREAD)


def lay_out(web, local):
    """The outcome that each URL should get."""
    challenge = Reply("Just a moment", 403, {"cf-mitigated": "challenge"})
    robots = {
        "rules": "User-agent: *\nDisallow: /\n\nUser-agent: ugcmill\nDisallow: /a\nAllow: /a/ok$\n",
        "down": Reply("", 503),
        "guarded": challenge,
        "forbidden": Reply("User-agent: *\nDisallow: /", 403),
        "moved": redirect("http://elsewhere.example/r.txt"),
        "slow": "User-agent: *\nCrawl-delay: 1.5\n",
        "glacial": "User-agent: *\nCrawl-delay: 86400\n",
        "signal": "User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /\n",
    }
    web.pages |= {f"http://{host}.example/robots.txt": reply for host, reply in robots.items()}
    web.pages["http://elsewhere.example/r.txt"] = "User-agent: *\nDisallow: /"
    web.pages["http://tdm.example/.well-known/tdmrep.json"] = [
        {"location": "/free/*", "tdm-reservation": 0},
        {"location": "/", "tdm-reservation": 1},
    ]
    cases = {
        "rules.example/a/no": (THREAD, "robots"),
        "rules.example/a/ok": (THREAD, "stored"),
        "down.example/t": (THREAD, "robots"),
        "guarded.example/t": (THREAD, "wall"),
        "forbidden.example/t": (THREAD, "stored"),
        "moved.example/t": (THREAD, "robots"),
        "slow.example/t1": (THREAD, "stored"),
        "slow.example/t2": (THREAD, "stored"),
        "glacial.example/t1": (THREAD, "stored"),
        "glacial.example/t2": (THREAD, "rate_limited"),
        "unsure.example/t": (THREAD, "rate_limited"),
        "broken.example/t": (THREAD, "http_status"),
        "gzip.example/t": (Reply(gzip.compress(LONG)[:-400], headers={"Content-Encoding": "gzip"}), "stored"),
        "closed.example/t": (lambda _: Reply(iter([LONG[:-900]])), "stored"),
        "slug.example/t/5": (redirect("/t/cannot-login/5"), "stored"),
        "signal.example/t": (THREAD, "stored"),
        "busy.example/t": (busy_once(), "stored"),
        "away.example/t": (Reply("", 503, {"Retry-After": 3600}), "rate_limited"),
        "tdm.example/t": (THREAD, "opted_out"),
        "tdm.example/free/t": (THREAD, "stored"),
        "tdm.example/lifted": (Reply(THREAD, headers={"tdm-reservation": 0}), "stored"),
        "header.example/t": (Reply(THREAD, headers={"tdm-reservation": 1}), "opted_out"),
        "meta.example/t": (page(posts(1, 3), head='<meta name="tdm-reservation" content="1">'), "opted_out"),
        "noindex.example/t": (page(posts(1, 3), head='<meta name="robots" content="noindex">'), "stored"),
        "www.reddit.com/r/bikes": (THREAD, "terms"),
        "bounce.example/barred": (redirect("http://www.amazon.co.uk/dp/1"), "terms"),
        "bounce.example/local": (redirect(f"{local.url}/admin"), "private_address"),
        "bounce.example/named": (redirect(local.url.replace("127.0.0.1", "localhost")), "private_address"),
        "bounce.example/decimal": (redirect(local.url.replace("127.0.0.1", "2130706433")), "private_address"),
        "bounce.example/disallowed": (redirect("http://rules.example/a/x"), "robots"),
        "loop.example/t": (redirect("/t"), "network_error"),
        "file.example/t": (redirect("file:///etc/hostname"), "http_status"),
        "home.example/topic/9": (redirect("/"), "soft_404"),
        "wall.example/t": (challenge, "wall"),
        "gone.example/t": (Reply("", 410), "http_status"),
        "pdf.example/t": (Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}), "not_html"),
        "endless.example/t": (endless, "too_large"),
        "bomb.example/t": (Reply(gzip.compress(b" " * 2**26), headers={"Content-Encoding": "gzip"}), "too_large"),
        "legacy.example/t": (
            Reply(THREAD.replace("phone", "Gerät").encode("cp1252"), headers={"Content-Type": "text/html; charset=iso-8859-1"}),
            "stored",
        ),
    }  # fmt: skip
    web.pages["http://home.example/"] = web.pages["http://slug.example/t/cannot-login/5"] = THREAD
    web.pages["http://unsure.example/.well-known/tdmrep.json"] = Reply("", 503)
    web.pages["http://broken.example/.well-known/tdmrep.json"] = Reply("", 500)
    web.pages |= {f"http://{place}": reply for place, (reply, _) in cases.items()}
    add_thread(web, "http://paged.example/topic/1", posts(1, 30))
    return {f"http://{place}": outcome for place, (_, outcome) in cases.items()} | {
        "http://paged.example/topic/1?page=3": "stored"
    }


@pytest.fixture(scope="module")
def harvest(tmp_path_factory):
    ugcmill = Command(tmp_path_factory.mktemp("politeness"))
    with serve() as web, serve() as local:
        expected = lay_out(web, local)
        (ugcmill.folder / "urls.txt").write_text("\n".join(expected))
        env = web.as_proxy | {"no_proxy": "127.0.0.1,localhost,2130706433"}
        ugcmill("harvest", "--urls", "urls.txt", "--delay", DELAY, env=env)
        first_run, outcomes = list(web.log), ugcmill.outcomes()
        web.log.clear()
        ugcmill("harvest", "--delay", 0, env=env)
        second_run, web.log = web.log, first_run
        rows = ugcmill.rows("export", "--all")
        yield SimpleNamespace(**locals())


def gaps(web, host):
    times = [asked.at for asked in web.asked(f"//{host}/")]
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def test_every_url_gets_its_outcome(harvest):
    found = {url: harvest.outcomes[url][0] for url in harvest.expected}
    assert found == harvest.expected


def test_what_is_refused_is_never_requested(harvest):
    refused = (
        "a/no",
        "a/x",
        "down.example/t",
        "guarded.example/t",
        "moved.example/t",
        "reddit",
        "amazon",
    )
    assert [asked.url for part in refused for asked in harvest.web.asked(part)] == []
    assert harvest.local.log == []


def test_what_is_refused_is_never_stored(harvest):
    stored = {url for url, (outcome, _) in harvest.outcomes.items() if outcome == "stored"}
    assert {row["url"].replace("cannot-login/", "") for row in harvest.rows} == stored


def test_hosts_are_asked_no_faster_than_they_allow(harvest):
    # A busy machine may deliver one request late, so the sum is the firm bound.
    assert sum(gaps(harvest.web, "paged.example")) > 6 * DELAY
    assert sum(gaps(harvest.web, "slow.example")) > 2 * 1.5
    assert gaps(harvest.web, "busy.example")[-1] >= 2


def test_a_long_pause_outlasts_the_run(harvest):
    assert len(harvest.web.asked("away.example/t")) == 1
    assert not [asked for asked in harvest.second_run if "away.example" in asked.url]


def test_a_hit_in_the_middle_gives_the_whole_thread_in_order(harvest):
    rows = [row for row in harvest.rows if row["site"] == "paged.example"]
    assert [(r["position"], r["text"]) for r in rows] == [
        (p["id"], p["text"]) for p in posts(1, 30)
    ]
    assert len(harvest.web.asked("paged.example/topic")) == 6


def test_a_rerun_asks_only_for_the_end_and_only_if_changed(harvest):
    (asked,) = (asked for asked in harvest.second_run if "paged.example/topic" in asked.url)
    assert asked.url.endswith("page=6") and asked.sent == 0


@pytest.mark.parametrize("host", ["gzip.example", "closed.example"])
def test_a_cut_body_gives_only_its_whole_posts_and_is_asked_for_again(harvest, host):
    texts = [row["text"] for row in harvest.rows if row["site"] == host]
    assert 3 < len(texts) < 30 and texts == [p["text"] for p in posts(101, 100 + len(texts))]
    assert harvest.outcomes[f"http://{host}/t"] == ("stored", "the response was cut short")
    assert f"http://{host}/t" in [asked.url for asked in harvest.second_run]


def test_a_content_signal_keeps_text_out_of_training(harvest):
    assert {row["site"] for row in harvest.rows if not row["train_ok"]} == {"signal.example"}


def test_a_legacy_encoding_reads_right(harvest):
    assert {row["title"] for row in harvest.rows if row["site"] == "legacy.example"} == {
        "My new Gerät"
    }


def test_the_user_agent_says_who_we_are(harvest):
    assert all(asked.headers["user-agent"].startswith("ugcmill/") for asked in harvest.web.log)


def test_without_a_proxy_only_named_local_servers_with_good_certificates_are_read(ugcmill, web):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with serve(tls) as untrusted, serve() as neighbour:
        untrusted.pages[f"{untrusted.url}/t"] = web.pages[f"{web.url}/t"] = THREAD
        web.pages[f"{web.url}/sitemap.xml"] = (
            f"<urlset><url><loc>{web.url}/t</loc></url><url><loc>{neighbour.url}/t</loc></url></urlset>"
        )
        dead = f"http://127.0.0.1:{free_port()}/t"
        listed = (f"{web.url}/sitemap.xml", f"{untrusted.url}/t", dead)
        ugcmill("harvest", *(f"--urls={url}" for url in listed), "--delay", 0, "--follow", "none")
    assert ugcmill.outcomes() == {
        f"{web.url}/sitemap.xml": ("listing", None),
        f"{web.url}/t": ("stored", None),
        f"{neighbour.url}/t": ("private_address", neighbour.url.removeprefix("http://")),
        f"{untrusted.url}/t": ("network_error", "the certificate could not be verified"),
        dead: ("network_error", "connection refused"),
    }
    assert neighbour.log == untrusted.log == []


def test_an_ipv6_server_is_read_if_it_was_named_and_its_neighbour_is_not(ugcmill):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        need(False, "IPv6 on loopback")
    with serve(ipv6=True) as web, serve(ipv6=True) as neighbour:
        web.pages |= {f"{web.url}/t": THREAD, f"{web.url}/r": redirect(f"{neighbour.url}/t")}
        ugcmill("harvest", f"--urls={web.url}/t", f"--urls={web.url}/r", "--delay", 0)
    assert [outcome for outcome, _ in ugcmill.outcomes().values()] == ["stored", "private_address"]
    assert neighbour.log == [] and web.log[0].headers["host"] == web.url.removeprefix("http://")
