"""What the benchmarks share: the public data, and the cost of a whole command."""

import json
import lzma
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).parents[2] / "shared"
SETS = ("webforum", "wcxb_forum", "dragnet", "article_bodies", "products", "wcxb_no_ugc")
HARVEST = ["-m", "ugcmill", "harvest", "--urls", "urls.txt", "--follow", "none", "--delay", "0"]


class Cost(NamedTuple):
    wall: float
    cpu: float  # of all its processes
    megabytes: float  # the peak of its largest process


def cost_of(arguments: Sequence[object], folder: Path, proxy: str = "") -> Cost:
    """Measure a whole Python command, start-up included."""
    env = os.environ | {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    # From a small process of its own, since a command's peak starts at that of its parent.
    launcher = [sys.executable, "-I", __file__, *map(str, arguments)]
    return Cost(*json.loads(subprocess.check_output(launcher, cwd=folder, env=env)))


def _launch(arguments: Sequence[str]) -> Cost:
    command, quiet = [sys.executable, *arguments], subprocess.DEVNULL
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def best_of(rounds: int, arguments: Sequence[object], folder: Path) -> Cost:
    return min(cost_of(arguments, folder) for _ in range(rounds))


@contextmanager
def replayed(folder: Path, sets: Sequence[str] = SETS) -> Iterator[tuple[str, int]]:
    """Serve real pages as a proxy, write urls.txt, and give the address and the pages' number."""
    files = [SHARED / f"data/pages/{name}.jsonl.xz" for name in sets]
    serve = [sys.executable, SHARED / "tools/replay_web.py", *files, "--port=0", "--urls=urls.txt"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as web:
        try:
            assert web.stdout
            proxy = web.stdout.readline().strip()
            yield proxy, len((folder / "urls.txt").read_text(encoding="utf-8").split())
        finally:
            web.kill()


def unbarred(corpus: Path, more: str = "") -> None:
    """Begin a corpus that bars no site, so that we fetch the same pages as the peers."""
    corpus.mkdir()
    (corpus / "corpus.toml").write_text(f"barred_sites = []\n{more}")


def records(path: Path) -> Iterator[dict[str, Any]]:
    """Read a compressed file of JSON lines."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


if __name__ == "__main__":
    print(json.dumps(_launch(sys.argv[1:])))
