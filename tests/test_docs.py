"""The docs say what is so: the tutorials' commands run, and the links and the reference hold."""

import csv
import re
import shlex
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from scripts.command_reference import PAGE, commands, help_of
from tests.gold_support import post, write_table
from tests.servers import free_port
from ugcmill.core.query import Query
from ugcmill.demo import SEARCH
from ugcmill.demo.web import serving
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.store import open_store

CHECKOUT = Path(__file__).parents[1]
PAGES = [*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").rglob("*.md")]


def follow(reader, ugcmill, before=lambda command: None):
    """Do as a tutorial says, with the demo's web in place of the real one. Gives what was printed."""
    settings = ugcmill.folder / "corpus/corpus.toml"
    settings.parent.mkdir()
    settings.write_text(f'search = "{SEARCH}"\ndelay = 0\n')
    tutorials = (CHECKOUT / "docs/tutorials.md").read_text("utf-8").split("\n## ")
    text, printed = next(each for each in tutorials if each.startswith(f"For {reader}s")), {}
    with serving() as proxy:
        for kind, code in re.findall(r"(?s)```(sh|toml)\n(.*?)```", text):
            if kind == "toml":
                settings.write_text(f"{settings.read_text()}\n{code}")
                continue
            for _, *command in map(shlex.split, code.splitlines()):
                before(command)
                if command == ["serve"]:
                    options = ugcmill.options(["serve", "--port", free_port()])
                    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                    with subprocess.Popen(**options, **merged) as server:
                        linked = any("http://127.0.0.1" in line for line in server.stdout)
                        server.kill()
                    assert linked
                else:
                    done = ugcmill(*command, env={"http_proxy": proxy})
                    printed[command[0]] = done.stdout + done.stderr
    return printed


def test_the_analysts_tutorial(ugcmill, tmp_path):
    printed = follow("analyst", ugcmill)
    assert "charger" in printed["search"] and "charger" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "complaints.xlsx").exists() and any(tmp_path.glob("corpus/exports/*.xlsx"))
    assert "hillclimber" not in {row["author"] for row in ugcmill.rows("export", "--identify")}


def test_the_researchers_tutorial(ugcmill, tmp_path):
    def rate(command):
        """Three raters who agree with the shipped model, on all but the gold questions."""
        if command[:2] != ["gold", "import"]:
            return
        with open_store(tmp_path / "corpus") as corpus, corpus.database.read() as connection:
            labels = {b.id: b.label for b in select_blocks(connection, Query(editorial=True))}
        sampled = csv.DictReader(
            ugcmill("gold", "export", "pilot").stdout.lstrip("\ufeff").splitlines(True)
        )
        ids = [row["id"] for row in sampled]
        votes = [
            {"task": i, "worker": w, "label": labels[i]}
            for i in ids
            for w in ("Ann", "Bela", "Chidi")
        ]
        write_table(tmp_path / "chidi.csv", votes)

    printed = follow("researcher", ugcmill, rate)
    assert "accuracy" in printed["evaluate"].lower() and "same" in printed["verify"]
    assert len(list((tmp_path / "pilot").iterdir())) >= 4


def test_the_moderators_tutorial(ugcmill, tmp_path):
    rude = [
        f"You {word}, shut up about number {n}" for n in range(15) for word in ("idiot", "moron")
    ]
    texts = [*map(post, range(90)), "Shut up already, you stupid moron"]
    write_table(tmp_path / "dump.csv", [{"text": t, "author": f"m{len(t) % 5}"} for t in texts])
    write_table(tmp_path / "removed.csv", [{"text": text, "cause": "flaming"} for text in rude])
    printed = follow("moderator", ugcmill)
    assert "stupid moron" in printed["search"] and "kettle" not in printed["search"]


def test_the_worked_filter_and_export_format(ugcmill, tmp_path):
    """Each example begins with a comment that says where it goes."""
    for folder in ("annotate", "classify", "core", "crawler", "storage", "ugcmill"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    guide = (CHECKOUT / "docs/development.md").read_text("utf-8")
    for name, place, code in re.findall(r"(?s)```python\n# (\S+), (.*?)\n(.*?)```", guide):
        source = (tmp_path / name).read_text("utf-8")
        if place == "at the end":
            source += code
        else:
            opening = re.search(rf"(?m)^{place.removeprefix('in ')}\b.*\n", source)[0]
            source = source.replace(opening, f"{opening}    {code}")
        (tmp_path / name).write_text(source, "utf-8")
    write_table(tmp_path / "posts.csv", [{"text": t, "author": "Ann"} for t in ("Short", post(1))])
    ugcmill("import", "posts.csv")
    ugcmill("export", "--longer", 20, "--output", "posts.txt")
    assert re.fullmatch(rf"user-\w+: {post(1)}\n", (tmp_path / "posts.txt").read_text())
    assert "longer than 20" in next(tmp_path.glob("posts.txt.*")).read_text("utf-8")


def test_the_reference_has_every_command_and_option_and_no_other():
    def listed(section):
        names = re.findall(
            r"(?m)^  (-[\w-]+(?:(?:,| /) -[\w-]+)*)", section.partition("Options:")[2]
        )
        return set(re.findall(r"-[\w-]+", " ".join(names)))

    def taken(command):
        options = (p for p in command.params if p.param_type_name == "option" and not p.hidden)
        return {"--help", *(name for each in options for name in each.opts + each.secondary_opts)}

    sections = re.findall(r"(?s)## (.*?)\n\n```text(.*?)```", PAGE.read_text("utf-8"))
    on_page = {name: listed(section) for name, section in sections}
    real = {name: taken(command) for name, command in commands()}
    assert on_page == real, "run: python -m scripts.command_reference"


def test_help_shows_no_python_types_and_cuts_nothing_short(ugcmill):
    for name, command in commands():
        assert not re.search(r"<\w|\[\[|[{}]", help_of(name, command)), name
    for menu in (ugcmill("--help"), ugcmill("gold", "--help")):
        assert "..." not in menu.stdout.partition("Options:")[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_command_says_its_version(ugcmill):
    assert ugcmill("--version").stdout == f"ugcmill {version('ugcmill')}\n"
