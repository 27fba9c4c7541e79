import os
import signal
import subprocess
import sys

import pytest

from tests.conftest import need
from ugcmill.core.formats.files import atomic_write

WRITER = """
import sys, time
from pathlib import Path
from ugcmill.core.formats.files import atomic_write
with atomic_write(Path(sys.argv[1])) as draft:
    draft.write_text("Jane Roe")
    print(flush=True)
    time.sleep(600)
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_process_that_is_ended_leaves_no_draft(tmp_path, name):
    need(os.name == "posix", "signals")
    (file := tmp_path / "posts.csv").write_text("earlier")
    command, ending = [sys.executable, "-c", WRITER, file], getattr(signal, name)
    default = lambda: signal.signal(ending, signal.SIG_DFL)  # noqa: E731  (nohup ignores one)
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=default) as writer:
        writer.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 2
        writer.send_signal(ending)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "earlier")]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_a_private_file_stays_private(tmp_path):
    (file := tmp_path / "names.csv").touch(0o600)
    with atomic_write(file) as draft:
        draft.write_text("Jane Roe")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("Jane Roe", 0o600)
