"""One corpus full of names, and each way by which its texts leave it."""

import pytest

import ugcmill as package
from tests.moderation_support import run_fixture  # noqa: F401
from tests.servers.forum import page, post
from tests.storage_support import Mill
from tests.ugcmill.web.client import owner
from ugcmill.annotate.gold.codebook import built_in_source
from ugcmill.annotate.gold.draw import SampleSpec
from ugcmill.annotate.gold.export import export, write_sheet
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.queue import cast_vote, open_queue
from ugcmill.annotate.gold.raters import invite
from ugcmill.annotate.gold.sets import create_set
from ugcmill.core.gold import Part, VotingRules
from ugcmill.core.query import Query
from ugcmill.storage.schema import threads
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")

THREAD = "http://a.example/blog/rosalind/7"
SECRETS = ("rosalind", "quince", "zyxfan", "rosa.b@", "7946 0958", "stranger")
NOTE = "This sounds like Rosalind to me, or zyxfan"
POSTS = [
    post(1, "The lid of my kettle is awful, and I hate it.\nRosalind Quince", author="Rosalind"),
    post(2, "I think Rosalind got the lid wrong, write to rosa.b@mail.example", author="zyxfan"),
    post(3, "For the lid I would ask Rosalind or zyxfan, on +44 20 7946 0958", author="Cem"),
]


def leaks(text):
    return [secret for secret in SECRETS if secret in text.lower()]


@pytest.fixture
def folder(tmp_path):
    pages = {THREAD: page(POSTS, "Ask zyxfan about lids"), "http://a.example/users/stranger": None}
    Mill(tmp_path / "corpus").run(pages)
    return tmp_path / "corpus"


@pytest.mark.parametrize(
    "call",
    [
        "search lid",
        "search --json",
        "export",
        "status --urls",
        "export --format ids",
        "export --search lid|OR|zyxfan --author Cem --author Rosalind -o out.csv",
        "report lid|OR|zyxfan|OR|rosalind --json -o out.html",
    ],
)
def test_only_identify_makes_a_command_name_anyone(folder, run, call):
    def output(*more):
        done = run(*(word.replace("|", " ") for word in call.split()), *more)
        files = (path.read_text("utf-8") for path in folder.parent.glob("out.*"))
        return "\n".join((done.stdout, done.stderr, *files))

    assert leaks(output()) == []
    assert "rosalind" in leaks(output("--identify"))


def test_python_names_nobody(folder):
    corpus = package.open_corpus(folder)
    blocks = list(corpus.blocks())
    theirs = corpus.search("lid", author=blocks[0].author)
    assert (len(blocks), theirs.count()) == (3, 1)
    assert leaks(repr((blocks, list(theirs), theirs.selection))) == []


def test_the_coverage_pages_name_nobody_and_link_to_no_masked_address(folder):
    with open_store(folder) as corpus:
        with corpus.database.write() as connection:
            connection.execute(threads.update().values(stated_posts=9))
        client = owner(corpus)
        for address in ("/coverage/", "/coverage/stored", "/coverage/http_status"):
            shown = client.get(address).text
            assert leaks(shown) == []
            assert "/user-" in shown and 'href="http://a.example' not in shown


def test_raters_and_gold_exports_get_the_mask_of_the_thread(folder, tmp_path):
    with open_store(folder) as corpus:
        create_set(
            corpus, "s", built_in_source("valence"), SampleSpec(), VotingRules(), with_gold=False
        )
        invite(corpus, "s", ["a"])
        cards = open_queue(corpus, read_study(corpus, "s").raters[0]).cards
        write_sheet(corpus, "s", "b", tmp_path / "sheet.csv", None)
        shown = [export(corpus, "s", part) for part in (Part.LABELS, Part.LABEL_STUDIO)]
    exported = {block.own_text for block in package.open_corpus(folder).blocks()}
    assert {card.text for card in cards} == exported
    assert leaks(repr((cards, shown, (tmp_path / "sheet.csv").read_text("utf-8")))) == []


def test_the_methods_and_the_notes_of_a_gold_set_name_nobody(folder):
    recipe = SampleSpec(selection=Query(search="kettle OR zyxfan OR rosalind"))
    with open_store(folder) as corpus:
        create_set(corpus, "s", built_in_source("ugc"), recipe, VotingRules(), with_gold=False)
        invite(corpus, "s", ["a"])
        (rater,) = read_study(corpus, "s").raters
        for card in open_queue(corpus, rater).cards:
            cast_vote(corpus, rater, card.code, {"ugc": "ugc"}, note=NOTE)
        methods, votes = (export(corpus, "s", part) for part in (Part.METHODS, Part.VOTES))
    assert "kettle OR [name] OR [name]" in methods and "sounds like user-" in votes
    assert leaks(methods + votes) == []
