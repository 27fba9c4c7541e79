"""Made-up remarks on four subjects, for the tests of the method text."""

import random

SUBJECTS = {
    "billing": ["invoice", "refund", "payment", "charge"],
    "delivery": ["courier", "parcel", "shipping", "delivery van"],
    "quality": ["hinge", "cracked lid", "flimsy plastic", "rust"],
    "account": ["password", "login", "profile page", "username"],
}
OPENINGS = ["I am writing to you about", "What is it with", "Let me tell you of", "We talked about"]
ENDINGS = ["this morning", "once again", "as I said before", "for the last time", "at home"]


def remarks(count, most=None, seed=0):
    """Texts and their labels: one each, or with `most` a list of up to so many."""
    chance, texts, labels = random.Random(seed), [], []
    for number in range(count):
        about = chance.sample(list(SUBJECTS), chance.randint(0, most)) if most else [list(SUBJECTS)[number % 4]]  # fmt: skip
        things = " and ".join(f"the {chance.choice(SUBJECTS[name])}" for name in about) or "it"
        texts.append(f"{chance.choice(OPENINGS)} {things} {chance.choice(ENDINGS)}, {number}")
        labels.append(about if most else about[0])
    return texts, labels
