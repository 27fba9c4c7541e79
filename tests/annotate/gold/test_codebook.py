import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.annotate.gold.assignment import FIRST_GOLD
from ugcmill.annotate.gold.codebook import BUILT_IN, built_in_source, parse_codebook
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.toml import read_source

SMALL = """title = "Spam"
[[questions]]
name = "spam"
prompt = "Is it spam?"
choices = ["yes", "no"]
"""
INSULTS, VALENCE = (parse_codebook(built_in_source(name)) for name in ("insults", "valence"))


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_codebooks_can_train_a_rater(name):
    codebook = parse_codebook(built_in_source(name))
    examples = [c.examples for question in codebook.questions for c in question.choices]
    assert codebook.instructions
    assert all(examples)
    assert len(codebook.gold) >= FIRST_GOLD


def test_choices_may_be_bare_labels_or_numbers():
    assert parse_codebook(SMALL.replace('"yes", "no"', "1, 2")).questions[0].labels == ["1", "2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prompt", "promt", 'questions 1: there is no setting "promt" here; did you mean prompt?'),
        ('title = "Spam"', "", "title: this is missing"),
        ('"no"', '"Yes"', 'the label "yes" is there 2 times'),
        (', "no"', "", "needs 2 to"),
        ('"spam"', '"text"', "choose another name"),
        ('"spam"', '"Is Spam"', "in lower case"),
        ("[[questions]]", "[questions]", "double brackets"),
        ("choices", 'only_if = { rude = "yes" }\nchoices', 'no earlier question "rude"'),
        ('"Spam"', "Spam", "not valid TOML"),
    ],
)
def test_mistakes_are_named(old, new, message):
    with pytest.raises(UgcmillError, match=r"^my\.toml") as error:
        parse_codebook(SMALL.replace(old, new), "my.toml")
    assert message in str(error.value)


def test_a_gold_question_must_fit_the_questions():
    gold = '[[gold]]\ntext = "Buy now"\nanswers = { spam = "maybe" }\nexplanation = "An advert."'
    with pytest.raises(UgcmillError, match='gold 1: "maybe" is no answer to spam'):
        parse_codebook(SMALL + gold)


@given(st.integers(0, len(SMALL)), st.integers(0, 12), st.text('[]{}=",\n.1at', max_size=6))
def test_a_damaged_codebook_is_read_or_refused_in_one_line(at, cut, typo):
    try:
        codebook = parse_codebook(SMALL[:at] + typo + SMALL[at + cut :])
    except UgcmillError as error:
        assert str(error).startswith("The codebook")
    else:
        assert len(codebook.questions[0].labels) >= 2


@pytest.mark.parametrize("typed", ["-2", "'-2", "−2", "-2.0", "-2,00", "－２", " very NEGATIVE."])
def test_labels_are_read_as_people_and_spreadsheets_write_them(typed):
    assert VALENCE.read({"valence": typed}) == {"valence": "-2"}


def test_the_object_is_asked_only_after_an_insult():
    typed = {"insult": "FALSE", "object": "participant", "profanity": "y"}
    assert INSULTS.read(typed, strict=False) == {"insult": "no", "profanity": "yes"}
    with pytest.raises(ValueError, match="leave object empty unless insult is yes"):
        INSULTS.read(typed)
    with pytest.raises(ValueError, match="object is empty"):
        INSULTS.read({"insult": "yes", "profanity": "no"})


def test_one_step_off_is_no_miss_on_a_scale_alone():
    assert [VALENCE.passes({"valence": v}, {"valence": "2"}) for v in "210"] == [True, True, False]
    key = {"insult": "no", "profanity": "no"}
    assert not INSULTS.passes(key | {"profanity": "yes"}, key)


TOML = st.recursive(
    st.sampled_from(["1", "true", "nan", '""', '"yes"', '"a\\nb"', "1979-05-27", "9" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda each: f"[{', '.join(each)}]")
        | st.builds("{{ {} = {} }}".format, st.sampled_from(["label", "spam", '"a\\nb"']), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from(["title", "context", "gold", "name", "choices", "only_if", "ordered"]), TOML)
def test_any_value_of_a_setting_is_read_or_refused_in_one_line(setting, value):
    lines = [line for line in SMALL.splitlines() if not line.startswith(setting)]
    lines.insert(0 if setting in ("title", "context", "gold") else 2, f"{setting} = {value}")
    try:
        assert parse_codebook("\n".join(lines)).questions[0].labels
    except UgcmillError as error:
        assert str(error).startswith("The codebook") and "\n" not in str(error)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a." * 100_000 + b"a = 1", "not valid TOML"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
        (b"#" * 300_000, "the limit"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a text file"),
    ],
    ids=["deep key", "deep list", "large", "binary"],
)
def test_a_file_that_is_no_codebook(tmp_path, content, message):
    (path := tmp_path / "my.toml").write_bytes(content)
    with pytest.raises(UgcmillError, match=message):
        parse_codebook(read_source(path))


def test_a_german_excel_says_wahr_and_falsch():
    assert INSULTS.read({"insult": "FALSCH", "profanity": "WAHR"}) == {
        "insult": "no",
        "profanity": "yes",
    }
