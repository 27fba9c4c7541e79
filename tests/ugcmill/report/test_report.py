"""What the report finds, on corpora whose truth is known."""

import json
import random
from collections import Counter
from dataclasses import asdict
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.moderation_support import import_rows, run_fixture, stored  # noqa: F401
from tests.servers.forum import page, posts
from tests.storage.test_visits import Mill
from ugcmill.annotate.themes.contrast import distinct
from ugcmill.annotate.themes.tone import tone
from ugcmill.annotate.themes.words import languages, read_sentence, split_sentences
from ugcmill.core.annotations import AnalysisInfo
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus
from ugcmill.report import build as report
from ugcmill.report import html as corpus_page
from ugcmill.report.timeline import MAX_PERIODS, timeline
from ugcmill.storage.annotations import save_analyses
from ugcmill.storage.store import open_store

BAD = ("terrible", "awful", "horrible", "useless", "a disaster")
GOOD = ("excellent", "wonderful", "great", "perfect", "fantastic")


def saying(thing, verdicts, count, first=0, more="", **fields):
    """Posts by as many writers, in five threads. No two are alike enough to be copies."""
    return [
        {
            "id": number,
            "thread_id": f"t{number % 5}",
            "title": "Acme",
            "author": f"writer{number}",
            "date": "2026-03-01",
            "text": f"The {thing} is {verdicts[number % 5]}, {number} times {number * 7}.{more}",
        }
        | fields
        for number in range(first, first + count)
    ]


@pytest.fixture
def folder(tmp_path, database):
    return tmp_path / "corpus"


def make(folder, rows, queries=("acme",)):
    import_rows(folder, rows)
    save_settings(folder, {"queries": list(queries)})
    return Corpus(folder).report()


def test_themes_have_their_size_and_valence_though_nobody_annotated(folder):
    aside = saying("weather", BAD, 4, 100, thread_id="other", title="Chat")
    long = (
        "My acme has sat in the garden shed all through the long winter and nobody has missed it."
    )
    twice = saying("", BAD, 2, 200, text=long, author="Ann")
    made = make(folder, saying("lid", BAD, 12) + saying("handle", GOOD, 15, 20) + aside + twice)
    assert [(t.name, t.moods.posts, t.moods.negative) for t in made.themes] == [
        ("handle", 15, 0),
        ("lid", 12, 12),
    ]
    assert (made.total.posts, made.left_out.off_topic, made.left_out.copies) == (28, 4, 1)
    assert [word.word for word in made.negative_words] == ["lid"]
    quotes = [quote for theme in made.themes for quote in theme.quotes]
    assert [quote.text[slice(*quote.mark)] for quote in quotes] == ["handle"] * 2 + ["lid"] * 2
    assert len(stored(folder, valence=(-2, 2), on_topic=True)) == 29


def test_no_theme_is_one_thread_one_writer_a_signature_or_the_query(folder):
    rows = [
        *saying("lid", BAD, 15, more=" Sent from my gadget with the forum client."),
        *saying("acme", GOOD, 15, 20),
        *saying("gasket", BAD, 15, 40, thread_id="one"),
        *saying("spout", BAD, 15, 60, author="Bore"),
    ]
    (theme,) = make(folder, rows).themes
    assert theme.name == "lid" and "gadget" not in json.dumps(asdict(theme))


def test_people_are_no_theme_and_no_word_and_only_identify_names_them(folder):
    told = " Ask Rosalind or zyxfan, {}, at rosa.b@mail.example or +44 20 7946 0958 about {}."
    rows = saying("lid", BAD, 12) + saying("handle", GOOD, 12, 20)
    for row, word in zip(rows, "abcdefghijkl", strict=False):
        row["text"] = row["text"][:-1] + told.format(word, word)
    for row in rows[-5:]:
        row["author"] = "zyxfan"
    masked = make(folder, rows)
    named = Corpus(folder, identify=True).report(author=("writer1", "writer2"))
    for made in (masked, Corpus(folder, identify=True).report()):
        words = [word for t in made.themes for word in (t.name, *t.words)]
        assert {*words, *(w.word for w in made.negative_words)} == {"lid", "handle"}
    for shown in (masked, Corpus(folder).report(author=("writer1", "writer2"))):
        html = corpus_page.report_html(shown)
        assert [word for word in ("writer1", "rosa.b", "7946 0958") if word in html] == []
    assert "writer1" in corpus_page.report_html(named)


def test_a_second_run_shows_what_rose_and_since_keeps_the_earlier_posts_to_compare_with(folder):
    assert make(folder, saying("handle", GOOD, 30)).change is None
    import_rows(folder, saying("lid", BAD, 15, 100))
    for since, total in ((None, 45), ("last-run", 15)):
        made = Corpus(folder).report(since=since)
        change = made.change
        assert (made.total.posts, change.later.posts, change.earlier.positive) == (total, 15, 30)
        assert (change.by, change.trend, change.rising[0].word) == ("run", "worse", "lid")


def test_after_one_run_the_dates_tell_what_rose(folder):
    change = make(
        folder, saying("lid", BAD, 14) + saying("handle", GOOD, 15, 20, date="2026-06-01")
    ).change
    assert (change.by, change.start, change.trend) == ("date", date(2026, 6, 1), "better")


def test_words_that_differ_by_chance_are_seldom_a_finding(folder):
    draw = random.Random(0)
    nouns = ["".join(draw.choices("bdgkmnpr", k=6)) + "o" for _ in range(150)]
    rows = saying("lid", BAD, 100) + saying("lid", GOOD, 100, 100)
    for row in rows:
        row["text"] += " " + ", ".join(draw.sample(nouns, 8))
    made = make(folder, rows)
    assert made.total.negative > 80 and len(made.negative_words) <= 1  # of 150 words


def test_queries_stand_side_by_side(folder):
    rows = saying("lid", BAD, 12) + saying("handle", GOOD, 14, 20, title="Zenith", thread_id="z")
    sides = make(folder, rows, ("acme", "zenith", "nobody")).queries
    assert [(s.query, s.moods.posts, s.moods.negative, s.words) for s in sides] == [
        ("acme", 12, 12, ["lid"]),
        ("zenith", 14, 0, ["handle"]),
        ("nobody", 0, 0, []),
    ]


def test_a_large_corpus_has_exact_counts_and_themes_from_a_fixed_sample(folder, monkeypatch):
    monkeypatch.setattr(report, "SAMPLE", 50)
    made = make(folder, saying("lid", BAD, 120) + saying("handle", GOOD, 80, 200))
    assert (made.total.posts, made.total.negative, made.sample.posts) == (200, 120, 50)
    assert abs(made.themes[0].moods.posts - 30) <= 3
    assert Corpus(folder).report().themes == made.themes
    html = corpus_page.report_html(made)
    assert "sample of 50 posts" in html and "about 1" in html


def test_scores_of_another_valence_model_are_not_mixed_with_ours(folder):
    import_rows(folder, saying("lid", BAD, 5))
    with open_store(folder) as corpus, corpus.database.write() as connection:
        save_analyses(connection, [AnalysisInfo("valence", "valence@own")])
    made = Corpus(folder).report()
    assert (made.total.scored, made.models[0].version, made.models[0].quality) == (
        0,
        "valence@own",
        [],
    )
    assert "5 posts have no valence" in corpus_page.report_html(made)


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
    shown = sum(period.moods.posts for period in found.periods)
    assert shown + found.undated + found.outlying == sum(moods.posts for moods in days.values())
    assert len(found.periods) <= MAX_PERIODS and min(found.undated, found.outlying) >= 0


def test_a_stray_date_does_not_squeeze_the_timeline():
    days = {str(date(2026, 1, 1) + timedelta(n)): SentimentCounts(1) for n in range(365)}
    found = timeline(
        days | {"1970-01-01": SentimentCounts(1), "2099-01-01": SentimentCounts(1)},
        date(2027, 1, 1),
    )
    assert (found.unit, len(found.periods), found.outlying) == ("month", 12, 2)


@given(st.text(st.sampled_from("aAéß l'’s.!?@/-\n[]1ש😀\0")), st.sampled_from(languages()))
def test_each_word_stands_where_it_is_said_to(text, lang):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    for sentence in sentences:
        assert all(
            sentence.startswith(w.form, w.start) for w in read_sentence(sentence, lang).words
        )


def test_one_angry_thread_is_no_trend_and_its_words_are_not_rising(folder):
    earlier = saying("handle", GOOD, 48) + saying("lid", BAD, 2, 50)
    later = saying("handle", GOOD, 36, 100, date="2026-06-01")
    later += saying("lid", BAD, 16, 200, date="2026-06-01", thread_id="row")
    change = make(folder, earlier + later).change
    assert change.later.negative_share > 5 * change.earlier.negative_share
    assert (change.trend, change.rising) == ("unclear", [])


def test_a_thread_that_has_most_of_the_posts_has_themes(folder):
    rows = saying("lid", BAD, 20, thread_id="one") + saying("handle", GOOD, 10, 20)
    made = make(folder, rows)
    assert [theme.name for theme in made.themes] == ["lid", "handle"]
    assert [(t.title, t.moods.posts, t.moods.negative) for t in made.busiest] == [("Acme", 20, 20)]


def test_a_quote_belies_neither_its_mood_nor_its_stars_and_a_question_is_no_complaint(folder):
    rows = saying("lid", BAD, 10, rating=1) + saying("lid", BAD, 10, 20, rating=5)
    rows += saying("", BAD, 1, 40, rating=1, text="Is the acme lid terrible, awful and useless?")
    made = make(folder, rows + saying("handle", GOOD, 12, 60, rating=5))
    quotes = made.themes[0].quotes + made.complaints
    assert made.total.negative == 21 and len(quotes) == 6
    assert {(quote.rating, "?" in quote.text) for quote in quotes} == {(1, False)}


def test_two_forms_of_a_word_are_one_finding():
    words = read_sentence("returned it, a return, it broke", "en").words
    ranked = [word.stem for word in words]
    assert len(set(ranked)) == 3 and distinct(ranked, Counter(), 3) == ranked[::2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Not good.", -1), ("No problems. Thanks", 1), ("It is blue.", 0), ("Awful, awful!", -2)],
)
def test_a_passage_has_a_tone_of_its_own(text, expected):
    assert tone(text) == expected


def test_reviews_of_one_thing_do_make_a_trend(folder):
    earlier = saying("handle", GOOD, 48, kind="review")
    later = saying("handle", GOOD, 36, 100, date="2026-06-01", kind="review")
    later += saying("lid", BAD, 16, 200, date="2026-06-01", kind="review", thread_id="new")
    assert make(folder, earlier + later).change.trend == "worse"


def test_a_language_that_is_new_has_no_rising_words(folder):
    later = saying("lid", BAD, 20, 100, date="2026-06-01", lang="de")
    for row in later:
        row["text"] = f"Der Deckel klemmt seit {row['id']} Tagen."
    made = make(folder, saying("handle", GOOD, 20, lang="en") + later)
    assert any("Deckel" in theme.name for theme in made.themes) and made.change.rising == []
