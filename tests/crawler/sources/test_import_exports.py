"""The exports that `import` recognises with no options."""

import csv
import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pytest

from tests.moderation_support import stored
from ugcmill.core.compression import zstd
from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.sources.tables import importing
from ugcmill.crawler.sources.tables.columns import ImportOptions
from ugcmill.crawler.sources.tables.importing import import_table
from ugcmill.crawler.sources.tables.layouts import layouts
from ugcmill.crawler.sources.tables.preview import Preview, preview_table

FIXTURES = Path(__file__).with_name("fixtures")
CASES = sorted(path for path in FIXTURES.iterdir() if path.suffix != ".json")
REVIEW, ANSWER = "The lid sticks, and the hinge squeaks.", "We are sorry. A new one is on its way."
WRITTEN, ANSWERED = "2024-03-04T10:00:00+00:00", "2024-03-05T09:30:00+00:00"


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        content = json.dumps(content, indent=1) if isinstance(content, dict | list) else content
        (path := tmp_path / "export").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return import_table(tmp_path / "corpus", path, ImportOptions(**options))

    return load


@pytest.fixture
def posts(tmp_path):
    return lambda: [
        block for block in stored(tmp_path / "corpus", editorial=True) if block.kind != "text"
    ]


def as_csv(*rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_each_case_gives_its_posts_and_a_second_import_nothing(load, posts, case):
    expected = json.loads(case.with_suffix(".json").read_text("utf-8"))
    assert load(case.read_bytes()).new == len(expected)
    found = [
        next(post for post in posts() if post.text.startswith(want["text"])) for want in expected
    ]
    for post, want in zip(found, expected, strict=True):
        assert (post.author, post.date, post.rating) == (
            want["author"],
            want["date"],
            want["rating"],
        )
        assert post.parent_id == (None if want["parent"] is None else found[want["parent"]].id)
        assert post.label == ("editorial" if want.get("staff") else "ugc")
    again = load(case.read_bytes())
    assert (again.new, again.edited, len(posts())) == (0, 0, len(expected))


EXPORTS = {
    "google-play-scraper": as_csv({"reviewId": "r1", "userName": "Orla", "userImage": "https://a.example/me", "content": REVIEW, "score": 2, "at": WRITTEN, "replyContent": ANSWER, "repliedAt": ANSWERED}),
    "app-store-connect": {
        "data": [{"type": "customerReviews", "id": "r1", "attributes": {"rating": 2, "title": "The lid sticks", "body": REVIEW, "reviewerNickname": "Orla", "createdDate": WRITTEN, "territory": "GBR"}, "relationships": {"response": {"data": {"type": "customerReviewResponses", "id": "a1"}}}}],
        "included": [{"type": "customerReviewResponses", "id": "a1", "attributes": {"responseBody": ANSWER, "lastModifiedDate": ANSWERED}}],
    },
    "trustpilot": as_csv({"Review Id": "r1", "Review Created (UTC)": "2024-03-04 10:00:00", "Review Username": "Orla", "Review User Email": "orla@mail.example", "Review Title": "The lid sticks, and…", "Review Content": REVIEW, "Review Stars": 2, "Company Response": ANSWER, "Company Reply Date (UTC)": "2024-03-05 09:30:00"}),
    "google-business-profile": {"reviews": [
        {"reviewer": {"displayName": "Silent"}, "starRating": "FIVE", "createTime": WRITTEN, "name": "accounts/1/locations/2/reviews/r0"},
        {"reviewer": {"displayName": "Orla"}, "starRating": "TWO", "comment": f"{REVIEW}\n\n(Translated by Google)\nDer Deckel klemmt.", "createTime": "2024-03-04T10:00:00.123456Z", "reviewReply": {"comment": ANSWER, "updateTime": ANSWERED}, "name": "accounts/1/locations/2/reviews/r1"},
    ]},
    "outscraper": as_csv({"name": "Bakery", "place_id": "p", "rating": 4.6, "review_id": "r1", "author_title": "Orla", "review_text": REVIEW, "review_rating": 2, "review_datetime_utc": "03/04/2024 10:00:00", "owner_answer": ANSWER, "owner_answer_timestamp_datetime_utc": "03/05/2024 09:30:00"}),
    "apify": [{"title": "Bakery", "name": "Orla", "text": REVIEW, "textTranslated": None, "stars": 2, "rating": None, "reviewId": "r1", "publishedAtDate": WRITTEN, "responseFromOwnerText": ANSWER, "responseFromOwnerDate": ANSWERED}],
    "other": as_csv({"review_id": "r1", "reviewer_name": "Orla", "Review Text": REVIEW, "Star Rating": "2 stars", "Review Date": WRITTEN, "Company Reply": ANSWER, "Reply Date": ANSWERED}),
}  # fmt: skip


@pytest.mark.parametrize("layout", EXPORTS)
def test_a_review_and_the_companys_reply(load, posts, layout):
    assert load(EXPORTS[layout]).layout == layouts()[layout].name
    review, reply = posts()
    assert (review.kind, review.source_id, review.text) == ("review", "r1", REVIEW)
    assert (review.author, review.date, review.rating, review.label) == ("Orla", WRITTEN, 2, "ugc")
    assert (reply.text, reply.date, reply.parent_id, reply.label) == (
        ANSWER,
        ANSWERED,
        review.id,
        "editorial",
    )


def test_a_title_is_the_writers_words_and_a_later_export_adds_the_reply(load, posts):
    row = {
        "Review Id": "r1",
        "Review Title": "Never again",
        "Review Content": REVIEW,
        "Review Stars": 1,
    }
    load(as_csv(row | {"Company Response": ""}))
    result = load(as_csv(row | {"Company Response": ANSWER}))
    assert (result.new, result.edited, result.known) == (1, 0, 1)
    assert [post.text for post in posts()] == [f"Never again\n\n{REVIEW}", ANSWER]


def test_the_language_of_a_reviewers_device_yields_to_the_text(load, posts):
    rows = [
        {"Package Name": "a.b", "Reviewer Language": "de", "Review Text": text}
        for text in (REVIEW * 2, "Super")
    ]
    load(as_csv(*rows))
    assert [post.lang for post in posts()] == ["en", "de"]


@pytest.mark.parametrize(
    "table",
    [
        "id,text\n1.23456789012346E+018,As LibreOffice saves it\n",
        "id,text\n1.2345678901234568e+18,As pandas saves it\n",
        '{"id": 1.2345678901234568e+18, "text": "As a number"}',
    ],
)
def test_a_rounded_id_is_refused(load, table):
    with pytest.raises(UgcmillError, match="has rounded this id"):
        load(table)


def test_joined_files_keep_no_header_as_a_post(load):
    assert load(PLAY + PLAY).new == 3


def test_several_files_may_overlap_and_are_imported_all_or_not_at_all(tmp_path, posts):
    def files(*contents):
        for number, content in enumerate(contents):
            (tmp_path / f"{number}.csv").write_text(content)
        return [tmp_path / f"{number}.csv" for number in range(len(contents))]

    with pytest.raises(UgcmillError, match=r'1\.csv, row 2: row 2 of .*0\.csv has the id "7"'):
        import_table(tmp_path / "corpus", files("id,text\n7,One\n", "id,text\n7,Two\n"))
    assert not (tmp_path / "corpus").exists()
    months = (
        "thread,text,date\nt,Good,2024-02-01\nt,Good,2024-02-01\n",
        "thread;text;date\nt;Good;2024-02-01\nt;Early;2024-01-01\nt;;\n",
    )
    result = import_table(tmp_path / "corpus", files(*months))
    assert (result.new, result.known, result.notes) == (
        3,
        1,
        ["1.csv: Rows left out (no text): 1, the first is 4."],
    )
    assert [post.text for post in posts()] == ["Early", "Good", "Good"]


def test_naming_the_text_column_reads_a_plain_table(load, posts):
    assert load(EXPORTS["trustpilot"], columns={"text": "Review Content"}).layout is None
    assert [(post.site, post.text) for post in posts()] == [("imported", REVIEW)]


def comment(number, thread="zz", **more):
    about = {
        "id": f"c{number}",
        "link_id": f"t3_{thread}",
        "parent_id": f"t3_{thread}",
        "author": "orla",
    }
    return about | {"created_utc": 1710324000 + number, "body": f"Comment {number}"} | more


def test_a_reddit_submission_opens_its_thread_whenever_it_is_imported(load, posts):
    load(
        zstd.compress(
            as_lines(comment(1), comment(2, body="&amp;gt; stays", parent_id="t1_c1")).encode()
        )
    )
    submissions = [
        {"id": "zz", "title": "Lid &amp; hinge", "selftext": "[removed]", "author": "op", "created_utc": 1710320000},
        {"id": "zy", "title": "[deleted by user]", "selftext": "[deleted]", "author": "[deleted]", "created_utc": 1710320000},
    ]  # fmt: skip
    result = load(gzip.compress(as_lines(*submissions).encode()))
    assert result.notes == ["Rows left out (deleted or removed): 1, the first is 2."]
    assert [(p.position, p.text, p.title) for p in posts()] == [
        (n, text, "Lid & hinge")
        for n, text in enumerate(["Lid & hinge", "Comment 1", "&gt; stays"], 1)
    ]


def wxr(*comments):
    def element(id_, fields):
        said = {"author": "Orla &amp; Co", "date_gmt": "2024-03-04 10:00:00", "content": f"Line {id_}\nand <b>more</b>", "approved": 1, "type": "", "parent": 0} | fields  # fmt: skip
        meta = "<wp:commentmeta><wp:meta_key>rating</wp:meta_key><wp:meta_value>4</wp:meta_value></wp:commentmeta>"
        children = "".join(
            f"<wp:comment_{k}><![CDATA[{v}]]></wp:comment_{k}>" for k, v in said.items()
        )
        return f"<wp:comment><wp:comment_id>{id_}</wp:comment_id>{children}{meta * (said['type'] == 'review')}</wp:comment>"

    return (
        '\n<?xml version="1.0" encoding="UTF-8" ?>\n<!-- This is a WordPress eXtended RSS file <b> -->\n'
        '<rss version="2.0" xmlns:wp="http://wordpress.org/export/1.2/"><channel><title>Notes</title>'
        "<item><title>Quiet</title><wp:post_id>1</wp:post_id></item>"
        "<item><title>Bread box</title><link>https://blog.example/box/</link><wp:post_id>2</wp:post_id>"
        f"{''.join(element(*pair) for pair in enumerate(comments, 1))}</item></channel></rss>"
    )


def test_wordpress_without_spam_pingbacks_and_order_notes(load, posts):
    unwanted = [
        {"approved": "spam"},
        {"approved": 0},
        {"approved": "trash"},
        {"type": "pingback"},
        {"type": "order_note"},
    ]
    result = load(
        wxr(
            {"content": "Bell\x07 <i>one</i>\ntwo"},
            {"parent": 1, "type": "comment"},
            *unwanted,
            {"type": "review"},
        )
    )
    first, second, review = posts()
    assert (first.text, first.author, first.date, first.parent_id) == (
        "Bell one\ntwo",
        "Orla & Co",
        WRITTEN,
        None,
    )
    assert (second.parent_id, second.title, second.site) == (first.id, "Bread box", "blog.example")
    assert (review.kind, review.rating, review.permalink) == (
        "review",
        4,
        "https://blog.example/box/#comment-8",
    )
    assert len(result.notes) == 4


def test_disqus_without_spam(load, posts):
    export = (
        (FIXTURES / "comments-xml.xml")
        .read_text()
        .replace("<isDeleted>false</isDeleted>", "<isSpam>true</isSpam>", 1)
    )
    load(gzip.compress(export.encode()))
    assert [(post.text, post.title) for post in posts()] == [("Oil the runners.", "Bread box")]


BOMB = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(10))
DUMP = as_lines(*map(comment, range(50))).encode()
PLAY = (FIXTURES / "play-console.csv").read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            f"<!DOCTYPE disqus [{BOMB}]><disqus><post><message>&e9;</message></post></disqus>",
            "declares XML entities",
        ),
        (
            f"<!DOCTYPE disqus [{BOMB}]><disqus>&e9;</disqus>".encode("utf-16"),
            "declares XML entities",
        ),
        (wxr({}, {})[:-200], "cut short"),
        (wxr({}, {}).replace("</wp:comment>", "", 1), "not valid XML"),
        ('<?xml version="1.0"?><rss><channel/></rss>', "no export of Disqus or WordPress"),
        (zstd.compress(DUMP)[:-20], "cut short"),
        (gzip.compress(DUMP)[:-20], "cut short"),
        (gzip.compress(DUMP)[:30] + bytes(500), "cannot be unpacked|cut short"),
        (DUMP[:-20], "row 50: .*cut short"),
        (DUMP * 300 + DUMP[:20], "cut short: it ends in the middle of a record"),
        (json.dumps([comment(1), comment(2)])[:-1], "cut short"),
        (json.dumps(EXPORTS["google-business-profile"])[:-3], "cut short"),
        (PLAY[:-300], "cut short"),
    ],
    ids=lambda value: value[:20] if len(value) < 50 else "file",
)
def test_a_bomb_or_a_cut_file_is_refused_and_nothing_is_imported(load, tmp_path, content, message):
    with pytest.raises(UgcmillError, match=message):
        load(content)
    assert not (tmp_path / "corpus").exists()


def test_a_thread_in_parts_has_the_ids_and_order_of_one_read_whole(tmp_path, monkeypatch):
    rows = [
        {"thread": "t", "text": f"Good {n % 4}", "reply": "Thanks" * (n == 5)} for n in range(12)
    ]
    (path := tmp_path / "reviews.csv").write_text(as_csv(*rows), newline="")
    options, found = ImportOptions({"reply": "reply"}), {}
    for size in (1, 10**6):
        monkeypatch.setattr(importing, "PART_BYTES", size)
        assert [import_table(tmp_path / str(size), path, options).new for _ in range(2)] == [13, 0]
        found[size] = [
            (p.id, p.position, p.text, p.parent_id)
            for p in stored(tmp_path / str(size), editorial=True)
        ]
    assert found[1] == found[10**6] and [text for _, _, text, _ in found[1][4:8]] == [
        "Good 0",
        "Good 1",
        "Thanks",
        "Good 2",
    ]


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "PART_BYTES", 200_000)

    def peak(count):
        rows = (comment(n, body=f"Comment {n} " + "x" * 8000) for n in range(count))
        (path := tmp_path / f"{count}.jsonl").write_text(as_lines(*rows))
        tracemalloc.start()
        try:
            assert import_table(tmp_path / str(count), path, ImportOptions(lang="en")).new == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    import_table(tmp_path / "warm", FIXTURES / "reddit-dump.jsonl")
    assert peak(1200) < peak(400) + 2_000_000  # the file grows by 6 MB


def test_a_preview_names_the_layout_or_else_shows_the_columns_to_choose_from(tmp_path):
    known = preview_table(FIXTURES / "play-console.csv", ImportOptions())
    assert (known.layout, known.columns["text"], len(known.rows)) == (
        "Google Play Console reviews",
        "review_text",
        3,
    )
    (path := tmp_path / "own.csv").write_text("Words;Author\nHello, all;Ann\n")
    assert preview_table(path, ImportOptions()) == Preview(
        None, ["words", "author"], [["Hello, all", "Ann"]], {"author": "author"}
    )


def test_the_summary_names_the_export_of_a_barred_or_closed_site(ugcmill, web):
    web.pages["http://blog.example/box"] = (
        f'<h1>Box</h1><p>{REVIEW * 30}</p><div id="disqus_thread"></div>'
    )
    web.pages["http://play.google.com/robots.txt"] = "User-agent: *\nDisallow: /"
    urls = (
        "http://blog.example/box",
        "http://play.google.com/store/apps",
        "http://uk.trustpilot.com/review/a",
    )
    said = ugcmill(
        "harvest",
        *(f"--urls={url}" for url in urls),
        "--delay",
        0,
        "--workers",
        1,
        env=web.as_proxy,
    ).stderr
    assert all(
        maker in said
        for maker in ("ugcmill import FILE", "Disqus admin", "Play Console", "Trustpilot Business")
    )
    assert "dump" not in said
