import json

from tests.classify import voices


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
