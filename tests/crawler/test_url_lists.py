import pytest

from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.sources.url_lists import read_urls

ONE, TWO = "https://a.example/read.php?2,736", "https://b.example/t/2"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n{TWO}",
        f"My list\r\n\r\n  {ONE}#top  \r\n# later\r\nb.example/t/2\r\n\r\n",
        f"URL\n{ONE}\n{TWO}\n",
        f'"{ONE}";;\n"{TWO}";;\n;;\n',
        f"{ONE}\tgood one\n{TWO} # maybe",
        f"- {ONE} (good one)\n2. [two]({TWO})",
        f"Name;Link\nA;{ONE}\nB;{TWO}\n",
        f"{ONE}, {TWO}",
        f'Link,Name\n"{ONE}",Ann\n{TWO},Bob\n',
        f"See {ONE}. And [this]({TWO}).",
        f"**{ONE}**\n[{TWO}]({TWO})",
        f"```\n“{ONE}”\n| Bob |`{TWO}`|\n```",
        f"['{ONE}', '{TWO}']",
        f'[\n  "{ONE}",\n  "{TWO}"\n]',
        f'" id "," url ","link"\n1,"{ONE}",https://c.example/\n2,{TWO},\n',
        pytest.param(
            f'{{"text": "{"https://c.example/ " * 2000}", "url": "{ONE}"}}\n{{"url": null}}\n{{"url": "{TWO}"}}',
            id="an export with a long post",
        ),
        f"Name;URL\nA;{ONE}\nB;{TWO}\n",
        f'{{"id": 1, "url": "{ONE}"}}\n{{"id": 2, "url": "{TWO}"}}\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert read_urls(str(tmp_path / "list")) == [ONE, TWO]


def test_a_url_keeps_the_signs_that_are_its_own(tmp_path):
    urls = ["https://a.example/Acme_Inc.", "https://a.example/Lid_(box)"]
    (tmp_path / "list").write_text(f"{urls[0]}\nSee {urls[1]}.")
    assert read_urls(str(tmp_path / "list")) == urls


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no URL"), (f"{ONE}\nftp://a.example/x", "line 2")],
)
def test_a_bad_list_names_the_line(tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(UgcmillError, match=message):
        read_urls(str(tmp_path / "list"))
