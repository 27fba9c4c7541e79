import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.moderation_support import FORUM, import_rows, run_fixture  # noqa: F401

FILES = {"utterances.jsonl", "speakers.json", "conversations.json", "corpus.json", "index.json"}


@pytest.fixture
def exported(tmp_path, run):
    import_rows(tmp_path / "corpus", FORUM)
    run("tag", "rude", "--search", "idiot")
    for _ in range(2):  # the second time into a folder that exists
        run("export", "--format", "convokit", "--output", "out")
    return tmp_path / "out"


def utterances(folder):
    rows = map(json.loads, (folder / "utterances.jsonl").read_text("ascii").splitlines())
    return {int(row["meta"]["source_id"]): row for row in rows}


def test_threads_are_whole_trees_of_masked_posts(exported):
    said = utterances(exported)
    number = {row["id"]: n for n, row in said.items()}
    assert {n: number.get(said[n]["reply_to"]) for n in range(1, 6)} == {
        1: None,
        2: 1,
        3: 1,
        4: 3,
        5: 1,
    }
    assert {number[said[n]["conversation_id"]] for n in range(1, 6)} == {1}
    assert (said[3]["text"], said[1]["timestamp"]) == ("Write to [email]", 1767571200)
    assert said[2]["speaker"] == said[4]["speaker"] and said[2]["speaker"].startswith("user-")
    assert said[2]["meta"]["tags"][0]["name"] == "rude"
    for name, field in (("speakers", "speaker"), ("conversations", "conversation_id")):
        listed = json.loads((exported / f"{name}.json").read_text("ascii"))
        assert listed.keys() == {row[field] for row in said.values()}


def test_a_post_whose_parent_is_left_out_answers_the_first(exported, run):
    run("export", "--format", "convokit", "--output", "rude.zip", "--tag", "rude")
    with zipfile.ZipFile("rude.zip") as archive:
        assert set(archive.namelist()) == FILES
        archive.extractall("rude")
    said = utterances(Path("rude"))
    assert (said[2]["reply_to"], said[4]["reply_to"]) == (None, said[2]["id"])


@pytest.mark.skipif("CONVOKIT_PYTHON" not in os.environ, reason="needs CONVOKIT_PYTHON, a Python with ConvoKit")  # fmt: skip
def test_convokit_loads_it(exported):
    check = (
        "from convokit import Corpus; c = Corpus(filename='.'); "
        "print(len(c.get_utterances_dataframe()), all(t.check_integrity(False) for t in c.iter_conversations()))"
    )
    command, env = (
        [os.environ["CONVOKIT_PYTHON"], "-c", check],
        os.environ | {"HOME": str(exported)},
    )
    printed = subprocess.check_output(command, cwd=exported, env=env, text=True)
    assert printed.endswith(f"{len(FORUM)} True\n")
