"""The pure parts of identity. Whole harvests are in tests/crawler/test_reruns.py."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.identity.alignment import StoredPost
from ugcmill.core.identity.ids import fingerprint, is_placeholder, places_of
from ugcmill.core.identity.matching import match_posts
from ugcmill.core.identity.order import Placed, reading_order
from ugcmill.core.identity.times import TimeMatch, compare_times
from ugcmill.core.identity.traces import page_text, phrases_in, text_traces
from ugcmill.core.records import Block, Kind, Page


@pytest.mark.parametrize(
    ("one", "other", "relative", "expected"),
    [
        ("2026-03-03T10:00", "2026-03-03T10:00:41+01:00", False, TimeMatch.SAME_MINUTE),
        ("2026-03-03T09:00+00:00", "2026-03-03T10:00+01:00", False, TimeMatch.SAME_MINUTE),
        ("2026-03-03T00:00:00+00:00", "2026-03-03T00:00:00+00:00", False, TimeMatch.SAME_DAY),
        ("2026-03-03", "2026-03-03T23:59", False, TimeMatch.SAME_DAY),
        ("2026-03-03T10:07", "2026-03-03T11:07", False, TimeMatch.SHIFTED),
        ("2026-03-03", "2026-03-04", False, TimeMatch.SHIFTED),
        ("2026-03-03T10:07", "2026-03-03T10:09", False, TimeMatch.DIFFERENT),
        ("2026-03-03", "2026-03-05", False, TimeMatch.DIFFERENT),
        ("2026-02-20", "2026-03", True, TimeMatch.POSSIBLE),
        ("2025-02-20", "2026-03", True, TimeMatch.DIFFERENT),
        ("soon", "2026", False, TimeMatch.POSSIBLE),
    ],
)
def test_two_dates(one, other, relative, expected):
    assert compare_times(one, relative, other, relative) is expected
    assert compare_times(other, relative, one, relative) is expected


@given(
    *2 * [st.datetimes().map(lambda time: time.isoformat()) | st.text(max_size=12)], st.booleans()
)
def test_any_two_dates_compare_alike_in_either_order(one, other, relative):
    assert compare_times(one, relative, other, False) is compare_times(other, False, one, relative)


def test_names_that_are_nobodys():
    nobody = ["", "Anonymous", "[deleted]", "Deleted member 12", "Gelöschtes Mitglied 7", "A guest"]
    assert all(map(is_placeholder, nobody))
    assert not any(map(is_placeholder, ["Gaston", "ghostrider", "Ann 12", "member3", "user42"]))


def test_ids_that_may_be_places():
    assert places_of(["1", "21", "22", "24"]) and places_of(["review-0", "review-1"])
    assert not places_of(["70003", "70006", "70009"]) and not places_of(["3k2a", "3k2b"])


def test_fingerprints_are_those_that_corpora_hold():
    said = "The battery was flat again after two hours of riding."
    assert fingerprint("Ann", said) == fingerprint("Bob", f" {said}\n") == -1588680679052880299
    assert fingerprint(" ANN", "Thanks!") == -3514513476602640113 != fingerprint("Bob", "Thanks!")


POSTS = st.tuples(
    st.sampled_from([None, "1", "2", "900007"]),
    st.sampled_from([None, "ann", "bob", "Guest"]),
    st.sampled_from([None, "2026-03-03", "2026-03-03T10:00", "2026-03-03T11:00"]),
    st.sampled_from(["", "+1", "Thanks!", "It broke on the very first day, so I sent it back."]),
)


@given(st.lists(POSTS, max_size=8))
def test_a_page_that_has_not_changed_matches_its_own_posts_one_to_one(shown):
    found = [
        Block(str(n), "", Kind.POST, text, text, "", author, date, source_id=id_)
        for n, (id_, author, date, text) in enumerate(shown)
    ]
    stored = [
        StoredPost(b.id, b.source_id, b.author, b.date, False, b.text, n, same_page=True)
        for n, b in enumerate(found, 1)
    ]
    matched = match_posts(found, stored)
    assert [shown[int(matched[n].id)] for n in range(len(found))] == shown
    assert len({post.id for post in matched.values()}) == len(found)


def test_posts_that_a_run_did_not_see_stay_between_their_neighbours():
    new = Placed(9, (1, 1), 5, fresh=True, new=True)
    seen = [Placed(n, (1, slot), n, fresh=True, new=False) for n, slot in ((1, 2), (3, 3))]
    deleted, pushed_off = (Placed(n, (1, n), n, fresh=False, new=False) for n in (2, 4))
    assert reading_order([*seen, deleted, pushed_off, new]) == [9, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "body",
    [
        "<li>Ann: “Müller’s <b>dog</b> bit my…”</li>".encode(),
        b'<a title="M&uuml;ller&#39;s dog bit my postman">x</a>',
        rb'{"excerpt": "\nM\u00fcller\u2019s dog bit my"}',
        "<meta charset=latin1>Müller's dog bit my".encode("latin-1"),
    ],
)
def test_a_preview_is_found_however_a_page_spells_it(body):
    traces = text_traces("Müller's dog bit my postman twice.")
    assert traces & phrases_in(page_text(Page("", body)))


@pytest.mark.parametrize(("minute", "is_same"), [("51", True), ("57", False)])
def test_a_post_read_again_with_its_right_name_and_text_is_known_by_its_minute(minute, is_same):
    text = "Thanks for this {}. I am trying to use the same parser in a worker, and it fails too."
    stored = StoredPost(
        "old", None, "@ann", "2025-06-02T10:51", False, text.format(""), 1, same_page=True
    )
    said = text.format("@ann")
    found = Block(
        id="new",
        url="http://a.example/",
        kind=Kind.COMMENT,
        text=said,
        own_text=said,
        thread_id="t",
        author="bob",
        date=f"2025-06-02T10:{minute}",
    )
    assert match_posts([found], [stored]) == ({0: stored} if is_same else {})
