"""What the report finds, on corpora whose truth is known."""

import json
import shlex
from dataclasses import asdict
from datetime import date, timedelta

import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, ttest_ind

from tests.moderation_support import import_rows, run_fixture  # noqa: F401
from tests.review_support import BAD, GOOD, corpus_of, saying, usual
from tests.servers.forum import page, posts
from tests.storage_support import Mill
from ugcmill.annotate.themes import update
from ugcmill.core.errors import UsageError
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus
from ugcmill.report.html import Served, arguments, report_html
from ugcmill.report.quotes import is_presentable
from ugcmill.report.significance import compare_means, compare_shares
from ugcmill.report.summary import headlines
from ugcmill.report.timeline import MAX_PERIODS, timeline


@pytest.fixture
def folder(tmp_path, database):
    return tmp_path / "corpus"


def sizes(findings):
    return [(finding.theme, finding.posts) for finding in findings]


def test_it_opens_with_complaints_and_praise_though_nobody_annotated(folder):
    report = corpus_of(folder, usual()).report(title="Kettles")
    assert sizes(report.complaints) == [("Lid", 30), ("Cord", 10)]
    assert sizes(report.praise) == [("Handle", 20), ("Cord", 10)]
    lid = report.complaints[0]
    assert (lid.share, lid.trend.verdict, lid.stars.verdict) == (
        30 / 70,
        "no clear change",
        "lower",
    )
    assert [("lid" in q.text[slice(*q.mark)], q.sentiment) for q in lid.quotes] == [
        (True, "negative")
    ] * 2
    assert "“Lid” (30 posts, 43%)" in dict(headlines(report))["Complaints"]
    assert report.title == "Kettles" and json.dumps(asdict(report), default=str)


def test_five_posts_make_no_headline(folder):
    report = corpus_of(folder, saying("lid", BAD, 5) + saying("handle", GOOD, 5, 10)).report()
    assert [label for label, _ in headlines(report)] == ["Too few posts"]
    assert {(f.trend.verdict, f.stars.verdict) for f in report.complaints} == {
        ("too few posts",) * 2
    }


@pytest.mark.parametrize(
    "filters",
    [{"where": ["colour=red", "colour=dark blue"]}, {"complaint": ["Lid", "Cord"], "date": "2025-03-15..2025", "rating": (2, None)}],
)  # fmt: skip
def test_every_number_that_is_a_link_is_the_count_of_its_filter(folder, filters):
    rows = [row | {"colour": ("red", "dark blue")[row["id"] % 2]} for row in usual()]
    rows += saying("spout", BAD, 16, 400, date="2026-01-20", colour="red")
    rows += saying("lid", BAD, 1, 998, date="2025") + saying("lid", BAD, 1, 997, date="2025-05")
    rows += saying("lid", BAD, 6, 500, " The cord is awful.", rating=2)
    corpus = corpus_of(folder, [*rows, rows[0] | {"id": 999}])
    report = corpus.report(by="Colour", **filters)
    served = lxml.html.fromstring(report_html(report, Served(json.dumps, str, bool)))
    links = served.xpath('//a[starts-with(@href, "{")]')
    starts = [(a.get("href"), (a.text_content().split() or [""])[0]) for a in links]
    numbers = {filters: int(text) for filters, text in starts if text.isdigit()}
    assert len(numbers) > 12 and not served.xpath("//*[@style]")
    with corpus.held_open() as held:
        assert {f: held.blocks(**json.loads(f)).count() for f in numbers} == numbers


def test_the_filters_on_the_page_work_in_a_shell(folder, run):
    corpus = corpus_of(folder, usual())
    corpus.rename_theme("lid", """Kid's "$lid", top""")
    report = corpus.report(rating=(1, 2), since="last-run")
    options = shlex.split(arguments(report.query | report.complaints[0].filters))
    assert run("search", "--count", *options).stdout.strip() == "30"


def test_rising_goes_by_the_date_of_writing(folder, tmp_path):
    recent, late = corpus_of(folder, usual()), corpus_of(tmp_path / "late", usual())
    assert not recent.report().changes
    late.report()
    more = saying("cord", BAD, 25, 400)
    corpus_of(folder, [row | {"date": "2026-01-20"} for row in more])
    corpus_of(tmp_path / "late", more)
    first = recent.report(since="last-run").changes[0]
    assert (first.theme, first.trend.verdict, first.trend.hits) == ("Cord", "rising", 25)
    assert not late.report().changes


def test_one_angry_thread_is_no_trend_but_as_many_reviews_are(folder, tmp_path):
    calm = [row | {"rating": "", "thread_id": row["id"] % 10} for row in usual()]
    calm += saying("handle", GOOD, 12, 500, date="2026-01-20", rating="")
    angry = saying("cord", BAD, 25, 400, date="2026-01-20", thread_id="one")
    rising = [
        [
            f.theme
            for f in corpus_of(place, calm + rows).report().changes
            if f.trend.verdict == "rising"
        ]
        for place, rows in (
            (folder, [row | {"rating": ""} for row in angry]),
            (tmp_path / "r", angry),
        )
    ]
    assert rising == [[], ["Cord"]]


def test_a_new_subject_is_offered_as_new_until_the_next_posts(folder):
    corpus = corpus_of(folder, usual())
    before = sizes(corpus.report().complaints)
    corpus_of(
        folder, saying("filter", BAD, 8, 400, date="2026-01-20") + saying("handle", GOOD, 8, 500)
    )
    report = corpus.report()
    (new,) = report.new_subjects
    assert (new.theme, new.hits, new.posts, new.earlier_hits, new.found_late) == (
        "Filter",
        8,
        16,
        0,
        False,
    )
    assert sizes(report.complaints) == [*before, ("Filter", 8)]
    corpus_of(folder, saying("handle", GOOD, 5, 600))
    assert not corpus.report().new_subjects and corpus.report(since=2).new_subjects


def test_groups_differ_only_where_the_data_supports_it(folder):
    rows = saying("lid", BAD, 30, model="A") + saying("handle", GOOD, 30, 100, model="B")
    rows += [row | {"model": "AB"[row["id"] % 2]} for row in saying("cord", BAD, 20, 200)]
    corpus = corpus_of(folder, rows + saying("cord", BAD, 3, 300, model="bo@example.org"))
    comparison = corpus.report(by="model").comparison
    assert [(g.name, g.enough, g.rating_verdict) for g in comparison.groups] == [
        ("A", True, "lower"), ("B", True, "higher"), ("[email]", False, None),
    ]  # fmt: skip
    verdicts = {row.theme: [cell.verdict for cell in row.cells] for row in comparison.rows}
    assert verdicts == {"Lid": ["more", "fewer"], "Handle": ["fewer", "more"], "Cord": [None, None]}
    corpus.tag("batch=old", where="model=A")
    assert corpus.report(by="batch").comparison.groups[0].counts.posts == 40
    with pytest.raises(UsageError, match="model"):
        corpus.report(by="modle")


def test_a_large_corpus_starts_with_a_sample_and_says_so(folder, monkeypatch):
    monkeypatch.setattr(update, "SAMPLE", 20)
    report = (corpus := corpus_of(folder, usual())).report()
    assert (report.total.posts, report.analysed) == (70, 20) and "a sample" in report_html(report)
    assert corpus.blocks(complaint="Lid").count() == dict(sizes(report.complaints))["Lid"] < 30
    corpus.annotate("themes")
    report = corpus.report()
    assert (report.analysed, report.total.scored) == (70, 70) and "a sample" not in report_html(
        report
    )


def test_a_quote_can_be_excluded_and_is_still_counted(folder):
    corpus = corpus_of(folder, usual())
    unwanted = corpus.report().complaints[0].quotes[0].id
    corpus.exclude_quotes(unwanted[:8])
    lid = corpus.report().complaints[0]
    assert lid.posts == 30 and len({unwanted, *(quote.id for quote in lid.quotes)}) == 3
    with pytest.raises(UsageError, match="No single post"):
        corpus.exclude_quotes("")


def test_no_quote_has_prejudice_or_abuse():
    for text in ("It was full of loud Russians.", "The staff are idiots.", "The lid is shit."):
        assert not is_presentable(text, "en")
    assert is_presentable("The lid is terrible.", "en")
    assert is_presentable("A cockroach on the buffet!", "en", ["cockroach"])


def test_people_name_no_theme_and_are_masked_in_quotes(folder):
    rows = saying("lid that Ms Zyxname sold", BAD, 30) + saying("handle", GOOD, 20, 100)
    corpus = corpus_of(folder, rows)
    assert "zyxname" not in report_html(corpus.report()).lower()
    assert "Zyxname" in corpus.identified().report().complaints[0].quotes[0].text


def test_the_tests_agree_with_scipy():
    pick = np.random.default_rng(1)
    these = np.arange(200) < 80
    hit = pick.random(200) < np.where(these, 0.4, 0.2)
    shares = compare_shares(hit, these, ~these, np.arange(200))
    table = [[shares.hits, 80 - shares.hits], [shares.other_hits, 120 - shares.other_hits]]
    assert shares.chance == pytest.approx(2 * fisher_exact(table, "greater").pvalue)
    ours, theirs = pick.integers(1, 5, 30), pick.integers(2, 6, 50)
    assert compare_means(ours, theirs) == pytest.approx(
        ttest_ind(ours, theirs, equal_var=False).pvalue
    )


def test_a_collapsed_site_is_named_at_the_top(folder):
    threads = {f"http://a.example/topic/{n}": page(posts(10 * n, 10 * n + 3)) for n in range(3)}
    mill = Mill(folder)
    mill.run(threads)
    mill.run(dict.fromkeys(threads))
    made = Corpus(folder).report()
    assert any("a.example" in problem and "3 of 3" in problem for problem in made.problems)
    assert [model.model for model in made.models] == ["ugc", "valence"]
    assert [(miss.outcome, miss.sites) for miss in made.coverage.outcomes] == [
        ("http_status", ["a.example"])
    ]


def test_the_command_takes_filters_and_copes_with_no_posts(folder, run, tmp_path):
    import_rows(folder, saying("lid", BAD, 6) + saying("handle", GOOD, 6, 20))
    (data,) = run("report", "lid OR handle", "--valence", "negative", "--json").rows
    assert (data["total"]["posts"], data["filters"]) == (6, ["matching lid OR handle", "negative"])
    assert not (tmp_path / "report.html").exists()
    save_settings(folder, {"queries": ["elsewhere"]})
    assert "12 posts off topic" in run("report").stderr
    assert "No posts to report on" in (tmp_path / "report.html").read_text("utf-8")
    assert "on 12 posts" in run("report", "--off-topic").stderr
    assert "print it" in run("report", "-o", "report.pdf", status=2).stderr


def test_a_failed_report_leaves_the_last_one_as_it_was(folder, run, tmp_path):
    import_rows(folder, saying("lid", BAD, 3))
    (tmp_path / "report.html").write_text("last week")
    run("report", "--site", "nowhere.example", status=2)
    assert [path.read_text() for path in tmp_path.glob("*.html")] == ["last week"]


@given(
    st.dictionaries(
        st.none() | st.tuples(st.dates(), st.sampled_from([4, 7, 10])), st.integers(1, 500)
    )
)
def test_the_timeline_accounts_for_every_post(counts):
    days = {
        key and key[0].isoformat()[: key[1]]: SentimentCounts(count)
        for key, count in counts.items()
    }
    found = timeline(days, date(2027, 1, 1))
    shown = sum(period.counts.posts for period in found.periods)
    assert shown + found.undated + found.outlying == sum(counts.posts for counts in days.values())
    assert len(found.periods) <= MAX_PERIODS and min(found.undated, found.outlying) >= 0


def test_a_stray_date_does_not_squeeze_the_timeline():
    days = {str(date(2026, 1, 1) + timedelta(n)): SentimentCounts(1) for n in range(365)}
    found = timeline(
        days | {"1970-01-01": SentimentCounts(1), "2099-01-01": SentimentCounts(1)},
        date(2027, 1, 1),
    )
    assert (found.unit, len(found.periods), found.outlying) == ("month", 12, 2)
