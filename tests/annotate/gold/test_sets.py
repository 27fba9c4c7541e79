from collections import Counter
from dataclasses import replace

import pytest

from tests import gold_support
from tests.gold_support import (  # noqa: F401
    UGC,
    corpus_fixture,
    gold_examples,
    make_set,
    news,
    post,
    rate_all,
    write_table,
)
from tests.moderation_support import import_rows
from ugcmill.annotate.gold import sets as gold_sets
from ugcmill.annotate.gold.codebook import built_in_source
from ugcmill.annotate.gold.draw import SampleSpec
from ugcmill.annotate.gold.load import read_study, set_names
from ugcmill.annotate.gold.raters import invite
from ugcmill.classify.model_file import load_model
from ugcmill.core.errors import UgcmillError
from ugcmill.core.gold import VotingRules
from ugcmill.core.query import Query
from ugcmill.storage.store import open_store


def drawn(corpus, codebook="ugc", **recipe):
    name = f"set{len(set_names(corpus))}"
    source = built_in_source(codebook)
    gold_sets.create_set(
        corpus, name, source, SampleSpec(**recipe), VotingRules(votes=1), with_gold=False
    )
    return read_study(corpus, name).items


@pytest.fixture
def table(tmp_path):
    rows = [{"text": post(n), "site": "big", "lang": "en"} for n in range(30)]
    rows += [{"text": news(n), "site": "small", "lang": "en"} for n in range(10)]
    return write_table(tmp_path / "texts.csv", [*rows, rows[0] | {"text": post(0).upper()}])


def test_a_set_grows_without_repeats_and_keeps_its_test_part(corpus, table):
    first = drawn(corpus, table=table, size=20, test=0.25)
    gold_sets.grow_set(corpus, "set0", SampleSpec(table=table))
    items = read_study(corpus, "set0").items
    assert items[:20] == first
    assert len({item.text.lower() for item in items}) == len(items) == 40
    assert sum(item.test for item in items) == 5
    with pytest.raises(UgcmillError, match="Nothing to sample"):
        gold_sets.grow_set(corpus, "set0", SampleSpec(table=table))


def test_strata_come_from_any_column(corpus, table):
    items = drawn(corpus, table=table, size=16, by=("site",), equal=True)
    assert Counter(item.site for item in items) == {"big": 8, "small": 8}
    with pytest.raises(UgcmillError, match='no column "forum"'):
        drawn(corpus, table=table, by=("forum",))


def test_a_model_picks_the_items_but_not_the_test_part(corpus, table):
    scorer = load_model("ugc").scorer
    texts = [item.text for item in drawn(corpus, table=table)]
    odds = dict(zip(texts, scorer.log_odds(texts), strict=True))
    items = drawn(corpus, table=table, size=10, unsure=True, test=0.5)
    test, rest = ({item.text for item in items if item.test == part} for part in (True, False))
    assert rest == set(sorted(set(texts) - test, key=lambda text: abs(odds[text]))[:5])
    assert test == {
        item.text for item in drawn(corpus, table=table, size=10, test=0.5) if item.test
    }
    items = drawn(corpus, table=table, size=10, by=("predicted",), equal=True)
    assert sum(odds[item.text] >= 0 for item in items) == 5


def test_one_id_for_two_texts_is_refused(corpus):
    with pytest.raises(UgcmillError, match='row 3: another text already has the id "1"'):
        make_set(corpus, [{"id": 1, "text": "one"}, {"id": 1, "text": "two"}])
    assert set_names(corpus) == []


def test_training_gets_no_text_that_refuses_it(corpus):
    rows = [{"id": n, "text": post(n), "train_ok": n % 2 == 0} for n in range(20)]
    (ann,) = make_set(corpus, rows, "a", votes=1, test=0.5)
    rate_all(corpus, ann, UGC)
    examples = gold_examples(corpus.folder, "s")
    assert sum(example.test for example in examples) == 10
    assert {int(example.id) % 2 for example in examples if not example.test} == {0}
    with pytest.raises(UgcmillError, match='no gold set "t". The sets are: s'):  # noqa: RUF043
        gold_examples(corpus.folder, "t")


def test_gold_questions_come_from_a_table_once(corpus, tmp_path):
    make_set(corpus, 2)
    row = {"text": news(0), "label": "Editorial", "explanation": "It is news."}
    path = write_table(tmp_path / "gold.csv", [row])
    assert [gold_sets.add_gold_questions(corpus, "s", path) for _ in range(2)] == [1, 0]
    write_table(path, [row | {"text": news(1)}, row | {"text": post(0)}])
    with pytest.raises(UgcmillError, match="row 3: the set has this text already"):
        gold_sets.add_gold_questions(corpus, "s", path)
    assert list(read_study(corpus, "s").keys.values()) == [{"ugc": "editorial"}]


def test_a_codebook_can_be_reworded_but_not_replaced(corpus):
    make_set(corpus, 1)
    gold_sets.change_set(corpus, "s", built_in_source("ugc").replace("Who wrote", "Who typed"))
    assert read_study(corpus, "s").codebook.questions[0].prompt == "Who typed this?"
    with pytest.raises(UgcmillError, match="other questions"):
        gold_sets.change_set(corpus, "s", built_in_source("valence"))


def test_votes_are_not_deleted_by_accident(corpus):
    (ann,) = make_set(corpus, 1, "a")
    rate_all(corpus, ann, UGC)
    with pytest.raises(UgcmillError, match="--yes"):
        gold_sets.delete_set(corpus, "s")
    gold_sets.delete_set(corpus, "s", with_votes=True)
    make_set(corpus, 1)
    assert read_study(corpus, "s").votes == []


@pytest.fixture(scope="module")
def harvested(tmp_path_factory):
    """Four stories with eight comments each. The first story refuses training."""
    folder = tmp_path_factory.mktemp("blog") / "corpus"

    def headers(story):
        return {} if story else {"Content-Signal": "ai-train=no"}

    with (
        gold_support.blog(headers=headers) as address,
        gold_support.harvesting(folder, address, 4) as harvest,
    ):
        assert harvest.wait(300) == 0
    with open_store(folder, durable=False) as corpus:
        yield corpus


def test_the_codebook_decides_on_editorial_blocks_and_context(harvested):
    comments = drawn(harvested, "insults")
    assert {item.text for item in comments} == {
        gold_support.comment(story, n) for story in range(4) for n in range(8)
    }
    assert all(item.story.startswith("Story") and "The company" in item.story for item in comments)
    assert all(item.block_id == item.id and item.site and item.group for item in comments)
    everything = drawn(harvested)
    assert len(everything) > len(comments)
    assert not any(item.story for item in everything)


def test_the_corpus_is_sampled_by_search_length_and_label(harvested):
    found = drawn(harvested, selection=Query(search='"as number 3"'))
    assert {item.text for item in found} == {gold_support.comment(story, 3) for story in range(4)}
    lengths = sorted(len(item.text) for item in drawn(harvested, "insults"))
    middle = [len(item.text) for item in drawn(harvested, "insults", middle=True)]
    assert (min(middle), max(middle)) == (lengths[8], lengths[23])
    even = drawn(harvested, size=4, by=("label",), equal=True)
    assert sum(item.text.startswith("In thread") for item in even) == 2
    again = drawn(harvested, size=4, by=("label",), equal=True)
    assert [replace(item, code="") for item in again] == [replace(item, code="") for item in even]


def test_a_site_that_refuses_training_is_rated_but_not_trained_on(harvested):
    drawn(harvested, "valence")
    name = set_names(harvested)[-1]
    invite(harvested, name, ["a"])
    assert len(rate_all(harvested, read_study(harvested, name).raters[0], {"valence": "0"})) == 32
    threads = Counter(example.text[:11] for example in gold_examples(harvested.folder, name))
    assert threads == {"In thread 1": 8, "In thread 2": 8, "In thread 3": 8}


def test_the_account_does_not_credit_the_test_part_to_the_model(corpus, table):
    drawn(corpus, table=table, size=10, unsure=True, test=0.3)
    (account,) = read_study(corpus, "set0").gold_set.draws
    assert account.startswith("3 texts at random and 7 on which the model ugc was least sure")


def test_a_language_is_matched_however_it_is_written(corpus, tmp_path):
    rows = [{"text": post(n), "lang": lang} for n, lang in enumerate(("en", "en-GB", "de"))]
    table = write_table(tmp_path / "mixed.csv", rows)
    assert len(drawn(corpus, table=table, selection=Query.parse({"lang": "EN"}))) == 2


def test_a_review_is_not_the_story_of_the_next_one(corpus):
    rows = [{"thread_id": 1, "title": "Lamp", "rating": 4, "text": post(n)} for n in range(2)]
    import_rows(corpus.folder, rows)
    assert [item.story for item in drawn(corpus, "insults")] == ["Lamp", "Lamp"]
