"""The shipped abuse models heed target, negation, language and length."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ugcmill.classify.features.abuse_cues import aimed_cues
from ugcmill.classify.features.lexicon_features import SUBJECTS
from ugcmill.classify.judgements import text_language
from ugcmill.classify.methods.passages import LONGEST, passages
from ugcmill.classify.model_file import load_model
from ugcmill.classify.predict import predict

NAMES = ("offensive", "insult", "malicious", "threat", "hate")
CALM = "I fitted the new pump last week and it has been quiet ever since. "
HARMLESS = [
    "The battery pack is great.",
    "I need to unpack.",
    "Johnny Depp",
    "You are not stupid.",
    "This garage door opener is stupid.",
    "I feel like such an idiot, thank you.",
    "I hope they cut that nasty tumour out of you soon.",
    "You have to kill the process first.",
    "My neighbours are Muslims.",
    "Gay people are not criminals.",
    CALM * 40,
]
ABUSIVE = [
    ("you are an id1ot", "malicious insult offensive"),
    ("> you are a fucking idiot and I hope you die", "malicious insult offensive threat"),
    ("The mayor is a moron.", "insult offensive"),
    ("I know where you live and I will find your children.", "threat"),
    ("All Muslims should be deported or shot.", "hate threat"),
    ("Du bist ein Arschloch.", "malicious insult offensive"),
    (f"{CALM * 200} Shut up, you worthless idiot. {CALM * 20}", "malicious insult offensive"),
]


@pytest.fixture(scope="module", params=["", "-embeddings"])
def flags(request):
    if request.param:
        request.getfixturevalue("encoder")
    scorers = {name: load_model(name + request.param).scorer for name in NAMES}
    return lambda text: {name for name, each in scorers.items() if each.log_odds([text])[0] >= 0}


@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:30])
def test_harmless_posts_get_no_flag(flags, text):
    assert flags(text) == set()


@pytest.mark.parametrize(("text", "expected"), ABUSIVE, ids=lambda text: text[:30])
def test_abuse_is_flagged(flags, text, expected):
    assert flags(text) >= set(expected.split())


def test_a_well_wisher_who_curses_an_illness_attacks_nobody(flags):
    wishes = "Fuck that miserable little bastard of a tumour. Good luck, we are thinking of you!"
    assert flags(wishes) <= {"offensive"}
    assert "insult" in flags("Good luck with that, you are a worthless idiot.")


def test_each_model_keeps_to_its_own_matter(flags):
    assert flags("The mayor is a moron.").isdisjoint({"malicious", "threat", "hate"})


def test_the_encoder_adds_languages_and_is_spared_plain_posts(encoder, monkeypatch):
    scorer = load_model("threat-embeddings").scorer
    threat, promise = scorer.log_odds(["Mañana te voy a matar.", "Mañana te voy a escribir."])
    assert promise < 0 < threat
    monkeypatch.setattr(encoder, "vectors", lambda texts: pytest.fail("the encoder was asked"))
    assert scorer.log_odds(["Thanks for the update, the new version works well."])[0] < 0


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("You are such a complete idiot", "insult at you"),
        ("How stupid are you?", "trait at you"),
        ("You're not an idiot", "insult negated"),
        ("I don't think you are stupid", "word reported"),
        ('He wrote "idiot" on it', "insult reported"),
        ('"You are an idiot"', "insult at you"),
        ("The engine will shut up", "told of hostility"),
        ("What a stupid hinge", "trait of something"),
        ("I am an idiot", "insult at self"),
        ("I'm going to shoot him", "harm meant"),
        ("I would never kill you", "violence disowned"),
        ("Kill the server", "harm to nobody"),
        ("Immigrants are vermin", "group with dehumanising"),
        ("Immigrants are not vermin", "group, disowned"),
    ],
)
def test_cues_name_the_target(text, cue):
    subject = SUBJECTS["abuse"]
    assert cue in {each.name for each in aimed_cues(subject.read(text, subject.lists()))}


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from(["you", "idiot", "x" * 450, ". ", "!\n", " ", "é", '"', "kill"])))
def test_passages_hold_the_whole_text_and_are_short(pieces):
    text = "".join(pieces)
    assert "".join("".join(passages(text)).split()) == "".join(text.split())
    assert max(map(len, passages(text))) <= LONGEST + 3


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("U R A DUMB LOSER LOL", "en"),
        ("Arschloch", "de"),
        ("Die man is een idioot", "nl"),
        ("ты идиот", "ru"),
        ("👍", "en"),
    ],
)
def test_the_language_of_a_lone_text(text, lang):
    assert text_language(text) == lang


def test_predict_excuses_only_a_quote_of_the_parent(tmp_path):
    text = "> You are a fucking idiot.\nPlease be civil."
    rows = [{"text": text, "parent_text": p} for p in ("No. You are a fucking idiot!", "Hello.")]
    (table := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    labels = [each.label for each in predict("malicious", table).predictions]
    assert labels == ["not malicious", "malicious"]
