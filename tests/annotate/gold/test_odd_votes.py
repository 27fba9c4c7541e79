"""Whatever Label Studio exports or a model replies, it gives valid answers or is refused."""

import json
from contextlib import suppress

from tests.fuzz_support import ODD_VALUES, check_storable, damaged, refusal_allowed
from tests.gold_support import TOPICS, corpus_fixture, make_set  # noqa: F401
from ugcmill.annotate.gold.chat_client import UnusableReplyError
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.import_votes import import_votes
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.model_rater import read_reply


def test_any_export_of_label_studio_gives_valid_votes(corpus, database, tmp_path):
    make_set(corpus, 1)
    results = [
        {"from_name": "ugc", "value": {"choices": ["ugc"]}},
        {"from_name": "note", "value": {"text": ["Unsure"]}},
    ]
    task = {
        "data": {"item": read_study(corpus, "s").items[0].code},
        "annotations": [{"completed_by": {"email": "ann"}, "lead_time": 2.5, "result": results}],
    }
    for changed in (task, *damaged(task, 60)):
        (path := tmp_path / "export").write_text(json.dumps([changed]))
        with refusal_allowed():
            import_votes(corpus, "s", [path])
    study = read_study(corpus, "s")
    assert {vote.answers.get("ugc", "ugc") for vote in study.votes} == {"ugc"}
    check_storable([[*study.names.values()], [vote.note for vote in study.votes]])


def test_any_reply_of_a_model_gives_valid_answers():
    codebook, reply = parse_codebook(TOPICS), {"topic": ["delivery"], "late": "yes"}
    assert read_reply(json.dumps(reply), codebook) == {"topic": "delivery", "late": "yes"}
    for changed in (*damaged(reply), *ODD_VALUES):
        with suppress(UnusableReplyError):
            answers = read_reply(json.dumps(changed), codebook)
            assert codebook.read(answers) == answers
