import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.classify.voices import NEWS, POST
from ugcmill.classify.labelling import load_labeller
from ugcmill.classify.model_file import save_model
from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import BY_STRUCTURE, Block, Kind

LABELLER = load_labeller("ugc")


def block(kind, text, lang="en", staff=False):
    return Block("id", "url", kind, text, text, "thread", lang=lang, staff=staff)


def labels(*blocks):
    return [each.label for each in LABELLER.label(blocks)]


def test_a_found_post_is_ugc_even_in_a_formal_voice():
    assert labels(block(Kind.COMMENT, NEWS), block(Kind.TEXT, NEWS)) == ["ugc", "editorial"]


def test_staff_are_editorial():
    assert labels(block(Kind.POST, POST, staff=True)) == ["editorial"]


def test_main_text_is_judged_by_its_voice_as_a_whole():
    assert labels(block(Kind.TEXT, POST)) == ["ugc"]
    story = LABELLER.label([block(Kind.TEXT, text) for text in (NEWS * 5, POST, NEWS * 5)])
    assert len({(each.label, each.ugc_score) for each in story}) == 1
    assert story[1].label == "editorial"


def test_quotes_are_not_read():
    plain = block(Kind.POST, "Agreed.")
    alone, quoting = LABELLER.label([plain, replace(plain, text=f"{NEWS}\n\nAgreed.")])
    assert alone.ugc_score == quoting.ugc_score


@pytest.mark.parametrize("lang", ["sw", None])
def test_structure_decides_in_an_unknown_language(lang):
    found = LABELLER.label([block(Kind.POST, NEWS, lang), block(Kind.TEXT, POST, lang)])
    assert [(each.label, each.ugc_score, each.model) for each in found] == [
        ("ugc", None, BY_STRUCTURE),
        ("editorial", None, BY_STRUCTURE),
    ]


@given(
    st.lists(
        st.builds(
            block,
            st.sampled_from(Kind),
            st.text(max_size=30) | st.sampled_from([POST, NEWS * 40]),
            st.sampled_from(["en", "de", "sw"]),
            st.booleans(),
        ),
        max_size=6,
    )
)
def test_label_and_score_agree_and_nothing_else_changes(blocks):
    found = LABELLER.label(blocks)
    assert [replace(each, label=None, ugc_score=None, model=None) for each in found] == blocks
    for each in found:
        if each.lang != "sw":
            assert each.model == LABELLER.model.id
            assert (each.label == "ugc") == (each.ugc_score >= 0.5)


def test_a_model_for_another_question_is_refused(tmp_path):
    card = replace(LABELLER.model.card, positive="insult", negative="none")
    save_model(replace(LABELLER.model, card=card), tmp_path / "insult.model")
    with pytest.raises(UgcmillError, match="cannot label UGC"):
        load_labeller(str(tmp_path / "insult.model"))


def test_a_missing_model_names_the_shipped_ones():
    with pytest.raises(UgcmillError, match=r"no model mine\.model.*shipped model: .*ugc"):
        load_labeller("mine.model")


def test_a_worker_loads_the_model_without_scikit_learn():
    code = (
        "import sys; from ugcmill.classify.labelling import load_labeller; load_labeller('ugc');"
        "print({'sklearn', 'scipy', 'pydantic', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_encoder_decides_the_main_texts_that_the_small_model_cannot(encoder):
    article = (
        "Согласно отчёту министерства, опубликованному в среду, объём производства в регионе вырос "
        "на четыре процента. Эксперты связывают рост с запуском нового завода и снижением тарифов."
    )
    blog = (
        "Ontem finalmente fiz o bolo da minha avó! Confesso que queimei um bocadinho, hehe, mas o meu "
        "marido adorou. Amanhã conto-vos como correu o fim de semana. Beijinhos, meninas!"
    )
    pages = [
        block(Kind.TEXT, article, "ru"),
        block(Kind.TEXT, blog, "pt"),
        block(Kind.TEXT, NEWS),
        block(Kind.POST, POST),
    ]
    labelled = [load_labeller("ugc-embeddings").label([each])[0] for each in pages]
    assert [(each.label, each.model.partition("@")[0]) for each in labelled] == [
        ("editorial", "ugc-embeddings"), ("ugc", "ugc-embeddings"), ("editorial", "ugc"), ("ugc", "ugc"),
    ]  # fmt: skip
