"""Commands that scripts call again and again do not import what they have no use for."""

import subprocess
import sys

import pytest
import typer

from tests.servers.forum import page, posts
from tests.storage_support import URL, Mill
from ugcmill.cli.menu import SELF_CONTAINED, build_menu

RUN = """
import atexit, sys
from ugcmill.cli import main
atexit.register(lambda: print("\\n", *sys.modules))
main()
"""


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", RUN, *arguments], capture_output=True, check=True, text=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", SELF_CONTAINED)
def test_a_command_has_the_same_options_without_the_others(command):
    alone, among_all = (typer.main.get_command(build_menu(c)).commands for c in (command, None))
    assert len(alone) < 3
    assert [p.opts for p in alone[command].params] == [p.opts for p in among_all[command].params]


@pytest.mark.parametrize("command", [["status"], ["status", "--urls"], ["search", "phone"]])
def test_reading_a_corpus_needs_no_models_and_no_other_database(tmp_path, command):
    Mill(tmp_path).run({URL: page(posts(1, 3))})
    unused = {"numpy", "tldextract", "sqlalchemy.dialects.postgresql", "ugcmill.cli.gold"}
    assert not unused & imported_by(*command, "--corpus", tmp_path)


def test_extracting_needs_no_settings_and_no_database(tmp_path):
    (tmp_path / "saved.html").write_text(page(posts(1, 3)), encoding="utf-8")
    assert not {"sqlalchemy", "tomlkit", "scrapy"} & imported_by("extract", tmp_path)
