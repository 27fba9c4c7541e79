import pytest
from hypothesis import given
from hypothesis import strategies as st

import ugcmill
from tests.moderation_support import import_rows, stored
from ugcmill.core.privacy.mask import PSEUDONYM, Mask
from ugcmill.core.privacy.names import Names
from ugcmill.core.query import Query
from ugcmill.corpus import Corpus
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import open_store

MASK = Mask(b"key")
ANN = MASK.author("Ann", "a.example")


def test_a_pseudonym_holds_within_a_site_and_a_corpus():
    assert MASK.author(" ann ", "a.example") == ANN
    assert (
        len({ANN, MASK.author("Ann", "b.example"), Mask(b"other").author("Ann", "a.example")}) == 3
    )
    assert MASK.author(None, "a.example") is None


@pytest.mark.parametrize(
    ("text", "lang", "masked"),
    [
        ("Write to ann.b+x@mail.example.org.", "en", "Write to [email]."),
        ("ann [at] mail [dot] org", "en", "[email]"),
        ("It's +44 20 7946 0958, ok?", "en", "It's [phone], ok?"),
        ("Try (212) 555-0142 or 212-555-0143.", "en", "Try [phone] or [phone]."),
        ("About my order, call 2125550142", "en", "About my order, call [phone]"),
        ("Melde dich: 0171 2345678", "de", "Melde dich: [phone]"),
        ("Tel. 030/1234567", "de", "Tel. [phone]"),
        ("@Ann thanks", "en", f"@{ANN} thanks"),
        ("Ann said:\nNo.", "en", f"{ANN} said:\nNo."),
        ("Originally Posted by Ann\nNo.", "en", f"Originally Posted by {ANN}\nNo."),
        ("> Ann wrote: it broke", "en", f"> {ANN} wrote: it broke"),
        ("On Mon, 3 May, Ann <a@b.org> wrote:", "en", f"On Mon, 3 May, {ANN} <[email]> wrote:"),
        ("Just now, Ann said:\nNo.", "en", f"Just now, {ANN} said:\nNo."),
        ("Ann: ↑\nNo.", "en", f"{ANN}: ↑\nNo."),
        ("Zitat von Ann: ↑\nNein.", "de", f"Zitat von {ANN}: ↑\nNein."),
        ("Am 3. Mai schrieb Ann:\nNein.", "de", f"Am 3. Mai schrieb {ANN}:\nNein."),
        ("Ann wrote:It broke", "en", f"{ANN} wrote:It broke"),
        ("Ann писал(а):\nНет.", "ru", f"{ANN} писал(а):\nНет."),
        ('[quote="Ann"]No.[/quote]', "en", f'[quote="{ANN}"]No.[/quote]'),
        ("See https://a.example/index.php?action=profile;u=7", "en", "See [profile]"),
        ("Ask /u/Ann", "en", f"Ask /u/{ANN}"),
        ("It broke.\n\nKind regards,\nAnn", "en", f"It broke.\n\nKind regards,\n{ANN}"),
        ("Find me at twitter.com/ann.", "en", "Find me at [profile]."),
        ("bob [At] example.com", "en", "[email]"),
        ("See https://a.example/members/ann.12/.", "en", "See [profile]."),
    ],
)
def test_contact_details_and_names_are_masked(text, lang, masked):
    assert MASK.text(text, "a.example", lang) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-5550142-1234567 never came",
        "Bestellnummer 0301234567",
        "I called about order number 2125550142",
        "My phone shows error 0x80070057 and code 80070057",
        "Model SM-G9910123456, firmware 10.0.19045.3803",
        "On 03.04.2024 at 10:30, and 2024-04-03",
        "My phone cost 1.299.000 or $1,299,000",
        "My phone has 12345678 steps",
        "I got 10 20 30 40 50 points",
        "3 @ 5 euros, 144Hz@1080p",
        "He hits .240/.333/.380",
        "He said:\nNo.",
        "It works. Cheers All",
        "See https://github.com/acme/kettle/issues/4 and https://a.example/in-stock",
        "The manual said:\nNo.",
    ],
)
@pytest.mark.parametrize("lang", ["en", "de"])
def test_other_numbers_stay(text, lang):
    assert MASK.text(text, "a.example", lang) == text


def test_a_name_above_a_quote_is_masked_and_a_heading_of_ones_own_is_not():
    masked = MASK.quoting("Ann:\nIt broke.\n\nPros:\nCheap", "Pros:\nCheap", "a.example", "en")
    assert masked == f"{ANN}:\nIt broke.\n\nPros:\nCheap"


@given(st.text("0123456789 +-()/.@ab\n:", max_size=60))
def test_an_address_is_masked_whatever_surrounds_it(noise):
    assert "ann@mail.org" not in MASK.text(f"{noise} ann@mail.org {noise}")


WRITERS = [
    "bob_77",
    "Ann",
    "Peter Shor",
    "Will",
    "heart",
    "there",
    "Katze",
    "Kettle",
    "cid",
    "Иван",
]


def thread_mask(crowd=0):
    others = [f"other{number}" for number in range(crowd)]
    return Mask(b"key", names=Names([*WRITERS, *others], guarded=["Acme"], topic=["kettle leaks"]))


@pytest.mark.parametrize("crowd", [0, 100])
@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Thanks, bob_77! I saw BOB_77's fix.", "Thanks, §! I saw §'s fix."),
        ("Thanks bob, it works", "Thanks §, it works"),
        ("It broke.\n- ann", "It broke.\n- §"),
        ("Ann has one, and I like Ann's.", "§ has one, and I like §'s."),
        ("@Peter Shor and Peter Shor.\nPeter, why?", "@§ and §.\n§, why?"),
        ("I am with Will. Thanks will!", "I am with §. Thanks §!"),
        ("heart: no", "§: no"),
        ("Спасибо, Иван", "Спасибо, §"),
        ("Hi Acme, why?", "Hi §, why?"),
        ("My blog is http://petershor.blog.example/", "My blog is [profile]"),
        ("Will it fit? Thanks, will do. My heart says it will.", None),
        ("Hi there, Anna and Joann are planning.", None),
        ("I saw Ann Widdecombe and Peter Pan.", None),
        ("Kettle leaks. My Kettle is from Acme.", None),
    ],
)
def test_a_threads_writers_are_masked_and_ordinary_words_are_not(text, masked, crowd):
    assert PSEUDONYM.sub("§", thread_mask(crowd).text(text, "a.example", "en")) == (masked or text)


def test_a_german_noun_is_no_name_and_ones_own_surname_is():
    mask = thread_mask()
    said = mask.text("Meine alte Katze schläft, frag mal Katze.", "a.example", "de")
    assert PSEUDONYM.sub("§", said) == "Meine alte Katze schläft, frag mal §."
    assert mask.text("It broke.\nAnn Lee", "a.example", "en", writer="Ann") == f"It broke.\n{ANN}"


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("/@zoe/kettle-1", "/@§/kettle-1"),
        ("/members/some.one.12/#post-4", "/members/§/#post-4"),
        ("/t/4?u=zoe", "/t/4?u=§"),
        ("/blog/peter-shor/lids", "/blog/§/lids"),
        ("/t/thanks-bob_77/4#bob_77", "/t/thanks-§/4#§"),
        ("/wall?of=some%40mail.example", "/wall?of=§"),
        ("/t/will-it-fit?cid=7&u=12#ann-7", None),
    ],
)
def test_a_url_names_nobody(path, masked):
    url = thread_mask().address(f"https://ann:pass@a.example{path}", "a.example")
    assert PSEUDONYM.sub("§", url) == f"https://a.example{masked or path}"


@given(st.text("Annbo_7İ @/:#?=\n,.[", max_size=40), st.lists(st.text("Anİ_7 .(ß", max_size=5)))
def test_a_handle_is_masked_whatever_surrounds_it(noise, writers):
    mask = Mask(b"key", names=Names([*writers, "bob_77"]))
    assert "bob_77" not in mask.text(f"{noise} bob_77 {noise}", "a.example")
    assert "bob_77" not in mask.address(f"{noise}/bob_77/{noise}".lstrip("/:"), "a.example")


def test_a_corpus_knows_its_writers_with_and_without_the_thread(tmp_path, database):
    page = "https://forum.example/t/1"
    rows = [
        {"url": page, "author": "bob_77", "permalink": f"{page}?user=bob_77", "text": "It leaks."},
        {"url": page, "author": "Ann Lee", "permalink": "", "text": "Thanks, bob_77!\nAnn"},
    ]
    import_rows(tmp_path / "corpus", rows)
    with open_store(tmp_path / "corpus") as corpus:
        mask = corpus.mask()
        bob, ann = (block.masked(mask) for block in stored(corpus.folder))
        assert ann.text == ann.own_text == f"Thanks, {bob.author}!\n{ann.author}"
        assert ("bob_77" in repr(bob), bob.link) == (False, page)
        alone = mask.text("Hi Ann Lee, ask bob_77", "forum.example")
        assert alone == f"Hi {ann.author}, ask {bob.author}"
        assert mask.text("ask bob_77", "other.example") == "ask bob_77"


def test_a_coined_name_is_masked_in_lower_case_and_a_word_that_others_use_is_not(
    tmp_path, database
):
    said = [
        ("a", "zyxfan", "It leaks."),
        ("a", "Coffee", "Mine too."),
        ("a", "gasket", "Same here."),
        ("a", "Ann", "Spilt coffee on the gasket? Ask Bosch or zyxfan, who knows."),
        ("b", "Bob", "I drink coffee."),
        ("c", "Cem", "Tea beats coffee."),
    ]
    rows = [dict(zip(("thread_id", "author", "text"), row, strict=True)) for row in said]
    import_rows(tmp_path / "corpus", rows)
    found = Corpus(tmp_path / "corpus").search(search="spilt")
    (block,) = found
    assert PSEUDONYM.sub("§", block.text) == said[3][2].replace("zyxfan", "§")


def test_a_pseudonym_finds_its_writer_among_many_sites_and_gives_no_name_away(tmp_path, database):
    rows = [
        {"url": f"https://site{site}.example/", "author": name, "text": f"{name} on {site}"}
        for site in range(40)
        for name in ("Rosalind", "rosalind", "Bob")
    ]
    import_rows(tmp_path / "corpus", rows, site=None)
    with open_store(tmp_path / "corpus") as corpus:
        mask = corpus.mask()
        pseudonym = mask.author("Rosalind", "site7.example")
        selection = resolve(corpus, Query(author=(pseudonym,)))
    assert set(selection.accounts) == {("Rosalind", "site7.example"), ("rosalind", "site7.example")}
    assert sum(mask.may_be_from(pseudonym, f"site{site}.example") for site in range(40)) < 10
    assert "Rosalind" not in repr(selection) and repr(mask.key) not in repr(mask)


@pytest.mark.parametrize(
    ("title", "writer", "text", "stays"),
    [
        ("I've named it Steve", "Steve", "I hope that Steve is gone soon.", True),
        ("Question for Steve", "Steve", "I hope that Steve is here soon.", False),
        ("Sleep", "Angelman", "Children with Angelman syndrome sleep less.", True),
        ("Sleep", "Tesla", "I sold it and went to Tesla instead.", True),
        ("Sleep", "Fairphone", "I dropped my Fairphone again.", True),
    ],
)
def test_a_subject_stays_though_a_writer_has_its_name(tmp_path, title, writer, text, stays):
    said = [("Ann", "Hello."), (writer, "Me too."), ("Cem", text), ("Dan", f"Thanks, {writer}!")]
    rows = [{"thread_id": "t", "title": title, "author": who, "text": what} for who, what in said]
    import_rows(tmp_path / "corpus", rows)
    *_, about, thanks = ugcmill.open_corpus(tmp_path / "corpus").blocks()
    assert (about.text == text, about.title == title) == (stays, stays)
    assert writer not in thanks.text


def test_no_exported_field_holds_an_address_that_was_imported_into_it(tmp_path):
    columns = ("id", "thread_id", "parent_id", "author", "title", "text", "parent_text", "article")
    row = {column: f"jane.{column}@mail.example" for column in columns}
    row |= dict.fromkeys(("url", "permalink"), "https://a.example/t/1?to=jane@mail.example")
    import_rows(tmp_path / "corpus", [row])
    for name in ("out.jsonl", "out.csv"):
        ugcmill.open_corpus(tmp_path / "corpus").export(tmp_path / name, editorial=True)
    exported = "".join(path.read_text("utf-8") for path in tmp_path.glob("out.*"))
    assert "[email]" in exported and "jane" not in exported


@pytest.mark.parametrize(
    ("title", "article", "stays"),
    [("Lids", "", False), ("I named it Craig", "", True), ("Bond", "See Daniel Craig act.", True)],
)
def test_a_writers_first_name_is_masked_unless_the_page_is_about_a_namesake(
    tmp_path, title, article, stays
):
    said = [("Ann", "Hello."), ("Craig Roe", "Me too."), ("Cem", "I think that Craig has a point.")]
    thread = {"thread_id": "t", "title": title, "article": article}
    import_rows(tmp_path / "corpus", [thread | {"author": a, "text": text} for a, text in said])
    _, craig, last = ugcmill.open_corpus(tmp_path / "corpus").blocks()
    assert last.text == f"I think that {'Craig' if stays else craig.author} has a point."


def test_whom_an_imported_parent_names_is_no_public_figure(tmp_path):
    import_rows(tmp_path / "corpus", [{"parent_text": "Mr Roe was rude.", "text": "Mr Roe left."}])
    found = ugcmill.open_corpus(tmp_path / "corpus").blocks(editorial=True)
    assert {block.text for block in found} == {"Mr [name] was rude.", "Mr [name] left."}


def test_a_datasheet_hides_a_filter_on_a_personal_column(tmp_path):
    import_rows(tmp_path / "corpus", [{"text": "It leaks.", "surname": "Roe", "shop": "Leeds"}])
    corpus = ugcmill.open_corpus(tmp_path / "corpus")
    written = corpus.export(tmp_path / "out.csv", where=["surname=Roe", "shop=Leeds"])
    assert written.blocks == 1
    assert "with surname [name] and shop Leeds" in written.datasheet.read_text("utf-8")


@pytest.mark.parametrize(
    ("row", "masked"),
    [({}, True), ({"url": "https://a.example/p", "rating": "1"}, True), ({"url": "https://a.example/t"}, False)],
)  # fmt: skip
def test_a_first_name_alone_is_masked_in_reviews_and_tickets(tmp_path, row, masked):
    text = "Natalie said that Harry's had moved to Charlotte. Seat León is near Paul Newman."
    import_rows(tmp_path / "corpus", [row | {"text": text}])
    (block,) = ugcmill.open_corpus(tmp_path / "corpus").blocks()
    assert block.text == (text.replace("Natalie", "[name]") if masked else text)
