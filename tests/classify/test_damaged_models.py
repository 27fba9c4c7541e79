"""A model file of any kind, with one value changed, works or is refused when it is loaded."""

import io
import json
import random
import zipfile

import numpy as np
import pytest

from tests.classify import voices
from tests.classify.moderation.posts import conversation
from ugcmill.classify.datasets.examples import Data
from ugcmill.classify.model_file import load_model
from ugcmill.classify.predict import predict
from ugcmill.core.errors import UgcmillError
from ugcmill.models.model_card import card_text
from ugcmill.models.train import train

TRIALS = 60
VALUES = [None, True, -1, 0, 10**400, float("nan"), "", "x", [], ["x"], [[1]], {}, {"a": "b"}]
ARRAYS = [
    lambda array: array[:1],
    lambda array: array[:0],
    lambda array: array[::-1],
    lambda array: array[None],
    lambda array: array.astype(float) + 0.5,
    lambda array: array.astype(np.int64) * -(10**6),
    lambda array: array.astype(str),
    lambda array: array * 0,
    lambda array: np.array(1),
]


def places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder[:1]):
        yield holder, key
        if isinstance(value, dict | list):
            yield from places(value)


def damage(members, chance):
    document = json.loads(members["model.json"])
    holder, key = chance.choice(list(places(document)))
    if key == "array":
        changed = chance.choice(ARRAYS)(np.load(io.BytesIO(members[holder[key]])))
        np.save(buffer := io.BytesIO(), changed)
        return members | {holder[key]: buffer.getvalue()}
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(VALUES)
    return members | {"model.json": json.dumps(document)}


@pytest.mark.parametrize(
    "method", ["text", "ugc", "dfpr", "pu", "pull", "roc-svm", "multistep", "rts"]
)
def test_one_changed_value(method, tmp_path):
    rows = [
        {"text": post.text, "label": int(bad), "cause": post.text.split()[-1], "category": "news"}
        for post, bad in zip(*conversation(), strict=True)
    ]
    data = Data(voices.write(tmp_path / "labels.csv", rows), tmp_path / "no corpus")
    posts = voices.write(tmp_path / "posts.csv", rows[:40:8])
    train(method, data, path := tmp_path / "m.model", start_from="none")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    chance, refused = random.Random(0), 0
    for _ in range(TRIALS):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in damage(members, chance).items():
                archive.writestr(name, content)
        try:
            model = load_model(path)
        except UgcmillError as error:
            assert "m.model" in str(error)
            refused += 1
        else:
            assert card_text(model)
            scores = [each.score for each in predict(path, posts, explain=True).predictions]
            assert all(score is None or -2 <= score <= 2 for score in scores)
    assert TRIALS / 2 < refused < TRIALS
