import pytest

from tests.gold_support import TOPICS, read_csv
from tests.moderation_support import FORUM, by_number, import_rows, run_fixture  # noqa: F401
from ugcmill import UgcmillError, open_corpus
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.core.annotations import AnalysisInfo
from ugcmill.core.tags import Tag, tag_annotations

pytestmark = pytest.mark.usefixtures("database")


class AllAboutPrice(Analysis):
    def __init__(self, version="m@1"):
        self.info = AnalysisInfo("m", version, "tag", tag="topic")

    def run(self, posts):
        return [tag_annotations(["price"], [0.9]) for _ in posts]


@pytest.fixture
def corpus(tmp_path):
    import_rows(tmp_path / "corpus", FORUM)
    return open_corpus(tmp_path / "corpus")


def tagged(corpus, *tags):
    """The posts that the filter finds, which must be those that show the tag."""
    found = sorted(int(block.source_id) for block in corpus.identified().blocks(tag=tags))
    if len(tags) == 1 and "=" in tags[0]:
        posts = by_number(corpus.folder).items()
        assert found == sorted(n for n, post in posts if tags[0].lower() in map(str, post.tags))
    return found


def test_hand_beats_gold_beats_model_and_survives_a_rerun(corpus):
    ids = {number: post.id for number, post in by_number(corpus.folder).items()}
    corpus.annotate(AllAboutPrice())
    corpus.gold.new("s", toml=TOPICS, search="lid", votes=1)
    corpus.gold.invite("s", "Ann")
    (ann,) = corpus.gold.study("s").raters
    codes = {item.id: item.code for item in corpus.gold.study("s").items}
    corpus.gold.vote(ann, codes[ids[1]], {"topic": "quality; delivery", "late": "no"})
    corpus.gold.vote(ann, codes[ids[2]], {"topic": "none"})
    assert corpus.tag("Topic=Quality", ids=[ids[3]]) == 1
    corpus.annotate(AllAboutPrice("m@2"))
    assert tagged(corpus, "topic=price") == [4, 5, 6, 7, 8]
    assert tagged(corpus, "topic=quality") == [1, 3]
    posts = by_number(corpus.folder)
    assert posts[1].tags[0] == Tag("late", "no", "gold", "s")
    assert posts[3].tags == (Tag("topic", "quality", "hand", None),)
    assert posts[4].tags == (Tag("topic", "price", "model", "m@2", 0.9),)
    assert (posts[4].flags, "m" in posts[4].annotations) == ((), False)
    counts = {count.value: count.origins for count in corpus.tags()}
    assert counts["quality"] == {"hand": 1, "gold": 1}

    corpus.tag("topic=none", ids=[ids[1]])
    assert tagged(corpus, "topic=quality") == [3]
    assert corpus.untag("topic", thread=posts[1].thread_id) == 2
    assert tagged(corpus, "topic=quality") == [1]
    corpus.gold.undo(ann, codes[ids[2]])
    assert tagged(corpus, "topic=price") == [2, 3, 4, 5, 6, 7, 8]
    corpus.gold.adjudicate("s", ids[2], "quality")
    corpus.gold.bar("s", "Ann")
    assert tagged(corpus, "topic=quality") == [2]
    corpus.gold.delete("s", with_votes=True)
    assert len(tagged(corpus, "topic=price")) == len(FORUM)


def test_the_filter_takes_a_name_or_a_value(corpus):
    corpus.tag("rude", search="idiot")
    corpus.tag("rude=no", lang="fr")
    corpus.tag("thing=lamp", "thing=café", search="café")
    corpus.tag("thing=lid", search="lid")
    assert tagged(corpus, "rude") == tagged(corpus, "Rude=Yes") == [2, 4]
    assert tagged(corpus, "lid", "thing=café") == [1, 2, 7]
    assert tagged(corpus, "lid", "rude") == [2]
    corpus.untag("thing=café", search="café")
    assert tagged(corpus, "thing") == [1, 2, 7]
    with pytest.raises(UgcmillError, match="has only thing=lid"):
        tagged(corpus, "thing=lit")
    corpus.tag("part=lid", search="leaks")
    with pytest.raises(UgcmillError, match="part=lid or thing=lid"):
        tagged(corpus, "lid")


def test_commands_and_exports(corpus, run):
    assert "Tagged 2 posts" in run("tag", "thing=lid", "--search", "lid").stderr
    assert run("tag").stdout.split() == "Tag posts hand gold model thing=lid 2 2 0 0".split()  # noqa: SIM905
    tag = {"name": "thing", "value": "lid", "origin": "hand", "source": None, "confidence": None}
    for form in ("jsonl", "ids"):
        assert [row["tags"] for row in run("export", "--tag", "lid", "--format", form).rows] == [
            [tag]
        ] * 2
    row, _ = read_csv(run("export", "--tag", "lid", "--format", "csv").stdout)
    assert (row["tags"], row["tag_origins"]) == ("thing=lid", "thing=hand")
    run("export", "--tag", "lid", "--format", "ids", "--output", "ids.csv")
    assert read_csv((corpus.folder.parent / "ids.csv").read_text("utf-8"))[0]["tags"] == "thing=lid"
    assert "Say which posts" in run("tag", "thing=lid", status=2).stderr
    assert "no post with the id" in run("tag", "x", "--id", "nothing", status=1).stderr
    assert "is no tag" in run("tag", "=x", "--search", "lid", status=2).stderr
