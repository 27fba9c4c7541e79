from dataclasses import replace
from pathlib import Path

import pytest

from tests.moderation_support import (  # noqa: F401
    FORUM,
    by_number,
    forum_fixture,
    import_rows,
    models_fixture,
)
from ugcmill.annotate import run as annotating
from ugcmill.annotate.analyses.models import DEFAULT_MODELS
from ugcmill.annotate.run import annotate
from ugcmill.core.errors import UgcmillError
from ugcmill.core.query import Query
from ugcmill.corpus import Corpus
from ugcmill.storage.schema import blocks
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")


def judged(folder, models, **options):
    for model in models.values():
        model.seen.clear()
    annotate(folder, **options)
    return {name: [post.text for post in model.seen] for name, model in models.items()}


def test_score_cause_and_version_are_stored(forum):
    posts = by_number(forum)
    insult = posts[4].annotations["insult"]
    assert (insult.score, insult.flagged, insult.version) == (0.9, True, "insult@1")
    assert (posts[4].flags, posts[4].cause, posts[4].valence) == (
        ("insult", "spam"),
        "flaming",
        -1.5,
    )
    assert (posts[1].flags, posts[1].cause) == ((), None)
    assert (posts[8].annotations["insult"].score, posts[8].valence) == (None, None)  # in French
    assert len(posts) == len(FORUM)


def test_a_model_sees_the_parent_and_the_story(forum, models):
    models["insult"].edition = 2
    annotate(forum)
    seen = {post.text: post for post in models["insult"].seen}
    opening, reply = seen[FORUM[0]["text"]], seen[FORUM[3]["text"]]
    assert (opening.parent_text, opening.story) == ("", "Kettle leaks")
    assert (reply.parent_text, reply.story) == (FORUM[2]["text"], f"Kettle leaks\n{opening.text}")


def test_only_what_is_new_or_changed_is_judged_again(forum, models):
    assert judged(forum, models) == {"insult": [], "spam": [], "valence": []}
    import_rows(forum, [FORUM[2] | {"text": "Moron"}, FORUM[4] | {"id": 9, "text": "New"}])
    assert judged(forum, models)["spam"] == ["Moron", FORUM[3]["text"], "New"]  # and its reply
    assert by_number(forum)[3].flags == ("insult",)
    models["spam"].edition = 2
    assert {name: len(texts) for name, texts in judged(forum, models).items() if texts} == {
        "spam": 9
    }
    assert by_number(forum)[1].annotations["spam"].version == "spam@2"


def test_the_corpus_keeps_to_its_own_models(forum, models):
    (forum / "models").mkdir()
    files = {name: str(forum / "models" / f"{name}.model") for name in ("insult", "ours", "unused")}
    for name, file in files.items():
        Path(file).touch()
        models[file] = replace(models["insult"], name=name, listed=("lamp",), edition=2)
    annotate(forum, [files["ours"]])
    assert annotate(forum).sources == [files["insult"], "spam", "valence", files["ours"]]
    assert set(by_number(forum)[7].flags) == {"insult", "ours"}


def test_an_interrupted_call_keeps_its_batches(tmp_path, models, monkeypatch):
    import_rows(folder := tmp_path / "corpus", FORUM)
    monkeypatch.setattr(annotating, "BATCH", 3)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        annotate(folder, progress=interrupt)
    assert len(judged(folder, models)["insult"]) == 5


def test_filters_choose_and_quotes_are_not_judged(tmp_path, models):
    rows = [{"text": "> you idiot\nA kettle"}, {"text": "> you moron"}, {"text": "A lamp"}]
    import_rows(folder := tmp_path / "corpus", rows)
    assert judged(folder, models, selection=Query(search="kettle"))["spam"] == ["A kettle"]
    assert judged(folder, models)["spam"] == ["A lamp"]


def test_the_shipped_models_score_what_they_know(tmp_path):
    import_rows(folder := tmp_path / "corpus", [FORUM[1], FORUM[7] | {"lang": "fi"}])
    annotate(folder)
    posts = by_number(folder)
    assert posts[2].annotations.keys() == set(DEFAULT_MODELS)
    assert 0 <= posts[2].annotations["insult"].score <= 1
    assert -2 <= posts[2].valence <= 2
    assert posts[8].annotations["insult"].score is None


def test_a_post_that_is_removed_while_the_models_read_it_is_passed_over(forum, models, monkeypatch):
    spam = models["spam"]
    judge, spam.edition = spam.run, 2

    def judge_while_forgetting(posts):
        with open_store(forum) as corpus, corpus.database.write() as connection:
            connection.execute(blocks.delete().where(blocks.c.source_id == "7"))
        return judge(posts)

    monkeypatch.setattr(spam, "run", judge_while_forgetting)
    annotate(forum)
    assert {post.annotations["spam"].version for post in by_number(forum).values()} == {"spam@2"}


def test_a_filter_on_valence_first_scores_the_posts_that_have_none(forum, models, monkeypatch):
    def negative():
        found = Corpus(forum).search(valence=(-2, -0.5))
        return found.count()

    before = negative()
    import_rows(forum, [{"text": f"Kettle {n} leaks."} for n in range(3)])
    with monkeypatch.context() as patch:
        patch.setattr("ugcmill.annotate.scoring.SCORED_BEFORE_A_FILTER", 2)
        with pytest.raises(UgcmillError, match="ugcmill annotate"):
            negative()
    assert negative() == before + 3
