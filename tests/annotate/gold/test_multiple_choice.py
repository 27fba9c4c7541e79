import json
import random

import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import masi_distance

from tests.gold_support import TOPICS, corpus_fixture, make_set, rate_all, read_csv, write_table  # noqa: F401
from tests.moderation_support import run_fixture  # noqa: F401
from ugcmill import UgcmillError, open_corpus
from ugcmill.annotate.gold.agreement import multiple_choice_agreement
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.consensus import Ballot

QUESTION = parse_codebook(TOPICS).questions[0]


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("quality;Price", "price; quality"),
        ("price, quality,", "price; quality"),
        ("['quality', 'price']", "price; quality"),
        ("Late, or lost | price", "price; delivery"),
        ("None", "none"),
        ("[]", "none"),
    ],
)
def test_answers_as_people_type_them(typed, answer):
    assert QUESTION.read(typed) == answer


@pytest.mark.parametrize("typed", ["", "price; none", "price; colour"])
def test_a_wrong_answer_lists_the_right_ones(typed):
    with pytest.raises(ValueError, match="any of: price, delivery, quality"):
        QUESTION.read(typed)


def test_labels_that_could_not_be_told_apart_are_refused():
    with pytest.raises(UgcmillError, match='rename "a; b"'):
        parse_codebook(TOPICS.replace('"quality"', '"a; b"'))


def test_alpha_is_nltks_with_the_masi_distance():
    chance, labels = random.Random(0), list("abcd")
    truths = [chance.sample(labels, 2) for _ in range(40)]
    votes = [
        (rater, str(task), frozenset(truth[: chance.randint(1, 2)] + chance.sample(labels, chance.random() < 0.3)))
        for task, truth in enumerate(truths)
        for rater in "xyz"
    ]  # fmt: skip
    ballots = [Ballot(task, rater, "; ".join(sorted(ticks))) for rater, task, ticks in votes]
    found = multiple_choice_agreement(ballots, labels)
    assert found.alpha == pytest.approx(AnnotationTask(votes, masi_distance).alpha(), abs=0.002)
    on_a = AnnotationTask([(rater, task, "a" in ticks) for rater, task, ticks in votes])
    assert found.by_choice["a"].alpha == pytest.approx(on_a.alpha())


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_each_choice_has_its_own_majority(corpus, run, method):
    raters = make_set(corpus, 1, "abc", codebook=TOPICS, max_votes=3, method=method)
    said = ["price; delivery", "price", "delivery; price; quality"]
    for rater, topics in zip(raters, said, strict=True):
        rate_all(corpus, rater, {"topic": topics} | ({"late": "yes"} if "deli" in topics else {}))
    gold = open_corpus(corpus.folder).gold
    (row,) = read_csv(gold.export("s"))
    assert (row["label"], row["late"]) == ("price; delivery", "yes")
    assert gold.status("s").questions[0].labels == {"price": 1, "delivery": 1, "quality": 0}
    assert "(MASI)" in run("gold", "status", "s").stdout


def test_sheets_and_label_studio_take_several_answers(corpus):
    make_set(corpus, 2, codebook=TOPICS, votes=1)
    gold = open_corpus(corpus.folder).gold
    gold.sheet("s", "Ann", sheet := corpus.folder / "ann.csv", 1)
    (row,) = read_csv(sheet.read_text("utf-8"))
    gold.import_votes("s", write_table(sheet, [row | {"topic": "none"}]))
    assert 'choice="multiple"' in gold.export("s", "label-studio-config")
    (task,) = (
        t for t in json.loads(gold.export("s", "label-studio")) if t["data"]["item"] != row["item"]
    )
    result = [{"from_name": "topic", "value": {"choices": ["quality", "price"]}}]
    done = task | {"annotations": [{"completed_by": 1, "result": result}]}
    (file := corpus.folder / "done.json").write_text(json.dumps([done]))
    gold.import_votes("s", file)
    assert sorted(gold.labels("s").values()) == ["none", "price; quality"]
