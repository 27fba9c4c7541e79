import pytest

from tests.moderation_support import FORUM, by_number, import_rows, stored
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus
from ugcmill.crawler.sources.tables import cells as import_cells
from ugcmill.crawler.sources.tables import importing
from ugcmill.crawler.sources.tables.columns import ImportOptions
from ugcmill.storage.crawl.revisits import queue_revisits
from ugcmill.storage.posts import imports
from ugcmill.storage.stats.coverage import url_outcomes
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "corpus"


def column(name, *cells):
    return [{"id": n, "text": f"Post {n}", name: cell} for n, cell in enumerate(cells, 1)]


def test_rows_become_threads_in_order_of_date(folder):
    result = import_rows(folder, FORUM)
    posts = by_number(folder)
    assert (result.new, result.threads) == (8, 2)
    assert [posts[n].position for n in (8, 6, 7)] == [1, 2, 3]
    assert (posts[2].parent_id, posts[2].author, posts[2].label) == (posts[1].id, "Bob", "ugc")
    assert (posts[7].kind, posts[7].rating, posts[7].title) == ("review", 5, "Lamp")
    assert (posts[8].lang, posts[8].site, posts[8].link) == ("fr", "forum.example", None)
    assert by_number(folder, search="lid").keys() == {1, 2}


@pytest.mark.parametrize("columns", [FORUM[0].keys(), ("author", "date", "text"), ("text",)])
def test_importing_twice_adds_nothing_even_in_another_order(folder, columns):
    rows = [{name: row[name] for name in columns} for row in FORUM]
    import_rows(folder, rows)
    before = stored(folder)
    again = import_rows(folder, rows[::-1])
    assert (again.new, again.edited, again.known) == (0, 0, 8)
    assert stored(folder) == before


def test_a_later_table_continues_threads_and_edits_posts(folder):
    import_rows(folder, FORUM)
    before = by_number(folder)
    later = [
        {"id": 9, "thread_id": "k", "parent_id": "2.0", "text": "Be nice."},
        {"id": 2, "thread_id": "k", "parent_id": "", "text": "Sorry."},
    ]
    result = import_rows(folder, later)
    posts = by_number(folder)
    assert (result.new, result.edited) == (1, 1)
    assert (posts[9].position, posts[9].parent_id) == (6, before[2].id)
    assert (posts[2].id, posts[2].author, posts[2].position) == (before[2].id, "Bob", 2)
    assert posts[2].edited_at
    assert by_number(folder, search="sorry OR shut").keys() == {2}


def test_a_similar_new_post_is_not_taken_for_an_edit(folder):
    for thing in ("kettle", "lamp"):
        import_rows(
            folder, [{"thread": "t", "text": f"I have the very same trouble with my {thing}"}]
        )
    assert len(stored(folder)) == 2


def test_the_ids_of_another_forum_overwrite_nothing(folder):
    import_rows(folder, [{"id": 1, "text": "From one forum"}], site=None)
    with pytest.raises(UgcmillError, match="--site NAME"):
        import_rows(folder, [{"id": 1, "text": "From another"}, {"id": 2, "text": "b"}], site=None)
    assert [block.text for block in stored(folder)] == ["From one forum"]


def test_replies_follow_their_parents_into_a_thread(folder):
    import_rows(folder, column("parent_id", 3, 0, 2, "NULL", 6, 5))
    posts = by_number(folder)
    assert len({posts[n].thread_id for n in (1, 2, 3)}) == 1
    assert posts[5].thread_id == posts[6].thread_id != posts[4].thread_id != posts[1].thread_id
    assert (posts[1].parent_id, posts[2].parent_id) == (posts[3].id, None)


def test_an_article_and_a_missing_parent_are_context_and_no_posts(folder):
    rows = [
        {"article": "The story", "parent_text": "", "text": "First"},
        {"article": "The story", "parent_text": "First", "text": "Second"},
        {"article": "The story", "parent_text": "Deleted", "text": "Third"},
    ]
    assert import_rows(folder, rows).new == 3
    blocks = {block.text: block for block in stored(folder, editorial=True)}
    assert [block.text for block in stored(folder)] == ["First", "Second", "Third"]
    assert blocks["Second"].parent_id == blocks["First"].id
    assert blocks["Third"].parent_id == blocks["Deleted"].id


def test_topic_and_copies_work_as_for_harvested_posts(folder):
    folder.mkdir()
    save_settings(folder, {"queries": ["lamp"]})
    long = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    import_rows(folder, [*FORUM[:4], FORUM[4] | {"text": long}, FORUM[5] | {"text": long}])
    posts = by_number(folder)
    assert [number for number, post in posts.items() if post.on_topic] == [6]
    assert posts[6].duplicate_of == posts[5].id


def test_a_harvest_does_not_fetch_imported_threads(folder):
    import_rows(folder, column("url", "https://www.forum.example/t/1#p1"), site=None)
    with open_store(folder) as corpus, corpus.database.write() as connection:
        queue_revisits(connection, corpus.topic)
        assert list(url_outcomes(connection, None, None)) == []
    assert stored(folder)[0].link == "https://www.forum.example/t/1#p1"


def test_a_long_thread_goes_in_batches(folder, monkeypatch):
    monkeypatch.setattr(imports, "BATCH", 2)
    assert [import_rows(folder, FORUM).new for _ in range(2)] == [8, 0]
    assert [post.position for post in stored(folder, lang=("en",), kind=("post",))].count(5) == 1


def test_an_export_can_be_imported(folder, tmp_path):
    import_rows(folder, FORUM)
    Corpus(folder, identify=True).export(tmp_path / "out.jsonl")
    importing.import_table(tmp_path / "other", tmp_path / "out.jsonl")

    def content(corpus):
        posts = stored(corpus)
        return {(p.text, p.author, p.date, p.site, p.position, bool(p.parent_id)) for p in posts}

    assert content(tmp_path / "other") == content(folder)


@pytest.mark.parametrize(
    ("cells", "day_first", "dates"),
    [
        (["03/04/2026", "25/04/2026 9:05 pm"], None, ["2026-04-03", "2026-04-25T21:05"]),
        (["03/04/2026", "4/25/26"], None, ["2026-03-04", "2026-04-25"]),
        (["03/04/2026", "03.04.2026"], False, ["2026-03-04", "2026-03-04"]),
        (["45364", "45364,4375"], None, ["2024-03-13", "2024-03-13T10:30:00"]),
        (["3.4.2026", "3. April 2026", "20260403"], None, ["2026-04-03"] * 3),
        (
            ["1775174400", "2026-04", "0000-00-00"],
            None,
            ["2026-04-03T00:00:00+00:00", "2026-04", None],
        ),
    ],
)
def test_dates(folder, cells, day_first, dates):
    import_rows(folder, column("date", *cells), day_first=day_first)
    assert [post.date for _, post in sorted(by_number(folder).items())] == dates


def test_times_as_other_countries_spreadsheets_write_them(folder):
    cells = ("2026-03-25 14.05.09", "25.3.2026 14.05.09", "25/03/2026 2:05:09 p.\xa0m.")
    import_rows(folder, column("date", *cells))
    assert [post.date for post in stored(folder)] == ["2026-03-25T14:05:09"] * 3


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (column("date", "03/04/2026", "05/04/2026"), r"row 2: .*--date-order.*Also wrong: row 3\."),
        (column("date", "25/04/2026", "04/26/2026"), "row 3: .*one way"),
        (column("rating", 4, 9), 'row 3: rating "9".*--best-rating'),
        (column("id", "1.23457E+17"), "rounded"),
        (column("id", 7, 7), 'row 3: row 2 has the id "7"'),
        ([{"words": "Hello"}], "--text-column"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(folder, rows, message):
    with pytest.raises(UgcmillError, match=message):
        import_rows(folder, rows)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2026-01-01", "2 weeks ago"),
        ("date", "2026-01-01", "2026-02-30"),
        ("date", "2026-01-01", "99999"),
        ("rating", 4, "#DIV/0!"),
        ("rating", 4, "7/5"),
        ("author", "Ann", "#REF!"),
        ("permalink", "https://a.example/1", "javascript:alert(1)"),
    ],
)
def test_a_cell_with_no_value_is_left_empty_and_reported(folder, name, good, bad):
    (note,) = import_rows(folder, column(name, good, bad)).notes
    assert note.startswith(f'Left empty: {name} in 1 row. Row 3 has "{bad}"')
    assert [getattr(post, name) for _, post in sorted(by_number(folder).items())] == [good, None]


def test_a_failure_half_way_stores_nothing(folder):
    import_rows(folder, column("author", "Ann"))
    (table := folder.parent / "more.csv").write_text("text\nOne\nTwo\n")

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        importing.import_table(folder, table, ImportOptions(lang="en"), interrupt)
    assert len(stored(folder)) == 1


@pytest.mark.parametrize(
    ("cell", "best", "stars"),
    [
        ("4,5", 5, 4.5),
        ("4.5E+00", 5, 4.5),
        ("1,00e+01", 10, 5),
        ("8", 10, 4),
        ("8/10", 5, 4),
        ("★★☆☆☆", 5, 2),
        ("3 stars", 5, 3),
        ("0", 5, None),
        ("Rated 3 out of 5 stars", 10, 3),
        ("4 étoiles sur 5", 5, 4),
        ("5つ星のうち4.0", 5, 4),
        ("Two Stars", 5, 2),
        ("60%", 5, 3),
        ("⭐️⭐️", 5, 2),
        ("4 - Good", 5, 4),
        ("5 (Very satisfied)", 5, 5),
        ("4.333333333", 5, 4.33),
    ],
)
def test_ratings(cell, best, stars):
    assert import_cells.stars(cell, best) == stars


@pytest.mark.parametrize(
    ("markup", "cell"),
    [
        ("plain", "> You fool\nCalm <down>"),
        ("html", "<blockquote>You fool</blockquote><p>Calm &lt;down&gt;</p>"),
        ("bbcode", '[QUOTE="Bob"]You fool[/QUOTE]\n[b]Calm[/b] <down>'),
    ],
)
def test_quotes_are_not_the_writers_own_words(markup, cell):
    text, own_text = import_cells.body(cell, markup)
    assert "You fool" in text
    assert own_text == "Calm <down>"


@pytest.mark.parametrize("parts", [([1], [2], [3]), ([3], [1, 2])])
def test_replies_that_arrive_in_other_tables_than_their_parents_are_stored_once(folder, parts):
    rows = {n: {"id": n, "parent_id": n - 1 or "", "text": f"Post {n}"} for n in (1, 2, 3)}
    for part in parts:
        import_rows(folder, [rows[n] for n in part])
    posts = by_number(folder)
    assert (posts[2].thread_id, posts[2].parent_id) == (posts[1].thread_id, posts[1].id)
    assert import_rows(folder, list(rows.values())).new == 0
    assert len(stored(folder)) == 3


def test_a_post_that_repeats_its_parent_does_not_answer_itself(folder):
    import_rows(folder, [{"id": 1, "text": "+1", "parent_text": "+1"}])
    (post,) = stored(folder)
    assert post.parent_id != post.id


def test_a_column_named_fields_that_nests_without_end_is_kept_as_text(folder):
    nested = '{"a":' * 100_000
    import_rows(folder, column("fields", nested))
    assert [block.fields for block in stored(folder)] == [{"fields": nested}]
