import re
import socket

import pytest

from tests.gold_support import UGC, corpus_fixture, make_set  # noqa: F401
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.raters import invite, revoke
from ugcmill.core.errors import UgcmillError
from ugcmill.corpus import Corpus
from ugcmill.web.app import create_app
from ugcmill.web.guards import Access
from ugcmill.web.server import listening

URL = "http://localhost"
OWNER = f"{URL}/gold/s/?token=owner-token"


@pytest.fixture
def app(corpus):
    make_set(corpus, 8, ["Ann", "Bob"], gold=True)
    app = create_app(Corpus(corpus.folder, _held=corpus), Access("owner-token", URL))
    app.add_url_rule("/added-later", "later", lambda: "secret", methods=["GET", "POST"])
    return app


def enter(app, link):
    """A client that has opened a link, and the header that its page would send."""
    client = app.test_client()
    page = client.get(link, follow_redirects=True)
    assert page.status_code == 200
    assert "token" not in page.request.url
    return client, {"X-CSRF-Token": re.search(r'name="csrf" \w+="(\w+)"', page.text)[1]}


def link(corpus, name):
    return invite(corpus, "s", [name], URL)[name]


def routes(app, rater_id):
    values = {
        "name": "s",
        "code": "x",
        "question": "ugc",
        "id": "x",
        "file": "votes.csv",
        "format_name": "csv",
        "rater_id": rater_id,
    }
    for rule in app.url_map.iter_rules():
        if rule.endpoint != "static":
            _, path = rule.build(values, append_unknown=False)
            yield from ((method, path) for method in rule.methods & {"GET", "POST"})


def refusal(path):
    """Live scoring asks for its key, whatever cookie is sent."""
    return 401 if path.startswith("/v1") else 403


def test_every_route_needs_a_token(app):
    client = app.test_client()
    for method, path in routes(app, 1):
        for query in ("", "?token=guess", "?token=%C3%BC"):
            assert client.open(path + query, method=method).status_code == refusal(path), path


def test_a_rater_opens_only_their_own_queue(app, corpus):
    token = link(corpus, "Ann").partition("token=")[2]
    client, csrf = enter(app, f"/rate/1/?token={token}")
    for role in ("owner", "rater"):
        client.set_cookie(f"ugcmill-0-{role}", token)
    for method, path in routes(app, 2):
        assert client.open(path, method=method, headers=csrf).status_code == refusal(path), path


def test_every_change_needs_proof_that_it_came_from_the_page(app, corpus):
    for entry, own in ((OWNER, "/added-later"), (link(corpus, "Ann"), "/rate/1/queue")):
        client, csrf = enter(app, entry)
        assert client.post(own, headers=csrf | {"Origin": URL}).status_code == 200
        for method, path in routes(app, 1):
            for headers in ({}, {"X-CSRF-Token": "x"}, csrf | {"Origin": "http://localhost:9"}):
                if method == "POST":
                    assert client.post(path, headers=headers).status_code == refusal(path), path


def test_a_link_ends_when_revoked_or_replaced(app, corpus):
    ann, _ = enter(app, link(corpus, "Ann"))
    bob, _ = enter(app, link(corpus, "Bob"))
    revoke(corpus, "s", "Ann")
    link(corpus, "Bob")
    assert (ann.get("/rate/1/").status_code, bob.get("/rate/2/").status_code) == (403, 403)


def test_the_owner_stays_signed_in_across_a_restart_until_signing_out(app, corpus, monkeypatch):
    def restarted():
        again = create_app(Corpus(corpus.folder, _held=corpus), Access("new-token", URL))
        client = again.test_client()
        client.set_cookie(cookie.key, cookie.value)
        return client

    first, csrf = enter(app, OWNER)
    cookie = first.get_cookie("ugcmill-0-owner")
    assert not any(cookie.value.encode() in path.read_bytes() for path in corpus.folder.iterdir())
    assert restarted().get("/gold/").status_code == 200
    assert restarted().get(OWNER).status_code == 403
    with monkeypatch.context() as patch:  # whoever sent the corpus there has the cookie
        patch.setattr("socket.gethostname", lambda: "another machine")
        assert restarted().get("/gold/").status_code == 403
    assert restarted().post("/sign-out", headers=csrf).status_code == 303
    assert restarted().get("/gold/").status_code == 403


def test_signing_out_everywhere_replaces_the_owners_link(corpus):
    announced = []
    access = Access("owner-token", URL, announce=announced.append)
    app = create_app(Corpus(corpus.folder, _held=corpus), access)
    client, csrf = enter(app, access.owner_link)
    client.post("/sign-out", headers=csrf)
    assert app.test_client().get("/?token=owner-token").status_code == 403
    (new_link,) = announced
    enter(app, new_link)


def test_no_token_is_stored(app, corpus):
    token = link(corpus, "Ann").partition("token=")[2].encode()
    assert not any(token in path.read_bytes() for path in corpus.folder.iterdir())


@pytest.mark.parametrize(
    ("host", "status"), [("127.0.0.1:1", 303), ("[::1]", 303), ("localhost.example.org", 400)]
)
def test_the_host_is_checked(app, host, status):
    assert (
        app.test_client().get("/?token=owner-token", headers={"Host": host}).status_code == status
    )


def test_responses_carry_a_policy_and_cookies_are_closed_to_scripts(app):
    entered, refused = (app.test_client().get(path) for path in (OWNER, "/"))
    assert "HttpOnly" in entered.headers["Set-Cookie"]
    for response in (entered, refused):
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"


def test_a_rater_is_told_nothing_but_the_texts(app, corpus):
    client, csrf = enter(app, link(corpus, "Ann"))
    cards = client.post("/rate/1/queue", headers=csrf).json["cards"]
    assert {field for card in cards for field in card} == {
        *("code", "text", "story", "parent_text", "lang", "note")
    }
    page = client.get("/rate/1/").text
    gold = [item for item in read_study(corpus, "s").items if item.key]
    assert not any(item.text[:20] in page or item.code in page for item in gold)


def test_bad_requests_are_refused_in_words(app, corpus):
    client, csrf = enter(app, link(corpus, "Ann"))
    code = read_study(corpus, "s").items[-1].code
    for body, status in (
        ([], 400),
        ({"item": code, "answers": {"ugc": 3}}, 400),
        ({"item": code, "answers": {"other": "ugc"}}, 400),
        ({"item": code, "answers": UGC, "seconds": -1}, 400),
        ({"item": "nope", "answers": UGC}, 404),
    ):
        response = client.post("/rate/1/vote", json=body, headers=csrf)
        assert (response.status_code, list(response.json)) == (status, ["error"])
    owner, csrf = enter(app, OWNER)
    assert owner.get("/gold/nope/").status_code == 404
    assert owner.get("/gold/s/items?page=99&view=x").status_code == 200
    nameless = {"action": "invite", "rater": " "}
    assert owner.post("/gold/s/raters", data=nameless, headers=csrf).status_code == 400
    assert read_study(corpus, "s").votes == []


def test_a_port_in_use_is_named(corpus):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = pytest.raises(UgcmillError, match=f"Cannot listen on 127.0.0.1:{port}")
        with refusal, listening(Corpus(corpus.folder), "127.0.0.1", port):
            pass
