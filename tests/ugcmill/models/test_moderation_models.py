import json

import pytest

from tests.classify.moderation.posts import TOPICS, conversation, side_labels
from ugcmill.annotate.analyses.models import DEFAULT_MODELS, ModelAnalysis
from ugcmill.classify.datasets.examples import Data
from ugcmill.classify.datasets.splits import CvSpec
from ugcmill.classify.model_file import SHIPPED, load_model
from ugcmill.classify.predict import predict
from ugcmill.core.annotations import Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import FlagRules
from ugcmill.crawler.sources.tables.importing import import_table
from ugcmill.models.evaluate import evaluate
from ugcmill.models.evaluation_tables import evaluation_text
from ugcmill.models.relevance import relevance
from ugcmill.models.train import train

RUDE, ADVERT, CALM = "shut up stupid idiot", "cheap watches, order today", "council meets monday"
REMOVED = [
    {"text": f"{text} {topic}", "cause": cause}
    for text, cause in ((RUDE, "Profanity"), (ADVERT, "Advertising"))
    for topic in [*TOPICS, "again", "tonight", "folks", "everyone", "lads"]
]
ORDINARY = [{"text": f"{CALM} {topic} {other}"} for topic in TOPICS for other in TOPICS]
REVIEWS = [
    {"text": f"{verdict} {thing}", "rating": stars}
    for verdict, stars in (("wonderful", 5), ("good", 4), ("so-so", 3), ("awful", 1))
    for thing in ("kettle", "toaster", "lamp", "chair", "fridge", "oven")
]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(rows, name="rows.jsonl"):
        (path := tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


@pytest.fixture
def output(tmp_path):
    return tmp_path / "mine.model"


def verdicts(model, table, *texts):
    return predict(model, table([{"text": text} for text in texts], "new.jsonl")).predictions


@pytest.mark.parametrize("method", ["pu", "pull"])
def test_removed_posts_alone_give_flags_and_causes(method, table, output):
    data = Data(table(REMOVED), unlabelled=table(ORDINARY, "all.jsonl"))
    train(method, data, output)
    found = [(each.label, each.cause) for each in verdicts(output, table, RUDE, ADVERT, CALM)]
    assert found == [("removed", "flaming"), ("removed", "spamming"), ("not removed", None)]


def test_the_corpus_is_the_unlabelled_set(table, output, tmp_path):
    with pytest.raises(UgcmillError, match="--unlabelled"):
        train("pull", Data(table(REMOVED)), output)
    import_table(tmp_path / "corpus", table([*ORDINARY, REMOVED[0]], "dump.jsonl"))
    trained = train("pull", Data(table([*REMOVED, {"text": "x", "cause": "Duplicate"}])), output)
    assert trained.notes[0] == "Posts left out for their cause (see --causes): 1."
    assert len(REMOVED) < trained.model.card.sources[0].rows <= len(REMOVED) + len(ORDINARY)
    assert trained.model.card.sources[0].credit == "counting the unlabelled posts of corpus"
    assert next(ModelAnalysis(str(output)).run([Post(RUDE)]))[0].label == "flaming"


def test_an_empty_label_is_unlabelled_and_the_split_is_the_papers(table):
    rows = [row | {"label": 1} for row in REMOVED] + [row | {"label": ""} for row in ORDINARY]
    found = evaluate("pull-paper", Data(table(rows)))
    assert found.rows == 18  # 40% of 45
    g_means = {result.name: result.figures["g_mean"].value for result in found.results}
    assert g_means["pull"] == 1
    assert g_means["pull: flaming"] > 0.8
    assert {"pnb", "roc-svm", "roc-svm: spamming"} < set(g_means)


def test_labels_that_could_mean_anything_are_refused(table, output):
    rows = [{"text": "a", "label": "spam"}, {"text": "b", "label": "ham"}]
    with pytest.raises(UgcmillError, match="--positive"):
        train("pu", Data(table(rows)), output)


def test_the_multistep_classifier_stands_beside_the_single_svm(table, output):
    posts, malicious = conversation()
    rows = [
        {"text": post.text, "article": post.story, "insult": known.insults, "label": bad}
        for post, known, bad in zip(posts, side_labels(posts), malicious, strict=True)
    ]
    found = evaluate("malicious-paper", Data(table(rows)), CvSpec(2, 1), cost_sweep=True)
    assert [result.name for result in found.results] == ["multistep", "svm-bigrams-stems"]
    assert found.results[0].figures["auc"].value > 0.95
    assert "Over cost factors" in evaluation_text(found)
    scorer = train("multistep", Data(table(rows)), output).model.scorer
    assert scorer.first.insult_object is not None
    assert verdicts(output, table, "you are an idiot")[0].label == "true"


@pytest.mark.parametrize("method", ["valence", "rts"])
def test_valence_is_learnt_from_stars(method, table, output):
    train(method, Data(table(REVIEWS)), output)
    good, bad = verdicts(output, table, "wonderful", "awful")
    assert -2 <= bad.score < -1 < 1 < good.score <= 2
    assert (good.label, bad.label) == ("positive", "negative")


def test_valence_is_learnt_from_a_corpus(table, output, tmp_path):
    import_table(tmp_path / "corpus", table(REVIEWS))
    assert train("rts", Data("corpus"), output).model.card.sources[0].rows == 18


def test_a_rating_out_of_ten_is_refused(table, output):
    with pytest.raises(UgcmillError, match='row 2: the rating "9"'):
        train("rts", Data(table([REVIEWS[0], {"text": "fine", "rating": 9}])), output)


def test_relevance_in_a_corpus_is_to_the_opening_post(table, tmp_path):
    texts = ["My kettle leaks at the lid", "Replace the lid of the kettle", "Cheap watches here"]
    rows = [{"text": text, "thread_id": "t", "position": at} for at, text in enumerate(texts)]
    import_table(tmp_path / "corpus", table(rows))
    assert [each.relevant for each in relevance()] == [True, False]


@pytest.mark.parametrize(
    ("name", "lang", "flagged", "harmless"),
    [
        ("insult", "en", "The mayor is a brainless idiot.", "The mayor opened the bridge."),
        ("insult", "de", "Der Minister ist ein dummer Lügner.", "Der Minister kommt am Montag."),
        ("malicious", "en", "Nobody wants you here, you moron.", "Thank you, you made my day!"),
        ("malicious", "en", "You are a pathetic clown.", "The senator is a clown, I think."),
        ("offensive", "en", "What a load of f*cking bullsh1t.", "My sister is a gay Muslim."),
        ("offensive", "de", "Dieses Pack soll sich verpissen.", "Danke für den Hinweis."),
        ("profanity", "en", "Oh s h i t, it works.", "You idiot, it's in Scunthorpe."),
        ("spam", "en", "Free bitcoin! Click here: http://example.com/x", "Did you try a reset?"),
    ],
)
def test_the_shipped_models_flag(name, lang, flagged, harmless):
    posts = [Post(flagged, lang), Post(harmless, lang), Post("Quel imbécile !", "fr")]
    (bad,), (good,), foreign = ModelAnalysis(name, FlagRules(threshold=0.5)).run(posts)
    assert (bad.flagged, good.flagged, foreign) == (True, False, [])
    assert bad.words
    assert all(word in flagged for word in bad.words)


def test_shipped_valence_reads_negation_and_does_not_flag():
    valence = ModelAnalysis("valence")
    (good,), (bad,) = valence.run([Post("It is very good.", "en"), Post("It is not good.", "en")])
    assert bad.score < -0.5 < 0.5 < good.score
    assert (valence.info.threshold, good.flagged) == (None, False)


def test_predict_gives_no_score_in_an_unknown_language(table):
    french = "Tu es vraiment un imbécile, et personne ici ne veut lire tes commentaires stupides."
    english, foreign = verdicts("insult", table, "U R A DUMB LOSER LOL " * 4, french)
    assert (english.label, foreign.label, foreign.score) == ("insult", None, None)


def test_the_shipped_models_are_small_and_credit_their_data():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.model")) < 20_000_000
    for name in DEFAULT_MODELS:
        card = load_model(name).card
        assert all(source.credit and source.licence for source in card.sources)
        assert name == "valence" or any("hatecheck" in each.on for each in card.quality)


@pytest.mark.parametrize("shift", [0, -3])
def test_valence_reads_labels_that_are_stars_or_the_codebooks_scale(table, output, shift):
    rows = [{"text": row["text"], "label": row["rating"] + shift} for row in REVIEWS]
    assert train("valence", Data(table(rows)), output).model.card.sources[0].rows == 18
    found = verdicts(output, table, "wonderful", "good", "awful")
    assert [each.label for each in found] == ["positive", "positive", "negative"]


def test_valence_from_stars_finds_no_side_in_a_question(table, output):
    train("valence", Data(table(REVIEWS)), output)
    texts = (
        "It is wonderful.",
        "Which cable does it take?",
        "How do I set the clock?",
        "It is awful.",
    )
    labels = [each.label for each in verdicts(output, table, *texts)]
    assert labels == ["positive", "neutral", "neutral", "negative"]


def test_valence_does_not_guess_at_another_scale(table, output):
    with pytest.raises(UgcmillError, match="run from 1 to 2"):
        train(
            "valence",
            Data(table([{"text": "bad", "label": 1}, {"text": "good", "label": 2}])),
            output,
        )


def test_unlabelled_posts_that_refuse_training_are_not_trained_on(table, output):
    posts = [row | {"train_ok": at < 15} for at, row in enumerate(ORDINARY)]
    data = Data(table(REMOVED), unlabelled=table(posts, "all.jsonl"))
    assert train("pull", data, output).model.card.sources[0].rows == len(REMOVED) + 15


def test_pu_starts_from_what_is_known_of_abuse(table, output):
    data = Data(table(REMOVED), unlabelled=table(ORDINARY, "all.jsonl"))
    gaps = []
    for start in (None, "none"):
        model = train("pu", data, output, start_from=start).model
        assert ("from insult@" in model.card.method) == (start is None)
        assert model.card.languages == ["en"]
        unseen, harmless = model.scorer.log_odds(["filthy worthless scumbag", "paint the fence"])
        gaps.append(unseen - harmless)
    assert gaps[0] > gaps[1] + 0.5
