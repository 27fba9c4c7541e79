from lxml import html

from ugcmill.core.records import Block, Kind, Label, Page
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.explain import explain

URL = "https://news.example/a"
MARKUP = '<script>alert(1)</script><img src="https://elsewhere.example/x">'


def shown(*blocks):
    return html.fromstring(explain(parse(Page(URL, b"<title>Rain</title>")), blocks))


def test_blocks_show_their_kind_label_finder_and_parent():
    page = shown(
        Block("a", URL, Kind.REVIEW, "Leaks", "Leaks", "t", label=Label.UGC, found_by="json-ld"),
        Block("b", URL, Kind.COMMENT, "Leaks\n\nSorry", "Sorry", "t", parent_id="a", ugc_score=0.0),
    )
    review, reply = page.cssselect("article")
    assert set(review.classes) == {"review", "ugc"}
    assert "json-ld" in review.text_content()
    assert [line.text for line in reply.cssselect(".quoted")] == ["Leaks"]
    assert reply.cssselect("a")[0].get("href") == f"#{review.get('id')}"
    assert "0.00" in reply.text_content()


def test_crawled_text_stays_text_and_nothing_is_loaded():
    fields = dict.fromkeys(["author", "title", "permalink", "source_id"], MARKUP)
    page = shown(Block("a", URL, Kind.POST, MARKUP, MARKUP, "t", **fields))
    assert page.cssselect(".words p")[0].text == MARKUP
    assert page.xpath("//script | //@src | //link | //@href[not(starts-with(., '#'))]") == []


def test_a_page_without_blocks_says_what_to_try():
    page = shown()
    assert page.findtext(".//h1") == "Rain"
    assert "selectors" in page.text_content()
