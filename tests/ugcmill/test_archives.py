"""`harvest --warc`."""

import pytest

from tests.harvest_support import write_warc
from tests.moderation_support import stored
from tests.servers.forum import page, post, posts
from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.harvest import HarvestOptions, harvest

URL = "http://a.example/topic/1"


def read(tmp_path, pages, **date):
    path = write_warc(tmp_path / "crawl.warc.gz", pages, **date)
    return harvest(HarvestOptions(tmp_path / "corpus", warc=[path], workers=1)).coverage


def test_an_archive_obeys_the_same_rules_and_joins_a_threads_pages(tmp_path):
    pages = [
        (f"{URL}?page=2", page(posts(4, 6), links=[(1, URL), (3, f"{URL}?page=3")])),
        (URL, page(posts(1, 3))),
        ("http://b.example/topic/1", page(posts(7, 9)), ("tdm-reservation", "1")),
        ("http://www.reddit.com/topic/1", page(posts(10, 12))),
    ]
    coverage = read(tmp_path, pages)
    assert coverage.outcomes == {"stored": 2, "opted_out": 1, "terms": 1}
    assert (coverage.total.ugc, coverage.queued) == (6, 0)
    assert [block.text for block in stored(tmp_path / "corpus")] == [p["text"] for p in posts(1, 6)]
    assert read(tmp_path, pages).total.ugc == 0


def test_a_later_capture_edits_a_post_and_an_earlier_one_does_not(tmp_path):
    def capture(text, month):
        return read(tmp_path, [(URL, page([post(1, text), *posts(2, 3)]))], date=f"2026-{month}-01")

    capture("It broke in March.", "03")
    assert capture("It was fine in January.", "01").edited == 0
    assert capture("It broke in March. EDIT: mended in May.", "05").edited == 1
    assert stored(tmp_path / "corpus")[0].text.endswith("May.")


def test_what_came_from_an_archive_is_fetched_only_when_it_is_listed(ugcmill, web, tmp_path):
    read(tmp_path, [(URL, page(posts(1, 3))), ("http://b.example/topic/1", page(posts(7, 9)))])
    web.pages[URL] = page(posts(1, 4))
    ugcmill("harvest", "--refresh", env=web.as_proxy)
    assert not web.log
    said = ugcmill("harvest", "--urls", URL, "--delay", 0, env=web.as_proxy).stderr
    assert "1 new UGC block " in said and not web.asked("b.example")


def test_another_kind_of_file_is_named(tmp_path):
    (path := tmp_path / "page.html").write_text(page(posts(1, 3)))
    with pytest.raises(UgcmillError, match=r"page\.html is no WARC file"):
        harvest(HarvestOptions(tmp_path / "corpus", warc=[path], workers=1))


def test_captures_in_one_call_or_under_two_urls_keep_the_latest_text(ugcmill, tmp_path):
    def capture(name, url, text, month):
        shown = page([post(1, text), *posts(2, 3)])
        return write_warc(tmp_path / f"{name}.warc.gz", [(url, shown)], f"2026-{month}-01")

    secure = URL.replace("http:", "https:")
    files = [
        capture("a", URL, "It broke.", "03"),
        capture("b", URL, "It broke. EDIT: mended.", "05"),
        capture("c", secure, "It is about to break.", "01"),
        capture("d", f"{secure}?page=1", "It broke. EDIT: in the same second.", "05"),
    ]
    said = ugcmill("harvest", "--workers", 1, "--warc", *files).stderr  # as a shell expands *
    assert "visited 3 URLs" in said and "1 edited post" in said
    assert stored(tmp_path / "corpus")[0].text == "It broke. EDIT: mended."


def test_a_barred_site_is_barred_with_a_closing_dot_too(tmp_path):
    pages = [("http://www.reddit.com./topic/1", page(posts(1, 3)))]
    assert read(tmp_path, pages).outcomes == {"terms": 1}


def test_a_folder_is_read_without_what_only_looks_like_an_archive(tmp_path):
    (folder := tmp_path / "crawls" / "may.warc").mkdir(parents=True)
    write_warc(folder / "a.warc.gz", [(URL, page(posts(1, 3)))])
    (folder / "._a.warc.gz").write_bytes(b"\x00\x05\x16\x07Mac OS X")
    (folder / "index.html").write_text("<p>About these files</p>")
    options = HarvestOptions(tmp_path / "corpus", warc=[folder.parent], workers=1)
    assert harvest(options).coverage.outcomes == {"stored": 1}
