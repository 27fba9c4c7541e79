"""Alerts, against a mail server and a webhook on loopback."""

import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest

from tests.conftest import need
from tests.moderation_support import run_fixture  # noqa: F401
from tests.review_support import BAD, corpus_of, saying, usual
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import save_settings
from ugcmill.upkeep.alerts import Alerts


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    need(find_spec("apprise") and find_spec("aiosmtpd"), "the alerts extra and aiosmtpd")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def hook(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.got.append(json.loads(body) | {"path": self.path})
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.status = [], 200
        server.url = f"json://127.0.0.1:{server.server_port}/${{HOOK_KEY}}"
        monkeypatch.setenv("HOOK_KEY", "s3cret")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mail():
    from aiosmtpd.controller import Controller

    class Box(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    controller = Controller(
        box := Box(), "127.0.0.1", port, ready_timeout=60, server_hostname="localhost"
    )
    controller.start()
    box.url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=mill@example.org&to=me@example.org"
    yield box
    controller.stop()


def test_a_rising_and_a_new_complaint_are_sent_once_and_again_after_a_failure(tmp_path, hook, mail):
    alerts = [{"url": hook.url}, {"url": mail.url, "on": "new"}]
    corpus = corpus_of(folder := tmp_path / "corpus", usual(), alerts=alerts)
    assert Alerts(folder).send_findings(corpus.report) == 0
    news = saying("cord", BAD, 30, 400, date="2026-01-20") + saying(
        "filter", BAD, 15, 500, date="2026-01-20"
    )
    corpus_of(folder, news)
    hook.status = 500
    with pytest.raises(UgcmillError, match=r"Alert 1 of corpus\.toml could not be sent"):
        Alerts(folder).send_findings(corpus.report)
    (message,) = mail
    body = message.get_body(["plain"]).get_content()
    assert "“Filter” comes up in 15" in body and "Cord" not in body
    hook.status = 200
    assert [Alerts(folder).send_findings(corpus.report) for _ in range(2)] == [1, 0]
    assert "Rising. Complaints about “Cord”" in hook.got[-1]["message"]
    assert (hook.got[-1]["path"], len(mail)) == ("/s3cret", 1)


def test_a_failed_run_says_so_without_personal_data(tmp_path, hook, run):
    wrong = [{"output": "bo@example.org.pdf"}]
    corpus_of(tmp_path / "corpus", saying("lid", BAD, 2), alerts=[{"url": hook.url}], reports=wrong)
    assert "Sent 1 test" in run("schedule", "--test-alerts").stderr
    assert "s3cret" not in run("schedule", "--now", status=1).stderr
    assert hook.got[1]["title"] == "ugcmill, corpus: the run failed"
    assert "web page" in hook.got[1]["message"] and "bo@" not in hook.got[1]["message"]


@pytest.mark.parametrize(
    ("url", "problem"),
    [("json://me:s3cret@127.0.0.1", "environment variable"), ("s3cret://x", "cannot send"), ("${UNSET_HOOK}", "UNSET_HOOK is not set")],
)  # fmt: skip
def test_a_wrong_address_is_refused_and_not_shown(tmp_path, url, problem):
    save_settings(tmp_path, {"alerts": [{"url": url}]})
    with pytest.raises(UgcmillError, match=problem) as error:
        Alerts(tmp_path)
    assert "s3cret" not in str(error.value)
