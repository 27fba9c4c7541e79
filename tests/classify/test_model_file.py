import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.classify import model_file
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.model import Card, Measurement, Model, Source
from ugcmill.classify.model_file import SHIPPED, load_model, save_model
from ugcmill.core.errors import UgcmillError

CARD = Card(
    "tiny",
    "ugc",
    "ugc",
    "editorial",
    ["en"],
    [Source("a.csv", 2)],
    "MIT",
    [Measurement("b", 2, {"auc": 1.0})],
)
TINY = Model(LinearScorer.of(np.array([3, 7]), np.array([0.5, -1]), 0.25), CARD)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "tiny.model"


def tampered(path, name, change):
    save_model(TINY, path)
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)
    return path


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_the_card_survives_and_the_id_follows_the_content(path):
    save_model(TINY, path)
    first = load_model(path)
    save_model(first, path)
    assert (first.card, first.id) == (CARD, load_model(path).id)
    save_model(Model(LinearScorer.of(np.array([3]), np.ones(1), 0), CARD), path)
    assert load_model(path).id != first.id


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("0.npy", lambda _: npy(np.array([{"needs": "pickle"}]))),
        ("0.npy", lambda _: npy(np.array([1, 2**30]))),
        ("1.npy", lambda _: npy(np.ones(5))),
        ("1.npy", lambda _: npy(np.array([np.nan, 1]))),
        ("model.json", lambda text: text.replace(b"0.25", b"NaN")),
        ("model.json", lambda text: text.replace(b'"rows": 2', b'"rows": "many"')),
        ("model.json", lambda _: b"[]"),
    ],
)
def test_a_damaged_file_is_refused(path, name, change):
    with pytest.raises(UgcmillError, match=r"tiny\.model is not a ugcmill model"):
        load_model(tampered(path, name, change))


@given(st.integers(0, 10_000), st.binary(max_size=4))
def test_changed_bytes_never_change_the_scores(path, at, noise):
    save_model(TINY, path)
    content = path.read_bytes()
    at %= len(content)
    path.write_bytes(content[:at] + noise + content[at + len(noise) :])
    with suppress(UgcmillError):
        assert load_model(path).scorer.weights.tolist() == [0.5, -1]


def test_a_newer_format_says_to_upgrade(path):
    with pytest.raises(UgcmillError, match="newer ugcmill"):
        load_model(tampered(path, "model.json", lambda _: json.dumps({"format": 99})))


def test_the_size_limit(path, monkeypatch):
    save_model(TINY, path)
    monkeypatch.setattr(model_file, "MAX_BYTES", 100)
    with pytest.raises(UgcmillError, match="the limit"):
        load_model(path)


def test_shipped_models_are_small_and_credit_their_data():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*.model")) < 20_000_000
    card = load_model("ugc").card
    assert card.licence and card.quality and card.sources
    assert all(source.credit and source.licence for source in card.sources)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda _: b"[" + b"[]," * 200_000 + b"[]]", "lists and objects, the limit"),
        ("model.json", lambda _: b"[" * 50_000, "damaged"),
        ("model.json", lambda text: text.replace(b"1.npy", b"0.npy"), "damaged"),
        ("1.npy", lambda array: array.replace(b"(2,), }" + b" " * 14, b"(2" + b"0" * 14 + b",), }"), "damaged"),
    ],
    ids=["many lists", "deep lists", "one array twice", "a vast shape"],
)  # fmt: skip
def test_a_small_file_cannot_ask_for_much_memory(path, name, change, message):
    with pytest.raises(UgcmillError, match=message):
        load_model(tampered(path, name, change))


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT", "MAX_PARTS"])
def test_the_limits_on_the_document(path, monkeypatch, limit):
    save_model(Model(TINY.scorer, CARD, TINY.scorer), path)
    monkeypatch.setattr(model_file, limit, 1)
    with pytest.raises(UgcmillError, match="the limit"):
        load_model(path)
