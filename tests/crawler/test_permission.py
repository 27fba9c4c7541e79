import asyncio
import json
import socket
from datetime import timedelta
from email.utils import format_datetime

import pytest
from scrapy import Request

from ugcmill.core.records import Page, now
from ugcmill.crawler.extract.optouts import read_opt_outs
from ugcmill.crawler.middlewares import addresses, resolver
from ugcmill.crawler.middlewares.errors import Refused
from ugcmill.crawler.middlewares.rate_limit import retry_after
from ugcmill.crawler.middlewares.robots_rules import Permission, read_reservations, read_robots


@pytest.mark.parametrize(
    "host",
    ["localhost", "localhost.", "intranet", "nas.local", "127.1", "0x7f.0.0.1", "0.0.0.0", "10.1.2.3",
     "100.64.0.1", "169.254.1.1", "::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "224.0.0.1",
     "::", "fd00::1", "fec0::1", "ff02::1", "2002:a00:1::", "2001::1", "64:ff9b:1::a00:1", "::ffff:0:a00:1"],
)  # fmt: skip
def test_local_hosts_are_known_by_their_spelling(host):
    assert addresses.looks_local(host)


@pytest.mark.parametrize(
    "host", ["example.com", "93.184.216.34", "2606:4700::1", "123.example.org"]
)
def test_public_hosts_pass(host):
    assert not addresses.looks_local(host)


def test_a_name_has_one_address_which_is_ipv6_only_for_want_of_another(monkeypatch):
    six, four = (
        (socket.AF_INET6, 0, 0, "", ("::1", 0)),
        (socket.AF_INET, 0, 0, "", ("127.0.0.1", 0)),
    )
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *_, **__: [six, four][: len(name)])
    assert [resolver.look_up(name) for name in ("a", "ab")] == ["::1", "127.0.0.1"]


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_name_is_resolved_and_checked_only_without_a_proxy(monkeypatch, address):
    async def resolve(host):
        return address

    monkeypatch.setattr(addresses, "_resolve", resolve)
    guard = addresses.AddressGuard([], lambda url: False)
    with pytest.raises(Refused) as refusal:
        asyncio.run(guard.process_request(Request("http://sly.example/")))
    assert refusal.value.verdict.detail == f"sly.example is {address}"
    asyncio.run(guard.process_request(Request("http://sly.example/", meta={"proxy": "http://p"})))


def test_retry_after_is_seconds_or_a_date():
    assert retry_after(" 120 ") == 120
    assert 500 < retry_after(format_datetime(now() + timedelta(minutes=10), usegmt=True)) <= 600
    assert retry_after("Thu, 01 Jan 2015 00:00:00 GMT") == 0
    assert retry_after("9" * 400) == 30 * 86400
    assert retry_after("soon") is retry_after(None) is None


@pytest.mark.parametrize(
    ("robots", "train_ok"),
    [
        ("User-agent: *\nContent-Signal: search=yes, use=reference", True),
        ("\ufeffUser-agent: *\r\nContent-signal: AI-Train = no\r\n", False),
        ("User-agent: other\nContent-Signal: ai-train=no\nUser-agent: *\nAllow: /", True),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: ugcmill\nContent-Signal: ai-train=yes", True),
        ("# Content-Signal: ai-train=no\nUser-agent: *\nAllow: /", True),
        ("User-agent: *\nContent-Usage: train-ai=n", False),
        ("User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /talk/ train-ai=y", True),
        ("User-agent: *\nContent-Usage: /talk/*7$ train-ai=n\nContent-Usage: train-ai=y", False),
        ("User-agent: *\nContent-Usage: /shop/ train-ai=n", True),
    ],
)  # fmt: skip
def test_content_signals_of_our_group_count(robots, train_ok):
    permission = read_robots(Page("http://a.example/robots.txt", robots.encode()))
    assert permission.allows_training("http://a.example/talk/7") is train_ok


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [("ugcmill/0.1", True), ("UGCMill", True), ("Mozilla/5.0 (compatible; ugcmill/2)", True),
     ("ugc", False), ("mill", False), ("ugcmill-pro", False), ("", False)],
)  # fmt: skip
def test_a_group_is_ours_if_it_has_our_whole_name(agent, is_ours, end):
    lines = [f"User-agent: {agent}", "Disallow: /talk", "Content-Signal: ai-train=no"]
    robots = end.join([*lines, "User-agent: *", "Disallow: /shop"])
    permission = read_robots(Page("http://a.example/robots.txt", robots.encode()))
    refused = [bool(permission.refusal(f"http://a.example/{path}")) for path in ("talk", "shop")]
    assert refused == [is_ours, not is_ours]
    assert permission.allows_training("http://a.example/") is not is_ours


@pytest.mark.parametrize(
    ("headers", "reserved", "train_ok"),
    [
        ({"tdm-reservation": "1\n1"}, True, True),
        ({"tdm-reservation": "1, 0"}, True, True),
        ({"tdm-reservation": "0\n0"}, False, True),
        ({"content-usage": "search=y, train-ai=n"}, False, False),
        ({"content-usage": "train-ai=y, search=n"}, False, True),
    ],
)
def test_opt_outs_in_headers(headers, reserved, train_ok):
    opt_outs = read_opt_outs(Page("http://a.example/", b"", headers), [], site_reserves=False)
    assert (opt_outs.mining_reserved, opt_outs.train_ok) == (reserved, train_ok)


def test_reservations_match_like_robots_rules_and_bad_files_say_nothing():
    rules = b'[{"location": "/*.html$", "tdm-reservation": 1}, 7, {"location": null}]'
    permission = Permission(reservations=read_reservations(Page("", rules)))
    assert permission.reserves_mining("http://a.example/x/y.html")
    assert not permission.reserves_mining("http://a.example/y.html?z")
    assert read_reservations(Page("", b"<html>")) == read_reservations(Page("", b"{}")) == ()


def test_a_huge_list_of_reservations_reserves_the_whole_site():
    rules = [{"location": f"/{n}/", "tdm-reservation": 1} for n in range(40_000)]
    page = Page("http://a.example/.well-known/tdmrep.json", json.dumps(rules).encode())
    assert read_reservations(page) == (("*", True),)
