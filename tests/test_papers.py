"""docs/papers.md has a command for each table of each paper. These run them, on made-up data."""

import re
import shlex
from itertools import product
from pathlib import Path

import pytest

from tests.classify.moderation.posts import JOBS, NAMES, TOPICS
from tests.gold_support import news, post, write_table
from tests.moderation_support import run_fixture  # noqa: F401
from ugcmill.classify.metrics import Confusion, sweep_figures

PAGE = (Path(__file__).parents[1] / "docs/papers.md").read_text("utf-8")
UGC, PULL, INSULTS = re.findall(r"(?s)```sh\n(.*?)```", PAGE)


def follow(run, commands, *quicker):
    """Gives what each command printed, by the comment behind it."""
    printed = {}
    for line in commands.splitlines():
        _, *words = shlex.split(line, comments=True)
        done = run(*words, *(quicker if words[0] == "evaluate" else ()))
        printed[line.partition("# ")[2] or words[0]] = done.stdout
    return lambda start: next(text for name, text in printed.items() if name.startswith(start))


def table(text, title):
    """The rows of a printed table by their names. Cells are two spaces apart."""
    lines = text.partition(f"{title}\n")[2].partition("\n\n")[0].splitlines()
    return {name: cells for name, *cells in (re.split(r"\s{2,}", line) for line in lines) if name}


@pytest.mark.parametrize(("commands", "count"), [(UGC, 3), (PULL, 5), (INSULTS, 8)])
def test_every_table_has_a_command(commands, count):
    assert set(map(int, re.findall(r"Table (\d)", commands))) == set(range(1, count + 1))


def test_who_are_we_listening_to(run, tmp_path):
    kinds = {"ugc": post, "editorial": news}
    write_table(tmp_path / "blocks.csv", [{"text": kinds[k](n), "label": k} for k, n in product(kinds, range(15))])  # fmt: skip
    write_table(tmp_path / "votes.csv", [{"task": n, "worker": w, "label": n < 5 + (w == "C")} for n, w in product(range(10), "ABC")])  # fmt: skip
    printed = follow(run, UGC, "--folds", 2, "--repeats", 1)
    assert re.search(r"A +– +100% +90%", printed("Table 1"))
    assert {"at-linear", "at-rbf", "dft", "dfpr"} <= table(printed("Table 3"), "Comparison").keys()
    kept = set(printed("the terms").split())
    assert {"bought", "company"} <= kept and "kettle" not in kept
    run("train", "dfpr", "blocks.csv", "--set", "min_df=0.6", "--output", "x.model", status=1)


def test_pull(run, tmp_path):
    causes = {"flaming": "you stupid idiot", "racist": "go back home", "spam": "cheap pills online", "": "nice weather today"}  # fmt: skip
    rows = [
        {"text": f"{words} {topic} {job}", "label": cause and "removed", "cause": cause}
        for (cause, words), topic, job in product(causes.items(), TOPICS, JOBS)
    ]
    write_table(tmp_path / "removed.csv", rows)
    (tmp_path / "single.toml").write_text("cluster = false")
    printed = follow(run, PULL)
    counts = table(printed("Table 1"), "Removed posts by cause")
    assert counts == dict.fromkeys(("flaming", "racist", "spam"), ["20", "33.3%"])  # noqa: RUF024
    assert "Called removed" in (tmp_path / "pull.html").read_text("utf-8")
    clustered, single = (table(printed(name), "Comparison") for name in ("Table 3", "Table 4"))
    assert "pnb: flaming" in clustered and "pull: racist" in single.keys() - clustered.keys()
    posts, right, *_, commonest = table(printed("Table 4"), "Accuracy of the assigned cause")[
        "pull"
    ]
    assert int(posts) == 24 and float(right) > 0.9 > 0.6 > float(commonest)


def test_personal_insults(run, tmp_path):
    rows = [
        {
            "text": f"{topic}, {who} {what}",
            "author": f"writer{at % 8}",
            "thread_id": f"{topic} {at % 2}",
            "title": "Plans for the bridge",
            "category": "news; politics" if at % 3 else "news",
            "article": "The bridge is to be rebuilt",
            "insult": "yes" if what in NAMES else "no",
            "object": ("participant" if who == "you are" else "third_party") * (what in NAMES),
            "label": who == "you are" and what in NAMES,
        }
        for at, (who, what, topic) in enumerate(product(["you are", "he is"], NAMES + JOBS, TOPICS))
    ]
    write_table(tmp_path / "comments.csv", rows)
    printed = follow(run, INSULTS, "--folds", 2, "--repeats", 1)

    def swept(name):
        return table(printed(name), "Over cost factors from 0 to 9.9")

    figures = table(printed("Table 1"), "Statistics")
    assert figures["Posts per thread"] == ["10 threads", "8.00", "0.00", "8", "8"]
    assert figures["Posts per writer"][:2] == ["8 writers", "10.00"]
    assert (tmp_path / "statistics.html").read_text("utf-8").count("<svg") == 3
    assert len(swept("Table 2")) == len(swept("Table 4")) == 10
    sizes = {name: cells[0] for name, cells in swept("Table 3").items()}
    assert sizes == {"svm-stems": "80", "svm-stems: news": "80", "svm-stems: politics": "53"}
    assert swept("Table 5")["svm-bigrams-stems: news"][:2] == ["40", "20"]
    assert "svm-bigrams-stems, trained on 10 rows" in swept("Table 6")
    assert printed("Table 7").count('"relevant": true') == 16
    assert float(swept("Table 8")["multistep"][3]) > 0.9
    found = run("export", "--relevance", "..0.1", "--valence", "negative").rows
    assert found and not any("bridge" in row["text"] for row in found)
    assert len(run("export", "--relevance", "0.1..").rows) == 16


def test_a_break_even_needs_precision_and_recall_to_meet():
    apart = {0.0: Confusion(0, 10, 0, 90), 1.0: Confusion(2, 8, 1, 89), 2.0: Confusion(3, 7, 2, 88)}
    assert sweep_figures(apart)["break_even"] is None
    met = sweep_figures(apart | {3.0: Confusion(4, 6, 6, 84), 4.0: Confusion(7, 3, 12, 78)})
    assert met == pytest.approx({"break_even": 0.4, "max_f1": 14 / 29, "max_accuracy": 0.91, "best_factor": 4})  # fmt: skip
