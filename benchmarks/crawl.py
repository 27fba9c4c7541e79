"""Times a harvest beside the same libraries assembled the usual way, on the same replayed pages.

python -m benchmarks.crawl [--full] [SET...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
SETS = ("webforum", "wcxb_forum", "dragnet", "article_bodies", "products", "wcxb_no_ugc")


def timed(command: list[str | Path], folder: Path, proxy: str) -> tuple[float, float]:
    """Wall and CPU seconds of a whole command, start-up and worker processes included."""
    env = os.environ | {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *command], cwd=folder, env=env, capture_output=True, check=True)
    return time.perf_counter() - wall, sum(os.times()[2:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--full", action="store_true", help="also the untuned stack, which is slow")
    args = parser.parse_args()
    stock = SHARED / "tools/stock_stack.py"
    harvest = "-m ugcmill harvest --urls urls.txt --follow none --delay 0"
    commands: dict[str, list[str | Path]] = {
        "ugcmill harvest": [*harvest.split()],
        "stock stack, lean": [stock, "urls.txt", "lean.sqlite", "--lean"],
    }
    if args.full:
        commands["stock stack"] = [stock, "urls.txt", "full.sqlite"]
    sets = [SHARED / f"data/pages/{name}.jsonl.xz" for name in args.sets]
    serve = [sys.executable, SHARED / "tools/replay_web.py", *sets, "--port=0", "--urls=urls.txt"]
    with (
        tempfile.TemporaryDirectory() as name,
        subprocess.Popen(serve, cwd=name, stdout=subprocess.PIPE, text=True) as web,
    ):
        try:
            assert web.stdout
            folder, proxy = Path(name), web.stdout.readline().strip()
            pages = len((folder / "urls.txt").read_text(encoding="utf-8").split())
            (folder / "corpus").mkdir()
            (folder / "corpus/corpus.toml").write_text(
                "barred_sites = []"
            )  # the same pages for all
            times = {label: timed(command, folder, proxy) for label, command in commands.items()}
        finally:
            web.kill()
    print(f"{pages:,} pages, {os.cpu_count()} cores\n")
    print("| | Wall, s | CPU, ms a page | Wall, times ours |\n|---|---|---|---|")
    for label, (wall, cpu) in times.items():
        ratio = wall / times["ugcmill harvest"][0]
        print(f"| {label} | {wall:.1f} | {1000 * cpu / pages:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
