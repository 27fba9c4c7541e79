"""A moderator's thresholds and words, and what counts as a writer's own."""

import pytest

from tests.moderation_support import by_number, import_rows, run_fixture  # noqa: F401
from ugcmill.annotate.moderation.thresholds import advise
from ugcmill.annotate.moderation.word_rules import WordRules
from ugcmill.core.errors import UgcmillError
from ugcmill.corpus import Corpus

ATTACK = "You are a fucking idiot."


def annotated(folder, texts, rules="", models=("insult", "spam")):
    rows = [
        {"id": at, "thread_id": "t", "position": at, "author": f"u{at}", "text": text}
        for at, text in enumerate(texts, 1)
    ]
    import_rows(folder, rows)
    with (folder / "corpus.toml").open("a", encoding="utf-8") as settings:
        settings.write(rules)
    Corpus(folder).annotate(*models)
    return by_number(folder)


def test_a_quote_is_excused_only_if_someone_else_wrote_it(tmp_path):
    texts = [
        "Which pump is best?",
        f"No. {ATTACK} Read the manual.",
        "The small one.",
        f"> {ATTACK.lower()}\nPlease be civil.",
        "> you are a worthless moron and I hope you die",
        "> shut up, you pathetic loser\nThe small one.",
        "> shut up, you pathetic loser\nThat was uncalled for.",
    ]
    posts = annotated(tmp_path, texts)
    assert [number for number, post in posts.items() if post.flags] == [2, 5, 6]
    assert posts[6].cause == "unattributed quote"

    corpus = Corpus(tmp_path, identify=True)
    cases = {case.block.id: case for case in corpus.review_queue().cases}
    assert cases[posts[5].id].with_quotes and not any(case.stale for case in cases.values())
    corpus.review(posts[6].id, {"insult": True})
    assert by_number(tmp_path, upheld=True).keys() == {6}  # not 3, which has the same own words


def test_own_words_an_allow_list_and_a_threshold(tmp_path):
    rules = """
    [moderation]
    allow = ["You Idiot Lager"]
    [moderation.spam]
    words = ["Vexcoin*", "cheap  pills"]
    [moderation.malicious]
    threshold = 0.5
    """
    texts = [
        "I like VEXCOINS.",
        "Un conseil: vexcoin.",
        "Shut the lid, you idiot.",
        "You Idiot Lager!",
    ]
    posts = annotated(tmp_path, texts, rules, ("malicious", "spam", "threat"))
    assert [post.flags for post in posts.values()] == [("spam",), ("spam",), ("malicious",), ()]
    assert posts[1].cause == "your word list"

    Corpus(tmp_path).set_threshold("malicious", 1)
    Corpus(tmp_path).annotate("malicious")
    result = by_number(tmp_path)[3].annotations["malicious"]
    assert result.score > 0.5 and not result.flagged
    assert Corpus(tmp_path).settings().moderation.rules("spam").words[0] == "Vexcoin*"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("[moderation.insults]\nthreshold = 0.7", "rules for insults: this corpus has only insult"),
        ("[moderation.spam]\ntreshold = 0.7", "did you mean threshold"),
        ("[moderation.spam]\nthreshold = 70", "moderation.spam.threshold"),
        ("[moderation]\nthreshold = 0.7", r"such as \[moderation.insult\]"),
        ('[moderation.spam]\nwords = ["*"]', "not a word or a phrase"),
    ],
)
def test_a_wrong_rule_is_named(tmp_path, rules, message):
    with pytest.raises(UgcmillError, match=message):
        annotated(tmp_path, ["Hello there."], f"\n{rules}\n")


def test_models_whose_flags_are_too_often_wrong_only_score(tmp_path, run):
    texts = [
        "I know where you live and I will find your children.",
        "All Muslims should be deported or shot.",
    ]
    posts = annotated(tmp_path, texts, models=("offensive", "threat", "hate"))
    assert [post.flags for post in posts.values()] == [("offensive",)] * 2
    assert posts[1].annotations["threat"].score > 0.8 < posts[2].annotations["hate"].score
    assert "These only score: hate, threat" in run("flags", "--corpus", tmp_path).stderr


def test_function_words_are_not_given_as_reasons(tmp_path):
    annotated(tmp_path, ["You are full of shit and your mother is ashamed of you, idiot."])
    (case,) = Corpus(tmp_path, identify=True).review_queue().cases
    words = {word.lower() for flag in case.flags for word in flag.words}
    assert "idiot" in words and words.isdisjoint({"you", "your", "of", "are"})


def test_word_rules_match_whole_words_in_any_script():
    rules = WordRules(["ass", "Free Gift*", "赌场", "spam.example"])
    text = "A classy ASS, free gifts at spam.example, 去赌场玩"
    assert rules.found(text) == ["ASS", "free gifts", "spam.example", "赌场"]
    assert rules.removed("an ass, class").split() == ["an", ",", "class"]


def test_the_suggested_threshold_agrees_with_most_decisions():
    decided = [(0.55, False)] * 8 + [(0.62, True), (0.66, False), (0.68, False)] + [(0.9, True)] * 9
    advice = advise("insult", 0.5, decided)
    assert [(b.low, b.upheld, b.dismissed) for b in advice.bands] == [
        (0.5, 0, 8),
        (0.6, 1, 2),
        (0.9, 9, 0),
    ]
    assert (advice.suggested.low, advice.suggested.upheld, advice.lost) == (0.7, 9, 1)
    assert advise("insult", 0.5, decided[1:]).suggested is None
    assert advise("insult", 0.5, [(0.9, True)] * 20).suggested.low == 0.5
    assert advise("insult", 0.5, [(0.42, True)] * 20).suggested.low == 0.4


def test_the_command_shows_the_share_upheld(tmp_path, run):
    posts = annotated(tmp_path / "corpus", [ATTACK])
    assert "No decisions yet" in run("thresholds").stdout
    Corpus(tmp_path / "corpus").review(posts[1].id, {"insult": True})
    assert "100%" in run("thresholds").stdout
    assert run("thresholds", "--json").rows[0]["bands"][0]["upheld"] == 1


def test_the_encoder_is_used_under_the_plain_name(tmp_path, encoder):
    import_rows(tmp_path, [{"id": 1, "lang": "es", "text": "Mañana te voy a matar."}])
    Corpus(tmp_path).configure(embeddings=True)
    Corpus(tmp_path).annotate("threat")
    result = by_number(tmp_path)[1].annotations["threat"]
    assert result.score > 0.5 and result.version.startswith("threat-embeddings@")
