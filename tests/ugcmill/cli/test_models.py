import json

import pytest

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


def test_an_evaluation_as_text_json_and_a_page(ugcmill, tmp_path):
    voices.write(tmp_path / "labels.csv", voices.rows())
    call = ("evaluate", "ugc", "labels.csv", "--folds", "2", "--repeats", "2", "--by", "length")
    text = ugcmill(*call, "--html", "report.html").stdout
    assert "2-fold cross-validation, grouped by group, 2 repeats" in text
    assert "1.000 [1.000, 1.000]" in text and "weighted random" in text
    assert "Learning curve" in (tmp_path / "report.html").read_text(encoding="utf-8")
    figures = json.loads(ugcmill(*call, "--json").stdout)["results"][0]["figures"]
    assert figures["auc"] == {"value": 1, "low": 1, "high": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row | {"label": "ugc"} for row in voices.rows()], 'only one class: "ugc" (60)'),
        (list(voices.rows(9)), 'too few rows for 10 folds: "editorial" is in only 3'),
        ([{"text": "no label"}], 'no column "label"'),
    ],
)
def test_bad_data_gets_one_line(ugcmill, tmp_path, rows, cause):
    voices.write(tmp_path / "labels.csv", rows)
    (line,) = ugcmill("evaluate", "dfpr", "labels.csv", status=1).stderr.splitlines()
    assert "labels.csv" in line and cause in line
