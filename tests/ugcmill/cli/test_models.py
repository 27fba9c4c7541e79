import json
from pathlib import Path

from tests.classify import voices
from tests.gold_support import THINGS, post
from tests.moderation_support import import_rows, run_fixture, stored  # noqa: F401
from tests.servers.forum import page, posts
from ugcmill.annotate.moderation.decisions import decide
from ugcmill.classify.model_file import load_model
from ugcmill.storage.store import open_store


def test_from_labels_to_predictions(ugcmill, tmp_path):
    voices.write(tmp_path / "labels.csv", voices.rows())
    voices.write(tmp_path / "posts.csv", [{"Body": voices.POST}, {"Body": voices.NEWS}])
    assert "balanced accuracy" in ugcmill("train", "ugc", "labels.csv", "-o", "my.model").stderr

    done = ugcmill("predict", "my.model", "posts.csv", "--text-column", "body", "--explain")
    post, news = map(json.loads, done.stdout.splitlines())
    assert (post["label"], news["label"]) == ("ugc", "editorial")
    assert post["score"] > 0.5 > news["score"]
    assert post["terms"]["i"] > 0
    assert post["model"] == json.loads(ugcmill("card", "my.model", "--json").stdout)["id"]


def test_an_evaluation_as_json_and_a_page(ugcmill, tmp_path):
    voices.write(tmp_path / "labels.csv", voices.rows())
    options = ("--folds", "2", "--repeats", "2", "--json", "--html", "report.html")
    found = json.loads(ugcmill("evaluate", "ugc", "labels.csv", *options).stdout)
    assert found["design"] == "2-fold cross-validation, grouped by group, 2 repeats"
    assert found["results"][0]["figures"]["auc"] == {"value": 1, "low": 1, "high": 1}
    assert "Learning curve" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_missing_column_gets_one_line(ugcmill, tmp_path):
    voices.write(tmp_path / "posts.csv", [{"body": "no text"}])
    (line,) = ugcmill("predict", "ugc", "posts.csv", status=1).stderr.splitlines()
    assert 'posts.csv has no column "text"' in line


def test_a_ugc_model_with_categories_labels_a_harvest(run, ugcmill, web, tmp_path):
    rows = (row | {"topic": n % 2} for n, row in enumerate(voices.rows(150)))
    voices.write(tmp_path / "labels.csv", rows)
    trained = run("train", "ugc", "labels.csv", "--category-column", "topic", "-o", "my.model")
    assert "Next: ugcmill predict my.model" in trained.stderr
    web.pages[url := f"{web.url}/topic/1"] = page(posts(1, 3))
    (tmp_path / "corpus.toml").write_text('model = "my.model"')
    ugcmill("harvest", "--urls", url, "--delay", 0, "--corpus", ".")  # a process that never trained
    blocks = run("export", "--corpus", ".").rows
    assert [(b["label"], b["model"][:3]) for b in blocks] == 3 * [("ugc", "my@")]


def test_training_on_decisions_starts_from_the_model_that_was_reviewed(run, tmp_path):
    folder, own = tmp_path / "corpus", Path("corpus/models/insult.model")
    rude = [f"You stupid idiot, shut up about the {thing}" for thing in THINGS]
    import_rows(folder, [{"text": text} for text in (*rude, *map(post, range(10)))])
    train = ("train", "insult", "review-insult", "-o", own)
    assert "Open Review in: ugcmill serve" in run(*train, status=1).stderr
    run("annotate", "insult", "--workers", 1)
    with open_store(folder) as corpus:
        for block in stored(folder):
            decide(corpus, block.id, {"insult": block.text in rude})
    for _ in range(2):  # the second time, its own model knows these rows already
        said = run(*train).stderr
        assert f"Taken from {load_model('insult').id}" in said
    assert f"Next: ugcmill annotate {own}" in said
    alone = run(*train, "--start-from", "none").stderr
    assert "Taken from" not in alone and "flags far too much" in alone
