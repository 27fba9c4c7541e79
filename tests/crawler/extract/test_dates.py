import re
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.crawler.extract.dates import Calendar, looks_like_date, read_date, read_dates

NOW = datetime(2024, 6, 15, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2020-04-23T12:08:03.120Z", "2020-04-23T12:08:03+00:00"),
        ("2019-06-03T09:12:17-0700", "2019-06-03T09:12:17-07:00"),
        ("2024-01-04 11:37:44 +00:00", "2024-01-04T11:37:44+00:00"),
        ("Fri Jan 10, 2020 2:44 pm", "2020-01-10T14:44"),
        ("Jan. 2, 2024, 12:05 a.m.", "2024-01-02T00:05"),
        ("Sept. 2, 2023, 3 p.m.", "2023-09-02T15:00"),
        ("March 2, 2024, noon", "2024-03-02"),
        ("Aug 8, 2012 5:21 PM PDT", "2012-08-08T17:21-07:00"),
        ("Tue, 02 Jan 2024 10:00:00 GMT", "2024-01-02T10:00:00+00:00"),
        ("Tue Jan 02 10:00:00 2024", "2024-01-02T10:00:00"),
        ("10:15 PM - 3rd of March, 2021", "2021-03-03T22:15"),
        ("13-November-2017 12:46", "2017-11-13T12:46"),
        ("Mar 5 '14 at 9:07", "2014-03-05T09:07"),
        ("2 Jan 21, 10:00", "2021-01-02T10:00"),
        ("October 2019", "2019-10"),
        ("12. November 2019 um 10:54 Uhr", "2019-11-12T10:54"),
        ("06.11.2023, 13.47 Uhr", "2023-11-06T13:47"),
        ("12.04.2020 - 10.30 Uhr", "2020-04-12T10:30"),
        ("am 20.04.2020:", "2020-04-20"),
        ("#3 - 20-04-2020", "2020-04-20"),
        ("Apr-20-20 10:00", "2020-04-20T10:00"),
        ("Apr 20, 20 3:15 pm", "2020-04-20T15:15"),
        ("20 Apr, 20", "2020-04-20"),
        ("Sa 25.Jan.2020, 10:00", "2020-01-25T10:00"),
        ("Monday the 20th of April 2020", "2020-04-20"),
        ("Posted 4/20/2020 3:15 PM (GMT -7)", "2020-04-20T15:15"),
        ("\u200e04-20-2020 03:15 PM", "2020-04-20T15:15"),
        ("20200420T151500Z", "2020-04-20T15:15:00+00:00"),
        ("2020 Apr 20, 15:15", "2020-04-20T15:15"),
        ("2020-Apr-20", "2020-04-20"),
        ("02.03.19", "2019-03-02"),
        ("07.21.12 at 17:46", "2012-07-21T17:46"),
        ("par mar3 » Mar 8 Jan 2019 14h05", "2019-01-08T14:05"),
        ("1er août 2020", "2020-08-01"),
        ("5 de agosto de 2020", "2020-08-05"),
        ("12 января 2021 г., 18:20", "2021-01-12T18:20"),
        ("2020. január 5.", "2020-01-05"),
        ("2020年11月3日 下午3:05", "2020-11-03T15:05"),
    ],
)
def test_absolute_dates_keep_the_precision_and_zone_given(text, iso):
    assert looks_like_date(text)
    assert read_date(text, Calendar(NOW)) == (iso, False)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("3 days ago", "2024-06-12"),
        ("an hour ago", "2024-06-15T11:30+00:00"),
        ("5m", "2024-06-15T12:25+00:00"),
        ("just now", "2024-06-15"),
        ("7 months ago", "2023-11"),
        ("2 years, 3 months ago", "2022"),
        ("vor einer Woche", "2024-06-08"),
        ("il y a 2 jours", "2024-06-13"),
        ("2 дня назад", "2024-06-13"),
        ("3天前", "2024-06-12"),
        ("Gestern, 18:04", "2024-06-14T18:04"),
        ("Thursday at 3:10 PM", "2024-06-13T15:10"),
        ("12:19pm On Apr 24", "2024-04-24T12:19"),
        ("20.04. um 15:30", "2024-04-20T15:30"),
        ("last month", "2024-05"),
        ("Dec 24", "2023-12-24"),
    ],
)
def test_relative_dates_count_from_the_fetch(text, iso):
    assert read_date(text, Calendar(NOW)) == (iso, True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12",
        "Posts: 3,766",
        "v1.2.3",
        "4 out of 5",
        "31.02.2020",
        "1970-01-01",
        "0000-00-00",
        "14:05",
    ],
)
def test_what_is_no_date_is_null(text):
    assert read_date(text, Calendar(NOW, "en")) is None


@pytest.mark.parametrize(
    ("texts", "lang", "iso"),
    [
        (["03/04/2020"], "en", None),
        (["03/04/2020"], "en-us", "2020-03-04"),
        (["03/04/2020"], "en-gb", "2020-04-03"),
        (["03/04/2020"], "fr", "2020-04-03"),
        (["03/04/2020", "13/04/2020"], "en-us", "2020-04-03"),
        (["03/04/2020", "03/14/2020"], "fr", "2020-03-04"),
        (["03/04/2020", "05/04/2020", "06/04/2020"], "en", "2020-04-03"),
        (["03-04-2020, 07:43 PM"], "en", "2020-03-04T19:43"),
    ],
)
def test_the_page_says_whether_the_day_comes_first(texts, lang, iso):
    first = read_dates(texts, Calendar(NOW, lang))[0]
    assert (first and first.iso) == iso


def test_the_pages_other_dates_show_the_order():
    [found] = read_dates(["03/04/2020"], Calendar(NOW, "en"), "<dd>Joined 25/12/2011</dd>")
    assert found.iso == "2020-04-03"


def test_a_word_can_be_two_months():
    assert read_date("5 listopada 2020", Calendar(NOW, "pl")).iso == "2020-11-05"
    assert read_date("5. listopada 2020.", Calendar(NOW, "hr")).iso == "2020-10-05"


def test_other_languages_go_to_dateparser():
    assert read_date("5 มกราคม 2020", Calendar(NOW, "th")).iso == "2020-01-05"


@given(
    st.dates(date(1990, 1, 1), date(2024, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%B %d, %Y", "%a, %d %b %Y", "%d-%b-%y"]),
)
def test_common_forms_read_back(day, form):
    assert read_date(day.strftime(form), Calendar(NOW)).iso == day.isoformat()


@given(st.lists(st.sampled_from([*"019 :./-+T٣", "2020", "31", "may", "ago", "years", "pm"])))
def test_any_text_gives_iso_or_nothing(pieces):
    found = read_date("".join(pieces), Calendar(NOW, "en-us"))
    assert found is None or re.fullmatch(r"\d{4}(-\d\d(-\d\d(T[\d:+-]+)?)?)?", found.iso, re.ASCII)


def test_a_day_without_a_year_is_null_if_its_weekday_does_not_fit():
    calendar = Calendar(datetime(2024, 6, 15, tzinfo=UTC), "en")
    assert read_date("Monday May 6, 11:29AM", calendar).iso == "2024-05-06T11:29"
    assert read_date("Tuesday May 6, 11:29AM", calendar) is None
