"""Made-up texts in two voices that a model can tell apart."""

import csv
import random

import numpy as np

from ugcmill.classify.estimator import Examples

POST = "omg i love my new phone lol, it's sooo good!! anyone else have this problem?"
NEWS = "The ministry said on Monday that the regulation would take effect in 2025, officials added."

_THINGS = ["phone", "bike", "kettle", "printer", "camera", "router", "tent", "laptop", "drill"]
_PARTS = {
    "ugc": (
        ["lol i think my", "honestly i hate my", "omg i love my", "ugh so i dropped my"],
        ["and it's fine!!", "but whatever :)", "anyone else?", "haha thanks guys"],
    ),
    "editorial": (
        ["The company announced the", "Regulators examined the", "The ministry recalled the"],
        ["on Monday.", "according to officials.", "in the third quarter.", "under the new law."],
    ),
}


def rows(count=60, seed=0):
    chance = random.Random(seed)
    for number in range(count):
        label = "editorial" if number % 3 == 0 else "ugc"
        opening, ending = map(chance.choice, _PARTS[label])
        text = f"{opening} {chance.choice(_THINGS)} {seed}{number} {ending}"
        yield {"id": f"r{number}", "text": text, "label": label, "group": f"g{number // 2}"}


def examples(count=60, seed=0):
    made = list(rows(count, seed))
    truth = np.array([row["label"] == "ugc" for row in made])
    return Examples([row["text"] for row in made], truth, np.arange(count) // 2)


def write(path, made):
    made = list(made)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(made[0]))
        writer.writeheader()
        writer.writerows(made)
    return path
