"""A model's id fixes its scores, whatever happens to the word lists afterwards."""

import hashlib
import shutil
import zipfile
from dataclasses import replace

import pytest

from ugcmill import estimator
from ugcmill.classify.datasets.examples import Data
from ugcmill.classify.features import lexicon
from ugcmill.classify.methods import lexicon_svm
from ugcmill.classify.methods.lexicon_scorer import SumScorer
from ugcmill.classify.model import Card, Model
from ugcmill.classify.model_file import load_model, save_model
from ugcmill.core.errors import UgcmillError
from ugcmill.models.train import train

CARD = Card("own", "insult", "yes", "no", ["en"])
RUDE = [f"You are such an idiot about {thing}." for thing in ("cars", "maps", "tea", "golf")]
CALM = [f"I have read a lot about {thing}." for thing in ("cars", "maps", "tea", "golf")]
PROBES = ["You are such a turnip about golf.", "What an idiot, and the others too."]


@pytest.fixture
def edit_lists(tmp_path, monkeypatch):
    def forget():
        lexicon.word_lists.cache_clear()
        lexicon_svm._evidence.cache_clear()

    def edit():
        folder = shutil.copytree(lexicon._FOLDER, tmp_path / "lists")
        for name, old, new in (("abuse", " idiot ", " turnip "), ("stopwords", " such ", " golf ")):
            file = folder / f"{name}.toml"
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        monkeypatch.setattr(lexicon, "_FOLDER", folder)
        forget()

    yield edit
    forget()


def trained(method, path):
    scorer = estimator(method).fit(RUDE + CALM, [1] * 4 + [0] * 4).scorer_
    save_model(Model(scorer, CARD), path)
    return load_model(path)


@pytest.mark.parametrize("method", ["insult", "pull"])
def test_edited_lists_change_new_models_and_not_stored_ones(method, tmp_path, edit_lists):
    before = trained(method, tmp_path / "old.model")
    scores = before.scorer.log_odds(PROBES).tolist()
    edit_lists()
    assert load_model(tmp_path / "old.model").scorer.log_odds(PROBES).tolist() == scores
    after = trained(method, tmp_path / "new.model")
    assert after.id != before.id
    assert after.scorer.log_odds(PROBES).tolist() != scores


def test_the_lists_of_format_1_are_frozen():
    content = lexicon.format_1_lists().content.encode()
    assert hashlib.sha256(content).hexdigest()[:16] == "3cb7693e8b8b36f8"


def test_scorers_share_one_copy_of_their_lists(tmp_path):
    scorer = trained("insult", tmp_path / "one.model").scorer
    save_model(Model(SumScorer([scorer, replace(scorer)], [1, 1], 0), CARD), tmp_path / "two.model")
    with zipfile.ZipFile(tmp_path / "two.model") as archive:
        assert sum(name.startswith("lists") for name in archive.namelist()) == 1


def test_a_variant_names_its_base_and_refuses_another_version(tmp_path):
    base, path = load_model("spam"), tmp_path / "variant.model"
    variant = Model(SumScorer([base.scorer], [2.0], 0), CARD)
    save_model(variant, path, base)
    assert path.stat().st_size < 1000
    assert load_model(path).scorer.log_odds(PROBES) == pytest.approx(
        2 * base.scorer.log_odds(PROBES)
    )
    save_model(variant, path, replace(base, digest="00000000"))
    with pytest.raises(UgcmillError, match="builds on spam@00000000"):
        load_model(path)


@pytest.mark.parametrize("method", ["pu", "multistep"])
def test_an_estimator_learns_what_train_does(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = RUDE + CALM, ["yes"] * 4 + ["no"] * 4
    rows = (f"{text},{label}" for text, label in zip(texts, labels, strict=True))
    (tmp_path / "posts.csv").write_text("\n".join(["text,label", *rows]))
    model = train(method, Data("posts.csv"), tmp_path / "own.model").model
    fitted = estimator(method).fit(texts, labels)
    assert fitted.decision_function(PROBES) == pytest.approx(model.scorer.log_odds(PROBES))
