"""An analyst's whole work, from an empty folder and with no terminal."""

import json
import re
import subprocess
from contextlib import contextmanager
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.gold_support import write_table
from tests.servers import free_port
from tests.servers.forum import page as thread
from tests.servers.forum import posts
from tests.ugcmill.web.checks import MARKUP, inspect, need_axe, visit_fixture  # noqa: F401
from ugcmill import open_corpus
from ugcmill.core.records import now
from ugcmill.demo import web as demo_web


@pytest.fixture(autouse=True)
def _axe():
    need_axe()


@contextmanager
def serving(ugcmill, port=0, **env):
    """Gives the owner's link. The server ends by SIGKILL."""
    options = ugcmill.options(["serve", "--port", port], env)
    with subprocess.Popen(**options, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def wait_for_job(page, heading="Done"):
    expect(page.locator("#state h2")).to_have_text(heading, timeout=300_000)


def change_theme(page, theme, button, **fields):
    row = page.locator(f'[data-theme="{theme}"]')
    row.locator("summary").click()
    for name, value in fields.items():
        field = row.locator(f"[name={name}]")
        field.select_option(value) if name == "into" else field.fill(value)
    row.get_by_role("button", name=button).click()
    page.wait_for_url("**/jobs/**")
    page.wait_for_url("**/themes/", timeout=300_000)


def test_from_a_subject_to_its_findings(ugcmill, visit):
    with demo_web.serving() as proxy, serving(ugcmill, http_proxy=proxy) as link:
        page = visit(link)
        expect(page.locator("#recipients")).to_contain_text("tavily (api.tavily.com)")
        inspect(page, "collect-empty")
        page.get_by_label("Subjects").fill("Voltra\nZephra")
        page.get_by_text("Search services and limits").click()
        page.get_by_role("checkbox", name="searxng").check()
        press(page, "Start collecting")
        expect(page.get_by_role("alert")).to_contain_text("searxng needs its address, such as")
        inspect(page, "collect-mistake")
        page.get_by_label("Address of searxng").fill(demo_web.SEARCH_URL)
        press(page, "Start collecting")
        wait_for_job(page)
        expect(page.get_by_label("Log")).to_contain_text('Sending "Zephra" to searxng')
        inspect(page, "job-done")

        press(page, "Read the report")
        inspect(page, "report")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("#report")).to_have_css("color-scheme", "dark")
        inspect(page, "report-dark")
        page.emulate_media(color_scheme="light")
        options = page.get_by_label("Compare by").locator("option").all_inner_texts()
        assert options.count("Subject") == 1
        with page.expect_download() as saved:
            press(page, "Download")
        assert "Complaints" in saved.value.path().read_text("utf-8")
        counts = page.locator("a.count").filter(has_text=re.compile(r"^\d+$"))
        for number in range(0, total := counts.count(), total // 8):
            count = counts.nth(number)
            stated = count.inner_text()
            count.click()
            expect(page.locator("#total")).to_have_text(re.compile(rf"^{stated} posts?$"))
            page.go_back()
        page.locator(".balance a.picture rect").first.click()
        expect(page.get_by_label("Chosen filters")).to_contain_text("Complaints about")
        page.go_back()
        quote = page.locator(".quote mark").first.inner_text()
        press(page, "Read it in its thread")
        expect(page.locator("article[aria-current]")).to_contain_text(quote)

        page.get_by_role("navigation").get_by_text("Themes").click()
        first, second, third = (
            page.locator("[data-theme]").nth(n).get_attribute("data-theme") for n in range(3)
        )
        change_theme(page, first, "Rename", name="Top <b>")
        change_theme(page, second, "Merge into this", into="Top <b>")
        change_theme(page, third, "Hide")
        page.get_by_label("Its name").fill("Weather")
        page.get_by_label("Words that stand for it").fill("frost, rain, winter")
        press(page, "Add the theme")
        expect(page.locator("[data-theme=Weather]")).to_contain_text(re.compile("Posts: [1-9]"))
        names = page.locator("[data-theme] h2 bdi").all_inner_texts()
        assert "Top <b>" in names and not {first, second, third} & set(names)
        page.locator("[data-theme=Weather] summary").click()
        inspect(page, "themes")

        page.get_by_role("navigation").get_by_text("Browse").click()
        inspect(page, "browse")
        page.get_by_role("searchbox").fill("charger")
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile("search=charger"))
        matches = page.locator("#total").inner_text()
        page.get_by_text("Tag", exact=True).click()
        page.get_by_label("A tag for all these posts").fill("power")
        inspect(page, "browse-tag")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(f"Tagged {matches} with power")
        page.locator(".matches h3 a").last.click()
        expect(page.get_by_text("Back to the matches")).to_be_in_viewport()
        post = page.locator(".said[aria-current]")
        post.get_by_text("Correct or tag").click()
        post.get_by_label("A tag for this post").fill("cause=heat")
        page.keyboard.press("Enter")
        expect(post).to_contain_text("#cause: heat")
        post.locator("[name=sentiment]").select_option(label="Neutral")
        post.locator("select[name=theme]").select_option(index=1)
        post.get_by_role("button", name="Save").click()
        expect(post.locator(".marks")).to_contain_text("corrected")
        inspect(page, "thread")

        press(page, "Coverage")
        page.get_by_label("Find a site").fill("https://www.radkurier.example/a")
        page.keyboard.press("Enter")
        expect(page.locator("#Site tbody tr")).to_have_count(1)
        inspect(page, "coverage")

        press(page, "Collect")
        press(page, "Run every week")
        expect(page.locator("#due")).to_contain_text("06:00")
        expect(page.locator("#recipients")).to_contain_text(
            "go to searxng (http://search.example)."
        )
        inspect(page, "collect")
    assert len(ugcmill.rows("export", "--tag", "power")) == int(matches.split()[0])


def test_a_table_is_previewed_corrected_and_imported(ugcmill, visit, tmp_path):
    rows = [
        {
            "Was gesagt": f"The seat {n} was broken. {MARKUP * (n == 1)}",
            "Stars": 8,
            "Airline": "AB"[n % 2],
        }
        for n in range(6)
    ]
    with serving(ugcmill) as link:
        page = visit(link)
        page.locator("[type=file]").set_input_files(write_table(tmp_path / "März <1>.csv", rows))
        press(page, "Preview its columns")
        expect(page.locator(".preview")).to_contain_text("<b>bold</b>")
        inspect(page, "upload")
        page.locator("[name=column-text]").select_option(index=1)
        press(page, "Import")
        wait_for_job(page, "That did not work")
        expect(page.get_by_role("alert")).to_contain_text(re.compile(r"^März _1_\.csv"))
        inspect(page, "job-failed")
        press(page, "Change the choices")
        page.get_by_label("The best rating is").fill("10")
        press(page, "Import")
        wait_for_job(page)
        press(page, "Browse the posts")
        page.locator("[data-facet=airline] a").first.click()
        expect(page.locator("#total")).to_have_text("3 posts")
        page.goto(page.url + "&date=soon")
        expect(page.get_by_role("alert")).to_contain_text("give a year")
        expect(page.get_by_label("Written")).to_have_value("soon")
        inspect(page, "browse-mistake")
    assert not list(tmp_path.glob("corpus/jobs/*/inputs/*"))


def test_a_job_outlives_its_server_and_is_resumed_after_a_shutdown(ugcmill, visit, web):
    web.pages |= {f"{web.url}/topic/{n}": thread(posts(3 * n, 3 * n + 2)) for n in range(1, 400)}
    port, progress = free_port(), re.compile(r"^Harvesting: \d+ of \d+ pages")
    with serving(ugcmill, port) as link:
        page = visit(link)
        page.locator("[name=urls]").fill("\n".join(web.pages))
        press(page, "Start collecting")
        wait_for_job(page, progress)
    (job,) = open_corpus(ugcmill.folder / "corpus").jobs()
    with serving(ugcmill, port):
        page.reload()  # still signed in
        wait_for_job(page, progress)
        inspect(page, "job-running")
    subprocess.run(["pkill", "-9", "-f", f"ugcmill.cli.job {job.folder}"], check=True)
    assert job.wait() == "killed"
    with serving(ugcmill, port):
        page.reload()
        wait_for_job(page, progress)
        press(page, "Cancel")
        wait_for_job(page, "Cancelled")
    assert job.was_resumed


def test_the_weekly_run_makes_up_for_a_missed_time_once_and_only_here(tmp_path, monkeypatch):
    corpus, started = open_corpus(tmp_path / "corpus", create=True), []
    corpus.set_schedule("0 6 * * 1")
    corpus.start_due()
    assert corpus.jobs() == []
    file = corpus.folder / "jobs/schedule.json"
    earlier = {"since": (now() - timedelta(days=30)).isoformat()}
    file.write_text(json.dumps(json.loads(file.read_text()) | earlier))
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "another machine")
        assert corpus.schedule() is None
    for _ in range(2):
        corpus.start_due()
        started += [job.wait() for job in corpus.jobs()]
    assert started == ["done", "done"] and len(corpus.jobs()) == 1
