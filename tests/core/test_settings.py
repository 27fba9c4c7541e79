import re
from contextlib import suppress

import pytest
import tomlkit

from tests.fuzz_support import ODD_VALUES, damaged
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import Settings, read_settings, save_settings

TYPED = 'queries = "Kühlbox"  # mine\nfollow = "Site"\n[sites."https://www.Shop.example/"]\npost = ".r"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_read_as_typed_and_keep_their_comments(tmp_path, encoding):
    (tmp_path / "corpus.toml").write_text(TYPED, encoding, newline="\r\n")
    save_settings(tmp_path, {"lang": "de"})
    settings = read_settings(tmp_path)
    assert (settings.queries, settings.follow, settings.lang) == (("Kühlbox",), "site", "de")
    assert settings.site("de.shop.example").selectors.post == ".r"
    assert settings.site("myshop.example").selectors is None
    assert "# mine" in (tmp_path / "corpus.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dealy = 2", "dealy: no such setting; did you mean delay?"),
        ("[[exports]]\noutput = 'a.csv'\nvalence = 'bad'", "exports: valence bad: give negative"),
        ("[[exports]]\noutput = 'a.csv'\nmood = 1", "exports: There is no filter mood"),
        ("[[exports]]\noutput = 'a.csv'\ndelay = 1", "delay: move this setting above"),
        ("delay = -1", "delay: Input should be greater"),
        ("lang = 'german'", "two-letter"),
        ("queries = [battery]", 'put text in "quotes"'),
        ("delay = 1\r\nqueries = [“lid”]\r\n", "use straight quotes"),
        ('lang = "de”\n', "use straight quotes"),
        ("delay = 2,5", "with a point"),
        ("embeddings = False", "in lower case"),
        ('model = "C:\\Users\\a.model"', "write / in place of"),
        ('[[exports]]\noutput = "out\\new.csv"', "output: write / in place of"),
        ('embeddings = "D:\\files"', "embeddings: write / in place of"),
        ("[sites.a.example]\npost = 'p'", "put the site in quotes"),
        ("[sites.'a.example']\ndelay = 2", "above the first [sites]"),
        ("[sites.'a.example']\npost = 'div['", "not a CSS selector"),
    ],
)
def test_a_mistake_names_the_setting(tmp_path, text, message):
    (tmp_path / "corpus.toml").write_text(text)
    with pytest.raises(UgcmillError, match=re.escape(message)):
        read_settings(tmp_path)


def test_the_examples_in_a_new_file_are_valid_and_show_the_defaults(tmp_path):
    save_settings(tmp_path, {})
    path = tmp_path / "corpus.toml"
    path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", path.read_text()))
    examples = {
        "lang",
        "max_pages",
        "contact",
        "local_hosts",
        "database",
        "reports",
        "exports",
        "sites",
        "moderation",
        "alerts",
        "embeddings",  # whose default the tests change
    }
    assert read_settings(tmp_path).model_dump(exclude=examples) == Settings().model_dump(
        exclude=examples
    )


def test_a_saved_setting_holds_when_the_example_tables_are_uncommented(tmp_path):
    save_settings(tmp_path, {"lang": "de", "local_hosts": ["wiki.intranet"]})
    path = tmp_path / "corpus.toml"
    settings, tables = path.read_text().split("# [[exports]]")
    path.write_text(settings + "[[exports]]" + tables.replace("\n# ", "\n"))
    saved = read_settings(tmp_path)
    assert (saved.lang, saved.local_hosts, len(saved.exports)) == ("de", ("wiki.intranet",), 1)
    assert settings.startswith("# Settings of this corpus")


def test_pasted_spaces_old_line_ends_and_an_empty_language_are_read(tmp_path):
    (tmp_path / "corpus.toml").write_bytes('delay\xa0= 2\rlang = ""\r'.encode())
    assert read_settings(tmp_path) == Settings(delay=2)


def test_a_name_may_start_with_a_tilde_and_mean_no_home(tmp_path):
    assert Settings(model="~$copy.model").model_source(tmp_path) == "~$copy.model"


def test_any_value_of_a_setting_is_read_or_refused(tmp_path):
    given = {
        "queries": ["lid"],
        "delay": 1,
        "barred_sites": ["a.example"],
        "exports": [{"output": "a.csv", "date": "2026"}],
        "alerts": [{"url": "http://a.example"}],
        "sites": {"a.example": {"post": "div"}},
        "moderation": {"insult": {"threshold": 0.5, "words": ["fool*"]}},
    }
    for changed in damaged(given, 150, [v for v in ODD_VALUES if "None" not in repr(v)]):
        (tmp_path / "corpus.toml").write_text(tomlkit.dumps(changed), "utf-8", "replace")
        with suppress(UgcmillError):
            assert 0 <= read_settings(tmp_path).delay <= 3600
