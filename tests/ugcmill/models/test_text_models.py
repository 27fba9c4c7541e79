import json
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.classify.topics import SUBJECTS, remarks
from tests.gold_support import write_table
from tests.moderation_support import import_rows, run_fixture  # noqa: F401
from tests.servers.chat import chat_server, completion
from ugcmill import load_model, open_corpus
from ugcmill.storage.gold.schema import items

CODEBOOK = f'title = "t"\n[[questions]]\nname = "topic"\nprompt = "?"\nchoices = {list(SUBJECTS)}'
NEW = ["My refund and the invoice", "Where is the courier?", ""]


def labelled(count=80, most=None, spell=lambda label: label, name="labels.csv"):
    rows = [
        {"text": t, "label": spell(label)} for t, label in zip(*remarks(count, most), strict=True)
    ]
    return write_table(Path(name), rows)


def predicted(run, model, texts=NEW):
    write_table(Path("new.csv"), [{"id": at, "text": text} for at, text in enumerate(texts)])
    return run("predict", model, "new.csv").rows


def test_four_labels_from_training_to_the_page(run):
    assert "method text" in run("train", "ugc", labelled(), "-o", "m.model", status=1).stderr
    assert "macro F1" in run("train", "text", "labels.csv", "-o", "m.model").stderr
    first, second, empty = predicted(run, "m.model")
    assert (first["label"], second["labels"], empty["label"]) == ("billing", ["delivery"], None)
    assert first["score"] == first["scores"]["billing"] > 0.5
    assert load_model("m.model").predict(NEW[:2]).tolist() == ["billing", "delivery"]
    assert load_model("m.model").scores(NEW)[0] == first["score"]

    (found,) = run("evaluate", "text,m.model", "labels.csv", "--repeats", 1, "--by", "length", "--json", "--html", "e.html").rows  # fmt: skip
    assert found["labels"] == dict.fromkeys(sorted(SUBJECTS), 20)
    assert all(each["figures"]["macro_f1"]["value"] > 0.9 for each in found["results"])
    assert found["baselines"][0]["figures"]["accuracy"]["value"] == 0.25
    assert any("flatter" in note for note in found["notes"])
    page = Path("e.html").read_text("utf-8")
    assert page.count("<svg") == 2 and "Called billing" in page
    assert "Leave out --positive" in run("evaluate", "m.model", "labels.csv", "--positive", "billing", status=2).stderr  # fmt: skip
    other = labelled(spell=str.upper, name="other.csv").read_text().replace("ING", "S").replace("Y", "S").replace("UNT", "S")  # fmt: skip
    Path("other.csv").write_text(other)
    assert "gives none of the labels" in run("evaluate", "m.model", "other.csv", status=1).stderr


@pytest.mark.parametrize("spell", [json.dumps, str, lambda labels: ", ".join(labels).title() or "None", lambda labels: "|".join(labels) or "none"])  # fmt: skip
def test_several_labels_a_post_however_a_table_lists_them(run, spell):
    run("train", "text", labelled(150, 2, spell), "-o", "m.model")
    both, neither = predicted(run, "m.model", ["the invoice and the courier", "as I said before"])
    assert (sorted(both["labels"]), neither["label"]) == (["billing", "delivery"], "none")
    assert both["scores"].keys() == SUBJECTS.keys()


def test_several_labels_are_evaluated(run):
    text = run(
        "evaluate", "text", labelled(120, 2, json.dumps), "--repeats", 1, "--html", "e.html"
    ).stdout
    assert "120 rows with 4 labels, of which a text may have several" in text
    assert "All labels right" in Path("e.html").read_text("utf-8")


@pytest.mark.parametrize("method", ["text", "ugc"])
def test_a_model_is_scored_on_its_own_positive_label(run, method):
    run("train", method, labelled(), "--positive", "billing", "-o", "m.model")
    assert [row["label"] for row in predicted(run, "m.model")] == ["billing", "not billing", None]
    (found,) = run("evaluate", "m.model", "labels.csv", "--json").rows
    assert (found["positive"], found["results"][0]["figures"]["auc"]["value"]) == ("billing", 1)
    wrong = run("evaluate", "m.model", "labels.csv", "--positive", "quality", status=1)
    assert 'means "billing", not "quality"' in wrong.stderr


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("dfpr", "min_dfs=1", "the names are"),
        ("dfpr", "min_df=6.8", "takes a share"),
        ("dfpr", "min_df=nan", "takes a share"),
        ("dft", "min_pr=0.3", "is for the methods"),
        ("text", "embeddings", "true or false"),
    ],
)
def test_a_wrong_parameter_is_named(run, method, given, message):
    assert message in run("train", method, labelled(), "--set", given, "-o", "m", status=2).stderr


def test_free_text_is_no_column_of_labels(run):
    refusal = run("train", "text", labelled(), "--label-column", "text", "-o", "m", status=1)
    assert "80 different labels in 80 rows" in refusal.stderr


def test_multistep_names_the_signals_that_it_lacks(run):
    said = run(
        "train", "multistep", labelled(spell=lambda x: x == "billing"), "-o", "m.model"
    ).stderr
    assert "multistep, without relevance and insult object" in said
    assert 'without its signal "relevance", which takes a column "article"' in said


@pytest.fixture
def truth(tmp_path):
    texts, labels = remarks(200)
    rows = [{"text": text, "thread_id": at // 4} for at, text in enumerate(texts)]
    import_rows(tmp_path / "corpus", rows)
    return dict(zip(texts, labels, strict=True))


def rate(gold, truth):
    rows = [{"task": c.item.id, "worker": "Ann", "label": truth[c.item.text]} for c in gold.cases("s", "open")]  # fmt: skip
    gold.import_votes("s", write_table(Path("votes.csv"), rows))


def test_from_a_gold_set_and_a_language_model_to_tags(run, truth):
    corpus = open_corpus("corpus")
    corpus.gold.new("s", toml=CODEBOOK, size=60, test=0.3, votes=1)
    rate(corpus.gold, truth)
    run("train", "text", "s", "-o", "corpus/models/m.model")
    added = len(corpus.gold.grow("s", size=40, unsure=True, model="corpus/models/m.model", by="predicted").items)  # fmt: skip
    with chat_server(lambda asked: completion({"topic": truth[asked.text]})) as server:
        corpus.gold.ask("s", server.url, "big")
    said = run("train", "text", "s", "--model-votes", "big", "-o", "corpus/models/m.model").stderr
    assert f"{added} model-labelled" in said
    (found,) = run("evaluate", "text", "s", "--model-votes", "big", "--json").rows
    assert found["rows"] == corpus.gold.status("s").test_items
    assert (
        "Those that have: big"
        in run("evaluate", "text", "s", "--model-votes", "x", status=1).stderr
    )

    run("annotate", "corpus/models/m.model")
    posts = list(corpus.blocks())
    assert sum(post.tags[0].value == truth[post.text] for post in posts) > 190
    assert sum(post.tags[0].origin == "gold" for post in posts) == 60
    assert not any(post.flags for post in posts) and corpus.flag_models() == []


def test_folds_test_on_peoples_labels_alone(run, truth):
    gold = open_corpus("corpus").gold
    gold.new("s", toml=CODEBOOK, size=40, votes=1)
    rate(gold, truth)
    gold.grow("s", size=20)
    with chat_server(lambda asked: completion({"topic": "billing"})) as server:
        gold.ask("s", server.url, "big")
    for more in ([], ["--positive", "billing", "--folds", 3]):
        (found,) = run("evaluate", "text", "s", "--model-votes", "big", "--repeats", 1, "--json", *more).rows  # fmt: skip
        assert found["rows"] == 40


def test_an_old_split_by_item_is_evaluated_without_its_leaks(run, truth):
    corpus = open_corpus("corpus")
    corpus.gold.new("s", toml=CODEBOOK, size=120, test=0.3, votes=1)
    rate(corpus.gold, truth)
    every = corpus.gold.study("s").items
    tested = sum(item.test for item in every)
    trained = [item for item in every if not item.test]
    leak = next(item for item in trained if sum(other.group == item.group for other in trained) > 1)
    with corpus.store() as store, store.database.write() as connection:
        connection.execute(sa.update(items).where(items.c.code == leak.code).values(test=True))
    (found,) = run("evaluate", "text", "s", "--json").rows
    assert (found["rows"], corpus.gold.status("s").test_items) == (tested, tested + 1)
    assert "Left out 1 test items that share a thread with training items." in found["notes"]


def test_a_tag_is_learnt_from_examples(run, truth):
    corpus = open_corpus("corpus")
    assert "at least 5" in run("tag", "money", "--learn", status=1).stderr
    billing = [post.id for post in corpus.blocks() if truth[post.text] == "billing"]
    corpus.tag("money", ids=billing[:35])
    done = run("tag", "money", "--learn")
    assert 'random posts stood in for "no"' in done.stderr
    found = {post.id for post in corpus.blocks(tag="money")}
    assert set(billing[:35]) <= found <= set(billing)
    import_rows(corpus.folder, [{"text": "What is it with the invoice this morning"}])
    run("annotate")
    (new,) = corpus.blocks(
        search='"it with the invoice this morning"', tag="money", since="last-run"
    )
    assert new.tags[0].origin == "model"


def test_stored_vectors_are_not_computed_again(run, truth, encoder, monkeypatch):
    Path("corpus/corpus.toml").write_text("embeddings = true")
    corpus = open_corpus("corpus")
    corpus.gold.new("s", toml=CODEBOOK, size=20, votes=1)
    rate(corpus.gold, truth)
    run("train", "text", "s", "-o", "m.model")
    corpus.annotate("m.model")
    encoded, real = [], encoder._encode
    monkeypatch.setattr(encoder, "_remembered", type(encoder._remembered)())
    monkeypatch.setattr(encoder, "_encode", lambda texts: encoded.extend(texts) or real(texts))
    assert "text with embeddings" in run("train", "text", "s", "-o", "m.model").stderr
    assert not truth.keys() & set(encoded)
