"""The messages that a scheduled run sends: a complaint rises or is new, or the run failed."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ugcmill.core.errors import MissingExtraError, UgcmillError
from ugcmill.core.formatting import printable
from ugcmill.core.settings import FILE_NAME, Alert, read_settings
from ugcmill.report.records import Report
from ugcmill.report.summary import change_sentence, new_sentence
from ugcmill.storage.database import read_metadata, write_metadata
from ugcmill.storage.store import open_store

TOLD = "alerts_told"  # for each alert, the findings that it has sent and that still hold
MAX_LINES, MAX_ERROR = 5, 400
_log = logging.getLogger(__name__)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Alerts:
    """A corpus's [[alerts]]. Making it checks them, so that a wrong one is refused beforehand."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, folder.resolve().name
        entries = enumerate(read_settings(folder).alerts, 1)
        self._all = [(number, alert, _service(folder, number, alert)) for number, alert in entries]

    def send_test(self) -> int:
        """Send each a message that says only that it works. Gives their number."""
        body = "Alerts for this corpus will arrive here."
        _refuse([n for n, _, service in self._all if not self._send(service, "test", body)])
        return len(self._all)

    def send_findings(self, report: Callable[..., Report]) -> int:
        """Send the rising and new complaints that were not sent before, and count the messages."""
        sent, failed = 0, []
        for number, alert, service in self._all:
            if not {"rising", "new"} & {*alert.on}:
                continue
            # Digests, so that no theme's name outlasts `forget`.
            found = _findings(report(**alert.filters), alert)
            findings = {_digest(theme): line for theme, line in found}
            key = _digest(alert.model_dump_json())
            with open_store(self._folder) as corpus:
                with corpus.database.read() as connection:
                    told = read_metadata(connection, TOLD) or {}
                if news := [
                    line for theme, line in findings.items() if theme not in told.get(key, ())
                ]:
                    more = [f"And {len(news) - MAX_LINES} more."] * (len(news) > MAX_LINES)
                    body = "\n".join([*news[:MAX_LINES], *more])
                    if not self._send(service, "complaints are growing", body):
                        failed.append(number)
                        continue  # so the next run tries again
                    sent += 1
                with corpus.database.write() as connection:
                    write_metadata(connection, TOLD, told | {key: list(findings)})
        _refuse(failed)
        return sent

    def send_failure(self, problem: str) -> None:
        """Say that a run failed."""
        for number, alert, service in self._all:
            if "failure" in alert.on and not self._send(
                service, "the run failed", self._masked(problem)
            ):
                _log.warning("Alert %d of %s could not be sent.", number, FILE_NAME)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Send word of an error within, which then goes on its way."""
        try:
            yield
        except Exception as error:
            # Another error's text may quote a post or a statement with its values.
            known = isinstance(error, UgcmillError | OSError)
            self.send_failure(
                str(error) if known else f"{type(error).__name__}: see the run's log."
            )
            raise

    def _masked(self, problem: str) -> str:
        try:
            with open_store(self._folder) as corpus:
                return corpus.hide_names(" ".join(problem.split()))[:MAX_ERROR]
        except Exception:  # without the corpus, nothing can be masked
            return "The corpus could not be opened. The run's log says why."

    def _send(self, service: Any, subject: str, body: str) -> bool:
        title = printable(f"ugcmill, {self._name}: {subject}")
        return bool(service.notify(title=title, body=printable(body), body_format="text"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _findings(report: Report, alert: Alert) -> Iterator[tuple[str, str]]:
    """Give each complaint's theme and sentence. One that is rising and new comes twice."""
    for finding in report.changes if "rising" in alert.on else ():
        if (finding.sentiment, finding.trend.verdict) == ("negative", "rising"):
            yield finding.theme, f"Rising. {change_sentence(finding)}"
    for subject in report.new_subjects if "new" in alert.on else ():
        if subject.complaints > subject.praise and not subject.found_late:
            yield subject.theme, f"New. {new_sentence(subject)}"


def _service(folder: Path, number: int, alert: Alert) -> Any:
    """Make an alert's sender. No error may show its address, which holds a key."""
    try:
        from apprise import Apprise
    except ImportError:
        raise MissingExtraError("alerts", "Sending alerts") from None
    where = f"{folder / FILE_NAME}: alert {number}"

    def value(found: re.Match[str]) -> str:
        if not (given := os.environ.get(found[1], "").strip()):
            raise UgcmillError(f"{where}: the environment variable {found[1]} is not set.")
        return given if found.start() == 0 else quote(given, safe="")

    logging.getLogger("apprise").disabled = True  # its log names addresses
    service = Apprise()
    if not service.add([_VARIABLE.sub(value, alert.url)]):
        raise UgcmillError(
            f"{where}: Apprise cannot send to this url. "
            "Give one such as mailtos://me:${MAIL_PASSWORD}@example.org or jsons://example.org/hook."
        )
    return service


def _refuse(failed: list[int]) -> None:
    if failed:
        raise UgcmillError(
            f"Alert {', '.join(map(str, failed))} of {FILE_NAME} could not be sent. "
            "Check its url with: ugcmill schedule --test-alerts"
        )
