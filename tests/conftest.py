import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


def need(present, what):
    """Skip a test that lacks something. CI provides everything, so there it fails."""
    if not present:
        (pytest.fail if os.environ.get("UGCMILL_TEST_ALL") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "the labelled data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    need(path, "chromium on PATH")
    return path


@pytest.fixture
def ugcmill(tmp_path):
    """Run the real command in the test's folder, and check its exit status."""

    def run(*args, status=0, env=None):
        plain = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        done = subprocess.run(
            [sys.executable, "-m", "ugcmill", *map(str, args)],
            cwd=tmp_path,
            env=plain | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
