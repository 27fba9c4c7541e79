"""A source in another package: the worked example of the docs, installed as its author would."""

import os
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from tests.servers.platforms import fields
from tests.servers.web import Reply, redirect
from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.sources import registry

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
BASE = "http://chatter.example"


def installed(folder):
    (about := folder / "chatter-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: chatter\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[ugcmill.sources]\nchatter = source:Chatter\n")
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(EXAMPLES)])}


def message(id_, minute, answers=None):
    at = f"2026-03-01T10:{minute:02}:00Z"
    return {
        "id": id_,
        "html": f"<p>My bread box, {id_}</p>",
        "by": "Orla",
        "at": at,
        "answers": answers,
    }


def test_the_example_searches_pages_by_cursor_and_keeps_its_key_to_itself(ugcmill, web, tmp_path):
    searches = {"": {"chats": [{"id": "lid"}], "after": "c/1"}, "c/1": {"chats": [{"id": "moved"}]}}
    about = {"link": f"{BASE}/chat/lid", "subject": "The lid"}
    chat = {
        "": about | {"messages": [message("zz", 1)], "after": "x+y"},
        "x+y": about | {"messages": [message("aa", 2, answers="zz")]},
    }

    def keyed(pages):
        def answer(asked):
            is_known = asked.headers.get("x-chatter-key") == "key-secret"
            return pages[fields(asked).get("after", "")] if is_known else Reply("", 401)

        return answer

    web.pages |= {f"{BASE}/v1/search?*": keyed(searches), f"{BASE}/v1/chats/lid?*": keyed(chat)}
    web.pages[f"{BASE}/v1/chats/moved"] = redirect("http://elsewhere.example/chat")
    env = installed(tmp_path) | web.as_proxy | {"CHATTER_KEY": "key-secret"}
    done = ugcmill(
        "harvest", "bread box", "--search", f"chatter={BASE}", "--delay", 0, "--workers", 1, env=env
    )
    first, second = ugcmill.rows("export")
    assert (first["source_id"], second["source_id"], second["position"]) == ("zz", "aa", 2)
    assert (second["parent_id"], second["title"], second["queries"]) == (
        first["id"],
        "The lid",
        ["bread box"],
    )
    unkeyed = [*web.asked("elsewhere.example/chat"), *web.asked("chatter.example/robots.txt")]
    assert [asked.headers.get("x-chatter-key") for asked in unkeyed] == [None, None]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "corpus").glob("corpus.*"))
    assert b"key-secret" not in stored and "key-secret" not in done.stderr


def test_ours_are_found_through_entry_points_too():
    assert {"tavily", "hackernews", "discourse", "wordpress"} <= registry.source_types().keys()


@pytest.mark.parametrize("value", ["no_such_module:Thing", "pathlib:Path"])
def test_a_broken_source_is_named(value):
    with pytest.raises(UgcmillError, match=f'"broken" \\({value}\\) cannot be loaded'):
        registry._load(EntryPoint("broken", value, registry.GROUP))
