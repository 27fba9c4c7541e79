import re
from dataclasses import replace

import pytest

from tests.classify import voices
from tests.gold_support import corpus_fixture, make_set, rate_all  # noqa: F401
from ugcmill.annotate.datasets.read import read_examples
from ugcmill.classify.datasets.examples import Data, DataKind
from ugcmill.classify.datasets.splits import CvSpec, plan
from ugcmill.classify.labelling import load_labeller
from ugcmill.classify.predict import predict
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.records import Block, Kind
from ugcmill.models.evaluate import evaluate
from ugcmill.models.evaluation_page import evaluation_html
from ugcmill.models.evaluation_tables import evaluation_text
from ugcmill.models.train import train

QUICK = CvSpec(folds=2, repeats=1)


@pytest.fixture
def table(tmp_path):
    """Write the made-up rows, each changed by `change`."""

    def write(change=lambda row: {}, count=60, seed=0):
        rows = (row | change(row) for row in voices.rows(count, seed))
        return Data(voices.write(tmp_path / f"labels{seed}.csv", rows))

    return write


def relabel(ugc, editorial):
    return lambda row: {"label": ugc if row["label"] == "ugc" else editorial}


@pytest.mark.parametrize(
    ("common", "rare", "sides"),
    [
        ("UGC.", "Editorial", ("ugc", "editorial")),
        ("1.0", "0.0", ("1", "0")),
        ("FALSE", "TRUE", ("true", "false")),
        ("insult", "not insult", ("insult", "not insult")),
        ("ham", "spam", ("spam", "ham")),
    ],
)
def test_which_label_is_positive(table, common, rare, sides):
    labelled = read_examples(table(relabel(common, rare)))
    assert (labelled.positive, labelled.negative) == sides


def test_a_third_label_is_a_question_for_the_user(table):
    data = table(lambda row: {"label": "ucg"} if row["id"] == "r4" else {})
    with pytest.raises(UgcmillError, match=r'row 6: "ucg" is one of 3 labels.*--positive'):
        read_examples(data)
    assert read_examples(replace(data, positive="Editorial")).negative == "not editorial"


def test_rows_without_a_label_are_counted(table):
    labelled = read_examples(table(lambda row: {"label": ""} if row["group"] == "g0" else {}))
    assert labelled.notes == ["Left out 2 of 60 rows that lack a text or a label."]


def test_copies_of_a_text_share_a_fold(table):
    data = table(lambda row: {"group": "", "text": row["label"].upper() + " " * len(row["id"])})
    assert len(set(read_examples(data).examples().groups)) == 2


def test_the_paper_is_four_methods(table):
    found = evaluate("paper", table(), QUICK)
    assert [result.name for result in found.results] == ["at-linear", "at-rbf", "dft", "dfpr"]
    assert [result.name for result in found.baselines] == ["majority", "random", "weighted random"]
    text = evaluation_text(found)
    assert re.search(r"^majority +0.667 +0.667 +1.000 +0.000 +0.000 +0.800 +0.000", text, re.M)
    assert "1.000 [1.000, 1.000]" in text


def test_ugc_is_the_method_with_the_shipped_model_beside_it(table):
    method, model = evaluate("ugc", table(), QUICK).results
    assert (method.name, model.name[:10]) == ("ugc", "model ugc@")
    assert [result.name for result in evaluate("ugc", table(), shipped=True).results] == [
        model.name
    ]
    assert len(evaluate("ugc", table(relabel("ham", "spam")), QUICK).results) == 1


def test_a_model_is_not_judged_on_labels_it_does_not_know(table):
    with pytest.raises(UgcmillError, match='no label "ugc"'):
        evaluate("ugc", table(relabel("ham", "spam")), shipped=True)


def test_a_frozen_test_set_is_never_trained_on(table):
    opposite = table(relabel("editorial", "ugc"), count=30, seed=1)
    found = evaluate("dfpr", table(), CvSpec(test=opposite.source))
    assert (found.rows, found.results[0].figures["accuracy"].value) == (30, 0)
    overlapping = read_examples(table(), test=voices.write(opposite.source, voices.rows(9)))
    assert len(overlapping.training().items) == 51


def test_figures_by_any_column(table):
    data = table(lambda row: {"Site": "a" if int(row["id"][1:]) < 45 else "b", "lang": "de-AT"})
    by = evaluate("ugc", data, by=["site", "lang", "length"], shipped=True).results[0].by
    assert {column: [(s.value, s.rows) for s in slices] for column, slices in by.items()} == {
        "site": [("a", 45), ("b", 15)],
        "lang": [("de", 60)],
        "length": [("under 150", 60)],
    }
    with pytest.raises(UgcmillError, match='no column "genre"'):
        evaluate("ugc", data, by=["genre"])


def test_too_few_groups_names_the_column(table):
    with pytest.raises(UgcmillError, match=r'only 1 distinct group\(s\) of the column "label"'):
        evaluate("ugc", replace(table(), group_column="label"))


def test_a_trained_model_has_a_card_and_owns_up_to_its_training_rows(table, tmp_path):
    output = tmp_path / "new" / "mine.model"
    card = train("ugc", table(lambda row: {"lang": "nl"}), output, start_from="ugc").model.card
    assert {"nl", "de"} <= set(card.languages)
    assert (card.sources[0].name, card.sources[0].rows) == ("labels0.csv", 60)
    assert card.quality[0].figures["auc"] == 1
    for subject, options in ((str(output), {}), ("ugc", {"start_from": str(output)})):
        assert "flatter" in " ".join(evaluate(subject, table(), QUICK, **options).notes)
    assert "flatter" not in " ".join(evaluate(str(output), table(seed=1)).notes)


def test_own_labels_reach_the_main_text_of_pages(table, tmp_path):
    story = Block("id", "url", Kind.TEXT, voices.NEWS, voices.NEWS, "thread", lang="en")
    scores = []
    for sides in (("ugc", "editorial"), ("editorial", "ugc")):
        model = train("ugc", table(relabel(*sides)), tmp_path / "m.model", start_from="ugc").model
        (labelled,) = load_labeller(str(tmp_path / "m.model")).label([story])
        assert model.main_text and labelled.model == model.id
        scores.append(labelled.ugc_score)
    assert scores[0] < scores[1]


@pytest.mark.parametrize(
    ("count", "change", "cause"),
    [
        (60, relabel("ugc", "ugc"), 'only one class: "ugc" (60)'),
        (9, lambda row: {}, 'too few rows for 10 folds: "editorial" is in only 3'),
    ],
)
def test_data_that_cannot_be_evaluated(table, count, change, cause):
    with pytest.raises(UgcmillError, match=re.escape(cause)):
        evaluate("dfpr", table(change, count))


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [("svm", {}, "no method svm"), ("dfpr", {"start_from": "ugc"}, "cannot start from")],
)
def test_wrong_calls(table, tmp_path, method, options, message):
    with pytest.raises(UsageError, match=message):
        train(method, table(), tmp_path / "m.model", **options)


def test_the_table_is_not_overwritten(table):
    data = table()
    with pytest.raises(UsageError, match="--output"):
        train("ugc", data, data.source)


def test_predict_answers_every_row_and_warns_of_other_languages(tmp_path):
    rows = [
        {"text": voices.POST, "lang": "en"},
        {"text": "", "lang": "en"},
        {"text": "Habari", "lang": "sw"},
    ]
    found = predict("ugc", voices.write(tmp_path / "posts.csv", rows))
    assert [(each.id, each.label) for each in found.predictions[:2]] == [("1", "ugc"), ("2", None)]
    assert "(sw)" in found.notes[0] and "1 of 3 rows have no text" in found.notes[1]


def test_the_page_shows_mistakes_as_masked_text(table):
    text = "<script>alert(1)</script> lol i love my phone!! ann@example.com"
    data = table(lambda row: {"text": text} if row["id"] == "r0" else {})
    found = evaluate("ugc", data, QUICK, learning_curves=True)
    page = evaluation_html(found)
    assert [mistake.id for mistake in found.mistakes] == ["r0"]
    assert "&lt;script&gt;alert(1)" in page and "<script" not in page
    assert "ann@example.com" not in page
    assert page.count("<svg") == 2


def test_a_gold_sets_test_part_is_kept_from_training(corpus, tmp_path):
    rows = list(voices.rows())
    truth = {row["text"]: row["label"] for row in rows}
    (rater,) = make_set(corpus, rows, ["ann"], test=0.3, votes=1)
    rate_all(corpus, rater, lambda card: {"ugc": truth[card.text]})
    data = Data("s", corpus.folder)
    card = train("ugc", data, tmp_path / "own.model").model.card
    (measured,) = card.quality
    assert (measured.on, measured.rows + card.sources[0].rows) == ("the reserved test part", 60)
    for subject in ("dfpr", str(tmp_path / "own.model")):
        found = evaluate(subject, data)
        assert "frozen test set" in found.design and found.rows == measured.rows
    with pytest.raises(UgcmillError, match='no gold set "other"'):
        evaluate("ugc", Data("other", corpus.folder))


def number(row):
    return int(row["id"][1:])


def test_a_tables_test_and_train_ok_columns_are_obeyed(table, tmp_path):
    def marks(row):
        marked = {"Test": "WAHR" if number(row) < 12 else "", "train_ok": number(row) < 42}
        return marked if number(row) < 42 else marked | {"text": f"{row['text']} barred"}

    trained = train("at-linear", table(marks), tmp_path / "m.model")
    card = trained.model.card
    assert (card.sources[0].rows, card.quality[0].rows) == (30, 12)
    assert "barred" not in trained.model.scorer.vocabulary
    assert trained.notes == ["Rows not trained on, as train_ok is false: 18."]
    found = evaluate("at-linear", table(marks))
    assert found.rows == 12 and "after training on 30 rows" in found.design


def test_folds_test_barred_rows_but_train_neither_on_them_nor_on_copies(table):
    def change(row):
        copy = {"text": "The same in every thread"} if number(row) % 10 == 1 else {}
        return {"train_ok": "no" if number(row) < 20 else "yes"} | copy

    labelled = read_examples(table(change))
    examples = labelled.examples()
    (splits,) = plan(labelled, examples, QUICK, DataKind.LABELS).repeats
    assert sorted(row for _, left_out in splits for row in left_out) == list(range(60))
    for rows, left_out in splits:
        assert min(rows) >= 20
        assert not {*examples.subset(rows).texts} & {*examples.subset(left_out).texts}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {"train_ok": "false"}, "has no row to train on"),
        (lambda row: {"test": row["label"] == "ugc"}, 'no row labelled "ugc" to train on'),
        (lambda row: {"train_ok": "perhaps"}, 'row 2: train_ok is "perhaps"'),
    ],
)
def test_nothing_to_train_on(table, tmp_path, change, message):
    with pytest.raises(UgcmillError, match=message):
        train("ugc", table(change), tmp_path / "m.model")
    with pytest.raises(UgcmillError, match=message):
        evaluate("ugc", table(change))


def test_a_model_is_evaluated_on_rows_that_are_barred_from_training(table):
    assert evaluate("ugc", table(lambda row: {"train_ok": "false"}), shipped=True).rows == 60


def test_an_evaluation_explains_its_rows_and_warns_of_a_small_sample(table):
    found = evaluate("ugc", table(), QUICK)
    text = evaluation_text(found)
    assert "\nugc = a new model, trained on some of your rows" in text
    assert f"\n{found.results[1].name} = that model as it is" in text
    assert 'A small sample: "editorial" has only 20' in found.notes[0]
    assert not evaluate("ugc", table(count=150), shipped=True).notes


def test_start_from_says_what_it_took(table, tmp_path):
    (note,) = train("ugc", table(), tmp_path / "m.model", start_from="ugc").notes
    assert re.match(r"Taken from ugc@\w+: its weights.*languages \(de, es.*CC BY-SA", note)


def test_start_from_never_turns_a_label_round(table, tmp_path):
    output = tmp_path / "m.model"
    with pytest.raises(UgcmillError, match='"editorial" cannot be the positive label'):
        train("ugc", replace(table(), positive="editorial"), output, start_from="ugc")
    other = replace(table(relabel("chat", "news")), positive="news")
    assert train("spam", other, output, start_from="ugc").model.card.positive == "news"
    assert (
        train("ugc", table(relabel("1", "0")), output, start_from="ugc").model.card.positive
        == "ugc"
    )


def test_a_gold_set_brings_its_context_and_its_other_answers(corpus):
    answers = [
        {"insult": "no", "profanity": "no"},
        {"insult": "yes", "object": "participant", "profanity": "no"},
        {"insult": "yes", "object": "third_party", "profanity": "no"},
    ]
    rows = [
        {"id": at, "text": f"Post {at}", "article": "A bridge" * (at > 0), "parent_text": "Why?", "site": f"s{at}"}
        for at in range(3)
    ]  # fmt: skip
    (rater,) = make_set(corpus, rows, ["ann"], codebook="insults", votes=1)
    rate_all(corpus, rater, lambda card: answers[int(card.text[-1])])
    data = Data("s", corpus.folder, "insult,object", group_column="site", positive="participant")
    found = {
        item.group: (item.label, item.context.subject, item.known.insults)
        for item in read_examples(data).items
    }
    assert found == {
        "s0": ("no", "Why?", False),
        "s1": ("participant", "A bridge", True),
        "s2": ("third_party", "A bridge", True),
    }
