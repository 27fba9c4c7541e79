"""Whatever is typed into an address, a form or a request's JSON, no page fails."""

import json
import random
import re
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from tests.fuzz_support import NESTED, ODD_TEXTS, damaged
from tests.moderation_support import forum_fixture, models_fixture, stored  # noqa: F401
from tests.ugcmill.web.client import owner
from ugcmill.core.errors import UgcmillError
from ugcmill.core.query import FILTERS
from ugcmill.corpus import Corpus
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def send(forum):
    with open_store(forum) as store:
        client = owner(store)
        proof = re.search(r'name="csrf" value="(\w+)"', client.get("/forget/").text)[1]
        key = Corpus(forum).create_key("forum")
        headers = {"X-CSRF-Token": proof, "Authorization": f"Bearer {key}"}
        yield lambda path, **request: client.open(path, headers=headers, **request).status_code


def test_any_value_of_a_filter_selects_or_is_refused(forum):
    chance = random.Random(0)
    with Corpus(forum, catch_up=False).held_open() as corpus:
        for name in (name for name, spec in FILTERS.items() if spec.shape != "switch"):
            for value in ("half \ud83d", *chance.sample(ODD_TEXTS, 8)):
                with suppress(UgcmillError):
                    assert 0 <= corpus.blocks(**{name: value}).count() <= 8


def test_any_value_in_a_form_is_taken_or_refused(send, forum):
    post = stored(forum)[0].id
    forms = {
        f"/posts/{post}/tags": {"tag": "topic=lid", "action": "add", "back": "/"},
        f"/posts/{post}/corrections": {"action": "save", "sentiment": "negative"},
        "/collect/schedule": {"action": "set", "day": 1, "hour": 2},
        "/forget/": {"author": "Ann", "site": "", "url": ""},
    }
    for path, form in forms.items():
        assert send(path, method="POST", data=form) < 400
        for changed in damaged(form, 15, ODD_TEXTS):
            body = urlencode(changed, errors="surrogatepass")
            kind = "application/x-www-form-urlencoded"
            assert send(path, method="POST", data=body, content_type=kind) < 500


def test_any_json_is_taken_or_refused(send, forum):
    requests = {
        f"/review/posts/{stored(forum, flag=('insult',))[0].id}": {"insult": True},
        "/v1/moderations": {"input": [{"type": "text", "text": "You idiot."}]},
        "/v1alpha1/comments:analyze": {
            "comment": {"text": "You idiot."},
            "requestedAttributes": {"INSULT": {"scoreThreshold": 0}},
            "languages": ["en"],
        },
    }
    for path, data in requests.items():
        assert send(path, method="POST", json=data) == 200
        for body in (NESTED, *map(json.dumps, damaged(data, 40))):
            assert send(path, method="POST", data=body, content_type="application/json") < 500
